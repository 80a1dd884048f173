//! The three instruction selectors.

use crate::wren::{excerpt, headlines, with};
use expect_test::expect;

const ROTATE: &str = "def : Pat<(rotl GPR:$a, GPR:$b), (OR (SHL $a, $b), $a)>;";

#[test]
fn matcher_records_operands_and_emits_inner_instructions_first() {
    let output = with("-gen-dag-isel", ROTATE).output();
    expect![[r#"
        /*    393*/ 17, TARGET_VAL(ISD::ROTL), // else 413
        /*    396*/  OPC_RecordChild0, // #0 = $a
        /*    397*/  OPC_RecordChild1, // #1 = $b
        /*    398*/  OPC_CheckTypeI32,
        /*    399*/  OPC_EmitNode1None, TARGET_VAL(Wren::SHL), MVT::i32, 2, 0,1, // #2
        /*    406*/  OPC_MorphNodeTo1None, TARGET_VAL(Wren::OR
    "#]]
    .assert_eq(&excerpt(&output, "ISD::ROTL", "Wren::OR"));
}

#[test]
fn omitting_comments_keeps_the_table() {
    let table = |flags: &str| {
        let output = with(flags, ROTATE).output();
        let mut code = String::new();
        for line in excerpt(&output, "MatcherTable[] = {", "};").lines() {
            let mut pieces = line.split("//").next().unwrap().split("/*");
            code.extend(pieces.next());
            code.extend(pieces.map(|piece| piece.split_once("*/").unwrap().1));
        }
        (output.len(), code.replace(' ', ""))
    };
    let (commented, bare) = (table("-gen-dag-isel"), table("-gen-dag-isel -omit-comments"));
    assert!(bare.0 < commented.0);
    assert_eq!(bare.1, commented.1);
}

#[test]
fn commutative_nodes_and_alternatives_multiply_a_pattern() {
    let uses = |pattern: &str| {
        let additions = format!(
            "def NEW : RegisterForm<0x70, \"new\">;
             def rotate : PatFrags<(ops node:$a, node:$b), [(rotl node:$a, node:$b), (rotr node:$a, node:$b)]>;
             def : Pat<{pattern}, (NEW $a, $b)>;"
        );
        with("-gen-dag-isel -omit-comments", &additions).output().matches("Wren::NEW").count()
    };
    assert_eq!(uses("(sub (rotl GPR:$a, 1), GPR:$b)"), 1);
    assert_eq!(uses("(xor (rotl GPR:$a, 1), GPR:$b)"), 2);
    assert_eq!(uses("(xor (rotate GPR:$a, 1), GPR:$b)"), 4);
    assert_eq!(uses("(xor (null_frag GPR:$a, 1), GPR:$b)"), 0);
}

#[test]
fn a_type_that_depends_on_the_hardware_mode_gives_a_pattern_for_each() {
    let output = with(
        "-gen-dag-isel",
        "def Wide : HwMode<[HasWide]>;
         def Word : ValueTypeByHwMode<[DefaultMode, Wide], [i32, i64]>;
         def Words : RegisterClass<\"Wren\", [Word], 32, (add R1, R2)> { let Size = 32; }
         def NEW : RegisterForm<0x70, \"new\", Words> { let mayLoad = 1; }
         def : Pat<(Word (rotl (Word (bitconvert (f32 (load R1)))), (Word 1))), (NEW R0, R0)>;
         def : Pat<(Word (rotr (Word 1), (Word 2))), (NEW R0, R0)>;",
    )
    .output();
    // Only an i32 is the size of an f32.
    assert_eq!(output.matches("Wren::NEW)").count(), 3);
}

#[test]
fn fast_isel_takes_single_instructions_under_their_predicates() {
    let output = with("-gen-fast-isel", ROTATE).output();
    assert!(!output.contains("ROTL"));
    expect![[r#"
        Register fastEmit_ISD_MUL_MVT_i32_rr(MVT RetVT, Register Op0, Register Op1) {
          if (RetVT.SimpleTy != MVT::i32)
            return Register();
          if ((Subtarget->hasMul())) {
            return fastEmitInst_rr(Wren::MUL, &Wren::GPRRegClass, Op0, Op1);
          }
          return Register();
        }
    "#]]
    .assert_eq(&excerpt(&output, "fastEmit_ISD_MUL_MVT_i32_rr(MVT", "\n}"));
    expect![[r#"
        static bool Predicate_signed16(int64_t Imm) {
         return isInt<16>(Imm); 
        }
    "#]]
    .assert_eq(&excerpt(&output, "bool Predicate_signed16", "\n}"));
}

#[test]
fn global_isel_rule() {
    let output = with("-gen-global-isel", "").output();
    expect![[r#"
              GIM_CheckFeatures, GIMT_Encode2(GIFBS_HasMul),
              GIM_RootCheckType, /*Op*/1, GILLT_s32,
              GIM_RootCheckType, /*Op*/2, GILLT_s32,
              GIM_RootCheckRegBankForClass, /*Op*/0, GIMT_Encode2(Wren::GPRRegClassID),
              GIM_RootCheckRegBankForClass, /*Op*/1, GIMT_Encode2(Wren::GPRRegClassID),
              GIM_RootCheckRegBankForClass, /*Op*/2, GIMT_Encode2(Wren::GPRRegClassID),
              // (mul:i32 GPR:$a, GPR:$b) => (MUL:i32 ?:$a, ?:$b)
              GIR_MutateOpcode, /*New*/0, /*MI*/0, GIMT_Encode2(Wren::MUL),
              GIR_RootConstrainSelectedInstOperands,
              GIR_Done,
    "#]]
    .assert_eq(&excerpt(&output, "GIM_CheckFeatures", "Done,"));
}

#[test]
fn global_isel_switches_on_the_opcode_only_when_optimising() {
    assert!(with("-gen-global-isel", "").output().contains("GIM_SwitchOpcode"));
    assert!(!with("-gen-global-isel -optimize-match-table=false", "").output().contains("GIM_SwitchOpcode"));
}

#[test]
fn skipped_patterns_are_listed_and_counted_on_request() {
    assert_eq!(with("-gen-global-isel", ROTATE).stderr, "");
    expect![[r#"
        warning: GlobalISel skips this pattern: a node has no `GINodeEquiv` (`srl`)
        note: in this expansion of multiclass `Selects`
        warning: GlobalISel skips this pattern: a node has no `GINodeEquiv` (`srl`)
        note: in this expansion of multiclass `Selects`
        warning: GlobalISel skips this pattern: a node has no `GINodeEquiv` (`br`)
        test.td:2:1: warning: GlobalISel skips this pattern: a node has no `GINodeEquiv` (`rotl`)
        warning: GlobalISel skips 4 of 24 patterns
        note: 4: a node has no `GINodeEquiv`
    "#]]
    .assert_eq(&headlines(&with("-gen-global-isel -warn-on-skipped-patterns", ROTATE).stderr));
}
