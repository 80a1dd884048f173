//! What each rule finds in Wren, and what it leaves alone.

use expect_test::expect_file;
use tool_check::RULES;

use super::{check, edit, list_generators, wren};

#[track_caller]
fn finds(additions: &str, expected: &[&str]) {
    let expected: Vec<String> = expected.iter().map(|it| format!("test.td:{it}")).collect();
    assert_eq!(check(&wren(additions), ""), expected, "{additions}");
}

#[test]
fn the_examples_have_no_findings() {
    finds("", &[]);
    let run = wren("").run("check wren/Compact.td -I .");
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, "", "tdforge: no findings\n"));
}

#[test]
fn each_rule_finds_its_bad_example_and_nothing_in_the_good() {
    for rule in RULES {
        let with = |example: &str, flags: &str| {
            let folder = wren(example.trim());
            let calls = ["-gen-dag-isel", "-gen-emitter", "-gen-asm-matcher", "-gen-asm-writer"];
            list_generators(&folder, &[&calls[..], &["-gen-instr-info", "-gen-disassembler"]].concat());
            let mut found = check(&folder, flags);
            // Wren does not use all of the prelude.
            found.retain(|it| it.starts_with("test.td") || !it.ends_with("unused-class"));
            found
        };
        let (bad, on) = (rule.bad, &format!("--warn {}", rule.name));
        let found = with(bad, on);
        let is_expected = |it: &String| it.starts_with("test.td") && it.ends_with(rule.name);
        assert!(matches!(&found[..], [only] if is_expected(only)), "{}: {found:?}", rule.name);
        assert_eq!(with(bad, "").is_empty(), !rule.is_default, "{}", rule.name);
        assert_eq!(with(rule.good, on), [""; 0], "{}", rule.name);
    }
}

#[test]
fn the_manual_has_the_text_of_each_rule() {
    let page = include_str!("../../../../../docs/check.md");
    let row = |rule: &&tool_check::Rule| {
        format!(
            "| [`{0}`](#{0}) | {1} | {2} |\n",
            rule.name,
            if rule.is_default { "yes" } else { "no" },
            rule.summary
        )
    };
    let table: String = RULES.iter().map(row).collect();
    let sections: String = RULES.iter().map(|rule| format!("\n{}", rule.explain())).collect();
    let head = &page[..page.find("| Rule | Default |").unwrap()];
    expect_file!["../../../../../docs/check.md"]
        .assert_eq(&format!("{head}| Rule | Default | Mistake |\n|---|---|---|\n{table}{sections}"));
}

#[test]
fn a_slip_in_wren_is_found_at_its_place() {
    for (file, old, new, expected) in [
        (
            "Instructions",
            "let isCommutable = 1, S",
            "let Predicates = [HasMul], S",
            "Instructions.td:33 discarded-requires",
        ),
        ("Assembly", "(SUB GPR:$rd, R0", "(MUL GPR:$rd, R0", "Assembly.td:4 alias-lacks-feature"),
        ("Patterns", "<xor, \"XOR\"", "<or, \"OR\"", "Patterns.td:22 duplicate-pattern"),
        ("Patterns", "<srl, \"SHR\"", "<shl, \"SHR\"", "Patterns.td:24 shadowed-pattern"),
        ("Patterns", "\"AND\", unsigned16", "\"AND\", signed16", "Patterns.td:15 immediate-out-of-range"),
        ("Instructions", "<6, \"shr\"", "<6, \"shl\"", "Instructions.td:22 duplicate-syntax"),
        ("Formats", "Inst{11...0} = 0", "Inst{12...0} = 0", "Formats.td:60 overwritten-operand"),
        ("Formats", "Inst{15...12} = rb", "Inst{15...12} = ra", "Instructions.td:9 unencoded-operand"),
        (
            "Formats",
            "Inst{15...0} = imm",
            "Inst{14...0} = imm{14...0}",
            "Instructions.td:11 narrow-immediate-field",
        ),
        (
            "Instructions",
            "isBranch = 1, isT",
            "isBarrier = 1, isBranch = 1, isT",
            "Instructions.td:46 contradictory-flags",
        ),
        ("Instructions", "{ let isBarrier = 1; }", ";", "Instructions.td:48 contradictory-flags"),
        (
            "Instructions",
            "isReturn = 1, isTerminator = 1",
            "isReturn = 1",
            "Instructions.td:54 contradictory-flags",
        ),
        (
            "Instructions",
            "\"sub\", simm16, false",
            "\"sub\", simm16, true",
            "Instructions.td:9 contradictory-flags",
        ),
    ] {
        let folder = wren("");
        edit(&folder, &format!("wren/{file}.td"), old, new);
        let (found, rule) = (check(&folder, ""), expected.split(' ').next_back().unwrap());
        assert!(
            found.iter().any(|it| it == expected) && found.iter().all(|it| it.ends_with(rule)),
            "{new}: {found:?}"
        );
    }
}

