//! The DAG selector of LLVM 23, which looks up types by hardware mode and keeps operands in a table of their own.

use expect_test::expect;

use crate::wren::{corrections, excerpt, headlines, with};

const DAG: &str = "-gen-dag-isel -omit-comments --llvm=23";

/// One line, so that a test's own text stands on line 3.
const VOCABULARY: &str = "\
    def Wide : HwMode<[HasWide]>; \
    def Word : ValueTypeByHwMode<[DefaultMode, Wide], [i32, i64]>; \
    def Half : ValueTypeByHwMode<[DefaultMode, Wide], [i16, i32]>; \
    def Long : ValueTypeByHwMode<[Wide], [i64]>; \
    class Holds<ValueType type> : RegisterClass<\"Wren\", [type], 32, (add R1, R2)> { let Size = 32; } \
    def Words : Holds<Word>; def Halves : Holds<Half>; \
    class Inst<dag outputs> : WrenInst<0x70, outputs, (ins variable_ops), \"\">; \
    def WORD : Inst<(outs Words:$d)>; def LIST : Inst<(outs GPR:$d)>; \
    def op : SDNode<\"WrenISD::OP\", SDTypeProfile<1, 1>>; \
    def two : SDNode<\"WrenISD::TWO\", SDTypeProfile<2, 0>>;\n";

#[track_caller]
fn generated(action: &str, additions: &str) -> String {
    with(action, &format!("{VOCABULARY}{additions}")).output()
}

/// Without white space or the prefix `OPC_`.
#[track_caller]
fn compact(action: &str, additions: &str) -> String {
    generated(action, additions).replace("OPC_", "").split_whitespace().collect()
}

#[track_caller]
fn listed(additions: &str) -> Vec<String> {
    corrections(DAG, &format!("{VOCABULARY}{additions}"))
}

