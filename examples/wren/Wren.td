// Wren: a made-up 32-bit processor with sixteen registers and one instruction width.
//
//   tdforge -gen-register-info -I examples examples/wren/Wren.td -o WrenGenRegisterInfo.inc

include "prelude/Prelude.td"

include "wren/Features.td"
include "wren/Registers.td"
include "wren/Formats.td"
include "wren/Instructions.td"
include "wren/Assembly.td"
include "wren/Patterns.td"
include "wren/Combiner.td"
include "wren/Tables.td"
include "wren/CallingConv.td"
include "wren/Processors.td"

def WrenInstrInfo : InstrInfo;

def Wren : Target {
  let InstructionSet = WrenInstrInfo;
  let AssemblyWriters = [WrenAsmWriter];
  let AllowRegisterRenaming = 1;
}
