def CC_Wren : CallingConv<[
  CCIfType<[i1, i8, i16], CCPromoteToType<i32>>,
  CCIfType<[i32], CCAssignToReg<[R1, R2, R3, R4, R5]>>,
  CCIfType<[i64], CCAssignToRegTuple<["R2_R3", "R4_R5"]>>,
  CCAssignToStack<0, 4>
]>;

def RetCC_Wren : CallingConv<[
  CCIfType<[i32], CCAssignToReg<[R1]>>,
  CCIfType<[i64], CCAssignToRegTuple<["R2_R3"]>>
]>;

def CSR_Wren : CalleeSavedRegs<(add (sequence "R%u", 8, 13), R15)> {
  let OtherPreserved = (add R14);
}
