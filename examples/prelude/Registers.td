// Registers, their parts and their classes.

// Operators of set expressions. `add`, `sub`, `and`, `shl`, `rotl`, `rotr` and `trunc` are in Nodes.td.
def sequence;
def decimate;
def interleave;

// Names one part of a register.
class SubRegIndex<int width, int firstBit = 0> {
  string Namespace = "";
  int Size = width;
  int Offset = firstBit;
  SubRegRangeByHwMode SubRegRanges = ?;
  // [a, b]: this is part `b` of part `a`.
  list<SubRegIndex> ComposedOf = [];
  // This is the listed parts, side by side.
  list<SubRegIndex> CoveringSubRegIndices = [];
}

// Names one way of spelling registers.
class RegAltNameIndex {
  string Namespace = "";
  RegAltNameIndex FallbackRegAltNameIndex = ?;
}
def NoRegAltName : RegAltNameIndex;

class Register<string spelling, list<string> otherSpellings = []> {
  string Namespace = "";
  string AsmName = spelling;
  list<string> AltNames = otherSpellings;
  list<RegAltNameIndex> RegAltNameIndices = [];
  bits<16> HWEncoding = 0;
  list<int> DwarfNumbers = [];

  list<Register> SubRegs = [];
  list<SubRegIndex> SubRegIndices = [];
  bit CoveredBySubRegs = 0;
  // Registers that overlap this one without being a part of it.
  list<Register> Aliases = [];

  list<int> CostPerUse = [0];
  bit isConstant = 0;
  bit isArtificial = 0;
  int PositionOrder = 0;
}

// Makes one register from the first members of `columns`, one from the second members, and so on.
class RegisterTuples<list<SubRegIndex> parts, list<dag> columns, list<string> spellings = []> {
  list<SubRegIndex> SubRegIndices = parts;
  list<dag> SubRegs = columns;
  list<string> RegAsmNames = spellings;
}

// Anything that can stand in an instruction's operand list.
class DAGOperand {
  string OperandNamespace = "MCOI";
  string DecoderMethod = "";
  bit hasCompleteDecoder = 1;
}

class RegisterClassLike : DAGOperand;

// Interchangeable registers, in the order that the allocator tries them.
class RegisterClass<string namespace, list<ValueType> types, int slotAlignment, dag members> : RegisterClassLike {
  string Namespace = namespace;
  dag MemberList = members;
  list<ValueType> RegTypes = types;
  // 0 takes the width of the first type.
  int Size = 0;
  int Alignment = slotAlignment;
  RegInfoByHwMode RegInfos = ?;

  bit isAllocatable = 1;
  list<dag> AltOrders = [];
  code AltOrderSelect = [{}];
  int AllocationPriority = 0;
  bit GlobalPriority = 0;
  int CopyCost = 1;
  bit GeneratePressureSet = 1;
  int Weight = ?;
  int BaseClassOrder = ?;
  bits<8> TSFlags = 0;

  RegAltNameIndex altNameIndex = NoRegAltName;
  string DiagnosticType = "";
  string DiagnosticString = "";
}

class RegClassByHwMode<list<HwMode> modes, list<RegisterClass> classes> : HwModeSelect<modes>, RegisterClassLike {
  list<RegisterClass> Objects = classes;
}

class RegisterCategory<list<RegisterClass> classes> {
  list<RegisterClass> Classes = classes;
}

// GlobalISel's coarser grouping of classes.
class RegisterBank<string label, list<RegisterClass> classes> {
  string Name = label;
  list<RegisterClass> RegisterClasses = classes;
}
