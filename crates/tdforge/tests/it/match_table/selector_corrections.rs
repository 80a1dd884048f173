//! Where `-gen-global-isel` writes another table than llvm-tblgen.

use super::FRAGMENT_FIELDS;
use super::walk::{Path, Value, walk};
use crate::run::{Folder, examples};
use crate::wren::{corrections, with};

const ACTION: &str = "-gen-global-isel";

/// `additions` start on line 3.
fn description(additions: &str) -> String {
    let new = "def NEW : RegisterForm<0x70, \"new\"> { let hasSideEffects = 0; }";
    format!("{FRAGMENT_FIELDS} {new}\n{additions}")
}

/// The rules whose comment has `word`, and the names of the corrections.
#[track_caller]
fn rules(word: &str, additions: &str) -> (Vec<Path>, Vec<String>) {
    let (text, mut paths) = (description(additions), Vec::new());
    walk(&with(ACTION, &text).output(), &mut |path| {
        paths.extend(path.description.contains(word).then_some(path))
    });
    paths.iter().for_each(|path| assert_eq!(path.faults, [""; 0]));
    let names = corrections(ACTION, &text).into_iter().map(|it| it.split(' ').next().unwrap().to_owned());
    (paths, names.collect())
}

/// The checks of a rule whose kind has `word`.
pub fn checks(path: &Path, word: &str) -> Vec<String> {
    let facts = path.facts.iter().filter(|fact| fact.kind.contains(word));
    facts
        .map(|fact| format!("{}{} {}", fact.kind, fact.path, fact.arguments.join(" ")).trim().to_owned())
        .collect()
}

fn load(fields: &str, inner: &str, ty: &str) -> String {
    format!(
        "let IsLoad = 1, {fields} in def special : Frag<(ops node:$p), ({inner} node:$p)>;
         def Values : RegisterClass<\"Wren\", [{ty}], 32, (add R1)>;
         def GET : RegisterForm<0x71, \"get\", Values> {{ let mayLoad = 1; }}
         def : Pat<({ty} (special GPR:$p)), (GET $p, $p)>;"
    )
}

#[track_caller]
fn assert_left_out(word: &str, additions: &str, correction: &str) {
    let (paths, names) = rules(word, additions);
    assert_eq!((paths.len(), names), (0, vec![correction.to_owned()]));
}

#[test]
fn a_fragment_keeps_all_its_tests() {
    let fields = "AddressSpaces = [5], MinAlignment = 8, IsAnyExtLoad = 1, MemoryVT = i16";
    let (paths, _) = rules("GET", &load(fields, "ld", "i32"));
    let wanted = ["MemoryAddressSpace 0 1 5", "MemoryAlignment 0 8", "MemorySizeEqualTo 0 2"];
    assert_eq!(checks(&paths[0], "Memory"), wanted);
    assert_eq!(corrections(ACTION, &description(&load(fields, "ld", "i32"))), ["fragment-tests at 6"]);

    let (paths, _) = rules("GET", &load("IsAnyExtLoad = 1, ScalarMemoryVT = i8", "ld", "v2i32"));
    assert_eq!(checks(&paths[0], "Memory"), ["MemorySizeLessThanLLT 0 0", "MemorySizeEqualTo 0 2"]);
}

#[test]
fn an_implied_test_is_left_out() {
    let (paths, names) =
        rules("GET", &load("AddressSpaces = [5], IsNonExtLoad = 1, MemoryVT = i32", "load", "i32"));
    assert_eq!(checks(&paths[0], "Memory"), ["MemorySizeEqualToLLT 0 0", "MemoryAddressSpace 0 1 5"]);
    assert_eq!(names, [""; 0]);
}

