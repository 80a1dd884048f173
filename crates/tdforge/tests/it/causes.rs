//! One mistake gets one error, in the user's file, and names its cause.

use expect_test::expect;

use crate::run::{Folder, examples, run};
use crate::wren::{headlines, mistakes, with};

/// Our own stand-ins for LLVM's files, at the places where LLVM has its own.
const LIBRARY: [(&str, &str); 2] = [
    (
        "llvm/Target/Target.td",
        r#"class Early; include "prelude/Prelude.td"
class ClangBuiltin<string name> { string ClangBuiltinName = name; }
class Even<int n> { assert !eq(!and(n, 1), 0), "it must be even"; int N = n; }
class Aligned<int n> { int N = Even<n>.N; }
class Stacking<int n> : CallingConv<[CCAssignToStack<4, n>]>;
multiclass Unary<SDNode op> { def _of : PatFrag<(ops node:$a), (op node:$a)>; }
def sum_i8 : PatFrag<(ops node:$a), (add node:$a, (zext node:$a))>;
def atomic_swap_i32_acquire; def ctlz_zero_poison;
class PointerLikeRegClass; def ptr_rc : PointerLikeRegClass;
class LLVMAnyType : LLVMType<i32>; def llvm_anyint_ty : LLVMAnyType;
class LLVMMatchType<int n> : LLVMType<i32> { int Number = n; }
class Matched<list<LLVMType> all> : TypeInfoGen<all> {
  list<LLVMType> AllTypes = all;
  let Types = !foreach(t, all, !if(!isa<LLVMMatchType>(t), all[!cast<LLVMMatchType>(t).Number], t));
}
class Overloaded<list<LLVMType> all> : Intrinsic<all, []> { let TypeInfo = Matched<all>; }
"#,
    ),
    ("llvm/Target/Extras.td", "class Extra : Instruction;"),
];

const TARGET: &str = r#"include "llvm/Target/Target.td"
def Info : InstrInfo; def T : Target { let InstructionSet = Info; } def A : Register<"a">;
def GR : RegisterClass<"T", [i32], 32, (add A)>;
class Op<dag i = (ins)> : Instruction { let Namespace = "T"; let OutOperandList = (outs GR:$d); let InOperandList = i; }
"#;

fn errors(action: &str, description: &str) -> String {
    let folder = Folder::with(description);
    LIBRARY.iter().for_each(|(name, text)| folder.write(name, text));
    let output = folder.command(action).arg("-I").arg(examples()).arg("test.td").output().unwrap();
    headlines(&crate::run::Run::from(output).errors())
}

