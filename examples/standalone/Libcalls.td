// The helper functions that generated code calls, and the systems that have them.
//
//   tdforge -gen-runtime-libcalls examples/standalone/Libcalls.td

def add;
def sub;

class RuntimeLibcallPredicate<string condition> { string Cond = condition; }
def AlwaysAvailable : RuntimeLibcallPredicate<"">;
def IsWren : RuntimeLibcallPredicate<"isWren(TT)">;
def IsLark : RuntimeLibcallPredicate<"isLark(TT)">;
def IsHosted : RuntimeLibcallPredicate<"TT.isOSLinux()">;

class LibcallCallingConv<string convention> { string CallingConv = convention; }
def Plain : LibcallCallingConv<"">;
def Fast : LibcallCallingConv<"CallingConv::Fast">;

class RuntimeLibcall { string Name = NAME; }
foreach name = ["MULTIPLY", "DIVIDE", "FILL"] in
  def name : RuntimeLibcall;

class RuntimeLibcallImpl<RuntimeLibcall call, string symbol = NAME> {
  RuntimeLibcall Provides = call;
  string LibCallFuncName = symbol;
  bit IsDefault = 0;
}
def times : RuntimeLibcallImpl<MULTIPLY>;
def over : RuntimeLibcallImpl<DIVIDE>;
def over_quickly : RuntimeLibcallImpl<DIVIDE, "$over">;
def fill : RuntimeLibcallImpl<FILL>;

class LibcallImpls<dag members, RuntimeLibcallPredicate condition = AlwaysAvailable> {
  dag MemberList = members;
  RuntimeLibcallPredicate AvailabilityPredicate = condition;
  LibcallCallingConv CallingConv = ?;
}
def HostedCalls : LibcallImpls<(add fill), IsHosted>;
def QuickCalls : LibcallImpls<(add over_quickly)> { let CallingConv = Fast; }

class SystemRuntimeLibrary<RuntimeLibcallPredicate system, dag members> {
  RuntimeLibcallPredicate TriplePred = system;
  LibcallCallingConv DefaultLibcallCallingConv = Plain;
  LibcallImpls MemberList = LibcallImpls<members>;
}
def Wren : SystemRuntimeLibrary<IsWren, (add times, over, HostedCalls)>;
def Lark : SystemRuntimeLibrary<IsLark, (add times, fill, QuickCalls)>;
