//! Where the DAG selector, FastISel and the calling conventions correct llvm-tblgen.

use crate::wren::{corrections, headlines, with};

const DAG: &str = "-gen-dag-isel -omit-comments";
const FAST: &str = "-gen-fast-isel";

/// One line, so that a test's own text stands on line 3.
const VOCABULARY: &str = "\
    class Op<string name, list<SDNodeProperty> traits = [], SDTypeProfile profile = IntegerPair> \
        : SDNode<\"WrenISD::\" # name, profile, traits>; \
    class Inst<dag outputs, dag inputs, list<dag> trees = []> : WrenInst<0x70, outputs, inputs, \"\"> { \
        let Pattern = trees; } \
    def op : Op<\"OP\">; \
    def two : Op<\"TWO\", [], SDTypeProfile<2, 1>>; \
    def three : Op<\"THREE\", [], SDTypeProfile<3, 1>>; \
    def ONE : Inst<(outs GPR:$d), (ins GPR:$a)>; \
    def NEW : Inst<(outs GPR:$d), (ins GPR:$a, GPR:$b)>; \
    def LIST : Inst<(outs GPR:$d), (ins variable_ops)>; \
    def Split : ComplexPattern<i32, 2, \"split\">;\n";

/// The output without white space or the prefix `OPC_`.
#[track_caller]
fn generated(action: &str, additions: &str) -> String {
    let output = with(action, &format!("{VOCABULARY}{additions}")).output();
    output.replace("OPC_", "").split_whitespace().collect()
}

#[track_caller]
fn corrected(action: &str, additions: &str, name: &str, wanted: &str) -> String {
    let output = generated(action, additions);
    assert!(output.contains(wanted), "no `{wanted}` in:\n{output}");
    assert_eq!(corrections(action, &format!("{VOCABULARY}{additions}")), [format!("{name} at 3")]);
    output
}

#[track_caller]
fn uncorrected(action: &str, additions: &str) {
    assert_eq!(corrections(action, &format!("{VOCABULARY}{additions}")), [""; 0]);
}

#[track_caller]
fn refused(action: &str, additions: &str, wanted: &str) {
    let messages = headlines(&with(action, &format!("{VOCABULARY}{additions}")).errors());
    assert!(messages.starts_with("test.td:3:") && messages.contains(wanted), "{messages}");
}

#[test]
fn an_inner_node_with_glue_takes_a_slot() {
    let glued = |traits: &str, pattern: &str| {
        format!("def glued : Op<\"G\", [{traits}]>; def : Pat<{pattern}, (NEW $a, $b)>;")
    };
    let before = "(op (glued GPR:$a, 1), GPR:$b)";
    corrected(DAG, &glued("SDNPOutGlue", before), "inner-glue-slot", "Wren::NEW),MVT::i32,2,1,2,");
    corrected(DAG, &glued("SDNPOutGlue, SDNPHasChain", before), "inner-glue-slot", "MVT::i32,2,2,3,");
    uncorrected(DAG, &glued("SDNPOutGlue", "(op GPR:$a, (op GPR:$b, (glued 1, 2)))"));
}

#[test]
fn an_inner_instruction_gives_only_its_first_result() {
    let list = "def : Pat<(op GPR:$a, GPR:$b), (LIST (INNER $a), $b)>;";
    for inner in [
        "Inst<(outs GPR:$d, GPR:$e), (ins GPR:$a)>;",
        "Inst<(outs GPR:$d), (ins GPR:$a)> { let Defs = [R15]; }",
    ] {
        corrected(
            DAG,
            &format!("def INNER : {inner} {list}"),
            "inner-extra-results",
            "LIST),MVT::i32,2,2,1,",
        );
    }
}

