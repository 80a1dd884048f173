// Questions about an instruction that become C++, for scheduling variants, helper functions and fusions.

class MCInstPredicate;
class MCTrue : MCInstPredicate;
class MCFalse : MCInstPredicate;
def TruePred : MCTrue;
def FalsePred : MCFalse;

class CheckNot<MCInstPredicate inner> : MCInstPredicate { MCInstPredicate Pred = inner; }
class CheckAll<list<MCInstPredicate> parts> : MCInstPredicate { list<MCInstPredicate> Predicates = parts; }
class CheckAny<list<MCInstPredicate> parts> : MCInstPredicate { list<MCInstPredicate> Predicates = parts; }
class CheckOpcode<list<Instruction> choices> : MCInstPredicate { list<Instruction> ValidOpcodes = choices; }

class OperandCheck<int position> : MCInstPredicate {
  int OpIndex = position;
  string FunctionMapper = "";
}
class CheckRegOperand<int position, Register expected> : OperandCheck<position> { Register Reg = expected; }
class CheckImmOperand<int position, int expected> : OperandCheck<position> { int ImmVal = expected; }
class CheckSameRegOperand<int one, int other> : MCInstPredicate {
  int FirstIndex = one;
  int SecondIndex = other;
}

class MCSchedPredicate<MCInstPredicate check> : SchedPredicateBase { MCInstPredicate Pred = check; }
def NoSchedPred : MCSchedPredicate<TruePred>;

class MCStatement;
class MCReturnStatement<MCInstPredicate answer> : MCStatement { MCInstPredicate Pred = answer; }

// A member function of the target's InstrInfo.
class TIIPredicate<string function, MCStatement body> : MCInstPredicate {
  string FunctionName = function;
  MCStatement Body = body;
}

// A member function of the subtarget, whose answer differs by machine model.
class STIPredicateDecl<string function> {
  string Name = function;
  MCInstPredicate DefaultReturnValue = FalsePred;
  list<STIPredicateDecl> Delegates = [];
  bit OverridesBaseClassMember = 1;
  bit ExpandForMC = 1;
  bit UpdatesOpcodeMask = 0;
}
class InstructionEquivalenceClass<list<Instruction> members, MCInstPredicate answer> {
  list<Instruction> Opcodes = members;
  MCInstPredicate Predicate = answer;
  list<int> OperandIndices = [];
}
class STIPredicate<STIPredicateDecl function, list<InstructionEquivalenceClass> answers> : PartOfModel {
  STIPredicateDecl Declaration = function;
  list<InstructionEquivalenceClass> Classes = answers;
}

// Pairs of instructions that the processor runs as one.

class FusionTarget;
def first_fusion_target : FusionTarget;
def second_fusion_target : FusionTarget;
def both_fusion_target : FusionTarget;

class FusionPredicate<FusionTarget subject> { FusionTarget Target = subject; }
class FusionPredicateWithMCInstPredicate<FusionTarget subject, MCInstPredicate check> : FusionPredicate<subject> {
  MCInstPredicate Predicate = check;
}
// The answer when the caller asks about the second instruction alone.
class WildcardPred<bit answer> : FusionPredicate<first_fusion_target> { bit ReturnValue = answer; }
class TieReg<int inFirst, int inSecond> : FusionPredicate<both_fusion_target> {
  int FirstOpIdx = inFirst;
  int SecondOpIdx = inSecond;
}

class Fusion<string flag, string member, string help, list<FusionPredicate> checks>
    : SubtargetFeature<flag, member, "true", help> {
  list<FusionPredicate> Predicates = checks;
  bit IsCommutable = 0;
}
