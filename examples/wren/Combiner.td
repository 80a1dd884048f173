// Simplifications of generic instructions.
//
//   tdforge -gen-global-isel-combiner -combiners=WrenCombiner -I examples examples/wren/Wren.td

def doubling : GICombinePatFrag<(outs root:$twice), (ins $x), [
  (pattern (G_ADD $twice, $x, $x)),
  (pattern (G_MUL $twice, $x, 2))
]>;

def double_by_shift : GICombineRule<
  (defs root:$result),
  (match (doubling $result, $x)),
  (apply (G_SHL $result, $x, (GITypeOf<"$x"> 1)))>;

def subtract_zero : GICombineRule<
  (defs root:$result),
  (match (G_SUB $result, $x, 0)),
  (apply (GIReplaceReg $result, $x))>;

def multiply_by_shift : GICombineRule<
  (defs root:$product, GIDefMatchData<"unsigned">:$shift),
  (match (wip_match_opcode G_MUL):$product, [{ return Helper.matchCombineMulToShl(*${product}, ${shift}); }]),
  (apply [{ Helper.applyCombineMulToShl(*${product}, ${shift}); }])>;

def WrenCombiner : GICombiner<"WrenCombinerImpl", [double_by_shift, subtract_zero, multiply_by_shift]>;