const DIV: &str = "def FeatureDiv : SubtargetFeature<\"div\", \"HasDiv\", \"true\", \"\">; \
    def HasDiv : Predicate<\"Subtarget->hasDiv()\">, AssemblerPredicate<(all_of FeatureDiv)>; \
    def NoMul : Predicate<\"!Subtarget->hasMul()\">, AssemblerPredicate<(all_of (not FeatureMul))>;";

#[test]
fn a_lost_predicate_counts_unless_it_follows_or_is_ruled_out() {
    let sar = "def SAR : RegisterForm<0x17, \"sar\">";
    let with = |text: String, expected| finds(&format!("{DIV}\n{text}"), expected);
    with(format!("let Predicates = [HasWide] in\n{sar}, Requires<[HasMul]>;"), &[]);
    with(format!("let Predicates = [NoMul] in\n{sar}, Requires<[HasWide]>;"), &[]);
    with(
        format!("let Predicates = [HasDiv] in\nlet Predicates = [HasMul] in\n{sar};"),
        &["4 discarded-requires"],
    );
    with(format!("{sar},\nRequires<[HasDiv]> {{ let Predicates = [HasMul]; }}"), &["3 discarded-requires"]);
    with(
        format!(
            "multiclass M {{ let Predicates = [HasDiv] in {sar}; }}\nlet Predicates = [HasMul] in\ndefm A : M;"
        ),
        &["4 discarded-requires"],
    );
    with(
        format!("multiclass M {{ {sar}; }}\nlet Predicates = [HasMul] in\ndefm A : M, Requires<[HasDiv]>;"),
        &["5 discarded-requires"],
    );
    with(
        "class C : Requires<[HasDiv]>, RegisterForm<0x17, \"sar\">;\ndef SAR : C;".into(),
        &["3 discarded-requires"],
    );
    with("class C : RegisterForm<0x17, \"sar\">, Requires<[HasDiv]>;\nlet Predicates = [HasMul] in def SAR : C;".into(), &["4 discarded-requires"]);
    with(
        "def : Requires<[HasDiv]>, Pat<(rotl GPR:$a, GPR:$b), (SHL $a, $b)>;".into(),
        &["3 discarded-requires"],
    );
}

#[test]
fn a_pattern_is_shadowed_only_wherever_it_applies() {
    let rotate = |result: &str, needs: &str| {
        format!("def : Pat<(rotl GPR:$a, GPR:$b), ({result} $a, $b)>, Requires<[{needs}]>;\n")
    };
    finds(&(rotate("SHL", "HasMul") + &rotate("SHR", "HasWide")), &["3 shadowed-pattern"]);
    finds(&(rotate("SHL", "HasWide") + &rotate("SHR", "HasMul")), &[]);
    let version = |least: u32| format!("Predicate<\"Subtarget->version() >= {least}\">");
    finds(&(rotate("SHL", &version(2)) + &rotate("SHR", &version(3))), &["3 shadowed-pattern"]);
    finds(&(rotate("SHL", &version(3)) + &rotate("SHR", &version(2))), &[]);

    let twice = "def : Pat<(rotl GPR:$a, GPR:$a), (SHR $a, $a)>;\n";
    finds(&(twice.to_owned() + &rotate("SHL", "")), &[]);
    finds(&(rotate("SHL", "") + twice), &["3 shadowed-pattern"]);
    let larger = "def : Pat<(rotl (add GPR:$a, GPR:$b), 3), (SHR $a, $b)>;";
    finds(&(rotate("SHL", "") + larger), &[]);
    finds(&format!("let AddedComplexity = 9 in {}{larger}", rotate("SHL", "")), &["3 shadowed-pattern"]);

    let either = |other: &str| {
        format!(
            "def any : PatFrags<(ops node:$a, node:$b), [(shl $a, $b), ({other} $a, $b)]>;\ndef : Pat<(any GPR:$a, GPR:$b), (SUB $a, $b)>;"
        )
    };
    finds(&either("rotl"), &[]);
    finds(&either("srl"), &["3 shadowed-pattern"]);
}

