//! Descriptions that would give a wrong table, or C++ that cannot work.

use expect_test::expect;

use crate::machine_code::{assert_error, bare};
use crate::wren::{headlines, mistakes, with};

#[test]
fn a_number_that_its_table_would_cut_short() {
    let cost = |field: &str| {
        format!(
            "def W : SchedWriteRes<[SwiftSimple]> {{ let SchedModel = SwiftModel; let {field}; }} \
                 def : InstRW<[W], (instrs LUI)> {{ let SchedModel = SwiftModel; }}"
        )
    };
    let cases = [
        ("register-info", "def s : SubRegIndex<70000>;".into(), "`Size` of `s` is 70000"),
        (
            "register-info",
            r#"def C : RegisterClass<"Wren", [i32], 0x100000020, (add R1)>;"#.into(),
            "`Alignment` of `C`",
        ),
        (
            "register-info",
            r#"def X : Register<"x"> { let DwarfNumbers = [0x100000001]; }"#.into(),
            "`DwarfNumbers` of `X`",
        ),
        (
            "register-info",
            r#"def X : Register<"x"> { let CostPerUse = [256]; }"#.into(),
            "outside the range 0 to 255",
        ),
        ("instr-info", r#"def X : JumpForm<0x70, "x"> { let Size = -4; }"#.into(), "`Size` of `X` is -4"),
        (
            "dag-isel",
            "def : Pat<(rotl GPR:$a, 1), (ADD $a, $a)> { let AddedComplexity = 0x100000000; }".into(),
            "`AddedComplexity`",
        ),
        ("callingconv", "def CC : CallingConv<[CCAssignToStack<-4, 4>]>;".into(), "is -4"),
        (
            "subtarget",
            cost("Latency = 40000"),
            "`Latency` of `W` is 40000, outside the range -32768 to 32767",
        ),
        (
            "subtarget",
            "def S : WriteSequence<[WriteMul], -1>; def X : JumpForm<0x70, \"x\"> { let SchedRW = [S]; }"
                .into(),
            "`Repeat` of `S` is -1",
        ),
        ("subtarget", cost("NumMicroOps = 8193"), "`NumMicroOps` of `W`"),
        ("subtarget", cost("ReleaseAtCycles = [65537]"), "`ReleaseAtCycles` of `W`"),
    ];
    for (action, addition, words) in cases {
        assert_error(with(&format!("-gen-{action}"), &addition), 1, &[words]);
    }
}

#[test]
fn bits_that_do_not_fit() {
    let high = r#"def I : Op<"i", (ins i32imm:$n)> { bits<80> n; bits<8> Inst = n{79...72}; }"#;
    assert_error(bare("-gen-emitter", "T", high), 1, &["encodes bit 79 of `$n`", "only 64 bits"]);
    let wide = "class Row; def Big : Row { bits<72> Mask = 0; let Mask{70} = 1; } def Rows : \
        GenericTable { let FilterClass = \"Row\"; let Fields = [\"Mask\"]; }";
    assert_error(with("-gen-searchable-tables", wide), 1, &["`Mask` of `Big`", "does not fit in 64 bits"]);
    let outputs: Vec<_> = (0..17).map(|number| format!("GR32:$d{number}")).collect();
    let tied = format!(
        r#"def I : Op<"i", (ins GR32:$s), (outs {})> {{ let Constraints = "$s = $d16"; }}"#,
        outputs.join(", ")
    );
    assert_error(bare("-gen-instr-info", "T", &tied), 1, &["`$s` of `I` is tied to output 16"]);
}

#[test]
fn lists_that_cannot_be_written() {
    let stage = |units: &str| {
        format!(
            "def Its : ProcessorItineraries<[Slot0], [], [InstrItinData<ItinALU, [InstrStage<1, \
             [{units}]>]>]>; def : Processor<\"p\", NoSchedModel, []> {{ let ProcItin = Its; }}"
        )
    };
    assert_error(
        with("-gen-subtarget", &stage("Slot1")),
        1,
        &["the unit `Slot1`, which is not in the `FU` of `Its`"],
    );
    assert_error(
        with("-gen-subtarget", &stage("")),
        1,
        &["the itinerary for `ItinALU` lists no functional unit"],
    );
    let circular = r#"def F : SubtargetFeature<"f", "F", "true", ""> { let Implies = [F]; }"#;
    assert_error(with("-gen-subtarget", circular), 1, &["`F` implies itself"]);
    let typeless = "def CC : CallingConv<[CCIfType<[], CCAssignToStack<4, 4>>]>;";
    assert_error(with("-gen-callingconv", typeless), 1, &["lists no type"]);
}

#[test]
fn a_two_operand_alias_lists_the_operands() {
    let addition = r#"def X : RegisterForm<0x70, "x"> { let TwoOperandAliasConstraint = "$rs = $rd"; }"#;
    assert_error(
        with("-gen-asm-matcher", addition),
        1,
        &["uses `$rs`", "its operands are `$rd`, `$ra`, `$rb`"],
    );
}

#[test]
fn a_faulty_fragment_hides_no_other_pattern() {
    let addition = "def broken : PatFrag<(ops node:$a), (rotl node:$a, node:$b)>;
def outer : PatFrag<(ops node:$a), (broken node:$a)>;
def twice : OutPatFrag<(ops node:$a, node:$b), (ADD $a, $a)>;
def : Pat<(outer GPR:$a), (ADD $a, $a)>;
def : Pat<(rotr GPR:$a, 1), (twice $a, $a)>;
def : Pat<(rotr GPR:$a), (ADD $a, $a)>;";
    expect![[r#"
        test.td:2:57: error: `$b` is not one of the operands of the fragment `broken`
        test.td:4:43: error: the fragment `twice` never uses its operand `$b`
        test.td:7:12: error: `rotr` takes 2 operands, but it is given 1
        note: `rotr` is defined here
    "#]]
    .assert_eq(&mistakes("-gen-dag-isel", &[addition]));
}

#[test]
fn a_pattern_on_bf16_is_not_skipped_silently() {
    let addition = r#"def bf16 : ValueType<16> { let isFP = 1; } def Brain : RegisterClass<"Wren", [bf16], 16, (add R1)>;
def BADD : WrenInst<0x70, (outs Brain:$d), (ins Brain:$a, Brain:$b), "badd">;
def : Pat<(fadd Brain:$a, Brain:$b), (BADD $a, $b)>;"#;
    let warnings = headlines(&with("-gen-global-isel -warn-on-skipped-patterns", addition).stderr);
    assert!(
        warnings.contains("test.td:4:1: warning: GlobalISel skips this pattern: it matches `bf16`"),
        "{warnings}"
    );
    assert!(warnings.contains("note: 1: it matches `bf16`"), "{warnings}");
}

#[test]
fn a_gap_in_a_list_is_not_passed_over() {
    for field in ["SchedRW", "Predicates", "Defs"] {
        let addition = format!(r#"def X : JumpForm<0x70, "x"> {{ let {field} = [?]; }}"#);
        assert_error(with("-gen-instr-info", &addition), 1, &[&format!("`{field}` of `X`")]);
    }
    let addition = "def Slow : InstRW<[WriteMul, ?], (instrs LUI)> { let SchedModel = SwiftModel; }";
    assert_error(with("-gen-subtarget", addition), 1, &["`OperandReadWrites` of `Slow`"]);
}
