// GlobalISel works on generic machine instructions. Its selector imports the patterns whose nodes have equivalents.

// Operands of one instruction that have the same of these have the same type.
class TypedOperand<int variable, bit pointer = 0> : Operand<untyped> {
  let OperandType = "OPERAND_GENERIC_" # variable;
  bit IsPointer = pointer;
  bit IsImmediate = 0;
}
def type0 : TypedOperand<0>;
def type1 : TypedOperand<1>;
def ptype1 : TypedOperand<1, true>;

class GenericInstruction<dag inputs> : SharedOpcode<inputs> {
  let OutOperandList = (outs type0:$result);
  let isPreISelOpcode = 1;
  TypedOperand variadicOpsType = ?;
}

def G_CONSTANT : GenericInstruction<(ins unknown:$value)>;
def G_ZEXT : GenericInstruction<(ins type1:$value)>;
def G_TRUNC : GenericInstruction<(ins type1:$value)>;
def G_LOAD : GenericInstruction<(ins ptype1:$address)> { let mayLoad = 1; }
def G_STORE : GenericInstruction<(ins type0:$value, ptype1:$address)> {
  let OutOperandList = (outs);
  let mayStore = 1;
}

class GINodeEquiv<Instruction generic, SDNode original> {
  Instruction I = generic;
  SDNode Node = original;
  bit CheckMMOIsNonAtomic = 0;
  bit CheckMMOIsAtomic = 0;
  // Other instructions, for special uses of the node.
  Instruction IfSignExtend = ?;
  Instruction IfZeroExtend = ?;
  Instruction IfFloatingPoint = ?;
  Instruction IfConvergent = ?;
  Instruction IfFPExtend = ?;
  Instruction IfFPTrunc = ?;
}

foreach name = ["add", "sub", "mul", "and", "or", "xor", "shl"] in {
  def "G_" # !toupper(name) : GenericInstruction<(ins type0:$left, type0:$right)>;
  def : GINodeEquiv<!cast<Instruction>("G_" # !toupper(name)), !cast<SDNode>(name)>;
}
def : GINodeEquiv<G_CONSTANT, imm>;
def : GINodeEquiv<G_ZEXT, zext>;
def : GINodeEquiv<G_TRUNC, trunc>;
let CheckMMOIsNonAtomic = 1 in {
  def : GINodeEquiv<G_LOAD, ld>;
  def : GINodeEquiv<G_STORE, st>;
}

// Member functions of the selector, in place of a complex pattern and of a transform.
class GIComplexOperandMatcher<string function> { string MatcherFn = function; }
class GIComplexPatternEquiv<ComplexPattern original> { ComplexPattern SelDAGEquivalent = original; }
class GICustomOperandRenderer<string function> { string RendererFn = function; }
class GISDNodeXFormEquiv<SDNodeXForm original> { SDNodeXForm SelDAGEquivalent = original; }

// Combiners rewrite generic instructions into better ones.

foreach keyword = ["defs", "root", "match", "apply", "combine", "empty_action", "pattern", "wip_match_opcode",
                   "gi_imm", "gi_mo", "MIFlags"] in
  def keyword;

class GIBuiltinInst;
def GIReplaceReg : GIBuiltinInst;
def GIEraseRoot : GIBuiltinInst;

class GICombine { list<GICombine> Rules = ?; }
class GICombineGroup<list<GICombine> members> : GICombine { let Rules = members; }

class GICombiner<string cppClass, list<GICombine> members> : GICombineGroup<members> {
  string Classname = cppClass;
  string CombineAllMethodName = "tryCombineAll";
}

// Either `(match ...), (apply ...)` or a single `(combine ...)`.
class GICombineRule<dag names, dag first, dag second = (empty_action)> : GICombine {
  dag Defs = names;
  dag Action0 = first;
  dag Action1 = second;
  list<Predicate> Predicates = [];
  // How many forms the alternatives of its fragments may come to.
  int MaxPermutations = 16;
}

class GICombinePatFrag<dag outputs, dag inputs, list<dag> choices> {
  dag OutOperands = outputs;
  dag InOperands = inputs;
  list<dag> Alternatives = choices;
}

// A C++ variable that carries something from matching to applying.
class GIDefMatchData<string cppType> { string Type = cppType; }
class GISpecialType;
class GITypeOf<string name> : GISpecialType { string OpName = name; }

class MIFlagEnum<string name> { string EnumName = "MachineInstr::" # name; }
def NoSWrap : MIFlagEnum<"NoSWrap">;