#[test]
fn the_same_bits_clash_only_if_both_can_be_enabled() {
    let twin = |settings: &str, mnemonic: &str, needs: &str| {
        format!(
            "{DIV}\nlet DecoderNamespace = \"Other\"{settings} in def TWIN : RegisterForm<0x30, \"{mnemonic}\">, Requires<[{needs}]>;"
        )
    };
    finds(&twin("", "div", "HasDiv"), &["3 duplicate-encoding"]);
    finds(&twin("", "div", "NoMul"), &[]);
    finds(&twin("", "mul", "HasDiv"), &[]);
    finds(&twin("", "mul", "HasMul"), &["3 duplicate-encoding"]);
    for flag in ["isPseudo", "isAsmParserOnly", "isCodeGenOnly"] {
        finds(&twin(&format!(", {flag} = 1"), "div", ""), &[]);
    }
    // Once a processor has the one without the other, and none has both, they are alternatives.
    finds(&(twin("", "div", "HasDiv") + "def : Processor<\"d\", NoSchedModel, [FeatureDiv]>;"), &[]);
    let hidden = |second: &str| {
        format!(
            "let isCodeGenOnly = 1 in {{\ndef A : RegisterForm<0x70, \"a\">;\ndef B : RegisterForm<0x70, \"{second}\">; }}"
        )
    };
    finds(&hidden("b"), &["4 duplicate-encoding"]);
    finds(&hidden("a"), &[]);
}

#[test]
fn bits_that_an_operand_does_not_need_may_go() {
    let with = |class: &str| {
        format!(
            "def PUSH : ImmediateForm<0x60, (outs), (ins {class}:$rd, GPR:$ra, simm16:$imm), \"push $rd, $ra, $imm\"> {{\nlet Inst{{23}} = 0; }}"
        )
    };
    finds(&with("Scratch"), &[]);
    finds(&with("GPR"), &["3 overwritten-operand"]);
    let aligned = |bits: &str| {
        format!(
            "def words : Operand<i32>, ImmLeaf<i32, [{{ return isShiftedInt<16, 2>(Imm); }}]>;\n\
             def SKIP : WrenInst<0x60, (outs), (ins words:$by), \"skip $by\"> {{ bits<18> by; let Inst{{15...0}} = {bits}; }}"
        )
    };
    finds(&aligned("by{17...2}"), &[]);
    finds(&aligned("{0, by{16...2}}"), &["3 narrow-immediate-field"]);
}

#[test]
fn a_number_must_fit_its_operand() {
    finds("def : Pat<(mul GPR:$a, imm:$b), (ADDI $a, imm:$b)>;", &["2 immediate-out-of-range"]);
    finds("def : Pat<(rotl GPR:$a, imm:$b), (SHLI $a, imm:$b)>;", &[]);
    finds("def : Pat<(mul GPR:$a, imm:$b), (ORI $a, (LowerHalf imm:$b))>;", &[]);
    finds("def : InstAlias<\"big $rd\", (ADDI GPR:$rd, R0, 32768)>;", &["2 immediate-out-of-range"]);
    finds("def : InstAlias<\"big $rd\", (ADDI GPR:$rd, R0, -32768)>;", &[]);
}

#[test]
fn an_alias_needs_what_its_own_predicates_leave_open() {
    let square = |needs: &str| {
        format!("{DIV} def : InstAlias<\"square $rd\", (MUL GPR:$rd, R1, R1)>, Requires<[{needs}]>;")
    };
    finds(&square("HasDiv"), &["2 alias-lacks-feature"]);
    finds(&square("HasWide"), &[]);
    finds(&square("NoMul"), &[]);
}