#[test]
fn each_result_comes_from_the_output_that_the_pattern_sets() {
    let rotated = "def ROT : Inst<(outs GPR:$x, GPR:$y, GPR:$z), (ins GPR:$a), \
                   [(set GPR:$y, GPR:$z, GPR:$x, (three GPR:$a))]>;";
    corrected(DAG, rotated, "result-order", "CompleteMatch,3,2,3,1,");
    let sets = |outputs: &str, destinations: &str, defs: &str| {
        format!(
            "def SET : Inst<(outs {outputs}), (ins GPR:$a), [(set {destinations}, (two GPR:$a))]> \
             {{ let Defs = [{defs}]; }}"
        )
    };
    corrected(DAG, &sets("GPR:$x", "R15, GPR:$x", "R15"), "result-order", "CompleteMatch,2,2,1,");
    corrected(DAG, &sets("GPR:$x", "GPR:$x, R15", "R13, R14, R15"), "result-order", "CompleteMatch,2,1,4,");
    let mixed = sets("GPR:$x, PairGPR:$y", "PairGPR:$y, GPR:$x", "");
    corrected(DAG, &mixed, "result-order", "CheckTypeI64,CheckTypeRes,1,MVT::i32,");
    uncorrected(DAG, &sets("GPR:$x, GPR:$y", "GPR:$y, GPR:$x", ""));
    let typed = sets("", "R14, R15", "R14, R15").replace("(two GPR:$a)", "([i32, i32] (two GPR:$a))");
    corrected(DAG, &typed, "result-count", "MorphNodeTo2None,TARGET_VAL(Wren::SET)");

    let by_mode = "def Wide : HwMode<[HasWide]>; def Word : ValueTypeByHwMode<[DefaultMode, Wide], [i32, i64]>; \
        def W : RegisterClass<\"Wren\", [Word], 32, (add R1, R2)> { let Size = 32; } ";
    let swapped = format!("{by_mode}{}", sets("W:$x, W:$y", "W:$y, W:$x", ""));
    corrected(DAG, &swapped, "result-order", "MVT::i64,MVT::i64,1,0,CompleteMatch,2,2,1,");
    let always = swapped.replace("HwMode<[HasWide]>", "HwMode<[]>").replace("W:$y, W:$x", "W:$x, W:$y");
    corrected(DAG, &always, "default-beside-unconditional-mode", "returnfalse;");
    let named = format!(
        "{by_mode}def typed : Op<\"T\", [], SDTypeProfile<1, 2>>; def : Pat<(typed GPR:$a, Word), (ONE $a)>;"
    );
    refused(DAG, &named, "cannot compare with `Word`");
}

#[test]
fn a_value_that_nothing_gives_is_an_error() {
    refused(DAG, "def : Pat<([i32, i32] (two GPR:$a)), (ONE $a)>;", "`two` has 2 results, but `ONE` gives 1");
    refused(DAG, "def : Pat<(op GPR:$a, 1), (LIST Split:$a)>;", "`$a` must fill 2 of");
    refused(DAG, "def : Pat<(op GPR:$a, (Split GPR:$a, GPR:$b)), (NEW $a, $b)>;", "cannot compare them");
}

#[test]
fn a_predicate_on_a_cast_that_is_removed_is_an_error() {
    for (tree, source) in [
        ("(i32 (bitconvert (i32 node:$v)))", "(op (odd GPR:$a), 1)"),
        ("(bitconvert node:$v)", "(op (odd GPR:$a), 1)"),
        ("(bitconvert (i32 (rotl node:$v, 2)))", "(odd GPR:$a)"),
        ("(cast node:$v)", "(op (odd GPR:$a), 1)"),
        ("(bitconvert (i32 node:$v))", "(around GPR:$a)"),
        ("(bitconvert (i32 node:$v))", "(within GPR:$a)"),
    ] {
        let fragments = format!(
            "def cast : PatFrag<(ops node:$v), (i32 (bitconvert (i32 node:$v)))>; \
             def odd : PatFrag<(ops node:$v), {tree}, \"return isOdd(N);\">; \
             foreach name = [\"around\", \"within\"] in def name : PatFrag<(ops node:$v), (op (odd node:$v), 1)>; "
        );
        refused(
            DAG,
            &format!("{fragments}def : Pat<{source}, (ONE $a)>;"),
            "the predicate of `odd` has no node",
        );
        uncorrected(DAG, &fragments);
    }
}

#[test]
fn a_fragment_that_is_only_its_operand_matches_its_argument() {
    let cast = "def cast : PatFrag<(ops node:$v), (i32 (bitconvert (i32 $v)))>; \
        def : Pat<(op GPR:$a, (cast 7)), (ONE $a)>;";
    corrected(DAG, cast, "bare-fragment-operand", "RecordChild0,CheckChild1Integer,7,");
    let tested = "def odd : PatFrag<(ops node:$v), (i32 node:$v), \"return isOdd(N);\">; \
        def outer : PatFrag<(ops node:$v), (op (odd node:$v), 1)>; def : Pat<(outer GPR:$a), (ONE $a)>;";
    corrected(DAG, tested, "bare-fragment-operand", "returnisOdd(N);");
}

