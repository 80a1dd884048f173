// Instructions and their operands.

def outs;
def ins;
def ops;
def variable_ops;

class unknown_class;
def unknown : unknown_class;

// How the assembler recognises and stores one kind of operand.
class AsmOperandClass {
  string Name = ?;
  list<AsmOperandClass> SuperClasses = [];
  string ParserMethod = ?;
  string PredicateMethod = ?;
  string RenderMethod = ?;
  bit IsOptional = 0;
  string DefaultMethod = ?;
  string DiagnosticType = "";
  string DiagnosticString = "";
}
def ImmAsmOperand : AsmOperandClass { let Name = "Imm"; }

class Operand<ValueType type> : DAGOperand {
  ValueType Type = type;
  string OperandType = "OPERAND_UNKNOWN";
  // The machine operands that this one stands for, if there are several.
  dag MIOperandInfo = (ops);
  AsmOperandClass ParserMatchClass = ImmAsmOperand;
  string PrintMethod = "printOperand";
  string EncoderMethod = "";
  code MCOperandPredicate = ?;
}

class RegisterOperand<RegisterClassLike registers> : DAGOperand {
  RegisterClassLike RegClass = registers;
  string OperandType = "OPERAND_REGISTER";
  AsmOperandClass ParserMatchClass = ?;
  string PrintMethod = "printOperand";
  string EncoderMethod = "";
  Register GIZeroRegister = ?;
}

def i32imm : Operand<i32> { let OperandType = "OPERAND_IMMEDIATE"; }

// The bits themselves go in a field named `Inst`.
class InstructionEncoding {
  // In bytes.
  int Size = 0;
  list<Predicate> Predicates = [];
  string DecoderNamespace = "";
  string DecoderMethod = "";
  bit hasCompleteDecoder = 1;
}

class EncodingByHwMode<list<HwMode> modes, list<InstructionEncoding> encodings> : HwModeSelect<modes> {
  list<InstructionEncoding> Objects = encodings;
}

class Instruction : InstructionEncoding {
  string Namespace = "";
  dag OutOperandList = (outs);
  dag InOperandList = (ins);
  string Constraints = "";
  list<Register> Uses = [];
  list<Register> Defs = [];
  bits<64> TSFlags = 0;

  // Assembly and encoding.
  string AsmString = "";
  string AsmVariantName = "";
  string AsmMatchConverter = "";
  string TwoOperandAliasConstraint = "";
  string PostEncoderMethod = "";
  EncodingByHwMode EncodingInfos = ?;
  bit isPseudo = 0;
  bit isCodeGenOnly = 0;
  bit isAsmParserOnly = 0;
  bit HasPositionOrder = 0;

  // Selection.
  list<dag> Pattern = ?;
  int AddedComplexity = 0;
  int CodeSize = 0;
  bit FastISelShouldIgnore = 0;
  bit isPreISelOpcode = 0;
  bit usesCustomInserter = 0;
  bit hasPostISelHook = 0;

  // Scheduling.
  InstrItinClass Itinerary = NoItinerary;
  list<SchedReadWrite> SchedRW = ?;
  bit hasNoSchedulingInfo = 0;

  // Effects. The first three are inferred from `Pattern` when left unset.
  bit mayLoad = ?;
  bit mayStore = ?;
  bit hasSideEffects = ?;
  bit mayRaiseFPException = 0;
  bit isConvergent = 0;
  bit isAuthenticated = 0;
  bit supportsDeactivationSymbol = 0;

  // Control flow.
  bit isBarrier = 0;
  bit isBranch = 0;
  bit isCall = 0;
  bit isEHScopeReturn = 0;
  bit isIndirectBranch = 0;
  bit isReturn = 0;
  bit isTerminator = 0;
  bit isTrap = 0;
  bit hasCtrlDep = 0;
  bit hasDelaySlot = 0;

  // What optimisations may assume.
  bit canFoldAsLoad = 0;
  bit hasExtraDefRegAllocReq = 0;
  bit hasExtraSrcRegAllocReq = 0;
  bit isAdd = 0;
  bit isAsCheapAsAMove = 0;
  bit isBitcast = 0;
  bit isCommutable = 0;
  bit isCompare = 0;
  bit isConvertibleToThreeAddress = 0;
  bit isExtractSubreg = 0;
  bit isInsertSubreg = 0;
  bit isMeta = 0;
  bit isMoveImm = 0;
  bit isMoveReg = 0;
  bit isNotDuplicable = 0;
  bit isPredicable = 0;
  bit isRegSequence = 0;
  bit isReMaterializable = 0;
  bit isSelect = 0;
  bit isUnpredicable = 0;
  bit variadicOpsAreDefs = 0;

  // Optional tables.
  bit UseNamedOperandTable = 0;
  bit UseLogicalOperandMappings = 0;
}

// A function from one opcode to a related one. Instructions that agree on `RowFields` are related; `ColFields` tell
// them apart.
class InstrMapping {
  string FilterClass = ?;
  list<string> RowFields = [];
  list<string> ColFields = [];
  list<string> KeyCol = [];
  list<list<string>> ValueCols = [];
}