#[test]
fn a_feature_that_comes_with_the_aliases_own_is_not_asked_for() {
    let with = |features: &str| {
        format!(
            "{DIV} def FeatureShift : SubtargetFeature<\"shift\", \"HasShift\", \"true\", \"\">; \
             def HasShift : Predicate<\"Subtarget->hasShift()\">, AssemblerPredicate<(all_of FeatureShift)>; \
             def Second : SubtargetFeature<\"v2\", \"HasV2\", \"true\", \"\", [FeatureDiv, FeatureShift]>; \
             def : Processor<\"d\", NoSchedModel, [{features}]>; \
             def SAR : RegisterForm<0x17, \"sar\">, Requires<[HasDiv, HasShift]>; \
             def : InstAlias<\"half $rd\", (SAR GPR:$rd, R1, R1)>, Requires<[HasDiv]>;"
        )
    };
    finds(&with("Second"), &[]);
    finds(&with("FeatureDiv, FeatureShift"), &["2 alias-lacks-feature"]);
}

#[test]
fn an_extension_may_replace_all_of_another_or_refine_a_hint() {
    let pair = |second: u8| {
        format!(
            "{DIV} let Predicates = [HasDiv] in {{ def A : RegisterForm<0x70, \"a\">; def B : RegisterForm<0x71, \"b\">; }}\n\
             let Predicates = [HasMul], DecoderNamespace = \"Other\" in {{ def C : RegisterForm<0x70, \"c\">; def D : RegisterForm<{second}, \"d\">; }}"
        )
    };
    finds(&pair(0x71), &[]);
    finds(&pair(0x72), &["3 duplicate-encoding"]);
    let hint = |needs: &str| {
        format!(
            "{DIV} class Hint<string text> : WrenInst<0x60, (outs), (ins), text> {{ let Inst{{23...0}} = 0; }}\n\
             def HINT : Hint<\"hint\">, Requires<[HasMul]>;\n\
             let DecoderNamespace = \"Other\" in def WAIT : Hint<\"wait\">, Requires<[{needs}]>;"
        )
    };
    finds(&hint("HasMul, HasDiv"), &[]);
    finds(&hint("HasDiv"), &["4 duplicate-encoding"]);
}

#[test]
fn a_narrow_field_counts_if_the_description_can_overfill_it() {
    let trap = |flag: &str| {
        format!(
            "def TRAP : WrenInst<0x60, (outs), (ins uimm16:$n), \"trap $n\"> {{ bits<15> n; let Inst{{23...15}} = 0; let Inst{{14...0}} = n; {flag} }}\n"
        )
    };
    let hidden = trap("let isCodeGenOnly = 1;");
    finds(&hidden, &[]);
    finds(
        &(hidden + "def : Pat<(SDNode<\"ISD::TRAP\", SDTypeProfile<0, 0, []>>), (TRAP 1)>;"),
        &["2 narrow-immediate-field"],
    );
    finds(&trap(""), &["2 narrow-immediate-field"]);
    finds(&(trap("") + "def HIGH : RegisterForm<0x61, \"trap32768\">;"), &[]);
    let long = "def LONG : Instruction { let Namespace = \"Wren\"; let OutOperandList = (outs); let InOperandList = (ins uimm16:$n); \
        let AsmString = \"trap $n, far\"; let Size = 8; let hasNoSchedulingInfo = 1; bits<16> n; bits<64> Inst = 0; let Inst{15...0} = n; let Inst{63} = 1; }";
    finds(&(trap("") + long), &[]);
    let blank = |opcode: &str| {
        format!(
            "def P : WrenInst<{opcode}, (outs GPR:$rd), (ins), \"p $rd\"> {{ let Inst{{23...0}} = 0xffffff; }}"
        )
    };
    finds(&blank("0xff"), &[]);
    finds(&blank("0x60"), &["2 unencoded-operand"]);
}

#[test]
fn a_mode_is_doubtful_but_a_new_extension_is_not() {
    let extension = format!(
        "{DIV} def SAR : RegisterForm<0x17, \"sar\">, Requires<[HasDiv]>; \
         def : InstAlias<\"half $rd\", (SAR GPR:$rd, R1, R1)>;"
    );
    finds(&extension, &["2 alias-lacks-feature"]);
    let outside = "def NoDiv : Predicate<\"!Subtarget->hasDiv()\">, AssemblerPredicate<(all_of (not FeatureDiv))>; \
        def OLD : RegisterForm<0x70, \"old\">, Requires<[NoDiv]>;";
    finds(&(extension + outside), &[]);
}

