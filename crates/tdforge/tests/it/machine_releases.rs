//! What LLVM 23 changes for registers, instructions, calling conventions and subtargets.

use crate::machine_code::{assert_error, assert_has, bare};
use crate::run::{Folder, examples, run};
use crate::wren::{corrections, excerpt, with};

const REGISTERS: &str = "-gen-register-info --llvm=23";
const SUBTARGET: &str = "-gen-subtarget --llvm=23";

/// The four files end to end, and the messages.
#[track_caller]
fn register_files(release: u32, description: &str) -> (String, String) {
    let folder = Folder::with(description);
    let arguments = format!("-gen-register-info --llvm={release} -list-corrections test.td -o R.inc -I");
    let result = folder.command(&arguments).arg(examples()).output().unwrap();
    let messages = String::from_utf8(result.stderr).unwrap();
    assert!(result.status.success(), "{messages}");
    let files = ["Enums", "MCDesc", "Header", "TargetDesc"].map(|name| folder.read(&format!("R{name}.inc")));
    (files.concat(), messages)
}

fn wren_registers(release: u32, additions: &str) -> (String, String) {
    register_files(release, &format!("include \"wren/Wren.td\"\n{additions}"))
}

#[test]
fn classes_find_their_lists_in_one_storage() {
    let (code, _) = wren_registers(23, "");
    // 16 + 7 + 6 + 3 members, in 3 + 2 + 3 + 3 bytes.
    assert_has(
        &code,
        &[
            "extern const MCRegisterClassStorage<4, 32, 11, 8, 3, 2> WrenMCRegisterClassStorage = {",
            "{ offsetof(WrenRegisterClassStorage, Regs[23]) - 2 * sizeof(MCRegisterClass),
               offsetof(WrenRegisterClassStorage, BitSets[5]) - 2 * sizeof(MCRegisterClass),",
            "static constexpr const TargetRegisterClass &PairGPRRegClass = WrenMCRegisterClassStorage.Classes[2];",
            "WrenSubRegIdxRangeTable[] = { { 4294967295, 4294967295 }, { 0, 32 }, { 32, 32 }, };",
            "WrenRegEncodingTable, nullptr);",
        ],
    );
    assert_has(
        &excerpt(&code, "::getMinimalPhysRegClass", "};"),
        &["{ InvalidRegClassID, Wren::GPRRegClassID, Wren::ScratchRegClassID,"],
    );
}

#[test]
fn new_and_wider_fields_of_registers() {
    let class = |stack: u32| {
        format!(
            r#"def Far : RegisterClass<"Wren", [i32], 32, (add R9)> {{ int SpillStackID = {stack};
                 let AltOrders = [(add R9)]; let AltOrderSelect = [{{ return 1; }}]; }}"#
        )
        .replace('\n', " ")
    };
    let index = "def sub_huge : SubRegIndex<70000, 65535>;";
    assert_has(
        &wren_registers(23, &format!("{} {index}", class(7))).0,
        &[
            "/*SpillStackID=*/7,",
            "{ 65535, 70000 },",
            "case Wren::FarRegClassID: return FarGetRawAllocationOrder(RC, MF, Rev);",
        ],
    );
    assert_error(with(REGISTERS, &class(256)), 1, &["`SpillStackID`", "0 to 255"]);
    assert_error(with("-gen-register-info", index), 1, &["`Size`", "65535"]);
}

#[test]
fn artificial_members_do_not_count() {
    let (code, messages) = wren_registers(
        23,
        r#"let Namespace = "Wren", isArtificial = 1 in def Absent : Register<"">;
           def MaybePair : RegisterClass<"Wren", [i64], 64, (add Absent, (shl Pairs, 4))>;"#,
    );
    assert_eq!(messages, "");
    let classes = excerpt(&code, "  GPRRegClassID", "};");
    assert!(classes.contains("MaybePairRegClassID") && classes.matches("Maybe").count() == 1, "{classes}");
    assert!(code.contains("{2, 4}, // MaybePair\n"), "{code}");
}

