// Wren with one use of each rarer feature, so that `damage.rs` has them to break.

include "wren/Compact.td"

def Fast : HwMode<[HasWide]>;
def WordVT : ValueTypeByHwMode<[DefaultMode, Fast], [i32, i64]>;
def WordInfo : RegInfoByHwMode<[DefaultMode, Fast], [RegInfo<32, 32, 32>, RegInfo<64, 64, 64>]>;
def HalfRanges : SubRegRangeByHwMode<[DefaultMode, Fast], [SubRegRange<16>, SubRegRange<32>]>;

let Namespace = "Wren" in {
  def Friendly : RegAltNameIndex;
  def sub_low : SubRegIndex<16> { let SubRegRanges = HalfRanges; }
  def sub_high : SubRegIndex<16, 16>;
  def sub_odd_low : SubRegIndex<16, 32> { let ComposedOf = [sub_odd, sub_low]; }
  def sub_both : SubRegIndex<32> { let CoveringSubRegIndices = [sub_low, sub_high]; }
  foreach name = ["AL", "AH", "BL", "BH"] in def name : Register<!tolower(name)>;
  def A : Register<"a", ["acc"]> {
    let RegAltNameIndices = [Friendly];
    let SubRegs = [AL, AH];
    let SubRegIndices = [sub_low, sub_high];
    let CoveredBySubRegs = 1;
  }
  def B : Register<"b"> { let SubRegs = [BL, BH]; let SubRegIndices = [sub_low, sub_high]; let Aliases = [R1]; }
  def AB : Register<"ab"> { let SubRegs = [A, B]; let SubRegIndices = [sub_even, sub_odd]; }
}
def Halves : RegisterClass<"Wren", [i16], 16, (interleave (add AL, BL), (add AH, BH))>;
def Words : RegisterClass<"Wren", [WordVT], 32, (add A, B)> {
  let RegInfos = WordInfo;
  let AltOrders = [(rotl Words, 1)];
  let AltOrderSelect = [{ return 1; }];
}
def Vectors : RegisterClass<"Wren", [v2i32, v2f32], 64, (add AB, (decimate PairGPR, 2))>;
def Pointers : RegClassByHwMode<[DefaultMode, Fast], [GPR, PairGPR]>;
def AnyGPR : RegisterOperand<GPR> { let GIZeroRegister = R0; }

def MemoryClass : AsmOperandClass { let Name = "Memory"; let ParserMethod = "parseMemory"; }
def ConditionClass : AsmOperandClass { let Name = "Condition"; let SuperClasses = [ImmAsmOperand]; let IsOptional = 1; }
def memory : Operand<i32> { let MIOperandInfo = (ops GPR:$base, simm16:$offset); let ParserMatchClass = MemoryClass; }
def condition : OperandWithDefaultOps<i32, (ops (i32 14))> { let ParserMatchClass = ConditionClass; }

def LoopProfile : SDTypeProfile<1, 2, [SDTCisVT<0, i32>, SDTCisSameAs<0, 1>, SDTCisVec<2>, SDTCisEltOfVec<1, 2>]>;
def blend : SDNode<"WrenISD::BLEND", LoopProfile>;
def int_wren_count : Intrinsic<[llvm_i32_ty], [llvm_i32_ty], [IntrNoMem]> { let TargetPrefix = "wren"; }
def merge : PatFrags<(ops node:$a, node:$b), [(or node:$a, node:$b), (xor node:$a, node:$b)], [{ return true; }]>;
def twice : OutPatFrag<(ops node:$a), (ADD $a, $a)>;

