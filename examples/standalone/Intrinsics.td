// Intrinsics whose types are given directly, as the codes that the tables hold.
//
//   tdforge -gen-intrinsic-enums -intrinsic-prefix=wren examples/standalone/Intrinsics.td
//   tdforge -gen-intrinsic-impl examples/standalone/Intrinsics.td

def ArgKind {
  int Any = 0;
  int AnyInteger = 1;
}

class IIT_Base<int value> { int Number = value; }
def IIT_Done : IIT_Base<0>;
def IIT_WORD : IIT_Base<4>;
def IIT_ADDRESS : IIT_Base<14>;
// Too large for the short form of a signature.
def IIT_PAIR : IIT_Base<20>;

class LLVMType<IIT_Base kind> { int Code = kind.Number; }
def word : LLVMType<IIT_WORD>;
def address : LLVMType<IIT_ADDRESS>;
def pair : LLVMType<IIT_PAIR>;

class IntrinsicProperty { bit IsDefault = 0; }
foreach name = ["IntrNoMem", "IntrReadMem", "IntrWriteMem", "IntrArgMemOnly", "IntrCold", "IntrSpeculatable"] in
  def name : IntrinsicProperty;
def IntrWillReturn : IntrinsicProperty { let IsDefault = 1; }

// Position 0 is the result.
class PropertyOf<int position> : IntrinsicProperty { int ArgNo = position; }
class ImmArg<int position> : PropertyOf<position>;
class NoCapture<int position> : PropertyOf<position>;
class Align<int position, int bytes> : PropertyOf<position> { int Align = bytes; }
class Range<int position, int from, int below> : PropertyOf<position> {
  int Lower = from;
  int Upper = below;
}

class TypeInfoGen<list<LLVMType> all> {
  list<LLVMType> Types = all;
  list<int> TypeSig = !foreach(type, all, type.Code);
  bit isOverloaded = 0;
}

class Intrinsic<LLVMType result, list<LLVMType> parameters, list<IntrinsicProperty> traits = []> {
  string LLVMName = "";
  string TargetPrefix = "";
  list<LLVMType> RetTypes = [result];
  TypeInfoGen TypeInfo = TypeInfoGen<!listconcat([result], parameters)>;
  list<IntrinsicProperty> IntrProperties = traits;
  list<IntrinsicProperty> Properties = [];
  bit DisableDefaultAttributes = 0;
}

class ClangBuiltin<string name> { string ClangBuiltinName = name; }
class MSBuiltin<string name> { string MSBuiltinName = name; }

def int_yawn : Intrinsic<word, [], [IntrCold]> { let DisableDefaultAttributes = 1; }
def int_count_ones : Intrinsic<word, [word], [IntrNoMem, IntrSpeculatable, Range<0, 0, 33>]>, ClangBuiltin<"__ones">;

let TargetPrefix = "wren" in {
  def int_wren_peck : Intrinsic<pair, [word, word], [IntrNoMem, ImmArg<2>]>, ClangBuiltin<"__wren_peck">;
  def int_wren_fetch : Intrinsic<pair, [address], [IntrReadMem, IntrArgMemOnly, NoCapture<1>, Align<1, 8>]>,
                       ClangBuiltin<"__wren_fetch">, MSBuiltin<"_Fetch">;
  def int_wren_hide : Intrinsic<word, [address, pair], [IntrWriteMem]>;
}