#[test]
fn a_transform_outlives_the_node_that_it_was_put_on() {
    for tree in ["(i32 signed16)", "(i32 (bitconvert (i32 imm)))", "(i32 upper)"] {
        let additions = format!(
            "def upper : PatFrag<(ops), (i32 imm), \"\", UpperHalf>; def Mine : HalfOf<3>; \
             def mine : PatFrag<(ops), {tree}, \"\", Mine>; def : Pat<(op GPR:$a, mine:$b), (ADDI $a, mine:$b)>;"
        );
        let output = corrected(DAG, &additions, "outer-fragment-transform", ">>3)&0xffff");
        assert!(
            output.contains("EmitConvertToTarget1,EmitNodeXForm,0,2,MorphNodeTo1None,TARGET_VAL(Wren::ADDI)")
        );
    }
}

#[test]
fn each_use_of_a_name_is_tested() {
    let twice =
        |first: &str, second: &str| format!("def : Pat<(op {first}:$k, {second}:$k), (ADDI R0, imm:$k)>;");
    corrected(DAG, &twice("signed16", "unsigned16"), "repeated-name-tests", "CheckSame,0,CheckPredicate");
    corrected(
        DAG,
        "def : Pat<(op (rotl:$x GPR:$a, 1), (rotl:$x GPR:$a, 9)), (ONE $a)>;",
        "repeated-name-tests",
        "Integer,9,",
    );
    uncorrected(DAG, &twice("signed16", "signed16"));
}

#[test]
fn tests_are_shared_only_if_they_are_the_same() {
    let sorted = "def sorted : PatFrag<(ops node:$a, node:$b), (mul node:$a, node:$b), \"return f(Operands);\"> { \
        bit PredicateCodeUsesOperands = 1; } def : Pat<(sorted GPR:$a, Split:$b), (LIST $a, Split:$b)>;";
    let output = corrected(DAG, sorted, "predicate-of-other-operands", "CheckPredicateWithOperands,2,0,1,");
    assert!(output.contains("CheckPredicateWithOperands,2,1,0,"));
    let typed = "foreach ty = [i32, i64] in \
        def : Pat<([i32, ty] (fixed GPR:$a)), (!cast<Instruction>(\"A\" # ty) $a)>; \
        def : Pat<([i64, i32] (loose GPR:$a)), (B $a)>;";
    let nodes = "def fixed : Op<\"X\", [], SDTypeProfile<2, 1, [SDTCisVT<0, i32>]>>; \
        def loose : Op<\"X\", [], SDTypeProfile<2, 1, [SDTCisVT<1, i32>]>>; \
        def Ai32 : Inst<(outs GPR:$x, GPR:$y), (ins GPR:$a)>; \
        def Ai64 : Inst<(outs GPR:$x, PairGPR:$y), (ins GPR:$a)>; \
        def B : Inst<(outs PairGPR:$x, GPR:$y), (ins GPR:$a)>; ";
    corrected(
        DAG,
        &format!("{nodes}{typed}"),
        "type-check-of-other-result",
        "CheckTypeI64,MorphNodeTo2None,TARGET_VAL(Wren::B)",
    );
}

#[test]
fn chains_count_wherever_they_come_from() {
    let fetch = "def Fetch : ComplexPattern<i32, 1, \"fetch\"> { let Properties = [SDNPHasChain]; } \
        def : Pat<(op (Fetch i32:$a), 1), (ONE $a)>;";
    corrected(DAG, fetch, "complex-operator-chain", "MorphNodeTo1Chain,TARGET_VAL(Wren::ONE)");
    let open = "def open : Op<\"V\", [SDNPVariadic]>; def ordered : Op<\"C\", [SDNPHasChain]>; \
        def : Pat<(open (ordered GPR:$a, 1), GPR:$b), (LIST $a, $b)>;";
    corrected(DAG, open, "variadic-chain-offset", "OPFL_Chain|OPFL_Variadic1,");
}

#[test]
fn a_complex_pattern_in_parentheses_gives_its_results() {
    let pattern = "def : Pat<(op (Split:$a), 1), (LIST (Split:$a))>;";
    corrected(DAG, pattern, "complex-pattern-in-parentheses", "LIST),MVT::i32,2,1,2,");
}