#[test]
fn base_class_order_breaks_ties() {
    let twin = r#"def Even : RegisterClass<"Wren", [i32], 32, (sequence "R%u", 2, 12, 2)>;
        let BaseClassOrder = 2 in def EvenToo : RegisterClass<"Wren", [i32], 32, (add Even)>;"#;
    let holder_of_even_parts = |release| {
        let (code, _) = wren_registers(release, twin);
        let table = excerpt(&code, "::getSubRegisterClass(", "};");
        let row = table.lines().find(|row| row.ends_with("// PairGPR")).unwrap();
        let id = row.split([' ', ',']).find_map(|cell| cell.parse::<usize>().ok()).unwrap() - 1;
        let line = code.lines().find(|line| line.ends_with(&format!("RegClassID = {id},"))).unwrap();
        line.trim().split("RegClassID").next().unwrap().to_owned()
    };
    assert_eq!([22, 23].map(holder_of_even_parts), ["Even", "EvenToo"]);
}

const MODES: &str = "class RegisterByHwMode<RegisterClassLike class_, list<HwMode> modes, list<Register> all> \
    : HwModeSelect<modes>, RegisterOperand<class_> { list<Register> Objects = all; } \
    def Big : HwMode<[HasWide]>;";

#[test]
fn a_register_by_mode_has_a_function() {
    let link = format!("{MODES} def Link : RegisterByHwMode<GPR, [Big, DefaultMode], [R7, R15]>;");
    assert_has(
        &wren_registers(23, &link).0,
        &[
            "namespace Wren::RegisterByHwMode { LLVM_READONLY MCRegister getLink(unsigned HwMode); }",
            "getLink(unsigned HwMode) { switch (HwMode) { case 0: return Wren::R15; case 1: return Wren::R7;",
        ],
    );
    assert_has(
        &with(SUBTARGET, &link).output(),
        &["case HwMode_ValueType: return 0; case HwMode_RegInfo: Modes &= 1;"],
    );
    for (arguments, words) in [
        ("Scratch, [Big], [R8]", ["`R8`", "not a member of `Scratch`"]),
        ("GPR, [Big, Big], [R1, R2]", ["second entry", "`Big`"]),
        ("RegClassByHwMode<[Big], [GPR]>, [DefaultMode], [R1]", ["`DefaultMode`", "has no class"]),
    ] {
        assert_error(
            with(REGISTERS, &format!("{MODES} def Bad : RegisterByHwMode<{arguments}>;")),
            1,
            &words,
        );
    }
}

/// A target of the registers `A` to `E` whose units must be intervals, with `wholes` on line 2.
fn intervals(wholes: &str) -> String {
    format!(
        r#"include "prelude/Prelude.td" def T : Target {{ bit RegistersAreIntervals = 1; }} \
        foreach name = ["A", "B", "C", "D", "E"] in def "" # name : Register<name>; \
        def p : SubRegIndex<32>; def q : SubRegIndex<32, 32>; def r : SubRegIndex<32, 64>; \
        class Whole<list<Register> parts> : Register<""> {{ let SubRegs = parts; \
        let SubRegIndices = !if(!eq(!size(parts), 2), [p, q], [p, q, r]); }} \
        def G : RegisterClass<"T", [i32], 32, (add A, B, C, D, E)>;
        {wholes}"#
    )
    .replace("\\\n", "")
}

#[test]
fn units_become_intervals_and_keep_their_roots() {
    let (code, messages) = register_files(23, &intervals("def W : Whole<[A, B]>;"));
    assert_has(&code, &["{ 4, 5 }, { 0, 2 }, };", "TRegEncodingTable, TRegUnitIntervals);"]);
    assert_eq!(messages, "");

    let (code, messages) = register_files(23, &intervals("def W : Whole<[A, C, D]>;"));
    assert_has(
        &code,
        &[
            "TRegUnitRoots[][2] = { { A }, { C }, { D }, { B }, { E }, };",
            "Intervals[][2] = { { 0, 0 }, { 0, 1 }, { 3, 4 }, { 1, 2 }, { 2, 3 }, { 4, 5 }, { 0, 3 }, };",
        ],
    );
    assert!(messages.contains("correction: interval-units"), "{messages}");

    let ring = intervals("def X : Whole<[A, B]>; def Y : Whole<[B, C]>; def Z : Whole<[A, C]>;");
    assert_error(run(REGISTERS, &ring), 1, &["RegistersAreIntervals", "cannot be made consecutive"]);
}