#[test]
fn an_atomic_operation_is_as_wide_as_its_value_unless_the_target_has_narrow_ones() {
    let pattern = |ty: &str| {
        format!(
            "let IsAtomic = 1, AddressSpaces = [1], MemoryVT = {ty} in
             def swap_{ty} : Frag<(ops node:$p, node:$v), (swap node:$p, node:$v)>;
             def : Pat<(swap_{ty} GPR:$p, GPR:$v), (SWAP $p, $v)>;"
        )
    };
    let wide = format!(
        "def swap : SDNode<\"ISD::ATOMIC_SWAP\", IntegerPair, [SDNPHasChain, SDNPMayLoad, SDNPMayStore]>;
         def SWAP : RegisterForm<0x71, \"swap\"> {{ let mayLoad = 1; let mayStore = 1; }}
         def : GINodeEquiv<G_SUB, swap>; {}",
        pattern("i32")
    );
    assert_eq!(checks(&rules("swap_i32", &wide).0[0], "MemorySize"), [""; 0]);
    assert_eq!(
        checks(&rules("swap_i32", &(wide + &pattern("i8"))).0[0], "MemorySize"),
        ["MemorySizeEqualTo 0 4"]
    );
}

#[test]
fn a_pattern_is_left_out_if_one_of_its_tests_cannot_be_made() {
    for fields in ["MinAlignment = 4, PredicateCode = \"return odd(N);\"", "MemoryVT = i8, IsSignExtLoad = 1"]
    {
        assert_left_out("GET", &load(fields, "ld", "i32"), "fragment-tests");
    }
    let target_constant = "def timm : SDNode<\"ISD::TargetConstant\", IntegerValue, [], \"ConstantSDNode\">;
        def tiny : PatFrag<(ops), (timm), \"return N->getZExtValue() < 4;\">;
        def : Pat<(shl GPR:$a, tiny:$b), (ADDI $a, timm:$b)>;";
    assert_left_out("timm", target_constant, "fragment-tests");
    let only_for_gisel = "let GISelPredicateCode = \"return odd(MI);\" in
        def odd : PatFrag<(ops node:$a, node:$b), (sub node:$a, node:$b)>;
        def : Pat<(odd GPR:$a, GPR:$b), (NEW $a, $b)>;";
    assert_left_out("NEW", only_for_gisel, "fragment-tests");
}

#[test]
fn constants_and_leaves_keep_their_tests_beside_a_predicate() {
    let (paths, _) = rules(
        "NEW",
        "let HasOneUse = 1, GISelPredicateCode = \"return near(MI);\" in def once : ImmLeaf<i32, \"return Imm;\">;
         let GISelLeafPredicateCode = \"return low(Reg);\" in def five : Frag<(ops), (i32 5), \"return true;\">;
         def : Pat<(sub (shl GPR:$a, once), five), (NEW $a, $a)>;",
    );
    assert_eq!(checks(&paths[0], "Imm"), ["I64ImmPredicate/1/2 GICXXPred_I64_Predicate_once"]);
    assert_eq!(checks(&paths[0], "Cxx"), ["CxxInsnPredicate/1/2 GICXXPred_MI_Predicate_once"]);
    assert_eq!(checks(&paths[0], "Use"), ["HasOneUse/1/2"]);
    assert_eq!(checks(&paths[0], "ConstantInt"), ["ConstantInt/2 5"]);
}

#[test]
fn a_converting_float_access_is_no_plain_one() {
    for fields in ["IsAnyExtLoad = 1, MemoryVT = f32", "IsAnyExtLoad = 1", "MemoryVT = f32"] {
        assert_left_out("GET", &load(fields, "ld", "f64"), "converting-float-access");
    }
    assert_eq!(rules("GET", &load("MemoryVT = f32", "ld", "f32")).0.len(), 1);
    let store = "def Doubles : RegisterClass<\"Wren\", [f64], 64, (add R1)>;
        def PUT : WrenInst<0x71, (outs), (ins Doubles:$v, GPR:$p), \"put\"> { let mayStore = 1; }
        let IsStore = 1, IsTruncStore = 1, MemoryVT = f32 in
        def narrow : Frag<(ops node:$v, node:$p), (st node:$v, node:$p)>;
        def : Pat<(narrow Doubles:$v, GPR:$p), (PUT $v, $p)>;";
    assert_left_out("PUT", store, "converting-float-access");
}

