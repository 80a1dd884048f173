// How to select Wren's instructions, for SelectionDAG, FastISel and GlobalISel alike.

def signed16 : ImmLeaf<i32, [{ return isInt<16>(Imm); }]>;
def unsigned16 : ImmLeaf<i32, [{ return isUInt<16>(Imm); }]>;

class HalfOf<int shift> : SDNodeXForm<imm, "  return CurDAG->getTargetConstant((N->getZExtValue() >> " # shift #
                                           ") & 0xffff, SDLoc(N), MVT::i32);">;
def UpperHalf : HalfOf<16>;
def LowerHalf : HalfOf<0>;
def : GICustomOperandRenderer<"renderUpperHalf">, GISDNodeXFormEquiv<UpperHalf>;
def : GICustomOperandRenderer<"renderLowerHalf">, GISDNodeXFormEquiv<LowerHalf>;

multiclass Selects<SDNode operation, string instruction, ImmLeaf constant> {
  def : Pat<(operation GPR:$a, GPR:$b), (!cast<Instruction>(instruction) $a, $b)>;
  def : Pat<(operation GPR:$a, constant:$b), (!cast<Instruction>(instruction # "I") $a, imm:$b)>;
}

defm : Selects<add, "ADD", signed16>;
defm : Selects<sub, "SUB", signed16>;
defm : Selects<and, "AND", unsigned16>;
defm : Selects<or, "OR", unsigned16>;
defm : Selects<xor, "XOR", unsigned16>;
defm : Selects<shl, "SHL", unsigned16>;
defm : Selects<srl, "SHR", unsigned16>;

// The larger pattern is tried first.
def : Pat<(signed16:$value), (ADDI R0, imm:$value)>;
def : Pat<(i32 imm:$value), (ORI (LUI (UpperHalf imm:$value)), (LowerHalf imm:$value))>;

def : Pat<(mul GPR:$a, GPR:$b), (MUL $a, $b)>, Requires<[HasMul]>;
def : Pat<(mul (i64 (zext GPR:$a)), (zext GPR:$b)), (MULW $a, $b)>, Requires<[HasWide]>;

def : Pat<(i64 (zext GPR:$low)), (REG_SEQUENCE PairGPR, GPR:$low, sub_even, (i32 R0), sub_odd)>;
def : Pat<(i32 (trunc PairGPR:$pair)), (EXTRACT_SUBREG PairGPR:$pair, sub_even)>;

// A register and a 16-bit offset.
def BaseAndOffset : ComplexPattern<iPTR, 2, "selectAddress">;
def gi_address : GIComplexOperandMatcher<"selectAddress">, GIComplexPatternEquiv<BaseAndOffset>;

def : Pat<(i32 (load (BaseAndOffset GPR:$base, i32:$offset))), (LD $base, $offset)>;
def : Pat<(store GPR:$value, (BaseAndOffset GPR:$base, i32:$offset)), (ST $value, $base, $offset)>;

def : Pat<(br bb:$target), (JMP bb:$target)>;