/// The messages for each addition, which stands on line 5.
fn on_target(action: &str, additions: &[&str]) -> String {
    additions
        .iter()
        .map(|addition| errors(action, &format!("{TARGET}{addition}")))
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn a_removed_name_gets_its_replacement() {
    let additions = [
        r#"def : GCCBuiltin<"__builtin_x">;"#,
        "def I : Op { let Pattern = [(implicit A)]; }",
        r#"def c : ComplexPattern<i32, 1, "select", [], [SDNPWantRoot]>;"#,
        r#"let DisableEncoding = "$d" in def I : Op;"#,
        "def W : SchedWriteRes<[]> { let ResourceCycles = [2]; }",
        r#"def F : SubtargetFeature<"f", "F", "true", "">; defvar name = F.Attribute;"#,
        r#"def M : HwMode<"+wide", []>;"#,
        r#"def { SDPatternOperator P = !cast<SDPatternOperator>("atomic_swap_" # 32 # "_acquire"); }"#,
        "defvar count = (ctlz_zero_undef 1);",
        "multiclass M { def #NAME#_rr; }",
        "defvar operator = !getop((add 1));",
    ];
    expect![[r#""#]].assert_eq(&on_target("-null-backend", &additions));
}

#[test]
fn a_name_that_only_looks_like_a_removed_one_gets_no_advice() {
    let descriptions =
        ["def : GCCBuiltin;", "defvar x = implicit;", "class Instruction; def { let DisableEncoding = 1; }"];
    for description in descriptions {
        let errors = run("-null-backend", description).errors();
        assert!(!errors.contains("LLVM"), "{errors}");
    }
}

#[test]
fn an_include_from_another_system_names_the_real_file() {
    let includes = [
        "llvm/Target/target.td",
        "LLVM/target/Extras.TD",
        "./Prelude/../prelude/prelude.td",
        r"llvm\\Target\\Target.td",
        "llvm/target",
    ];
    let errors = includes.map(|name| errors("-null-backend", &format!("include \"{name}\"")));
    expect![[r#""#]].assert_eq(&errors.concat());
}

#[test]
fn an_include_in_the_wrong_place_is_blamed() {
    let descriptions = [
        format!("{TARGET}{TARGET}"),
        format!("include \"llvm/Target/Extras.td\"\n{TARGET}"),
        format!("def Unfinished\n{TARGET}"),
        format!("def ptr_rc;\n{TARGET}"),
    ];
    expect![[r#""#]]
        .assert_eq(&descriptions.map(|description| errors("-null-backend", &description)).join("\n"));
}

#[test]
fn an_error_in_llvms_files_moves_to_its_cause() {
    let all = [
        on_target("-null-backend", &["def X : Aligned<3>;"]),
        on_target("-gen-callingconv", &["def CC : Stacking<3>;"]),
        on_target("-gen-dag-isel", &["defm twice : Unary<add>;"]),
        on_target(
            "-gen-dag-isel",
            &[
                "def int_mix : Overloaded<[llvm_anyint_ty, LLVMMatchType<2>]>; def I : Op; def : Pat<(int_mix), (I)>;",
            ],
        ),
        errors("-gen-dag-isel", &TARGET.replace("[i32]", "[untyped]")),
        errors("-gen-dag-isel", &TARGET.replace("[i32]", "[f32]")),
    ];
    expect![[r#""#]].assert_eq(&all.join("\n"));
}

#[test]
fn a_target_must_give_its_pointers_a_class() {
    let folder = Folder::with(format!("{TARGET}def I : Op;"));
    LIBRARY.iter().for_each(|(name, text)| folder.write(name, text));
    let opcodes = std::fs::read_to_string(examples().join("prelude/Opcodes.td")).unwrap();
    let with_pointers = opcodes.replace("unknown:$value", "pointer:$value");
    folder.write("prelude/Opcodes.td", format!("def pointer : PointerLikeRegClass;\n{with_pointers}"));
    folder.write("llvm/Target/Target.td", "class PointerLikeRegClass; include \"prelude/Prelude.td\"");
    let output = folder.command("-gen-instr-info test.td -I").arg(examples()).output().unwrap();
    expect![[r#""#]].assert_eq(&headlines(&crate::run::Run::from(output).errors()));
}

#[test]
fn a_constraint_past_the_last_operand_is_shown() {
    let uses = "def n : SDNode<\"N\", P>;\ndef : Pat<(n GPR:$a), (ADD $a, $a)>;\ndef : Pat<(n (n GPR:$a)), (ADD $a, $a)>;";
    let profiles = [
        "def P : SDTypeProfile<1, 1, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>;",
        "def P : SDTypeProfile<1, 1, !foreach(i, [0, 1, 2], SDTCisVT<i, i32>)>;",
        "def P : SDTypeProfile<1, -1, [SDTCisSameAs<0, 1>, SDTCisInt<2>]>;",
    ];
    let additions = profiles.map(|profile| format!("{profile}\n{uses}"));
    expect![[r#""#]].assert_eq(&mistakes("-gen-dag-isel", &additions.each_ref().map(String::as_str)));

    let unused = with("-gen-sd-node-info", &format!("{} def n : SDNode<\"WrenISD::N\", P>;", profiles[0]));
    assert_eq!(unused.status, 0);
    assert!(
        unused.stderr.starts_with("test.td:2:50: warning: `SDTCisSameAs<0, 2>` names operand 2"),
        "{}",
        unused.stderr
    );
}

#[test]
fn a_mistake_that_many_defs_share_is_one_error() {
    let additions = [
        "class Bad<int n> : WrenInst<n, (outs), (ins), \"bad $x\">;\ndef X : Bad<0x70>;\ndef Y : Bad<0x71>;",
        "foreach n = 1...9 in def X#n : WrenInst<n, (outs), (ins), \"bad $x\" # n>;",
        "class Flagged { bit Flag = !add(1, 1); } foreach n = 1...200 in def F#n : Flagged;",
        // Two mistakes.
        "def X : WrenInst<0x70, (outs), (ins), \"x $a\">;\ndef Y : WrenInst<0x71, (outs), (ins), \"y $a\">;",
    ];
    expect![[r#""#]].assert_eq(&mistakes("-gen-asm-writer", &additions));
}

#[test]
fn a_part_that_runs_past_its_register_gets_a_warning() {
    let warnings = |index: &str, class: &str| {
        let run = with(
            "-gen-register-info",
            &format!(
                "def Wide : HwMode<[HasWide]>; def low : SubRegIndex<16>; def L : Register<\"l\">; def H : Register<\"h\">;\n\
                 def high : {index}\n\
                 def W : Register<\"w\"> {{ let SubRegs = [L, H]; let SubRegIndices = [low, high]; }} {class}"
            ),
        );
        assert_eq!(run.status, 0, "{}", run.stderr);
        headlines(&run.stderr)
    };
    let word = r#"def Word : RegisterClass<"Wren", [i32], 32, (add W)>;"#;
    let by_mode =
        "SubRegIndex<16, 16> { let SubRegRanges = SubRegRangeByHwMode<[Wide], [SubRegRange<32, 16>]>; }";
    let as_part = r#"def D : Register<"d"> { let SubRegs = [W]; let SubRegIndices = [sub_even]; }"#;
    let loud = [("SubRegIndex<17, 16>;", word), (by_mode, word), ("SubRegIndex<32, 16>;", as_part)];
    expect![[r#""#]].assert_eq(&loud.map(|(index, class)| warnings(index, class)).concat());

    let wider = format!(r#"{word} def Long : RegisterClass<"Wren", [i64], 64, (add W)>;"#);
    let quiet = [
        ("SubRegIndex<16, 16>;", word),
        ("SubRegIndex<16, 32>;", word),
        ("SubRegIndex<-1, 16>;", word),
        ("SubRegIndex<32, 16>;", &wider),
        ("SubRegIndex<32, 16>;", ""),
    ];
    quiet.iter().for_each(|(index, class)| assert_eq!(warnings(index, class), "", "{index} {class}"));
}
