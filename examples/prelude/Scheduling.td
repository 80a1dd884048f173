// How long instructions take, and what they occupy meanwhile.

// Itineraries: each class of instruction goes through a list of stages.

class FuncUnit;
class Bypass;
class InstrItinClass;
def NoItinerary : InstrItinClass;

// Holds any one of `choices` for `duration` cycles. The next stage starts after `advance` cycles; -1 waits for the end.
class InstrStage<int duration, list<FuncUnit> choices, int advance = -1> {
  int Cycles = duration;
  list<FuncUnit> Units = choices;
  int TimeInc = advance;
  int Kind = 0;
}

class InstrItinData<InstrItinClass subject, list<InstrStage> stages, list<int> operandReady = []> {
  InstrItinClass TheClass = subject;
  list<InstrStage> Stages = stages;
  list<int> OperandCycles = operandReady;
  list<Bypass> Bypasses = [];
  int NumMicroOps = 1;
}

class ProcessorItineraries<list<FuncUnit> units, list<Bypass> bypasses, list<InstrItinData> rows> {
  list<FuncUnit> FU = units;
  list<Bypass> BP = bypasses;
  list<InstrItinData> IID = rows;
  string PacketizerNamespace = "";
}
def NoItineraries : ProcessorItineraries<[], [], []>;

// Machine models: each operand is a kind of write or read, and each model gives those kinds a cost.

// -1 leaves a figure at LLVM's default.
class SchedMachineModel {
  int IssueWidth = -1;
  int MicroOpBufferSize = -1;
  int LoopMicroOpBufferSize = -1;
  int LoadLatency = -1;
  int HighLatency = -1;
  int MispredictPenalty = -1;
  bit PostRAScheduler = 0;
  bit EnableIntervals = 0;
  ProcessorItineraries Itineraries = NoItineraries;
  // An instruction that the model does not cover is an error, unless it needs one of `UnsupportedFeatures`.
  bit CompleteModel = 1;
  list<Predicate> UnsupportedFeatures = [];
  bit FullInstRWOverlapCheck = 1;
}
def NoSchedModel : SchedMachineModel { let CompleteModel = 0; }

// Set with `let SchedModel = ... in { ... }` around everything that belongs to one model.
class PartOfModel {
  SchedMachineModel SchedModel = ?;
}

class ProcResourceKind : PartOfModel {
  int BufferSize = -1;
}
class ProcResourceUnits<int count> : ProcResourceKind {
  ProcResourceKind Kind = ?;
  int NumUnits = count;
  ProcResourceKind Super = ?;
}
class ProcResource<int count> : ProcResourceUnits<count> {
  let Kind = !cast<ProcResourceKind>(NAME);
}
class ProcResGroup<list<ProcResource> members> : ProcResourceKind {
  list<ProcResource> Resources = members;
}

class SchedReadWrite;
class SchedWrite : SchedReadWrite;
class SchedRead : SchedReadWrite;

class Sched<list<SchedReadWrite> kinds> {
  list<SchedReadWrite> SchedRW = kinds;
}

class WriteSequence<list<SchedWrite> steps, int times = 1> : SchedWrite, PartOfModel {
  list<SchedWrite> Writes = steps;
  int Repeat = times;
}

class WriteCost<list<ProcResourceKind> occupied> : PartOfModel {
  list<ProcResourceKind> ProcResources = occupied;
  list<int> AcquireAtCycles = [];
  list<int> ReleaseAtCycles = [];
  int Latency = 1;
  int NumMicroOps = 1;
  bit BeginGroup = 0;
  bit EndGroup = 0;
  bit SingleIssue = 0;
  bit RetireOOO = 0;
  bit Unsupported = 0;
}
class WriteRes<SchedWrite kind, list<ProcResourceKind> occupied> : WriteCost<occupied> {
  SchedWrite WriteType = kind;
}
class SchedWriteRes<list<ProcResourceKind> occupied> : SchedWrite, WriteCost<occupied>;

// The operand is needed `late` cycles after issue, if it comes from one of `producers` (or from any, if none is listed).
class ReadAdvance<SchedRead kind, int late, list<SchedWrite> producers = []> : PartOfModel {
  SchedRead ReadType = kind;
  int Cycles = late;
  list<SchedWrite> ValidWrites = producers;
  list<int> CycleTunables = [];
  bit Unsupported = 0;
}

def instrs;
def instregex;

// Overrides the kinds of some instructions in one model.
class InstRW<list<SchedReadWrite> kinds, dag instructions> : PartOfModel {
  list<SchedReadWrite> OperandReadWrites = kinds;
  dag Instrs = instructions;
}

class SchedAlias<SchedReadWrite kind, SchedReadWrite replacement> : PartOfModel {
  SchedReadWrite MatchRW = kind;
  SchedReadWrite AliasRW = replacement;
}

// Variants choose the kind from the instruction's operands. The first that holds wins.
class SchedPredicateBase;
class SchedVar<SchedPredicateBase condition, list<SchedReadWrite> kinds> {
  SchedPredicateBase Predicate = condition;
  list<SchedReadWrite> Selected = kinds;
}
class SchedVariant<list<SchedVar> choices> : PartOfModel {
  list<SchedVar> Variants = choices;
  bit Variadic = 0;
}
class SchedWriteVariant<list<SchedVar> choices> : SchedWrite, SchedVariant<choices>;
