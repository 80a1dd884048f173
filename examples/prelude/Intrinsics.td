// Functions that the compiler knows by name. `int_a_b` is `llvm.a.b`.

class LLVMType<ValueType type> { ValueType VT = type; }
def llvm_i32_ty : LLVMType<i32>;

// Without one of the first three, an intrinsic may read and write any memory.
class IntrinsicProperty { bit IsDefault = 0; }
foreach property = ["IntrNoMem", "IntrReadMem", "IntrWriteMem", "IntrHasSideEffects", "Commutative"] in
  def property : IntrinsicProperty;

class TypeInfoGen<list<LLVMType> all> {
  list<LLVMType> Types = all;
  bit isOverloaded = !foldl(0, all, any, type, !or(any, type.VT.isOverloaded));
}

class Intrinsic<list<LLVMType> results, list<LLVMType> parameters, list<IntrinsicProperty> traits = []>
    : SDPatternOperator {
  string LLVMName = "";
  string TargetPrefix = "";
  list<LLVMType> RetTypes = results;
  list<LLVMType> ParamTypes = parameters;
  list<IntrinsicProperty> IntrProperties = traits;
  bit DisableDefaultAttributes = 0;
  TypeInfoGen TypeInfo = TypeInfoGen<!listconcat(results, parameters)>;
}
