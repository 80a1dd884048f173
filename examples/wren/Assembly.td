// Shorthands that the assembler accepts and the printer prefers.
def AliasNop : InstAlias<"nop", (ADD R0, R0, R0), 2>;
def AliasMove : InstAlias<"mov $rd, $ra", (ADD GPR:$rd, GPR:$ra, R0)>;
def AliasNegate : InstAlias<"neg $rd, $rb", (SUB GPR:$rd, R0, GPR:$rb)>;
def AliasLoad : InstAlias<"ld $rd, [$ra]", (LD GPR:$rd, GPR:$ra, 0)>;

// Accepted, but never printed.
def AliasLoadImmediate : InstAlias<"li $rd, $imm", (ADDI GPR:$rd, R0, simm16:$imm), 0>;
def AliasBranch : MnemonicAlias<"b", "jmp">;

def WrenAsmWriter : AsmWriter { let PassSubtarget = 1; }