#[test]
fn an_inner_copy_has_the_type_of_its_operand() {
    let pattern = "def low : Op<\"LOW\", [], Narrowing>; \
        def : Pat<(i32 (low PairGPR:$a)), (EXTRACT_SUBREG (COPY (COPY PairGPR:$a)), sub_even)>;";
    corrected(
        DAG,
        pattern,
        "inner-copy-type",
        "COPY),MVT::i64,1,0,EmitNode1None,TARGET_VAL(TargetOpcode::COPY),MVT::i64,1,1,",
    );
    uncorrected(DAG, &pattern.replace("(COPY (COPY PairGPR:$a))", "(i64 (COPY PairGPR:$a))"));
}

#[test]
fn a_test_that_no_selector_would_make_is_an_error() {
    let used = |body: &str| {
        format!(
            "def f : PatFrag<(ops node:$a), (op node:$a, 1)> {{ {body} }} def : Pat<(f GPR:$a), (ONE $a)>;"
        )
    };
    refused(DAG, &used("let IsNonExtLoad = 1;"), "means nothing without `IsLoad`");
    refused(DAG, &used("let IsLoad = 1; list<int> AddressSpaces = [];"), "lists no address space");
    refused(
        DAG,
        &used("let ImmediateCode = \"a\"; let PredicateCode = \"b\";"),
        "sets both `ImmediateCode` and",
    );
}

#[test]
fn the_uses_of_an_immediate_are_counted() {
    let once = "let HasOneUse = 1 in def once : ImmLeaf<i32, \"return Imm;\">; \
        def : Pat<(op GPR:$a, once:$b), (ADDI $a, imm:$b)>;";
    corrected(DAG, once, "uses-of-immediate", "if(!Op->hasNUsesOfValue(1,0))returnfalse;int64_tImm");
    assert!(!corrected(FAST, once, "fast-isel-operands", "").contains("WrenISD"));
}

#[test]
fn what_the_byte_code_cannot_hold_is_an_error() {
    let many = "foreach n = 0...256 in { def X # n : HalfOf<n>; \
        def : Pat<(op (op imm:$a, n), 1), (LUI (!cast<SDNodeXForm>(\"X\" # n) imm:$a))>; }";
    let messages = with(DAG, &format!("{VOCABULARY}{many}")).errors();
    assert!(messages.contains("can call 256 different transforms"), "{messages}");
    let open = "def open : Op<\"V\", [SDNPVariadic], SDTypeProfile<1, -1>>; \
        def : Pat<(open GPR:$a, (i32 1), (i32 2), (i32 3), (i32 4), (i32 5), (i32 6), (i32 7)), (LIST $a)>;";
    refused(DAG, open, "more than 7 fixed operands");
}

#[test]
fn coverage_is_a_correction() {
    // The oracle checks the sizes.
    assert_eq!(corrections("-gen-dag-isel -instrument-coverage", ""), ["coverage-skip-size"]);
    assert_eq!(corrections("-gen-dag-isel", ""), [""; 0]);
}

#[test]
fn fast_isel_leaves_out_what_it_cannot_build() {
    let plain = generated(FAST, "");
    for pattern in [
        "def : Pat<(i32 imm:$n), (LUI (UpperHalf imm:$n))>;",
        "def : Pat<(i32 imm:$n), (ADDI R0, imm:$n)>;",
        "def : Pat<(i32 imm:$n), (LIST imm:$n, imm:$n)>;",
        "def : Pat<(i32 imm), (LUI 5)>;",
        "def : Pat<(op GPR:$a, imm), (ADDI $a, 5)>;",
        "def : Pat<(op GPR:$a, GPR:$a), (NEW $a, $a)>;",
        "def : Pat<(op R1, GPR:$a), (EXTRACT_SUBREG $a, sub_even)>;",
        "def TWO : Inst<(outs GPR:$d, GPR:$e), (ins GPR:$a, GPR:$b)>; def : Pat<(op GPR:$a, GPR:$b), (TWO $a, $b)>;",
        "def zero : OperandWithDefaultOps<i32, (ins (i32 0))>; \
         def MORE : Inst<(outs GPR:$d), (ins zero:$z, GPR:$a, GPR:$b)>; \
         def : Pat<(op GPR:$a, GPR:$b), (MORE $a, $b)>;",
    ] {
        assert_eq!(corrected(FAST, pattern, "fast-isel-operands", ""), plain, "{pattern}");
    }
    assert_eq!(generated(FAST, "def : Pat<(op GPR:$a, GPR:$b), (NEW $b, $a)>;"), plain);
    assert!(
        generated(FAST, "def : Pat<(i32 imm:$n), (LUI imm:$n)>;")
            .contains("_i(Wren::LUI,&Wren::GPRRegClass,imm0)")
    );
    corrected(
        FAST,
        "def : Pat<(op R1, R2), (LIST)>;",
        "fast-isel-fixed-registers",
        "(Wren::LIST,&Wren::GPRRegClass);",
    );
}

