// Pairs the two forms of one operation, for `getImmediateForm`.
class HasForms<string operation, string form> {
  string Operation = operation;
  string Form = form;
}

multiclass Arithmetic<bits<4> function, string mnemonic, Operand immediate, bit commutes> {
  let isCommutable = commutes in
  def "" : RegisterForm<{0b0001, function}, mnemonic>, HasForms<mnemonic, "register">;

  def I : ImmediateForm<{0b0010, function}, (outs GPR:$rd), (ins GPR:$ra, immediate:$imm),
                        mnemonic # "i $rd, $ra, $imm">,
          HasForms<mnemonic, "immediate">;
}

defm ADD : Arithmetic<0, "add", simm16, true>;
defm SUB : Arithmetic<1, "sub", simm16, false>;
defm AND : Arithmetic<2, "and", uimm16, true>;
defm OR : Arithmetic<3, "or", uimm16, true>;
defm XOR : Arithmetic<4, "xor", uimm16, true>;
defm SHL : Arithmetic<5, "shl", uimm16, false>;
defm SHR : Arithmetic<6, "shr", uimm16, false>;

// Loads the upper half and clears the lower.
def LUI : ImmediateForm<0x2f, (outs GPR:$rd), (ins uimm16:$imm), "lui $rd, $imm"> {
  let ra = 0;
  let isMoveImm = 1;
  let isReMaterializable = 1;
}

let isCommutable = 1, SchedRW = [WriteMul], Itinerary = ItinMul in {
  def MUL : RegisterForm<0x30, "mul">, Requires<[HasMul]>;
  def MULW : RegisterForm<0x31, "mulw", PairGPR>, Requires<[HasWide]>;
}

let Itinerary = ItinMemory in {
  let mayLoad = 1, SchedRW = [WriteLoad] in
  def LD : ImmediateForm<0x40, (outs GPR:$rd), (ins GPR:$ra, simm16:$imm), "ld $rd, [$ra, $imm]">;

  let mayStore = 1, SchedRW = [WriteStore, ReadStoredValue] in
  def ST : ImmediateForm<0x41, (outs), (ins GPR:$rd, GPR:$ra, simm16:$imm), "st $rd, [$ra, $imm]">;
}

let SchedRW = [WriteJump], Itinerary = ItinJump in {
  let isBranch = 1, isTerminator = 1 in {
    def BEQ : ImmediateForm<0x50, (outs), (ins GPR:$rd, GPR:$ra, label:$imm), "beq $rd, $ra, $imm">;
    def BNE : ImmediateForm<0x51, (outs), (ins GPR:$rd, GPR:$ra, label:$imm), "bne $rd, $ra, $imm">;
    def JMP : JumpForm<0x58, "jmp"> { let isBarrier = 1; }
  }

  let isCall = 1, Defs = [R15] in
  def CALL : JumpForm<0x59, "call">;

  let isReturn = 1, isTerminator = 1, isBarrier = 1, Uses = [R15] in
  def RET : WrenInst<0x5a, (outs), (ins), "ret"> { let Inst{23...0} = 0; }
}

def getImmediateForm : InstrMapping {
  let FilterClass = "HasForms";
  let RowFields = ["Operation"];
  let ColFields = ["Form"];
  let KeyCol = ["register"];
  let ValueCols = [["immediate"]];
}

// `xor rd, ra, ra` gives zero whatever `ra` holds.
def IsClearing : TIIPredicate<"isClearing",
                              MCReturnStatement<CheckAll<[CheckOpcode<[XOR, SUB]>, CheckSameRegOperand<1, 2>]>>>;
