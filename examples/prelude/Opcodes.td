// The opcodes that every target shares. llvm/Support/TargetOpcodes.def gives their order.

class SharedOpcode<dag inputs> : Instruction {
  let Namespace = "TargetOpcode";
  let OutOperandList = (outs unknown:$result);
  let InOperandList = inputs;
  let isPseudo = 1;
  let isCodeGenOnly = 1;
  let hasNoSchedulingInfo = 1;
  let mayLoad = 0;
  let mayStore = 0;
  let hasSideEffects = 0;
}

def PHI : SharedOpcode<(ins variable_ops)>;
def EXTRACT_SUBREG : SharedOpcode<(ins unknown:$whole, i32imm:$index)>;
def INSERT_SUBREG : SharedOpcode<(ins unknown:$whole, unknown:$part, i32imm:$index)> {
  let Constraints = "$whole = $result";
}
def IMPLICIT_DEF : SharedOpcode<(ins)>;
def SUBREG_TO_REG : SharedOpcode<(ins unknown:$rest, unknown:$part, i32imm:$index)>;
def COPY_TO_REGCLASS : SharedOpcode<(ins unknown:$value, i32imm:$into)>;
def REG_SEQUENCE : SharedOpcode<(ins unknown:$into, variable_ops)>;
def COPY : SharedOpcode<(ins unknown:$value)>;
