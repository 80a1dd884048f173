// Made-up instructions with the fields of X86's encodings, for the actions that only that target has.
//
//   tdforge -gen-x86-fold-tables -I examples examples/x86/X86.td

include "prelude/Prelude.td"

let Namespace = "X86" in
  foreach name = ["A", "B", "V0", "V1"] in
    def name : Register<!tolower(name)>;

// The generators know these classes and operands by name.
def GR32 : RegisterClass<"X86", [i32], 32, (add A, B)>;
def VR128 : RegisterClass<"X86", [v2f32], 128, (add V0, V1)> { let Size = 128; }

class X86MemOperand<int width> : Operand<iPTR> {
  let OperandType = "OPERAND_MEMORY";
  int Size = width;
}
def i32mem : X86MemOperand<32>;
def f128mem : X86MemOperand<128>;

// The values of `FormBits`: which operand the ModR/M byte holds, and whether it is in memory.
defvar ToMemory = 24;
defvar FromMemory = 25;
defvar ToRegister = 40;
defvar FromRegister = 41;

class X86Inst<bits<8> opcode, bits<7> form, string mnemonic, dag outputs, dag inputs> : Instruction {
  let Namespace = "X86";
  let AsmString = mnemonic # "\t$to, $from";
  let OutOperandList = outputs;
  let InOperandList = inputs;

  bits<8> Opcode = opcode;
  bits<7> FormBits = form;
  bits<4> OpMapBits = 0;
  bits<3> OpPrefixBits = 0;
  // 0 is the legacy encoding, 1 is VEX and 3 is EVEX.
  bits<2> OpEncBits = 0;
  bits<2> OpSizeBits = 0;
  bits<2> AdSizeBits = 0;
  bits<2> explicitOpPrefixBits = 0;
  bits<7> CD8_Scale = 0;
  bits<7> VectSize = 16;
  bit hasREX_W = 0;
  bit IgnoresW = 0;
  bit hasVEX_L = 0;
  bit ignoresVEX_L = 0;
  bit hasVEX_4V = 0;
  bit hasEVEX_L2 = 0;
  bit hasEVEX_K = 0;
  bit hasEVEX_Z = 0;
  bit hasEVEX_B = 0;
  bit hasEVEX_U = 0;
  bit hasEVEX_NF = 0;
  bit hasEVEX_RC = 0;
  bit hasTwoConditionalOps = 0;
  bit hasLockPrefix = 0;
  bit hasNoTrackPrefix = 0;
  bit ForceDisassemble = 0;
}

multiclass Reads<bits<8> opcode, string mnemonic, RegisterClass registers, X86MemOperand memory> {
  def rr : X86Inst<opcode, FromRegister, mnemonic, (outs registers:$to), (ins registers:$from)>;
  let mayLoad = 1 in
  def rm : X86Inst<opcode, FromMemory, mnemonic, (outs registers:$to), (ins memory:$from)>;
}

defm TWIST : Reads<0x01, "twist", GR32, i32mem>;

def STOWrr : X86Inst<0x02, ToRegister, "stow", (outs GR32:$to), (ins GR32:$from)>;
let mayStore = 1 in
def STOWmr : X86Inst<0x02, ToMemory, "stow", (outs), (ins i32mem:$to, GR32:$from)>;

// One vector operation in all three encodings.
let OpMapBits = 1, OpPrefixBits = 4 in {
  defm SWIRL : Reads<0x10, "swirl", VR128, f128mem>;
  let OpEncBits = 1 in
  defm VSWIRL : Reads<0x10, "vswirl", VR128, f128mem>;
  let OpEncBits = 3, CD8_Scale = 16 in
  defm VSWIRLZ128 : Reads<0x10, "vswirl", VR128, f128mem>;
}

def X86InstrInfo : InstrInfo;
def X86 : Target { let InstructionSet = X86InstrInfo; }
