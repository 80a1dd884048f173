// Wren with an extension: 16-bit forms of two instructions, and a pseudo instruction.
//
//   tdforge -gen-compress-inst-emitter -I examples examples/wren/Compact.td
//   tdforge -gen-pseudo-lowering -I examples examples/wren/Compact.td

include "wren/Wren.td"

def FeatureCompact : SubtargetFeature<"compact", "HasCompact", "true", "16-bit instructions">;
def HasCompact : Predicate<"Subtarget->hasCompact()">, AssemblerPredicate<(all_of FeatureCompact), "compact">;

def uimm4 : Operand<i32> {
  let MCOperandPredicate = [{ return MCOp.isImm() && isUInt<4>(MCOp.getImm()); }];
  code ImmediateCode = [{ return isUInt<4>(Imm); }];
}

// The result replaces the first input.
class CompactForm<bits<8> opcode, string mnemonic, DAGOperand second> : Instruction, Requires<[HasCompact]> {
  let Namespace = "Wren";
  let Size = 2;
  let OutOperandList = (outs GPR:$rd);
  let InOperandList = (ins GPR:$ra, second:$b);
  let Constraints = "$ra = $rd";
  let AsmString = mnemonic # " $rd, $b";
  let SchedRW = [WriteALU];
  let Itinerary = ItinALU;

  bits<4> rd;
  bits<4> b;
  bits<16> Inst = {opcode, rd, b};
}

def C_ADD : CompactForm<0x80, "c.add", GPR>;
def C_SHLI : CompactForm<0x81, "c.shli", uimm4>;

def CompressAdd : CompressPat<(ADD GPR:$rd, GPR:$rd, GPR:$b), (C_ADD GPR:$rd, GPR:$b)>;
def CompressDouble : CompressPat<(ADD GPR:$rd, GPR:$rd, GPR:$rd), (C_SHLI GPR:$rd, 1)> { let isCompressOnly = 1; }

def CLEAR : Instruction, PseudoInstExpansion<(ADDI GPR:$rd, R0, 0)> {
  let Namespace = "Wren";
  let OutOperandList = (outs GPR:$rd);
  let isPseudo = 1;
  let isCodeGenOnly = 1;
  let hasNoSchedulingInfo = 1;
}
