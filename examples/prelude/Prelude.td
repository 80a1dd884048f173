// A small stand-in for LLVM's Target.td. The generators find classes and fields by name, so the names are LLVM's.

include "prelude/ValueTypes.td"
include "prelude/Features.td"
include "prelude/HwModes.td"
include "prelude/Registers.td"
include "prelude/Scheduling.td"
include "prelude/Instructions.td"
include "prelude/Opcodes.td"
include "prelude/Assembly.td"
include "prelude/InstrPredicates.td"
include "prelude/CallingConv.td"
include "prelude/Target.td"
