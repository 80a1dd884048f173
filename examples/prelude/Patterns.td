// Patterns say which instructions compute a piece of a DAG.

// `(set CLASS:$output, value)`, in an instruction's own `Pattern`.
def set;
// An operand of a fragment.
def node;
// A pattern that mentions it is left out.
def null_frag : SDPatternOperator;

// C++ that turns a matched constant into an operand.
class SDNodeXForm<SDNode input, code function> {
  SDNode Opcode = input;
  code XFormFunction = function;
}
def Unchanged : SDNodeXForm<imm, "">;

// Pieces of a pattern under one name. Any of them matches, if `condition` holds.
class PatFrags<dag operands, list<dag> alternatives, code condition = "", SDNodeXForm transform = Unchanged>
    : SDPatternOperator {
  dag Operands = operands;
  list<dag> Fragments = alternatives;
  code PredicateCode = condition;
  code GISelPredicateCode = "";
  code ImmediateCode = "";
  bit IsAPInt = 0;
  bit IsAPFloat = 0;
  bit PredicateCodeUsesOperands = 0;
  SDNodeXForm OperandTransform = transform;

  // Tests that need no C++.
  bit IsLoad = ?;
  bit IsStore = ?;
  bit IsAtomic = ?;
  bit IsUnindexed = ?;
  bit IsNonExtLoad = ?;
  bit IsAnyExtLoad = ?;
  bit IsSignExtLoad = ?;
  bit IsZeroExtLoad = ?;
  bit IsTruncStore = ?;
  bit IsAtomicOrderingMonotonic = ?;
  bit IsAtomicOrderingAcquire = ?;
  bit IsAtomicOrderingRelease = ?;
  bit IsAtomicOrderingAcquireRelease = ?;
  bit IsAtomicOrderingSequentiallyConsistent = ?;
  bit IsAtomicOrderingAcquireOrStronger = ?;
  bit IsAtomicOrderingReleaseOrStronger = ?;
  ValueType MemoryVT = ?;
  ValueType ScalarMemoryVT = ?;
  list<int> AddressSpaces = ?;
  int MinAlignment = ?;
  bit HasNoUse = ?;
  bit HasOneUse = ?;
}

class PatFrag<dag operands, dag tree, code condition = "", SDNodeXForm transform = Unchanged>
    : PatFrags<operands, [tree], condition, transform>;

// A piece of a result.
class OutPatFrag<dag operands, dag tree> : PatFrag<operands, tree>;

// A constant for which `condition` holds of `Imm`.
class ImmLeaf<ValueType type, code condition, SDNodeXForm transform = Unchanged>
    : PatFrag<(ops), (type imm), "", transform> {
  let ImmediateCode = condition;
  bit FastIselShouldIgnore = 0;
}

let IsLoad = 1, IsUnindexed = 1, IsNonExtLoad = 1 in
def load : PatFrag<(ops node:$address), (ld node:$address)>;

let IsStore = 1, IsUnindexed = 1, IsTruncStore = 0 in
def store : PatFrag<(ops node:$value, node:$address), (st node:$value, node:$address)>;

// A C++ function that matches a value and splits it into operands.
class ComplexPattern<ValueType type, int operands, string function, list<SDNode> roots = []> {
  ValueType Ty = type;
  int NumOperands = operands;
  string SelectFunc = function;
  list<SDNode> RootNodes = roots;
  list<SDNodeProperty> Properties = [];
  // -1 counts three for each operand.
  int Complexity = -1;
  bit WantsRoot = 0;
  bit WantsParent = 0;
}

// A result may leave such an operand out.
class OperandWithDefaultOps<ValueType type, dag values> : Operand<type> { dag DefaultOps = values; }

class Pattern<dag source, list<dag> results> {
  dag PatternToMatch = source;
  list<dag> ResultInstrs = results;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
  bit GISelShouldIgnore = 0;
}

class Pat<dag source, dag result> : Pattern<source, [result]>;