#[test]
fn stack_slots_of_a_calling_convention() {
    let shadowed = "class CCAssignToStackWithShadow<int size, int align, list<Register> shadows> : CCAction { \
        int Size = size; int Align = align; list<Register> ShadowRegList = shadows; } \
        def CC : CallingConv<[CCAssignToStackWithShadow<8, 0, [R1]>]>;";
    corrected(
        "-gen-callingconv",
        shadowed,
        "shadowed-stack-slot",
        "getTypeForEVT(State.getContext())),ShadowRegList1)",
    );
    refused("-gen-callingconv", "def CC : CallingConv<[CCAssignToStack<4, 6>]>;", "cannot be 6");
}

#[test]
fn a_literal_with_its_highest_bit_set_matches() {
    let with_literal = |literal: &str| format!("def : Pat<(op GPR:$a, (i32 {literal})), (ONE $a)>;");
    for (unsigned, signed) in [("0xffffffff", "-1"), ("0x80000000", "-2147483648")] {
        let output = corrected(DAG, &with_literal(unsigned), "unsigned-literal", "Wren::ONE");
        let table = |text: &str| text[text.find("MatcherTable").unwrap()..].to_owned();
        assert_eq!(table(&output), table(&generated(DAG, &with_literal(signed))));
        uncorrected(DAG, &with_literal(signed));
    }
    uncorrected(DAG, &with_literal("0x7fffffff"));
}

#[test]
fn address_spaces_need_no_kind_of_access() {
    let near = |fields: &str, tree: &str| {
        format!(
            "let {fields} in def near : PatFrag<(ops node:$p), {tree}>; let mayLoad = 1 in \
             def GET : Inst<(outs GPR:$d), (ins GPR:$a)>; def : Pat<(i32 (near GPR:$a)), (GET $a)>;"
        )
    };
    let (spaces, load) = ("AddressSpaces = [3]", "(load node:$p)");
    corrected(DAG, &near(spaces, load), "address-spaces-alone", "if(AddrSpace!=3)returnfalse;");
    refused(DAG, &near(spaces, "(op node:$p, 1)"), "its root has no `SDNPMemOperand`");
    refused(DAG, &near("HasOneUse = 1, MinAlignment = 2", load), "means nothing without `IsLoad`");
}

#[test]
fn a_predicate_gets_its_operands_through_other_fragments() {
    let fragments = "let PredicateCodeUsesOperands = 1 in \
        def checked : PatFrag<(ops node:$x, node:$y), (op node:$x, node:$y), \"return fits(Operands);\">; \
        def next : PatFrag<(ops node:$x), (op node:$x, 1)>; \
        def swapped : PatFrag<(ops node:$x, node:$y), (checked node:$y, node:$x)>; \
        def third : PatFrag<(ops node:$x), (checked (op node:$x, 2), 3)>; ";
    let check = |source: &str, operands: &str| {
        let pattern = format!("{fragments}def : Pat<{source}, (NEW $a, $b)>;");
        let wanted = format!("CheckPredicateWithOperands,2,{operands},");
        assert!(!corrected(DAG, &pattern, "operand-through-fragment", &wanted).contains("Same"));
    };
    check("(checked (next GPR:$a), GPR:$b)", "0,2");
    check("(swapped GPR:$a, GPR:$b)", "0,1");
    check("(op (swapped GPR:$a, 5), (swapped GPR:$b, 6))", "2,3");
    check("(op (third GPR:$a), (third GPR:$b))", "3,5");
    uncorrected(DAG, &format!("{fragments}def : Pat<(third GPR:$a), (ONE $a)>;"));
}

#[test]
fn a_load_is_folded_into_a_node_with_any_number_of_operands_only_if_that_is_safe() {
    let gather = |operands: &str| {
        format!(
            "def gather : Op<\"G\", [], SDTypeProfile<1, -1>>; let mayLoad = 1 in \
             def GET : Inst<(outs GPR:$d), (ins GPR:$a)>; def : Pat<(i32 (gather {operands})), (GET $a)>;"
        )
    };
    corrected(DAG, &gather("(i32 (load GPR:$a)), GPR:$a"), "fold-under-variable-operands", "CheckFoldable");
    uncorrected(DAG, &gather("(i32 (load GPR:$a)), (i32 0)"));
}
