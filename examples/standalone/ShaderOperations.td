// Made-up operations, in the form of DXIL's.
//
//   tdforge -gen-dxil-operation examples/standalone/ShaderOperations.td

class Version<int minor> {
  int Major = 1;
  int Minor = minor;
}
def Early : Version<0>;
def Late : Version<4>;

class DXILOpClass;
def unary : DXILOpClass;
def binary : DXILOpClass;

class DXILOpParamType<int varies = 0> { int isOverload = varies; }
def OverloadTy : DXILOpParamType<1>;
foreach name = ["HalfTy", "FloatTy", "Int32Ty"] in
  def name : DXILOpParamType;

class DXILShaderStage;
foreach name = ["pixel", "vertex", "compute", "removed", "all_stages"] in
  def name : DXILShaderStage;

class DXILAttribute;
def ReadNone : DXILAttribute;
def NoReturn : DXILAttribute;

class Since<Version version> { Version dxil_version = version; }
class Types<Version version, list<DXILOpParamType> types> : Since<version> {
  list<DXILOpParamType> overload_types = types;
}
class RunsIn<Version version, list<DXILShaderStage> where> : Since<version> {
  list<DXILShaderStage> shader_stages = where;
}
class Traits<Version version, list<DXILAttribute> traits> : Since<version> { list<DXILAttribute> fn_attrs = traits; }

// How a call of an intrinsic becomes an operation.
class Intrinsic;
def int_blur : Intrinsic;
def int_darken : Intrinsic;

class IntrinArgSelectType;
def IntrinArgSelect_Index : IntrinArgSelectType;
def IntrinArgSelect_I32 : IntrinArgSelectType;

class Argument<IntrinArgSelectType kind, int number> {
  IntrinArgSelectType type = kind;
  int value = number;
}
class Lowers<Intrinsic call, list<Argument> passed = []> {
  Intrinsic intrinsic = call;
  list<Argument> arg_selects = passed;
}

class DXILOp<int number, DXILOpClass shape, list<DXILOpParamType> inputs> {
  string Doc = "";
  int OpCode = number;
  DXILOpClass OpClass = shape;
  DXILOpParamType result = OverloadTy;
  list<DXILOpParamType> arguments = inputs;
  list<Types> overloads = [Types<Early, [FloatTy]>];
  list<RunsIn> stages = [RunsIn<Early, [all_stages]>];
  list<Traits> attributes = [];
  list<Lowers> intrinsics = [];
}

def Blur : DXILOp<9, unary, [OverloadTy]> {
  let overloads = [Types<Late, [HalfTy, FloatTy]>, Types<Early, [FloatTy]>];
  let attributes = [Traits<Early, [ReadNone]>];
  let intrinsics = [Lowers<int_blur>];
}
def Tint : DXILOp<4, binary, [OverloadTy, Int32Ty]> {
  let stages = [RunsIn<Early, [pixel]>, RunsIn<Late, [pixel, compute]>];
  let intrinsics = [Lowers<int_darken, [Argument<IntrinArgSelect_Index, 0>, Argument<IntrinArgSelect_I32, 7>]>];
}
