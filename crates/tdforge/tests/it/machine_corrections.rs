//! Corrections of registers, tables, predicates and machine code: each is named where it applies, and only there.
//! The tests in `compiled` run the code that most of them write.

use crate::machine_code::{assert_error, assert_has, bare, bare_with};
use crate::run::Folder;
use crate::wren::{corrections, excerpt, with};

/// The output for Wren with `additions`, which must need exactly the correction `name`.
#[track_caller]
fn corrected(action: &str, additions: &str, name: &str) -> String {
    let mut names: Vec<_> =
        corrections(action, additions).iter().map(|its| its.split(' ').next().unwrap().to_owned()).collect();
    names.dedup();
    assert_eq!(names, [name]);
    with(action, additions).output()
}

/// As [`corrected`], for a bare target with settings for its parser.
#[track_caller]
fn corrected_bare(action: &str, parser: &str, more: &str, name: &str) -> String {
    let run = bare_with(&format!("{action} -list-corrections"), "T", "PassSubtarget = 1", parser, more);
    assert!(run.stderr.contains(&format!("correction: {name}\n")), "{}", run.stderr);
    run.output()
}

/// The tables for code generation, and the messages.
fn register_tables(additions: &str) -> (String, String) {
    let folder = Folder::with(format!("include \"wren/Wren.td\"\n{additions}"));
    let mut command = folder.command("-gen-register-info -list-corrections test.td -o R.inc -I");
    let messages = String::from_utf8(command.arg(crate::run::examples()).output().unwrap().stderr).unwrap();
    (["REnums.inc", "RMCDesc.inc", "RTargetDesc.inc"].map(|name| folder.read(name)).concat(), messages)
}

#[test]
fn the_example_needs_none() {
    let actions = "instr-info subtarget macro-fusion-pred asm-matcher \
                   asm-writer emitter disassembler searchable-tables";
    for action in actions.split(' ') {
        assert_eq!(corrections(&format!("-gen-{action}"), ""), [""; 0], "{action}");
    }
    assert_eq!(register_tables("").1, "");
}

#[test]
fn predicates() {
    let classes = r#"class CheckImmOperand_s<string text> : OperandCheck<2> { string ImmVal = text; }
        class CheckNonPortable : MCInstPredicate { string CodeBlock = "a || b"; }"#;
    let helper =
        |check: &str| format!("{classes}\ndef : TIIPredicate<\"probe\", MCReturnStatement<{check}>>;");
    for (check, name, code) in [
        ("CheckNot<CheckNonPortable<>>", "negated-call", "return !(a || b);"),
        ("CheckImmOperand<2, 0x80000000>", "wide-immediate", "getImm() == 2147483648;"),
        ("CheckImmOperand_s<\"A | B\">", "immediate-text", "getImm() == (A | B);"),
    ] {
        assert_has(&corrected("-gen-instr-info", &helper(check), name), &[code]);
    }
    for check in [
        "CheckNot<CheckNot<CheckNonPortable<>>>",
        "CheckImmOperand<2, -1>",
        "CheckImmOperand_s<\"f(A | B)\">",
    ] {
        assert_eq!(corrections("-gen-instr-info", &helper(check)), [""; 0], "{check}");
    }
}

#[test]
fn fusions() {
    let tied = r#"let IsCommutable = 1 in def F : Fusion<"f", "F", "", [TieReg<0, 1>]>;"#;
    assert_eq!(corrections("-gen-macro-fusion-pred", tied), ["commutable-fusion at 2"]);
    let calling = r#"class CheckFunctionPredicateWithTII : MCInstPredicate {
          string TIIPtrName = "TII"; string MachineInstrFnName = "isSlow"; }
        def F : Fusion<"f", "F", "", [
          FusionPredicateWithMCInstPredicate<second_fusion_target, CheckNot<CheckFunctionPredicateWithTII<>>>]>;"#;
    let code = corrected("-gen-macro-fusion-pred", calling, "fusion-instr-info");
    assert_has(&code, &["<const WrenInstrInfo *>(STI.getInstrInfo()); if (TII->isSlow(*MI)) return false;"]);
}

