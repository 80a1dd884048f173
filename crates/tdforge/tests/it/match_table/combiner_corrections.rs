//! Where `-gen-global-isel-combiner` writes another table than llvm-tblgen.

use super::selector_corrections::checks;
use super::walk::{Path, Value, walk};
use crate::wren::{corrections, with};

const ACTION: &str = "-gen-global-isel-combiner -combiners=Test";

/// What LLVM has and Wren lacks.
const MORE_DEFS: &str = "class Generic<dag outputs, dag inputs> : WrenInst<0x71, outputs, inputs, \"\">; \
    def immediate : TypedOperand<0> { let OperandType = \"OPERAND_GENERIC_IMM_0\"; } \
    def G_FCONSTANT : Generic<(outs type0:$d), (ins unknown:$value)>; \
    def G_SEXT_INREG : Generic<(outs type0:$d), (ins type0:$s, immediate:$bits)>; \
    def G_HALVES : Generic<(outs type0:$low, type0:$high), (ins type1:$s)>; \
    def G_JOIN : Generic<(outs type0:$d), (ins type1:$s, variable_ops)>; \
    def G_INTRINSIC : Generic<(outs), (ins variable_ops)>; \
    class GIVariadic { int MinArgs = 1; int MaxArgs = 0; } \
    foreach name = [\"up\", \"down\"] in def int_ # name : Intrinsic<[llvm_i32_ty], [llvm_i32_ty], [IntrNoMem]>;";

/// Each rule is its `match` and `apply` lists, for the root `$d`. The first is on line 3.
fn description(fragments: &str, rules: &[&str]) -> String {
    let rule = |(at, rule)| format!("def rule{at} : GICombineRule<(defs root:$d), {rule}>;\n");
    let names: Vec<String> = (0..rules.len()).map(|at| format!("rule{at}")).collect();
    let rules: String = rules.iter().enumerate().map(rule).collect();
    format!("{MORE_DEFS} {fragments}\n{rules}def Test : GICombiner<\"TestImpl\", [{}]>;", names.join(", "))
}

/// The file and its rules, which must come with this correction alone.
#[track_caller]
fn corrected(name: &str, fragments: &str, rules: &[&str]) -> (String, Vec<Path>) {
    let (text, mut paths) = (description(fragments, rules), Vec::new());
    let file = with(ACTION, &text).output();
    walk(&file, &mut |path| paths.push(path));
    paths.iter().for_each(|path| assert_eq!(path.faults, [""; 0]));
    assert_eq!(corrections(ACTION, &text), [format!("{name} at 3")]);
    (file, paths)
}

#[track_caller]
fn assert_error(fragments: &str, rule: &str, words: &str) {
    let errors = with(ACTION, &description(fragments, &[rule])).errors();
    assert!(errors.starts_with("test.td:3:") && errors.contains(words), "{errors}");
}

#[test]
fn a_check_is_shared_only_if_it_reads_only_the_root() {
    let rules = |test: &str| {
        ["G_OR", "G_XOR"]
            .map(|it| format!("(match ({it} $t, $a, $b), (G_AND $d, $t, {test}), (apply (COPY $d, $b))"))
    };
    for (test, check) in [("$a)", "GIM_CheckIsSameOperand"), ("$c), [{ return odd(${a}); }]", "GIM_CheckCxx")]
    {
        let [first, second] = rules(test);
        assert_eq!(corrected("check-before-record", "", &[&first, &second]).0.matches(check).count(), 2);
    }
    let [first, second] = rules("$c), [{ return odd(${c}); }]");
    let text = description("", &[&first, &second]);
    assert_eq!(with(ACTION, &text).output().matches("GIM_CheckCxx").count(), 1);
    assert_eq!(corrections(ACTION, &text), [""; 0]);
}

#[test]
fn operands_are_counted_before_their_types_are_read() {
    let rule = "(match (G_JOIN $d, $a, i32:$b, GIVariadic<>:$rest)), (apply (COPY $d, $b))";
    let (_, paths) = corrected("check-before-record", "", &[rule]);
    assert_eq!(checks(&paths[0], "")[1..], ["NumOperandsGE 4", "Type/2 GILLT_s32"]);
}

