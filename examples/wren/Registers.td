// r0 reads as zero, r14 is the stack pointer and r15 the return address.

class WrenReg<int number> : Register<"r" # number> {
  let HWEncoding = number;
  let DwarfNumbers = [number];
}

let Namespace = "Wren" in {
  foreach number = 0...15 in
    def R # number : WrenReg<number> { let isConstant = !eq(number, 0); }

  def sub_even : SubRegIndex<32>;
  def sub_odd : SubRegIndex<32, 32>;
}

def GPR : RegisterClass<"Wren", [i32], 32, (add (sequence "R%u", 1, 15), R0)>;

// Registers that a call may overwrite.
def Scratch : RegisterClass<"Wren", [i32], 32, (sequence "R%u", 1, 7)>;

// R2_R3 to R12_R13, spelt p2 to p12.
def Pairs : RegisterTuples<[sub_even, sub_odd],
                           [(sequence "R%u", 2, 12, 2), (sequence "R%u", 3, 13, 2)],
                           !foreach(number, !range(2, 13, 2), "p" # number)>;

def PairGPR : RegisterClass<"Wren", [i64], 64, (add Pairs)>;

def GeneralPurposeRegisters : RegisterCategory<[GPR]>;

def GPRRegBank : RegisterBank<"GPRB", [GPR, PairGPR]>;