#[test]
fn a_narrow_register_field_counts_if_the_description_can_overfill_it() {
    let push = |flag: &str| {
        format!(
            "def PUSH : WrenInst<0x60, (outs), (ins GPR:$rs), \"push $rs\"> {{ bits<3> rs; let Inst{{23...3}} = 0; let Inst{{2...0}} = rs; {flag} }}"
        )
    };
    finds(&push(""), &["2 narrow-register-field"]);
    finds(&push("let isCodeGenOnly = 1;"), &[]);
}

#[test]
fn a_vector_pattern_may_lose_what_its_instructions_do_not_need() {
    let with = |ty: &str, needs: &str| {
        format!(
            "{DIV} def Lanes : RegisterClass<\"Wren\", [{ty}], 64, (add PairGPR)>; \
             def BOTH : RegisterForm<0x70, \"both\">, Requires<[{needs}]> {{ let isCodeGenOnly = 1; let isPseudo = 1; \
             let OutOperandList = (outs Lanes:$rd); let InOperandList = (ins Lanes:$ra, Lanes:$rb); }}\n\
             let Predicates = [HasDiv] in let Predicates = [HasMul] in def : Pat<({ty} (xor Lanes:$a, Lanes:$b)), (BOTH $a, $b)>;"
        )
    };
    finds(&with("v2i32", ""), &[]);
    assert_eq!(
        check(&wren(&with("v2i32", "")), "--warn overridden-requires"),
        ["test.td:3 overridden-requires"]
    );
    finds(&with("v2i32", "HasDiv"), &["3 discarded-requires"]);
    finds(&with("i64", ""), &["3 discarded-requires"]);
}

#[test]
fn a_branch_that_a_pattern_selects_must_be_a_terminator() {
    let branch = "let isBranch = 1 in def GO : RegisterForm<0x70, \"go\">;\n";
    finds(branch, &[]);
    finds(&format!("{branch}def : Pat<(rotl GPR:$a, GPR:$b), (GO $a, $b)>;"), &["2 contradictory-flags"]);
}

#[test]
fn an_ordered_operation_may_commute_into_its_reversed_form() {
    let form = |name: &str, opcode: u8, operands: &str| {
        format!(
            "let isCommutable = 1 in def {name} : RegisterForm<{opcode}, \"{name}\">; \
             def : Pat<(rotr GPR:$a, GPR:$b), ({name} {operands})>, Requires<[Predicate<\"{name}()\">]>;\n"
        )
    };
    let plain = form("ror", 0x70, "$a, $b");
    finds(&plain, &["2 contradictory-flags"]);
    finds(&(plain + &form("rorrev", 0x71, "$b, $a")), &[]);
}

#[test]
fn forms_that_cpp_chooses_or_completes_are_left_alone() {
    let rotate = |settings: &str| {
        format!(
            "def : Pat<(rotl GPR:$a, GPR:$b), (SHL $a, $b)>;\n\
             def ROL : RegisterForm<0x70, \"rol\"> {{ let Pattern = [(set GPR:$rd, (rotl GPR:$ra, GPR:$rb))]; let CodeSize = 9; {settings} }}"
        )
    };
    finds(&rotate(""), &["3 shadowed-pattern"]);
    finds(&rotate("let Defs = [R15];"), &[]);
    finds("let isAsmParserOnly = 1 in def SAR : RegisterForm<0x17, \"shr\">;", &[]);
    let push = |decoder: &str| {
        format!(
            "def Half : RegisterOperand<GPR> {{ let DecoderMethod = \"{decoder}\"; }} \
             def PUSH : WrenInst<0x60, (outs), (ins Half:$rs), \"push $rs\"> {{ bits<4> rs; let Inst{{23...3}} = 0; let Inst{{2...0}} = rs{{3...1}}; }}"
        )
    };
    finds(&push(""), &["2 narrow-register-field"]);
    finds(&push("decodeHalf"), &[]);
}