#[test]
fn backslashes_reach_the_output() {
    let code = r#"note("a\tb\\", '\\', ${a}, "\${a}");"#;
    let (file, _) =
        corrected("combiner-backslash", "", &[&format!("(match (G_ZEXT $d, $a)), (apply [{{ {code} }}])")]);
    assert!(file.contains(r#"note("a\tb\\", '\\', State.MIs[0]->getOperand(1), "${a}");"#), "{file}");
}

#[test]
fn a_fragment_keeps_the_types_and_values_of_its_parameters() {
    let fragment = "def narrow : GICombinePatFrag<(outs root:$r), (ins $s), \
        [(pattern (G_TRUNC i16:$r, i32:$s)), (pattern (G_TRUNC $r, i64:$s)), (pattern (G_ZEXT $r, (i8 3):$s))]>;";
    let all = |rule: &str| {
        let paths = corrected("fragment-operand-tests", fragment, &[rule]).1;
        let mut all: Vec<_> =
            paths.iter().map(|it| [checks(it, "Type"), checks(it, "Int")].concat().join(", ")).collect();
        all.sort();
        all
    };
    assert_eq!(
        all("(match (narrow $t, $x), (G_ZEXT $d, $t)), (apply (COPY $d, $x))"),
        [
            "Type/1 GILLT_s16, Type/1/1 GILLT_s32",
            "Type/1/1 GILLT_s64",
            "Type/1/1 GILLT_s8, ConstantInt/1/1 3"
        ]
    );
    assert_eq!(all("(match (narrow $d, i64:$x)), (apply (COPY $d, $x))"), ["Type/1 GILLT_s64"]);
    assert_error(
        fragment,
        "(match (narrow $d, i1:$x)), (apply (COPY $d, $x))",
        "can never match: `narrow` needs",
    );
}

#[test]
fn a_name_means_its_own_operand_in_each_alternative() {
    let fragment = "def by_zero : GICombinePatFrag<(outs root:$r), (ins $s), \
        [(pattern (G_SUB $r, $s, 0)), (pattern (G_ADD $r, 0, $s))]>;";
    let (file, _) =
        corrected("name-per-alternative", fragment, &["(match (by_zero $d, $x)), (apply [{ use(${x}); }])"]);
    for operand in [1, 2] {
        assert!(file.contains(&format!("use(State.MIs[0]->getOperand({operand}));")), "{file}");
    }
}

#[test]
fn a_rule_tells_the_outputs_of_an_instruction_apart() {
    let rule = "(match (G_HALVES $low, $high, $x), (G_ZEXT $d, $low)), (apply (COPY $d, $x))";
    assert_eq!(checks(&corrected("first-output-tests", "", &[rule]).1[0], "Same"), ["IsSameOperand/1/0 /1"]);
    let fragment = "def both : GICombinePatFrag<(outs root:$r, $inner), (ins $s), \
        [(pattern (G_ZEXT $inner, $s), (G_TRUNC $r, $inner))]>;";
    let rule = "(match (both $r, $i, $x), (G_ZEXT $d, $i)), (apply (COPY $d, $x))";
    assert_error(fragment, rule, "only its `root` output");
}

#[test]
fn two_intrinsics_and_a_repeated_constant_are_all_tested() {
    let (_, paths) = corrected(
        "two-intrinsics",
        "",
        &["(match (int_up $t, $x), (int_down $d, $t)), (apply (COPY $d, $x))"],
    );
    assert_eq!(
        checks(&paths[0], "IntrinsicID"),
        ["IntrinsicID/1 Intrinsic::down", "IntrinsicID/2/1 Intrinsic::up"]
    );
    let (_, paths) =
        corrected("repeated-operand-tests", "", &["(match (G_ADD $d, $x, 4:$x)), (apply (COPY $d, $x))"]);
    assert_eq!(checks(&paths[0], "ConstantInt"), ["ConstantInt/2 4"]);
}

#[test]
fn a_constant_of_a_recorded_type_is_built_in_a_register() {
    let rule = "(match (G_SUB $d, $x, $x)), (apply (G_CONSTANT $d, (GITypeOf<\"$x\"> 9)))";
    let (file, paths) = corrected("constant-of-recorded-type", "", &[rule]);
    assert!(
        file.contains("GIR_MakeTempReg, /*Temp*/0, 255,\n  GIR_BuildConstant, /*Temp*/0, GIMT_Encode8(9),")
    );
    let built = &paths[0].built[0].1;
    assert_eq!(format!("{} {:?}", built.opcode, built.operands), "COPY [Matched(\"/0\"), Temporary(\"0\")]");
}

#[test]
fn a_constant_has_the_form_of_its_operand() {
    let rule = "(match (G_SEXT_INREG $d, $x, 8)), (apply (G_SEXT_INREG $d, $x, (i32 16)))";
    let (_, paths) = corrected("constant-form", "", &[rule]);
    assert_eq!(checks(&paths[0], "Int"), ["LiteralInt/2 8"]);
    assert!(matches!(&paths[0].built[0].1.operands[2], Value::Fixed(value) if value == "16"));
    let (_, paths) =
        corrected("constant-form", "", &["(match (G_CONSTANT $d, (i16 1))), (apply [{ use(${d}); }])"]);
    assert_eq!(checks(&paths[0], "Type"), ["Type/0 GILLT_s16"]);
    assert_error(
        "",
        "(match (G_SUB $d, $x, $x)), (apply (G_ZEXT $d, 0))",
        "goes into a register, so it needs a type",
    );
}

#[test]
fn a_float_constant_is_an_error() {
    for rule in [
        "(match (G_SUB $d, $x, $x)), (apply (G_FCONSTANT $d, (f32 0)))",
        "(match (G_SUB $d, $x, $x)), (apply (G_FCONSTANT $d, 0))",
        "(match (G_SUB $d, $x, $x)), (apply (COPY $d, (f32 1)))",
        "(match (G_FCONSTANT $d, 0)), (apply [{ use(${d}); }])",
    ] {
        assert_error("", rule, "has no floating-point constants");
    }
}
