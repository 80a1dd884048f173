// Functions of a C library that the optimiser knows.
//
//   tdforge -gen-target-library-info examples/standalone/LibraryFunctions.td

class FuncArgType;
foreach name = ["Void", "Int", "Ptr", "Ellip"] in
  def name : FuncArgType;

class TargetLibCall<string symbol, FuncArgType result, list<FuncArgType> arguments> {
  string String = symbol;
  FuncArgType ReturnType = result;
  list<FuncArgType> ArgumentTypes = arguments;
}

def count_eggs : TargetLibCall<"__count_eggs", Int, []>;
def hatch : TargetLibCall<"hatch", Ptr, [Int]>;
def sing : TargetLibCall<"sing", Void, [Ptr, Ellip]>;
def warble : TargetLibCall<"warble", Void, [Ptr, Ellip]>;
