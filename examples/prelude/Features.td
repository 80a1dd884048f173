// Optional parts of a processor, and the conditions that instructions put on them.

// `-mattr=+flag` stores `value` in the subtarget's `member`.
class SubtargetFeature<string flag, string member, string value, string help, list<SubtargetFeature> implied = []> {
  string Name = flag;
  string FieldName = member;
  string Value = value;
  string Desc = help;
  list<SubtargetFeature> Implies = implied;
}

// A C++ condition that the instruction selector tests.
class Predicate<string condition> {
  string CondString = condition;
  bit RecomputePerFunction = 0;
  bit AssemblerMatcherPredicate = 0;
  dag AssemblerCondDag = ?;
  string PredicateName = "";
}

def all_of;
def any_of;
def not;

// Adds the same condition, in terms of features, for the assembler and disassembler.
class AssemblerPredicate<dag features, string label = ""> {
  bit AssemblerMatcherPredicate = 1;
  dag AssemblerCondDag = features;
  string PredicateName = label;
}

class Requires<list<Predicate> conditions> {
  list<Predicate> Predicates = conditions;
}