#[test]
fn subtargets() {
    let code = corrected("-gen-subtarget", "def Always : HwMode<[]>;", "mode-without-condition");
    assert_eq!(code.matches("if (true) Modes |= (1 << 0);").count(), 2);

    let mask = r#"let UpdatesOpcodeMask = 1 in def Breaks : STIPredicateDecl<"breaks">;
        let OperandIndices = [0, 2] in def Some : InstructionEquivalenceClass<[XOR], TruePred>;
        let SchedModel = SwiftModel in def : STIPredicate<Breaks, [Some]>;"#;
    assert_has(&corrected("-gen-subtarget", mask, "operand-mask-sign"), &["Mask = 5;"]);

    let negated = r#"class SchedPredicateCombiner : SchedPredicateBase;
        class NotSchedPred<SchedPredicateBase p> : SchedPredicateCombiner { list<SchedPredicateBase> Predicates = [p]; }
        let SchedModel = SwiftModel in {
          def V : SchedWriteVariant<[SchedVar<NotSchedPred<MCSchedPredicate<CheckImmOperand<2, 4>>>, [WriteMul]>]>;
          def : InstRW<[V], (instrs ADDI)>; }"#;
    assert_has(
        &corrected("-gen-subtarget", negated, "negated-comparison"),
        &["if (!(MI->getOperand(2).getImm() == 4))"],
    );
}

#[test]
fn costs_do_not_wrap_around() {
    let writes = |settings: &str, list: &str| {
        format!(
            "let SchedModel = SwiftModel in {{ let {settings} in def Odd : SchedWriteRes<[SwiftSimple]>; \
             def Twice : WriteSequence<[Odd], 2>; def : InstRW<[{list}], (instrs CALL)>; }}"
        )
    };
    let code = corrected("-gen-subtarget", &writes("Unsupported = 1", "Odd, WriteALU"), "unsupported-write");
    let row = code.lines().rfind(|line| line.contains("DBGFIELD(") && line.ends_with(" CALL")).unwrap();
    assert!(row.contains(") 8191, "), "{row}");
    for (settings, word) in [
        ("Latency = 20000", "latencies"),
        ("NumMicroOps = 5000", "micro-ops"),
        ("ReleaseAtCycles = [40000]", "cycles"),
    ] {
        assert_error(with("-gen-subtarget", &writes(settings, "Twice")), 1, &[word, "add up to more"]);
    }
}

#[test]
fn of_aliases_with_the_same_conditions_only_a_single_highest_is_printed() {
    let aliases = |priorities: &[i32]| -> String {
        let alias =
            |(at, priority)| format!("def : InstAlias<\"zero{at}\", (XOR R1, R1, R1), {priority}>;\n");
        priorities.iter().enumerate().map(alias).collect()
    };
    let printed = |priorities: &[i32]| {
        let code = with("-gen-asm-writer", &aliases(priorities)).output();
        (0..3).filter(|at| code.contains(&format!("\"zero{at}\\0\""))).collect::<Vec<_>>()
    };
    assert_eq!([printed(&[1, 3, 2]), printed(&[2, 1, 1]), printed(&[2, 2, 1])], [vec![1], vec![0], vec![]]);
    assert_eq!(corrections("-gen-asm-writer", &aliases(&[1, 3, 2])), ["alias-priority at 3"]);
    assert_eq!(corrections("-gen-asm-writer", &aliases(&[2, 2])), [""; 0]);
}

#[test]
fn conditions_of_aliases() {
    let alias = |condition: &str| {
        format!(
            r#"def P : Predicate<"true">, AssemblerPredicate<{condition}, "p">;
               let Predicates = [P] in def : InstAlias<"zero", (XOR R1, R1, R1)>;"#
        )
    };
    let nested = alias("(any_of FeatureMul, (all_of FeatureWide, FuseConstants))");
    assert_eq!(corrections("-gen-asm-writer", &nested), ["alias-nested-condition at 2"]);
    let flat = alias("(any_of FeatureMul, (any_of FeatureWide, (not FuseConstants)))");
    assert_eq!(corrections("-gen-asm-writer", &flat), [""; 0]);

    let twice = r#"def I : Op<"i $a, $b", (ins i32imm:$a, i32imm:$b)>;
        def : InstAlias<"both $n", (I i32imm:$n, i32imm:$n)>;"#;
    assert!(!corrected_bare("-gen-asm-writer", "", twice, "alias-repeated-immediate").contains("both"));
}