#[test]
fn what_the_table_cannot_hold_is_an_error() {
    let errors = with(ACTION, &description(&load("MinAlignment = 256", "ld", "i32"))).errors();
    assert!(errors.starts_with("test.td:3:") && errors.contains("`MinAlignment` above 128"), "{errors}");
    let four = "let PredicateCodeUsesOperands = 1, GISelPredicateCode = \"return fits(Operands);\" in
        def four : Frag<(ops node:$a, node:$b, node:$c, node:$d),
                        (sub (shl node:$a, node:$b), (shl node:$c, node:$d)), \"return true;\">;
        def : Pat<(four GPR:$a, GPR:$b, GPR:$c, GPR:$d), (NEW (NEW $a, $b), (NEW $c, $d))>;";
    assert!(with(ACTION, &description(four)).errors().contains("`four` only 3 operands"));
    let types = "foreach n = 200...329 in {
          def odd # n : ValueType<n> { let isInteger = 1; }
          defvar type = !cast<ValueType>(\"odd\" # n);
          def Odd # n : RegisterClass<\"Wren\", [type], 32, (add R1)>;
          def ODD # n : RegisterForm<0x71, \"odd\", !cast<RegisterClass>(\"Odd\" # n)>;
          def : Pat<(type (zext GPR:$a)), (!cast<Instruction>(\"ODD\" # n) $a, $a)>;
        }";
    assert!(with(ACTION, types).errors().contains("types, but a match table holds 128"));
}

#[test]
fn a_shared_check_waits_for_the_instruction_that_it_reads() {
    let (paths, names) = rules(
        "NEW",
        "def : Pat<(sub (sub GPR:$a, GPR:$b), GPR:$a), (NEW $a, $b)>;
         def : Pat<(sub (shl GPR:$a, GPR:$b), GPR:$a), (NEW $b, $a)>;",
    );
    assert_eq!(paths.len(), 2);
    assert_eq!(names, ["check-before-record"]);
}

#[test]
fn different_leaf_predicates_are_not_shared() {
    let (paths, names) = rules(
        "NEW",
        "foreach name = [\"even\", \"odd\"] in {
           let GISelLeafPredicateCode = \"return true;\" in def name : Frag<(ops), (i32 GPR:$r), \"return true;\">;
           def : Pat<(sub !cast<PatFrag>(name):$a, GPR:$b), (NEW $a, $b)>;
         }",
    );
    let tests: Vec<String> = paths.iter().flat_map(|path| checks(path, "Leaf")).collect();
    assert_eq!(
        tests,
        ["even", "odd"].map(|name| format!("LeafOperandPredicate/1 GICXXPred_MO_Predicate_{name}"))
    );
    assert_eq!(names, ["unlike-checks-shared"]);
}

#[test]
fn nested_predicates_each_read_their_own_operands() {
    let (paths, names) = rules(
        "NEW",
        "let PredicateCodeUsesOperands = 1, GISelPredicateCode = \"return fits(Operands);\" in
         def checked : Frag<(ops node:$x, node:$y), (shl node:$x, node:$y), \"return true;\">;
         def : Pat<(checked (sub (checked GPR:$a, GPR:$b), 1), GPR:$b), (NEW $a, $b)>;",
    );
    let wanted =
        ["/1/1 GICXXPred_MI_Predicate_checked /1/1/1 /1/1/2", " GICXXPred_MI_Predicate_checked /1 /2"];
    assert_eq!(checks(&paths[0], "Cxx"), wanted.map(|rest| format!("CxxInsnPredicate{rest}")));
    assert_eq!(names, ["predicate-operands"]);
}

#[test]
fn the_later_use_of_a_name_keeps_its_tests() {
    let (paths, names) =
        rules("NEW", "def : Pat<(sub (shl GPR:$b, GPR:$c):$a, (shl GPR:$b, 3):$a), (NEW (NEW $b, $c), $a)>;");
    assert_eq!(checks(&paths[0], "Same"), ["IsSameOperand/2 /1", "IsSameOperand/2/1 /1/1"]);
    assert_eq!(checks(&paths[0], "ConstantInt"), ["ConstantInt/2/2 3"]);
    assert_eq!(names, ["repeated-operand-tests"]);
    let part =
        "def : Pat<(store GPR:$base, (BaseAndOffset GPR:$base, i32:$offset)), (ST R0, $base, $offset)>;";
    assert_left_out("(ST R0", part, "repeated-operand-tests");
}

#[test]
fn a_transform_is_not_given_the_root_in_place_of_its_operand() {
    for operand in ["(i32 70000)", "(i32 (LowerHalf imm:$b))"] {
        let pattern =
            format!("def : Pat<(mul GPR:$a, imm:$b), (ADDI (ADDI $a, imm:$b), (UpperHalf {operand}))>;");
        assert_left_out("(mul:i32 GPR:$a, (imm", &pattern, "transform-of-unmatched-value");
    }
}

fn matched_operands(path: &Path) -> Vec<&str> {
    let operands = path.built[0].1.operands.iter();
    operands
        .filter_map(|value| if let Value::Matched(path) = value { Some(path.as_str()) } else { None })
        .collect()
}

#[test]
fn outputs_go_where_the_pattern_sets_them() {
    let (paths, names) = rules(
        "SPLIT",
        "def split : SDNode<\"ISD::SPLIT\", SDTypeProfile<2, 1, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>>;
         def : GINodeEquiv<G_SUB, split>;
         def SPLIT : WrenInst<0x71, (outs GPR:$high, GPR:$low), (ins GPR:$a), \"split\"> {
           let Pattern = [(set GPR:$low, GPR:$high, (split GPR:$a))];
         }",
    );
    assert_eq!(matched_operands(&paths[0]), ["/1", "/0", "/2"]);
    assert_eq!(names, ["gisel-result-order"]);
}

