// Every instruction is one 32-bit word:
//
//    31    24 23  20 19  16 15  12 11       0
//   | opcode |  rd  |  ra  |  rb  |    0     |   register form
//   | opcode |  rd  |  ra  |      imm        |   immediate form
//   | opcode |            target             |   jump form

def simm16 : Operand<i32> {
  let OperandType = "OPERAND_IMMEDIATE";
  let DecoderMethod = "decodeSigned<16>";
}

def uimm16 : Operand<i32> { let OperandType = "OPERAND_IMMEDIATE"; }

def label : Operand<OtherVT> {
  let OperandType = "OPERAND_PCREL";
  let EncoderMethod = "encodeLabel";
  let DecoderMethod = "decodeLabel";
}

// The kinds of result and input that the machine models give a cost.
def WriteALU : SchedWrite;
def WriteMul : SchedWrite;
def WriteLoad : SchedWrite;
def WriteStore : SchedWrite;
def WriteJump : SchedWrite;
def ReadStoredValue : SchedRead;

// The same, for itineraries.
def ItinALU : InstrItinClass;
def ItinMul : InstrItinClass;
def ItinMemory : InstrItinClass;
def ItinJump : InstrItinClass;

class WrenInst<bits<8> opcode, dag outputs, dag inputs, string assembly> : Instruction {
  let Namespace = "Wren";
  let Size = 4;
  let OutOperandList = outputs;
  let InOperandList = inputs;
  let AsmString = assembly;
  let mayLoad = 0;
  let mayStore = 0;
  let hasSideEffects = 0;
  let SchedRW = [WriteALU];
  let Itinerary = ItinALU;
  let UseNamedOperandTable = 1;

  field bits<32> Inst;
  let Inst{31...24} = opcode;
}

class RegisterForm<bits<8> opcode, string mnemonic, RegisterClass result = GPR>
    : WrenInst<opcode, (outs result:$rd), (ins GPR:$ra, GPR:$rb), mnemonic # " $rd, $ra, $rb"> {
  bits<4> rd;
  bits<4> ra;
  bits<4> rb;
  let Inst{23...20} = rd;
  let Inst{19...16} = ra;
  let Inst{15...12} = rb;
  let Inst{11...0} = 0;
}

class ImmediateForm<bits<8> opcode, dag outputs, dag inputs, string assembly>
    : WrenInst<opcode, outputs, inputs, assembly> {
  bits<4> rd;
  bits<4> ra;
  bits<16> imm;
  let Inst{23...20} = rd;
  let Inst{19...16} = ra;
  let Inst{15...0} = imm;
}

class JumpForm<bits<8> opcode, string mnemonic> : WrenInst<opcode, (outs), (ins label:$target), mnemonic # " $target"> {
  bits<24> target;
  let Inst{23...0} = target;
}