#[test]
fn matchers() {
    let predicate = r#"def Strict : Predicate<"">, AssemblerPredicate<(all_of FeatureMul), "strict">;"#;
    assert_eq!(corrections("-gen-asm-matcher", predicate), [""; 0]);
    let required = format!("{predicate} def ODD : RegisterForm<0x70, \"odd\">, Requires<[Strict]>;");
    let code = corrected("-gen-asm-matcher", &required, "assembler-only-predicate");
    assert_has(&code, &["Wren::ODD, Convert__Reg1_0__Reg1_1__Reg1_2, AMFBS_Strict,"]);

    let optional = r#"def C : AsmOperandClass { let Name = "Flag"; let IsOptional = 1; }
        def flag : Operand<i32> { let ParserMatchClass = C; } def I : Op<"i $f", (ins flag:$f)>;"#;
    let code = corrected_bare("-gen-asm-matcher", "HasMnemonicFirst = 0", optional, "omitted-operand-mask");
    assert_has(&code, &["OptionalOperandsMask[*(p + 1)]"]);

    let tied = r#"def C : AsmOperandClass { let Name = "Pair"; }
        def pair : Operand<i32> { let ParserMatchClass = C; let MIOperandInfo = (ops GR32, GR32); }
        let Constraints = "$s = $d" in def I : Op<"i $p, $d, $s", (ins GR32:$s), (outs pair:$p, GR32:$d)>;"#;
    assert_has(
        &corrected_bare("-gen-asm-matcher", "", tied, "tie-after-compound-output"),
        &["CVT_Tied, Tie2_2_3,"],
    );
}

#[test]
fn compression() {
    let pattern = |input: &str, output: &str| {
        format!(
            r#"def First : RegisterClass<"T", [i32], 32, (add A)>; def Each : RegisterOperand<GR32>;
               def Few : RegisterOperand<First>; let Size = 2 in def L : Op<"l", (ins Each:$a, Each:$b, Each:$c)>;
               def S : Op<"s", (ins Each:$a, Each:$b)>; def N : Op<"n", (ins Few:$a)>;
               def : CompressPat<(L {input}), ({output})>;"#
        )
        .replace('\n', " ")
    };
    const ACTION: &str = "-gen-compress-inst-emitter";
    corrected_bare(
        ACTION,
        "",
        &pattern("Each:$x, Each:$y, Each:$y", "S Each:$x, Each:$y"),
        "uncompress-repeated-name",
    );
    corrected_bare(ACTION, "", &pattern("Each:$x, A, A", "N Each:$x"), "compress-operand-class");
    let unnamed = bare_with(
        ACTION,
        "T",
        "PassSubtarget = 1",
        "",
        &pattern("Each:$x, Each, Each:$y", "S Each:$x, Each:$y"),
    );
    assert_error(unnamed, 1, &["unnamed `Each`", "isCompressOnly"]);
}

#[test]
fn variable_length_encodings_ask_for_the_mode_that_chooses_them() {
    let description = |others: &str, modes: &str, encodings: &str| {
        format!(
            r#"def M1 : HwMode<[]>; def M2 : HwMode<[]>; {others}
               def E : InstructionEncoding {{ dag Inst = (ascend 0b01); }}
               def J : Op<"j"> {{ dag Inst = (ascend 0b10); }}
               def I : Op<"i"> {{ let EncodingInfos = EncodingByHwMode<[{modes}], [{encodings}]>; }}"#
        )
    };
    for (others, modes, encodings) in
        [("", "M1", "E"), ("def Earlier : HwMode<[]>;", "M1, M2", "E, E"), ("", "DefaultMode, M1", "E, E")]
    {
        let code =
            corrected_bare("-gen-emitter", "", &description(others, modes, encodings), "encoding-mode");
        assert_has(&code, &["unsigned Mode = STI.getHwMode(MCSubtargetInfo::HwMode_EncodingInfo);"]);
    }
    assert_has(
        &bare("-gen-emitter", "T", &description("", "M1, M2", "E, E")).output(),
        &["Mode = STI.getHwMode();"],
    );
}

