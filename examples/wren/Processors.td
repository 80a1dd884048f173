// Three chips: a bare one, a two-slot VLIW described by itineraries, and a superscalar with a machine model.

def : Processor<"generic", NoSchedModel, []>;

def Slot0 : FuncUnit;
def Slot1 : FuncUnit;

def DuetItineraries : ProcessorItineraries<[Slot0, Slot1], [], [
  InstrItinData<ItinALU, [InstrStage<1, [Slot0, Slot1]>], [1, 1, 1]>,
  InstrItinData<ItinMul, [InstrStage<1, [Slot1]>], [3, 1, 1]>,
  InstrItinData<ItinMemory, [InstrStage<1, [Slot0]>], [2, 1]>,
  InstrItinData<ItinJump, [InstrStage<1, [Slot1]>]>
]>;

def DuetModel : SchedMachineModel {
  let IssueWidth = 2;
  let Itineraries = DuetItineraries;
}

def : Processor<"duet", DuetModel, [FeatureMul]>;

def SwiftModel : SchedMachineModel {
  let IssueWidth = 3;
  let MicroOpBufferSize = 32;
  let LoadLatency = 3;
  let MispredictPenalty = 9;
}

def IsMoveDecl : STIPredicateDecl<"isOptimizableRegisterMove">;

let SchedModel = SwiftModel in {
  def SwiftSimple : ProcResource<1>;
  def SwiftComplex : ProcResource<1>;
  def SwiftMemory : ProcResource<1>;
  def SwiftAnyALU : ProcResGroup<[SwiftSimple, SwiftComplex]>;

  def : WriteRes<WriteALU, [SwiftAnyALU]>;
  def : WriteRes<WriteMul, [SwiftComplex]> { let Latency = 3; }
  def : WriteRes<WriteLoad, [SwiftMemory]> { let Latency = 3; }
  def : WriteRes<WriteStore, [SwiftMemory]>;
  def : WriteRes<WriteJump, [SwiftSimple]>;
  def : ReadAdvance<ReadStoredValue, 1, [WriteALU]>;

  def SwiftWriteTwoMuls : WriteSequence<[WriteMul], 2>;
  def : InstRW<[SwiftWriteTwoMuls], (instrs MULW)>;

  // Clearing a register needs no unit.
  def SwiftWriteFree : SchedWriteRes<[]> { let Latency = 0; }
  def SwiftWriteMaybeFree : SchedWriteVariant<[
    SchedVar<MCSchedPredicate<IsClearing>, [SwiftWriteFree]>,
    SchedVar<NoSchedPred, [WriteALU]>
  ]>;
  def : InstRW<[SwiftWriteMaybeFree], (instregex "(XOR|SUB)$")>;

  def : STIPredicate<IsMoveDecl, [InstructionEquivalenceClass<[ADDI, ORI], CheckImmOperand<2, 0>>]>;
}

// `lui` then `ori` builds a 32-bit constant.
def FuseConstants : Fusion<"fuse-constants", "HasConstantFusion", "Run lui and ori as one instruction", [
  FusionPredicateWithMCInstPredicate<second_fusion_target, CheckOpcode<[ORI]>>,
  WildcardPred<true>,
  FusionPredicateWithMCInstPredicate<first_fusion_target, CheckOpcode<[LUI]>>,
  TieReg<0, 1>
]>;

def : Processor<"swift", SwiftModel, [FeatureWide]> { let TuneFeatures = [FuseConstants]; }

def SwiftCounters : ProcPfmCounters {
  let CycleCounter = PfmCounter<"cycles">;
  let IssueCounters = [PfmIssueCounter<"SwiftMemory", "memory_issues">];
}
def : PfmCountersBinding<"swift", SwiftCounters>;