#[test]
fn a_copy_does_not_confuse_its_output_with_an_operand_of_that_name() {
    let (paths, names) = rules("$result", "def : Pat<(sub GPR:$result, 0), (i32 GPR:$result)>;");
    assert_eq!(checks(&paths[0], "Same"), [""; 0]);
    assert_eq!(matched_operands(&paths[0]), ["/0", "/1"]);
    assert_eq!(names, ["copy-output-name"]);
}

#[test]
fn a_damaged_coverage_file_is_an_error() {
    let whole = [&b"Wren\0"[..], &3_u64.to_ne_bytes(), &[255; 8]].concat();
    let run = |bytes: Option<&[u8]>| -> crate::run::Run {
        let folder = Folder::with("include \"wren/Wren.td\"");
        bytes.into_iter().for_each(|bytes| folder.write("used", bytes));
        let mut command = folder.command("-gen-global-isel -gisel-coverage-file=used test.td -I");
        command.arg(examples()).output().unwrap().into()
    };
    let warnings = run(Some(&whole)).stderr;
    assert!(warnings.contains("used rule 2,") && !warnings.contains("used rule 3,"), "{warnings}");
    assert_eq!(run(None).status, 0);
    for damaged in (1..whole.len()).map(|length| &whole[..length]).chain([&whole[4..], &[0; 17]]) {
        assert!(run(Some(damaged)).errors().contains("error: the coverage file `used` is cut short"));
    }
}

#[test]
fn address_spaces_are_tested_without_a_kind_of_access() {
    let (paths, names) =
        rules("GET", &load("AddressSpaces = [3]", "load", "i32").replace("IsLoad = 1, ", ""));
    assert_eq!(checks(&paths[0], "AddressSpace").len(), 1);
    assert_eq!(names, ["address-spaces-alone"]);
}

#[test]
fn a_fragment_can_be_the_operand_of_a_predicate() {
    let (paths, names) = rules(
        "NEW",
        "let PredicateCodeUsesOperands = 1, GISelPredicateCode = \"return fits(Operands);\" in
         def checked : Frag<(ops node:$x, node:$y), (shl node:$x, node:$y), \"return true;\">;
         def previous : Frag<(ops node:$x), (sub node:$x, 1)>;
         def : Pat<(checked (previous GPR:$a), GPR:$b), (NEW $a, $b)>;",
    );
    assert_eq!(checks(&paths[0], "Cxx"), ["CxxInsnPredicate GICXXPred_MI_Predicate_checked /1 /2"]);
    assert_eq!(names, ["operand-through-fragment"]);
}