#[test]
fn fixed_length_encodings() {
    let computed =
        r#"def I : Op<"i", (ins i32imm:$n)> { bits<7> n; field bits<8> Inst = {!xor(n{0}, 1), n}; }"#;
    for action in ["-gen-emitter", "-gen-disassembler"] {
        assert_error(bare(action, "T", computed), 1, &["bit 7 of `Inst`", "EncoderMethod"]);
    }
    let repeated = r#"def I : Op<"i", (ins i32imm:$n)> { bit n; field bits<8> Inst = {0b000000, n, n}; }"#;
    let code = corrected_bare("-gen-disassembler", "", repeated, "repeated-bit-operand");
    assert_has(&code, &["tmp |= fieldFromInstruction(insn, 0, 1); tmp |= fieldFromInstruction(insn, 1, 1);"]);
    corrected_bare(
        "-gen-disassembler",
        "",
        r#"let Size = 9 in def I : Op<"i"> { bits<72> Inst = 5; }"#,
        "wide-fixed-field",
    );
}

#[test]
fn an_odd_width_is_reversed() {
    let description = r#"include "prelude/Prelude.td"
        let isLittleEndianEncoding = 1 in def Info : InstrInfo; def T : Target { let InstructionSet = Info; }
        def I : Instruction { let Namespace = "T"; bits<5> Inst = 0b00111; }"#;
    let run = crate::run::run("-gen-emitter -list-corrections", description);
    assert!(run.stderr.contains("correction: odd-width-reversal"), "{}", run.stderr);
    assert_has(&run.output(), &["UINT64_C(28),"]);
}

#[test]
fn artificial_registers_neither_weigh_nor_join_classes() {
    let (code, messages) = register_tables(
        r#"let Namespace = "Wren" in { let isArtificial = 1 in def Absent : Register<"">; }
           def MaybeOne : RegisterClass<"Wren", [i32], 32, (add Absent, GPR)>;
           def MaybeTwo : RegisterClass<"Wren", [i64], 64, (add Absent, PairGPR)>;"#,
    );
    assert_has(
        &excerpt(&code, "RCWeightTable[] = {", "};"),
        &["{ {1, 16}, {1, 16}, {1, 7}, {2, 12}, {2, 12},"],
    );
    assert!(
        !code.contains("MaybeOne_and")
            && !code.contains("MaybeTwo_and")
            && !code.contains("MaybeTwo_with_sub_evenReg")
    );
    assert!(messages.contains("artificial-weight") && messages.contains("artificial-overlap"), "{messages}");
}

