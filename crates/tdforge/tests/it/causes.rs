//! One mistake gets one error, in the user's file, and names its cause.

use expect_test::{Expect, expect};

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
def doubled : PatFrag<(ops node:$a), (add node:$a, node:$a)>;
def doubled_too : PatFrag<(ops node:$a), (doubled node:$a)>;
class ProcWriteResources { list<int> ReleaseAtCycles = []; }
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

trait Wrapped {
    /// As `assert_eq`, with each long line broken at a blank.
    fn assert_wrapped(&self, actual: &str);
}

impl Wrapped for Expect {
    fn assert_wrapped(&self, actual: &str) {
        let wrap = |line: &str| match line.get(..105).and_then(|start| start.rfind(' ')) {
            Some(at) => format!("{}\n {}\n", &line[..at], &line[at..]),
            None => format!("{line}\n"),
        };
        self.assert_eq(&actual.lines().map(wrap).collect::<String>());
    }
}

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
        "defvar properties = [SDNPWantRoot];",
        r#"let DisableEncoding = "$d" in def I : Op;"#,
        "def W : ProcWriteResources { let ResourceCycles = [2]; }",
        r#"def F : SubtargetFeature<"f", "F", "true", "">; defvar name = F.Attribute;"#,
        r#"def M : HwMode<"+wide", []>;"#,
        r#"def { SDPatternOperator P = !cast<SDPatternOperator>("atomic_swap_" # 32 # "_acquire"); }"#,
        "defvar count = (ctlz_zero_undef 1);",
        "multiclass M { def #NAME#_rr; }",
        "defvar operator = !getop((add 1));",
    ];
    expect![[r#"
        test.td:5:7: error: LLVM 15 removed `GCCBuiltin`; use `ClangBuiltin`

        test.td:5:30: error: LLVM 22 removed `implicit`; delete it and list the register in `Defs`; if the node
          gives that register's value, name it in the `set` too

        test.td:5:22: error: LLVM 20 removed `SDNPWantRoot`; write `let WantsRoot = true` on the
          `ComplexPattern`

        test.td:5:5: error: LLVM 22 removed the field `DisableEncoding` of `Instruction`; delete it, since it
          had no effect
        test.td:5:35: note: the record is defined here

        test.td:5:34: error: LLVM 18 removed the field `ResourceCycles` of `ProcWriteResources`; use
          `ReleaseAtCycles`
        test.td:5:5: note: the record is defined here

        test.td:5:65: error: LLVM 17 removed the field `Attribute` of `SubtargetFeature`; use `FieldName`

        test.td:5:16: error: the template argument `conditions` has type `list<Predicate>`, but `"+wide"` has
          type `string`
        note: LLVM 22 changed the arguments of `HwMode`: it takes only a list of predicates, and no string of
          features
        note: declared here

        test.td:5:1: error: LLVM 19 removed `atomic_swap_32_acquire`; use `atomic_swap_i32_acquire`
        test.td:5:25: note: in the value of `P` of `anonymous_30`

        test.td:5:17: error: LLVM 23 removed `ctlz_zero_undef`; use `ctlz_zero_poison`

        test.td:5:20: error: LLVM no longer reads `#NAME#`; write `NAME`, with no `#` before it and outside any
          quotes, as in `NAME#_rr`

        test.td:5:19: error: LLVM 22 removed `!getop`; use `!getdagop`
    "#]].assert_wrapped(&on_target("-null-backend", &additions));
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
    expect![[r#"
        test.td:1:1: error: cannot find `llvm/Target/target.td`; did you mean `llvm/Target/Target.td`, which
          differs only in case?
        test.td:1:1: error: cannot find `LLVM/target/Extras.TD`; did you mean `llvm/Target/Extras.td`, which
          differs only in case?
        test.td:1:1: error: cannot find `./Prelude/../prelude/prelude.td`; did you mean
          `./prelude/../prelude/Prelude.td`, which differs only in case?
        test.td:1:1: error: cannot find `llvm\Target\Target.td`; write `llvm/Target/Target.td`, since only `/`
          parts folders here
        test.td:1:1: error: cannot find `llvm/target` in the working folder or on the include path (`-I`)
    "#]]
    .assert_wrapped(&errors.concat());
}

#[test]
fn an_include_in_the_wrong_place_is_blamed() {
    let descriptions = [
        format!("{TARGET}{TARGET}"),
        format!("include \"llvm/Target/Extras.td\"\n{TARGET}"),
        format!("def Unfinished\n{TARGET}"),
        format!("def ptr_rc;\n{TARGET}"),
    ];
    expect![[r#"
        test.td:5:1: error: `Target.td` is included a second time; delete this, or guard the file with `#ifndef`
        test.td:1:1: note: it is first included here
        note: `ValueType` is already a class

        test.td:1:1: error: `Extras.td` needs `llvm/Target/Target.td`; include that first
        note: there is no class `Instruction`

        test.td:1:5: error: expected `;` or a body in `{ }` after this
        note: what follows is the keyword `class`, in another file

        test.td:1:5: error: there is already a def named `ptr_rc`
        note: it shows here, in LLVM's own file
    "#]]
        .assert_wrapped(&descriptions.map(|description| errors("-null-backend", &description)).join("\n"));
}

#[test]
fn an_error_in_llvms_files_moves_to_its_cause() {
    let all = [
        on_target("-null-backend", &["def X : Aligned<3>;"]),
        on_target("-gen-callingconv", &["def Sound : Stacking<4>; def CC : Stacking<3>;"]),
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
    expect![[r#"
        test.td:5:5: error: assertion failed: it must be even
        note: it shows here, in LLVM's own file
        note: `anonymous_30` is checked here

        test.td:5:30: error: an alignment is a power of two, so it cannot be 3
        note: it shows here, in LLVM's own file

        test.td:5:14: error: `add` takes 2 operands, but it is given 1
        note: it shows here, in LLVM's own file
        note: `add` is defined here

        test.td:5:5: error: the `LLVMMatchType` of `int_mix` depends on its overloaded type 2, but it has only
          1, counted from 0
        test.td:5:43: note: that type is first written here
        test.td:5:75: note: `int_mix` is used in this pattern

        test.td:3:5: error: no register class holds an integer type; between them they have only `Untyped`
        note: LLVM's own fragments, such as this, need one
        note: list an integer type such as `i32` among the types of a class

        test.td:3:5: error: no register class holds an integer type; between them they have only `f32`
        note: LLVM's own fragments, such as this, need one
        note: list an integer type such as `i32` among the types of a class
    "#]]
    .assert_wrapped(&all.join("\n"));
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
    expect![[r#"
        test.td:2:27: error: the target gives no register class for the pointers of `COPY_TO_REGCLASS`, `COPY`
        note: `COPY_TO_REGCLASS` has only a placeholder
        note: `defm : RemapAllTargetPseudoPointerOperands<YourClass>;` gives it its own version of each
    "#]]
    .assert_wrapped(&headlines(&crate::run::Run::from(output).errors()));
}

#[test]
fn a_constraint_past_the_last_operand_is_shown() {
    let uses = "def n : SDNode<\"N\", P>;\ndef : Pat<(n GPR:$a), (ADD $a, $a)>;\n\
        def : Pat<(n (n GPR:$a)), (ADD $a, $a)>;";
    let profiles = [
        "def P : SDTypeProfile<1, 1, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>;",
        "def P : SDTypeProfile<1, 1, !foreach(i, [0, 1, 2], SDTCisVT<i, i32>)>;",
        "def P : SDTypeProfile<1, -1, [SDTCisSameAs<0, 1>, SDTCisInt<2>]>;",
    ];
    let additions = profiles.map(|profile| format!("{profile}\n{uses}"));
    expect![[r#"
        test.td:2:50: error: `SDTCisSameAs<0, 2>` names operand 2, but the profile has only 1 result and 1
          operand, numbered together from 0
        test.td:3:5: note: `n` has this profile
        test.td:4:12: note: `n` is used here

        test.td:2:5: error: `SDTCisVT<2, ...>` names operand 2, but the profile has only 1 result and 1 operand,
          numbered together from 0
        test.td:3:5: note: `n` has this profile
        test.td:4:12: note: `n` is used here

        test.td:4:12: error: `n` takes at least 2 operands, but it is given 1
        test.td:3:5: note: `n` is defined here
        test.td:2:51: note: `SDTCisInt<2>` needs that many
        test.td:5:12: error: `n` takes at least 2 operands, but it is given 1
        test.td:3:5: note: `n` is defined here
        test.td:2:51: note: `SDTCisInt<2>` needs that many
    "#]].assert_wrapped(&mistakes("-gen-dag-isel", &additions.each_ref().map(String::as_str)));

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
    expect![[r#"
        test.td:3:5: error: `AsmString` of `X` uses `$x`, which is not one of its operands
        note: `AsmString` is set here
        note: it has no operands
        test.td:4:5: note: likewise, `AsmString` of `Y` uses `$x`, which is not one of its operands

        test.td:2:26: error: `AsmString` of `X1` uses `$x1`, which is not one of its operands
        note: `AsmString` is set here
        note: it has no operands
        note: likewise, `AsmString` of `X2` uses `$x2`, which is not one of its operands
        note: likewise, `AsmString` of `X3` uses `$x3`, which is not one of its operands
        note: likewise, `AsmString` of `X4` uses `$x4`, which is not one of its operands
        note: likewise, `AsmString` of `X5` uses `$x5`, which is not one of its operands
        note: likewise, `AsmString` of `X6` uses `$x6`, which is not one of its operands
        note: and 3 more like these

        test.td:2:69: error: `Flag` of `F1` cannot be worked out: `2` is neither 0 nor 1
        test.td:2:21: note: `Flag` is set here
        note: likewise, `Flag` of `F2` cannot be worked out: `2` is neither 0 nor 1
        note: likewise, `Flag` of `F3` cannot be worked out: `2` is neither 0 nor 1
        note: likewise, `Flag` of `F4` cannot be worked out: `2` is neither 0 nor 1
        note: likewise, `Flag` of `F5` cannot be worked out: `2` is neither 0 nor 1
        note: likewise, `Flag` of `F6` cannot be worked out: `2` is neither 0 nor 1
        note: and 93 more like these
        test.td:2:69: note: stopping here, after too many errors

        test.td:2:5: error: `AsmString` of `X` uses `$a`, which is not one of its operands
        note: `AsmString` is set here
        note: it has no operands
        test.td:3:5: error: `AsmString` of `Y` uses `$a`, which is not one of its operands
        note: `AsmString` is set here
        note: it has no operands
    "#]]
    .assert_wrapped(&mistakes("-gen-asm-writer", &additions));
}

#[test]
fn a_part_that_runs_past_its_register_gets_a_warning() {
    let warnings = |index: &str, class: &str| {
        let run = with(
            "-gen-register-info",
            &format!(
                "def Wide : HwMode<[HasWide]>; def low : SubRegIndex<16>; \
                 def L : Register<\"l\">; def H : Register<\"h\">;\n\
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
    expect![[r#"
        test.td:3:5: warning: `high` covers bits 16 to 32, but `W` has only 32
        test.td:4:5: note: `W` has that part; a `SubRegIndex` takes the size, then the offset
        test.td:3:5: warning: `high` covers bits 16 to 47 in the mode `Wide`, but `W` has only 32
        test.td:4:5: note: `W` has that part; a `SubRegIndex` takes the size, then the offset
        test.td:3:5: warning: `high` covers bits 16 to 47, but `W` has only 32
        test.td:4:5: note: `W` has that part; a `SubRegIndex` takes the size, then the offset
    "#]]
    .assert_wrapped(&loud.map(|(index, class)| warnings(index, class)).concat());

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

#[test]
fn a_fragment_that_no_type_suits_is_named() {
    let fragments = "def wide : PatFrag<(ops node:$a), (zext node:$a)>; \
        def wide_too : PatFrag<(ops node:$a), (wide node:$a)>;";
    let errors = on_target("-gen-dag-isel", &[fragments]);
    assert!(errors.contains("`wide` needs a type, but the fragment `wide` allows no type"), "{errors}");
}

#[test]
fn mistakes_in_the_names_of_many_defs_stay_apart() {
    let clashes: String =
        (1..8).map(|n| format!("def int_mix_i{n} : Intrinsic<[llvm_i32_ty], []>;\n")).collect();
    let base = "def int_mix : Intrinsic<[llvm_i32_ty], []> { let TypeInfo = Mixed; }";
    let mixed = "def Mixed : TypeInfoGen<[]> { let isOverloaded = 1; }";
    let errors = on_target("-gen-intrinsic-enums", &[&format!("{mixed} {base}\n{clashes}")]);
    assert_eq!(errors.matches(": error: ").count(), 7, "{errors}");
}