def LDM : WrenInst<0x60, (outs GPR:$rd), (ins (memory $base, $offset):$at), "ldm{.w} $rd, ${at}"> {
  bits<4> rd;
  bits<4> base;
  bits<16> offset;
  let Inst{23...0} = {rd, base, offset};
  let mayLoad = 1;
  let Pattern = [(set GPR:$rd, (load BaseAndOffset:$at))];
}
def COUNT : ImmediateForm<0x61, (outs GPR:$rd), (ins AnyGPR:$ra, condition:$imm), "count $rd, $ra, $imm"> {
  let Pattern = [(set GPR:$rd, (int_wren_count AnyGPR:$ra))];
  let TwoOperandAliasConstraint = "$ra = $rd";
  bits<32> SoftFail = 0;
}
def BLEND : ImmediateForm<0x62, (outs GPR:$rd), (ins GPR:$old, GPR:$ra, Vectors:$imm), "blend $rd, $ra, $imm"> {
  let Constraints = "$old = $rd,@earlyclobber $rd";
  let Defs = [R1];
}
class Plain<int word> : InstructionEncoding { let Size = 4; bits<32> Inst = word; }
def WAIT : WrenInst<0x63, (outs), (ins), "wait"> {
  let EncodingInfos = EncodingByHwMode<[DefaultMode, Fast], [Plain<0x63000000>, Plain<0x64000000>]>;
}
def OldReturn : AdditionalEncoding<RET> { let Size = 4; bits<32> Inst = 0x65000000; }
let isPseudo = 1, isCodeGenOnly = 1 in {
  def GROW : WrenInst<0, (outs Words:$rd), (ins Words:$ra, Pointers:$rb), "">;
  def TOUCH : WrenInst<0, (outs GPR:$rd), (ins memory:$at), "">, PseudoInstExpansion<(LDM GPR:$rd, memory:$at)>;
}

def : InstAlias<"peek $rd, $base", (LDM GPR:$rd, (memory GPR:$base, 0))>;
def : InstAlias<"blend $rd, $imm", (BLEND GPR:$rd, R0, Vectors:$imm)>, Requires<[HasMul]>;
def : TokenAlias<"[", "]">;
def : Pat<(blend GPR:$a, (v2i32 Vectors:$v)), (BLEND (IMPLICIT_DEF), (twice $a), $v)>;
def : Pat<(merge (rotl GPR:$a, 1), R1), (COUNT (COPY_TO_REGCLASS $a, Scratch))>;
def : Pat<(rotr Words:$a, Words:$b), (GROW $a, $b)>;
def : Pat<(i32 (zext Halves:$a)), (INSERT_SUBREG (i32 (IMPLICIT_DEF)), Halves:$a, sub_low)>;
def : Pat<(v2i32 (bitconvert PairGPR:$a)), (SUBREG_TO_REG (i32 0), (EXTRACT_SUBREG PairGPR:$a, sub_odd), sub_even)>;

def WriteCount : SchedWrite;
let SchedModel = SwiftModel in {
  def SwiftDivider : ProcResource<1> { let Super = SwiftComplex; }
  def SwiftWriteCount : SchedWriteRes<[SwiftDivider]> { let ReleaseAtCycles = [4]; let AcquireAtCycles = [1]; }
  def : SchedAlias<WriteCount, SwiftWriteCount>;
  def : InstRW<[WriteCount, ReadStoredValue], (instrs COUNT, C_ADD, C_SHLI, CLEAR)>;
}

def CC_Fast : CallingConv<[CCIf<"Fast", CCAssignToReg<[A, B]>>, CCDelegateTo<CC_Wren>]>;
def TrapKinds : GenericEnum { let FilterClass = "TrapCause"; let NameField = "Name"; let ValueField = "Number"; }
def fold_twice : GICombineRule<
  (defs root:$result),
  (match (G_ZEXT $wide, i32:$x), (G_TRUNC $result, $wide, (MIFlags NoSWrap)):$cut),
  (apply (G_ADD i32:$new, $x, (i32 0)), (COPY $result, $new, (MIFlags $cut)))>;
def ExtraCombiner : GICombiner<"ExtraCombinerImpl", [WrenCombiner, fold_twice]>;
