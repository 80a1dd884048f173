// The types that a register can hold. They are numbered in the order written here.

class ValueType<int width, string enumerator = NAME> {
  string Namespace = "MVT";
  string LLVMName = enumerator;
  int Size = width;
  bit isInteger = 0;
  bit isFP = 0;
  bit isVector = 0;
  bit isScalable = 0;
  bit isOverloaded = 0;
  bit isRISCVVecTuple = 0;
  bit isCheriCapability = 0;
  bit isNormalValueType = 1;
  int nElem = 1;
  int NF = 0;
  ValueType ElementType = ?;
}

class VectorOf<int lanes, ValueType lane> : ValueType<!mul(lanes, lane.Size)> {
  let isVector = 1;
  let nElem = lanes;
  let ElementType = lane;
  let isInteger = lane.isInteger;
  let isFP = lane.isFP;
}

def OtherVT : ValueType<0, "Other">;

let isInteger = 1 in
  foreach width = [1, 8, 16, 32, 64] in
    def "i" # width : ValueType<width>;

let isFP = 1 in
  foreach width = [32, 64] in
    def "f" # width : ValueType<width>;

def v2i32 : VectorOf<2, i32>;
def v2f32 : VectorOf<2, f32>;

def Glue : ValueType<0>;
def isVoid : ValueType<0>;
def untyped : ValueType<8, "Untyped">;

// Stand-ins that type inference replaces.
let isNormalValueType = 0 in {
  let isOverloaded = 1 in {
    def cPTR : ValueType<0>;
    def pAny : ValueType<0>;
    def vAny : ValueType<0>;
    def fAny : ValueType<0>;
    def iAny : ValueType<0>;
  }
  def iPTR : ValueType<0>;
  let isOverloaded = 1 in def Any : ValueType<0>;
}
