use expect_test::expect;

use crate::run::{Folder, examples};
use crate::wren::{excerpt, headlines, mistakes, with};

const ACTION: &str = "-gen-register-info";

#[test]
fn five_files_are_written() {
    let folder = Folder::with("include \"wren/Wren.td\"");
    let status =
        folder.command("-gen-register-info test.td -o Regs.inc -I").arg(examples()).status().unwrap();
    assert!(status.success());
    assert!(folder.read("Regs.inc").contains("#undef GET_REGINFO_MC_DESC\n#include \"RegsMCDesc.inc\""));
    assert!(folder.read("RegsHeader.inc").contains("struct WrenGenRegisterInfo : public TargetRegisterInfo"));
    expect![[r#"
          GPRRegClassID = 0,
          ScratchRegClassID = 1,
          PairGPRRegClassID = 2,
          PairGPR_with_sub_even_in_ScratchRegClassID = 3,
        };
    "#]]
    .assert_eq(&excerpt(&folder.read("RegsEnums.inc"), "  GPRRegClassID", "};"));
    expect![[r#"
          const MCPhysReg PairGPR[] = {
            Wren::R2_R3, Wren::R4_R5, Wren::R6_R7, Wren::R8_R9, Wren::R10_R11, Wren::R12_R13, 
          };
          const uint8_t PairGPRBits[] = {
            0x00, 0x00, 0x7e,
    "#]]
    .assert_eq(&excerpt(&folder.read("RegsMCDesc.inc"), "const MCPhysReg PairGPR[]", "0x7e,"));
    expect![[r#"
        static const MCPhysReg CSR_Wren_SaveList[] = { Wren::R8, Wren::R9, Wren::R10, Wren::R11, Wren::R12, Wren::R13, Wren::R15, 0 };
        static const uint32_t CSR_Wren_RegMask[] = { 0x0071fe02, };
    "#]].assert_eq(&excerpt(&folder.read("RegsTargetDesc.inc"), "CSR_Wren_SaveList", ", };"));
}

#[test]
fn a_register_that_straddles_two_parts_is_a_part_too() {
    let quads = r#"
        def sub_low : SubRegIndex<64>;
        def sub_high : SubRegIndex<64, 64>;
        def OddPairs : RegisterTuples<[sub_even, sub_odd], [(add R3), (add R4)]>;
        def Quads : RegisterTuples<[sub_low, sub_high], [(trunc Pairs, 1), (shl Pairs, 1)]>;"#;
    let dump = with("-gen-register-info -register-info-debug", quads).stderr;
    expect![[r#"
        register R2_R3_R4_R5
          cost: 0
          has disjoint parts: true
          made up of parts: true
          units: 2 3 4 5
          part sub_even: R2
          part sub_high: R4_R5
          part sub_low: R2_R3
          part sub_odd: R3
          part sub_high_then_sub_even: R4
          part sub_high_then_sub_odd: R5
          part sub_odd_sub_high_then_sub_even: R3_R4

    "#]]
    .assert_eq(&excerpt(&dump, "register R2_R3_R4_R5", "R3_R4\n"));
    expect![[r#"
        index sub_odd_sub_high_then_sub_even (inferred)
          range: 64 bits from bit 32 in DefaultMode
          lanes: 0x6
          only in registers made up of parts: true
    "#]]
    .assert_eq(&excerpt(&dump, "index sub_odd_sub_high_then_sub_even", "true"));
}

#[test]
fn registers_in_one_class_weigh_the_same() {
    let output = with(
        ACTION,
        r#"def Acc : Register<"acc">;
        def Wide : RegisterClass<"Wren", [i64], 64, (add Acc, Pairs)>;"#,
    )
    .output();
    expect![[r#"
          static const uint8_t RUWeightTable[] = {
            2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 
          };
    "#]]
    .assert_eq(&excerpt(&output, "RUWeightTable[] =", "};"));
}

#[test]
fn sizes_follow_the_hardware_mode() {
    let output = with(
        ACTION,
        r#"def Long : HwMode<[HasWide]>;
        def Word : ValueTypeByHwMode<[DefaultMode, Long], [i32, i64]>;
        def Native : RegisterClass<"Wren", [Word], 32, (add R1)> {
          let RegInfos = RegInfoByHwMode<[DefaultMode, Long], [RegInfo<32, 32, 32>, RegInfo<64, 64, 64>]>;
        }"#,
    )
    .output();
    let rows: Vec<_> =
        output.lines().filter(|line| line.starts_with("  { ") && line.ends_with("// Native")).collect();
    assert_eq!(rows, ["  { 32, 32, 32, 0 }, // Native", "  { 64, 64, 64, 2 }, // Native"]);
}

#[test]
fn mistakes_are_explained() {
    expect![[r#"
        test.td:2:5: error: the register `R2_R3` is defined twice
        note: `R2_R3` first comes from here

        test.td:2:5: error: the list of names in `Short` is too short: `R3_R4` has none

        test.td:2:5: error: the register `Loop` is a part of itself

        test.td:2:5: error: `Odd` has 2 `SubRegs` but 1 `SubRegIndices`; each part needs an index

        test.td:2:5: error: `Twice` uses the index `sub_odd` for two of its parts

        test.td:2:5: error: `R1` is part of `Same` under two indices, `sub_even` and `sub_odd`

        test.td:2:5: error: the sub-register index `Ring` is made up of itself, or of too many others

        test.td:2:5: error: `Bad` needs a register here, but `ADD` is not one

        test.td:2:5: error: the register class `Bad` must list at least one value type
        test.td:3:16: error: an order in `AltOrders` has `R2`, which is not a member of `Worse`
        test.td:3:73: note: `AltOrders` is set here

        test.td:2:5: error: `AllocationPriority` of `Bad` is 32, outside the range 0 to 31
        test.td:2:60: note: `AllocationPriority` is set here

        error: `R13` cannot be given the weight of the registers that share a class with it
        note: an allocatable class may hold both a register and one of its parts

        error: `sub_odd` needs a lane of its own, but a lane mask has only 64 bits

        test.td:2:28: error: `Word` lists 2 modes but 1 values for them
    "#]].assert_eq(&mistakes(ACTION, &[
        r#"def Again : RegisterTuples<[sub_even, sub_odd], [(add R2), (add R3)]>;"#,
        r#"def Short : RegisterTuples<[sub_even, sub_odd], [(add R1, R3), (add R2, R4)], ["one"]>;"#,
        r#"def Loop : Register<""> { let SubRegs = [!cast<Register>("Loop")]; let SubRegIndices = [sub_odd]; }"#,
        r#"def Odd : Register<""> { let SubRegs = [R1, R2]; let SubRegIndices = [sub_odd]; }"#,
        r#"def Twice : Register<""> { let SubRegs = [R1, R2]; let SubRegIndices = [sub_odd, sub_odd]; }"#,
        r#"def Same : Register<""> { let SubRegs = [R1, R1]; let SubRegIndices = [sub_even, sub_odd]; }"#,
        r#"def Ring : SubRegIndex<64> { let CoveringSubRegIndices = [sub_odd, !cast<SubRegIndex>("Ring")]; }"#,
        r#"def Bad : RegisterClass<"Wren", [i32], 32, (add R1, ADD)>;"#,
        r#"def Bad : RegisterClass<"Wren", [], 32, (add R1)>;
           def Worse : RegisterClass<"Wren", [i32], 32, (add R1)> { let AltOrders = [(add R2)]; }"#,
        r#"def Bad : RegisterClass<"Wren", [i32], 32, (add R1)> { let AllocationPriority = 32; }"#,
        r#"def Mixed : RegisterClass<"Wren", [i32], 32, (add GPR, Pairs)>;"#,
        r#"foreach n = 1...63 in def lane # n : SubRegIndex<1, n>;"#,
        r#"def Long : HwMode<[]>; def Word : ValueTypeByHwMode<[DefaultMode, Long], [i32]>;"#,
    ]));
}

#[test]
fn a_bank_covers_subclasses_and_parts() {
    let run = with("-gen-register-bank", r#"def PairBank : RegisterBank<"pairgpr", [PairGPR]>;"#);
    expect![[r#"
        test.td:2:5: warning: the bank `pairgpr` has the name of a register class, so MIR cannot tell them apart
        note: the class is here
    "#]].assert_eq(&headlines(&run.stderr));
    expect![[r#"
        const uint32_t PairBankCoverageData[] = {
            (1u << (Wren::PairGPRRegClassID - 0)) |
            (1u << (Wren::GPRRegClassID - 0)) |
            (1u << (Wren::PairGPR_with_sub_even_in_ScratchRegClassID - 0)) |
            (1u << (Wren::ScratchRegClassID - 0)) |
            0, // Classes 0 to 31.
        };
    "#]]
    .assert_eq(&excerpt(&run.output(), "PairBankCoverageData[]", "};"));
}

#[test]
fn a_calling_convention_becomes_a_function() {
    let output = with("-gen-callingconv", "").output();
    expect![[r#"
          if (LocVT == MVT::i32) {
            if (MCRegister Reg = State.AllocateReg(Wren::R1)) {
              State.addLoc(CCValAssign::getReg(ValNo, ValVT, Reg, LocVT, LocInfo));
              return false;
            }
          }
          if (LocVT == MVT::i64) {
            if (MCRegister Reg = State.AllocateReg(Wren::R2_R3)) {
              State.addLoc(CCValAssign::getReg(ValNo, ValVT, Reg, LocVT, LocInfo));
              return false;
            }
          }
          return true;
        }
    "#]]
    .assert_eq(&excerpt(&output[output.rfind("static bool RetCC_Wren").unwrap()..], "  if", "true;\n}"));
    expect![[r#"
        test.td:2:27: error: there is no register called `R2_R4`; did you mean `R2_R3`?
    "#]]
    .assert_eq(&mistakes(
        "-gen-callingconv",
        &[r#"def CC_Bad : CallingConv<[CCAssignToRegTuple<["R2_R4"]>]>;"#],
    ));
}