#[test]
fn instructions_have_wide_opcodes_and_one_deprecation_test() {
    assert_has(
        &with("-gen-instr-info --llvm=23", "").output(),
        &[
            "int32_t getImmediateForm(uint32_t Opcode) { using namespace Wren; static constexpr uint32_t Table",
        ],
    );
    let more = r#"class Formed<string form> { string Form = form; string Family = "all"; }
        def OLD : Op<"old">, Formed<"old"> { string ComplexDeprecationPredicate = "Old"; }
        def NEW : Op<"new">, Formed<"new">;
        def getForm : InstrMapping { let FilterClass = "Formed"; let RowFields = ["Family"];
          let ColFields = ["Form"]; let KeyCol = ["old"]; let ValueCols = [["new"], ["newer"]]; }"#;
    assert_has(
        &bare("-gen-instr-info --llvm=23", "T", more).output(),
        &[
            "switch (Inst.getOpcode()) { case T::OLD: return getOldDeprecationInfo(Inst, STI, Info); } return false;",
            "nullptr, TInstrComplexDeprecationInfo,",
            "{ OLD, NEW, INSTRUCTION_LIST_END },",
        ],
    );
}

#[test]
fn calling_conventions_and_fusions() {
    let code = with("-gen-callingconv --llvm=23", "").output();
    assert_has(&code, &["#ifdef GET_CALLING_CONV_IMPL #undef", "#endif #ifdef GET_CC_REGISTER_LISTS #undef"]);
    assert_has(
        &with("-gen-macro-fusion-pred --llvm=23", "").output(),
        &["[[maybe_unused]] const MachineInstr *MI = &SecondMI;"],
    );
}

#[test]
fn features_and_processors_carry_their_strings() {
    let more = r#"class InlineBehavior; def InlineIgnore : InlineBehavior;
        def Fast : SubtargetFeature<"fast", "IsFast", "true", "64 lanes"> {
          InlineBehavior InlineBehavior = InlineIgnore; }
        def Slow : SubtargetFeature<"slow", "IsSlow", "true", "fast">;
        def : Processor<"one", NoSchedModel, [Fast]>;"#;
    assert_has(
        &bare(SUBTARGET, "T", more).output(),
        &[
            "SubtargetFeatureKVStorage<2, 21> TFeatureKVStorage = { {",
            "{ sizeof(SubtargetFeatureKV) * 2 + 1, sizeof(SubtargetFeatureKV) * 2 + 6, T::Fast,",
            "{ sizeof(SubtargetFeatureKV) * 1 + 15, sizeof(SubtargetFeatureKV) * 1 + 1, T::Slow,",
            r#""\000fast\000" "64 lanes\000slow\000" };"#,
            r#"0x0ULL } } }, 0 }, }, "\000one\000" };"#,
            "ArrayRef(TSubTypeKVStorage.SubTypes), TSchedModels,",
            "getInlineIgnoreFeatures() const { static constexpr FeatureBitset Features = { T::Fast, };",
            "getInlineInverseFeatures() const { static constexpr FeatureBitset Features = { };",
        ],
    );
    let long = format!(
        r#"def L : SubtargetFeature<"a", "A", "true", "{}">; def M : SubtargetFeature<"b", "B", "true", "">;"#,
        "x".repeat(65_500)
    );
    assert_error(bare(SUBTARGET, "T", &long), 1, &["`Name` of `M`", "65535"]);
}

#[test]
fn raw_counters() {
    const ACTION: &str = "-gen-exegesis --llvm=23";
    let counters = |select: i32, mask: i32| {
        format!(
            r#"def Raw : PfmCounter<""> {{ int EventSelect = {select}; int UMask = {mask}; }}
               def Own : ProcPfmCounters {{ let UopsCounter = Raw; }}"#
        )
    };
    assert_has(
        &with(ACTION, &counters(0x1c, 3)).output(),
        &["WrenOwn = { nullptr, -1, 0, nullptr, 0x001c, 0x03, nullptr, 0,"],
    );
    assert_eq!(corrections(ACTION, &counters(0x7fff, 0x7f)), [""; 0]);
    assert_eq!(corrections(ACTION, &counters(1, 0xff)), ["raw-counter-range at 2"]);
    assert_error(with(ACTION, &counters(0x10000, 0)), 1, &["`EventSelect`"]);
    assert_error(with(ACTION, &counters(1, -1)), 1, &["`UMask`"]);
}