#[test]
fn one_entry_serves_all_modes() {
    let pattern = "def : Pat<(Word (op Half:$a)), (WORD $a, (Word 5), (Word zero_reg))>;";
    let output = generated(DAG, pattern);
    expect![[r#"
        OPC_RecordChild0,
        OPC_CheckChild0TypeByHwMode, 1,
        OPC_CheckTypeByHwMode0,
        OPC_EmitIntegerByHwMode0,5,
        OPC_EmitRegisterByHwMode, 0, MCRegister::NoRegister,
        OPC_MorphNodeToByHwMode, TARGET_VAL(Wren::WORD), 0, 1, 0, 3, 4,
    "#]]
    .assert_eq(&excerpt(&output, "OPC_RecordChild0,\n  OPC_CheckChild0TypeByHwMode", "3, 4,"));
    assert!(output.contains("/* 4 */ 0, 1, 2,\n") && output.contains("sizeof(MatcherTable), OperandLists);"));
    expect![[r#"
        case 1:
          switch (HwMode) {
          default: return MVT::i16;
          case 1: return MVT::i32; // Wide
          }
          break;
    "#]]
    .assert_eq(&excerpt(&output, "case 1:\n    switch (HwMode)", "break;"));
    assert_eq!(output.matches("Wren::WORD").count(), 1);
    assert_eq!(generated("-gen-dag-isel --llvm=22", pattern).matches("Wren::WORD").count(), 2);
    assert_eq!(listed(pattern), [""; 0]);
}

#[test]
fn a_node_with_one_type_by_mode_gives_all_by_number() {
    let pattern = "def PAIR : Inst<(outs GPR:$d, Words:$e)>; def : Pat<([i32, Word] (two)), (PAIR)>;";
    let output = compact(DAG, pattern);
    let entry = "CheckTypeI32,CheckTypeResByHwMode,1,0,MorphNodeToByHwMode,TARGET_VAL(Wren::PAIR),0,2,1,0,0,";
    assert!(output.contains(entry) && output.contains("case1:returnMVT::i32;case0:switch"), "{output}");
}

#[test]
fn a_literal_is_left_for_the_selector_to_extend() {
    let pattern = "def : Pat<(i32 (op GPR:$a)), (LIST $a, (i16 0xffff))>;";
    assert!(compact(DAG, pattern).contains("EmitIntegerI16,127|128,127|128,3,"));
    assert!(compact("-gen-dag-isel -omit-comments --llvm=22", pattern).contains("EmitIntegerI16,127,"));
}

#[test]
fn a_literal_that_is_negative_in_one_mode_is_tested_in_each() {
    let pattern = "def : Pat<(i32 (op (Word 0xffffffff))), (LIST)>;";
    let output = compact(DAG, pattern);
    assert!(output.contains("CheckChild0Integer,127,CheckChild0TypeI32,CheckPattern"), "{output}");
    assert!(output.contains("127|128,15,CheckChild0TypeI64,CheckPattern"), "{output}");
    assert_eq!(listed(pattern), ["unsigned-literal at 3"]);
}

#[test]
fn a_result_without_a_type_in_one_mode_keeps_the_pattern_from_it() {
    let pattern = "def Longs : Holds<Long>; def LONG : Inst<(outs Longs:$d)>; \
        def : Pat<(i32 (op GPR:$a)), (LIST (LONG $a))>;";
    let output = generated("-gen-dag-isel --llvm=23", pattern);
    let entry = excerpt(&output, "WrenISD::OP", "Wren::LONG");
    assert!(entry.contains("OPC_CheckPatternPredicate") && entry.contains("hasWide"), "{entry}");
    assert_eq!(listed(pattern), ["result-type-missing-in-mode at 3"]);
}

#[test]
fn a_type_has_no_value_in_a_mode_that_it_does_not_list() {
    let pattern = "class SDTCisSameNumEltsAs<int a, int b> : SDTypeConstraint<a> { int OtherOperandNum = b; } \
        def shift : SDNode<\"WrenISD::SHIFT\", SDTypeProfile<1, 1, [SDTCisSameNumEltsAs<0, 1>]>>; \
        def : Pat<(i32 (shift Long:$a)), (LIST $a)>;";
    let output = compact(DAG, pattern);
    assert!(output.contains("switch(HwMode){default:returnMVT();case1:returnMVT::i64;"), "{output}");
    assert_eq!(listed(pattern), ["type-of-unlisted-mode at 3"]);
}

#[test]
fn coverage_lists_the_types_of_each_mode() {
    let output =
        generated(&format!("{DAG} -instrument-coverage"), "def : Pat<(Word (op i32:$a)), (WORD $a)>;");
    assert!(output.contains("(op:{ *:[i32] m1:[i64] } i32:{ *:[i32] }:$a) -> "), "{output}");
}

#[test]
fn a_register_by_mode_is_an_error() {
    let register = "class RegisterByHwMode : HwModeSelect<[DefaultMode, Wide]>, RegisterOperand<GPR> { \
        list<Register> Objects = [R1, R2]; } def Link : RegisterByHwMode;\n";
    let pattern = "def : Pat<(i32 (op GPR:$a)), (LIST $a, Link)>;";
    let messages = headlines(&with(DAG, &format!("{VOCABULARY}{register}{pattern}")).errors());
    assert!(messages.starts_with("test.td:3:") && messages.contains("cannot use `Link`"), "{messages}");
    assert!(messages.contains("test.td:4:40: note: this pattern has it"), "{messages}");
}

#[test]
fn too_many_types_by_mode_are_an_error() {
    let choices = "def Third : HwMode<[HasMul]>; def Fourth : HwMode<[HasMul, HasWide]>; \
        defvar kinds = [i8, i16, i32, i64, f32]; foreach kind = kinds in def : Holds<kind>; \
        foreach a = kinds in foreach b = kinds in foreach c = kinds in foreach d = kinds in \
        def : Pat<(i32 (op ValueTypeByHwMode<[DefaultMode, Wide, Third, Fourth], [a, b, c, d]>:$a)), (LIST $a)>;";
    let messages = headlines(&with(DAG, &format!("{VOCABULARY}{choices}")).errors());
    assert!(messages.starts_with("test.td:3:") && messages.contains("256 different types"), "{messages}");
}