#[test]
fn any_negative_copy_cost_is_the_highest() {
    let (code, messages) =
        register_tables(r#"let CopyCost = -3 in def Stuck : RegisterClass<"Wren", [i32], 32, (add R0)>;"#);
    assert_has(&code, &["Wren::StuckRegClassID, 32, 255,"]);
    assert!(messages.contains("negative-copy-cost"), "{messages}");
}

#[test]
fn inferred_names_must_be_new() {
    let class = r#"def PairGPR_with_sub_even_in_Scratch : RegisterClass<"Wren", [i32], 32, (add R0)>;"#;
    let errors = with("-gen-register-info", class).errors();
    assert!(
        errors.contains("inferred from `PairGPR` would be named `PairGPR_with_sub_even_in_Scratch`"),
        "{errors}"
    );
    let index = "def low : SubRegIndex<64>; def high : SubRegIndex<64, 64>; def high_then_sub_odd : SubRegIndex<1>; \
                 def Quads : RegisterTuples<[low, high], [(trunc Pairs, 1), (shl Pairs, 1)]>;";
    assert_error(with("-gen-register-info", index), 1, &["index would be named `high_then_sub_odd`"]);
}

#[test]
fn searchable_tables() {
    let table = |field: &str, rows: &str, more: &str| {
        let name = field.split(' ').nth(1).unwrap();
        format!(
            r#"class Row<{} value> {{ {field} = value; }} foreach value = [{rows}] in def : Row<value>;
               def Rows : GenericTable {{ let FilterClass = "Row"; let Fields = ["{name}"]; {more} }}
               def find : SearchIndex {{ let Table = Rows; let Key = ["{name}"]; }}"#,
            field.split(' ').next().unwrap()
        )
        .replace('\n', " ")
    };
    const ACTION: &str = "-gen-searchable-tables";
    let range = r#"let PrimaryKey = ["N"]; let PrimaryKeyName = "all"; let PrimaryKeyReturnRange = 1;"#;
    for (description, name) in [
        (table("Instruction I", "COPY, PHI", ""), "key-order"),
        (table("string S", r#""a", "a b""#, ""), "key-order"),
        (table("string S", r#""a\\n""#, ""), "index-cell"),
        (table("bits<4> N", "1, 2", range), "range-lookup"),
        (table("bits<4> Index", "1, 2", ""), "key-name"),
    ] {
        assert_eq!(corrections(ACTION, &description), [format!("{name} at 2")]);
    }
    for description in [
        table("Instruction I", "ADD, PHI", ""),
        table("string S", r#""a b", "b""#, ""),
        table("bits<4> N", "1, 3", range),
    ] {
        assert_eq!(corrections(ACTION, &description), [""; 0], "{description}");
    }
    let code = table("string S", r#""NAME_OF(x)""#, r#"string TypeOf_S = "code";"#);
    assert_error(with(ACTION, &code), 1, &["its order is unknown"]);
}

#[test]
fn a_surplus_bypass_does_not_shift_later_ones() {
    let itineraries = r#"def Fast : Bypass;
        let Bypasses = [Fast, Fast, Fast] in def Row : InstrItinData<ItinALU, [InstrStage<1, [Slot0]>], [1]>;
        def Own : ProcessorItineraries<[Slot0], [Fast], [Row]>;
        let Itineraries = Own in def OwnModel : SchedMachineModel; def : Processor<"own", OwnModel, []>;"#;
    let code = corrected("-gen-subtarget", itineraries, "surplus-bypass");
    let entries = |table: &str| excerpt(&code, table, "};").matches(',').count();
    assert_eq!(entries("WrenForwardingPaths[] = {"), entries("WrenOperandCycles[] = {"));
}

#[test]
fn a_register_file_needs_no_classes() {
    let file = r#"class RegisterFile : PartOfModel {
          int NumPhysRegs = 40; list<RegisterClass> RegClasses = []; list<int> RegCosts = [];
          list<bit> AllowMoveElimination = []; int MaxMovesEliminatedPerCycle = 0;
          bit AllowZeroMoveEliminationOnly = 0; }
        let SchedModel = SwiftModel in def Pool : RegisterFile;"#;
    let code = corrected("-gen-subtarget", file, "register-file-without-classes");
    assert_has(&code, &[r#"{ "Pool", 40, 0, 0, 0, 0 }, };"#]);
}

#[test]
fn the_variable_length_encodings_of_an_opcode_have_one_length() {
    let description = r#"def M : HwMode<[]>; class E<dag d> : InstructionEncoding { dag Inst = d; }
        def Short : E<(ascend 0b00000001)>; def Long : E<(ascend 0b00000010, 0b00000000)>;
        def I : Op<"i"> { let EncodingInfos = EncodingByHwMode<[DefaultMode, M], [Short, Long]>; }
        def J : Op<"j"> { dag Inst = (ascend 0b00000011); }"#;
    assert_error(bare("-gen-disassembler", "T", description), 2, &["has 16 bits and another encoding 8"]);
}

#[test]
fn an_escaped_bar_is_part_of_the_syntax() {
    let description = r#"def I : Op<"i {$a \\| $b|$b, $a}", (ins GR32:$a, GR32:$b)>;
        def : InstAlias<"j $a \\| a", (I GR32:$a, A)>;"#;
    let code = corrected_bare("-gen-asm-writer", "", description, "escaped-bar");
    assert_has(&code, &[r#"O << " | ";"#, r#""j $\x01 | a\0""#]);
    let code = corrected_bare("-gen-asm-matcher", "", description, "escaped-bar");
    assert_has(&code, &["{ MCK_GR32, MCK__124_, MCK_GR32 }"]);
}
