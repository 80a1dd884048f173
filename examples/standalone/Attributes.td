// One IR attribute of each kind, and the rules for inlining.
//
//   tdforge -gen-attrs examples/standalone/Attributes.td

class Property;
foreach name = ["FnAttr", "ParamAttr", "RetAttr", "IntersectPreserve", "IntersectAnd", "IntersectMin"] in
  def name : Property;

class Attribute<list<Property> traits> {
  string AttrString = !tolower(NAME);
  list<Property> Properties = traits;
}

class EnumAttr;
class TypeAttr;
class IntAttr;
class ConstantRangeAttr;
class ConstantRangeListAttr;
class StrBoolAttr;
class ComplexStrAttr;

def Shy : Attribute<[FnAttr, IntersectAnd]>, EnumAttr;
def Bold : Attribute<[FnAttr, ParamAttr, IntersectPreserve]>, EnumAttr;
def Species : Attribute<[ParamAttr, IntersectPreserve]>, TypeAttr;
def Age : Attribute<[ParamAttr, RetAttr, IntersectMin]>, IntAttr;
def Pitch : Attribute<[RetAttr, IntersectPreserve]>, ConstantRangeAttr;
def Seasons : Attribute<[ParamAttr, IntersectPreserve]>, ConstantRangeListAttr;
def Ringed : Attribute<[FnAttr]>, StrBoolAttr;
def Habitat : Attribute<[FnAttr]>, ComplexStrAttr;

class CompatRule<string function, string attribute = ""> {
  string CompatFunc = function;
  string AttrName = attribute;
}
def : CompatRule<"isEqual<ShyAttr>">;
def : CompatRule<"sameValue", "habitat">;

class MergeRule<string function> { string MergeFunc = function; }
def : MergeRule<"setAND<RingedAttr>">;
