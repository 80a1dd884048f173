// The records that tie a description together.

class InstrInfo {
  bit isLittleEndianEncoding = 0;
  bit guessInstructionProperties = 1;
}

class AsmParser {
  string AsmParserClassName = "AsmParser";
  string AsmParserInstCleanup = "";
  string OperandParserMethod = "";
  bit HasMnemonicFirst = 1;
  bit ShouldEmitMatchRegisterName = 1;
  bit ShouldEmitMatchRegisterAltName = 0;
  bit AllowDuplicateRegisterNames = 0;
  bit CallCustomParserForAllOperands = 0;
  bit PreferSmallerInstructions = 0;
  bit ReportMultipleNearMisses = 0;
}

class AsmParserVariant {
  int Variant = 0;
  string Name = "";
  string RegisterPrefix = "";
  string CommentDelimiter = "";
  string SeparatorCharacters = " \t,";
  string TokenizingCharacters = "[]*!";
  string BreakCharacters = "";
}

class AsmWriter {
  int Variant = 0;
  string AsmWriterClassName = "InstPrinter";
  int PassSubtarget = 0;
}

def DefaultAsmParser : AsmParser;
def DefaultAsmParserVariant : AsmParserVariant;
def DefaultAsmWriter : AsmWriter;

// A description has exactly one. Its name starts the names in the generated code.
class Target {
  InstrInfo InstructionSet = ?;
  list<AsmParser> AssemblyParsers = [DefaultAsmParser];
  list<AsmParserVariant> AssemblyParserVariants = [DefaultAsmParserVariant];
  list<AsmWriter> AssemblyWriters = [DefaultAsmWriter];
  int AllowRegisterRenaming = 0;
}

// What `-mcpu=cpu` selects.
class Processor<string cpu, SchedMachineModel model, list<SubtargetFeature> features> {
  string Name = cpu;
  SchedMachineModel SchedModel = model;
  ProcessorItineraries ProcItin = NoItineraries;
  list<SubtargetFeature> Features = features;
  list<SubtargetFeature> TuneFeatures = [];
}

// Hardware counters that llvm-exegesis reads.
class PfmCounter<string event> { string Counter = event; }
class PfmIssueCounter<string resource, string event> : PfmCounter<event> { string ResourceName = resource; }
def NoPfmCounter : PfmCounter<"">;

class ProcPfmCounters {
  PfmCounter CycleCounter = NoPfmCounter;
  PfmCounter UopsCounter = NoPfmCounter;
  list<PfmIssueCounter> IssueCounters = [];
  list<PfmCounter> ValidationCounters = [];
}

class PfmCountersBinding<string cpu, ProcPfmCounters counters> {
  string CpuName = cpu;
  ProcPfmCounters Counters = counters;
}

// Wren uses none of these, but llvm-tblgen needs the classes to exist.
class ComboFuncUnits;
class HwModePredicateProlog;
class ItinRW;
class MemoryQueue;
class PredicateProlog;
class RegisterFile;
class RetireControlUnit;
class SchedReadAdvance;
class TargetSpecializedStandardPseudoInstruction;
