// The operations that a SelectionDAG is made of.

// Operands are numbered results first.
class SDTypeConstraint<int subject> { int OperandNum = subject; }
class SDTCisInt<int subject> : SDTypeConstraint<subject>;
class SDTCisFP<int subject> : SDTypeConstraint<subject>;
class SDTCisVec<int subject> : SDTypeConstraint<subject>;
class SDTCisPtrTy<int subject> : SDTypeConstraint<subject>;
class SDTCisVT<int subject, ValueType type> : SDTypeConstraint<subject> { ValueType VT = type; }
class SDTCisSameAs<int subject, int other> : SDTypeConstraint<subject> { int OtherOperandNum = other; }
class SDTCisSameSizeAs<int subject, int other> : SDTypeConstraint<subject> { int OtherOperandNum = other; }
class SDTCisOpSmallerThanOp<int subject, int other> : SDTypeConstraint<subject> { int BigOperandNum = other; }
class SDTCisEltOfVec<int subject, int other> : SDTypeConstraint<subject> { int OtherOpNum = other; }

// -1 operands means any number.
class SDTypeProfile<int results, int operands, list<SDTypeConstraint> rules = []> {
  int NumResults = results;
  int NumOperands = operands;
  list<SDTypeConstraint> Constraints = rules;
}

def IntegerValue : SDTypeProfile<1, 0, [SDTCisInt<0>]>;
def IntegerPair : SDTypeProfile<1, 2, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>, SDTCisInt<0>]>;
def FloatPair : SDTypeProfile<1, 2, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>, SDTCisFP<0>]>;
def Widening : SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisInt<1>, SDTCisOpSmallerThanOp<1, 0>]>;
def Narrowing : SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisInt<1>, SDTCisOpSmallerThanOp<0, 1>]>;

class SDNodeProperty;
foreach property = ["Commutative", "Associative", "HasChain", "OutGlue", "InGlue", "OptInGlue", "MayLoad", "MayStore",
                    "SideEffect", "MemOperand", "Variadic"] in
  def "SDNP" # property : SDNodeProperty;

// Anything that can be the operator of a pattern.
class SDPatternOperator { list<SDNodeProperty> Properties = []; }

class SDNode<string enumerator, SDTypeProfile profile, list<SDNodeProperty> traits = [], string cppClass = "SDNode">
    : SDPatternOperator {
  string Opcode = enumerator;
  string SDClass = cppClass;
  SDTypeProfile TypeProfile = profile;
  let Properties = traits;
  bit IsStrictFP = 0;
  bits<32> TSFlags = 0;
}

foreach name = ["add", "mul", "and", "or", "xor"] in
  def name : SDNode<"ISD::" # !toupper(name), IntegerPair, [SDNPCommutative, SDNPAssociative]>;
foreach name = ["sub", "shl", "srl", "rotl", "rotr"] in
  def name : SDNode<"ISD::" # !toupper(name), IntegerPair>;
def fadd : SDNode<"ISD::FADD", FloatPair, [SDNPCommutative]>;
def zext : SDNode<"ISD::ZERO_EXTEND", Widening>;
def trunc : SDNode<"ISD::TRUNCATE", Narrowing>;
def bitconvert : SDNode<"ISD::BITCAST", SDTypeProfile<1, 1, [SDTCisSameSizeAs<0, 1>]>>;

def imm : SDNode<"ISD::Constant", IntegerValue, [], "ConstantSDNode">;
def bb : SDNode<"ISD::BasicBlock", SDTypeProfile<1, 0, [SDTCisVT<0, OtherVT>]>, [], "BasicBlockSDNode">;
def br : SDNode<"ISD::BR", SDTypeProfile<0, 1, [SDTCisVT<0, OtherVT>]>, [SDNPHasChain]>;

def ld : SDNode<"ISD::LOAD", SDTypeProfile<1, 1, [SDTCisPtrTy<1>]>, [SDNPHasChain, SDNPMayLoad, SDNPMemOperand]>;
def st : SDNode<"ISD::STORE", SDTypeProfile<0, 2, [SDTCisPtrTy<1>]>, [SDNPHasChain, SDNPMayStore, SDNPMemOperand]>;

// A use of an intrinsic becomes one of these, with the intrinsic's number as its first operand.
def intrinsic_void : SDNode<"ISD::INTRINSIC_VOID", SDTypeProfile<0, -1, [SDTCisPtrTy<0>]>, [SDNPHasChain]>;
def intrinsic_w_chain : SDNode<"ISD::INTRINSIC_W_CHAIN", SDTypeProfile<1, -1, [SDTCisPtrTy<1>]>, [SDNPHasChain]>;
def intrinsic_wo_chain : SDNode<"ISD::INTRINSIC_WO_CHAIN", SDTypeProfile<1, -1, [SDTCisPtrTy<1>]>>;
