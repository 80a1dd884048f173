//! `-gen-asm-matcher`, `-gen-asm-writer`, `-gen-compress-inst-emitter` and `-gen-pseudo-lowering`.

use crate::machine_code::{assert_error, assert_has, bare, wren};

#[test]
fn the_matcher_has_instructions_and_aliases() {
    let parts = [
        "Wren::ADD, Convert__Reg1_0__Reg1_1__regR0, AMFBS_None, { MCK_GPR, MCK_GPR } },",
        "Wren::LD, Convert__Reg1_0__Reg1_2__imm_95_0, AMFBS_None, { MCK_GPR, MCK__91_, MCK_GPR, MCK__93_ } },",
        "Wren::C_ADD, Convert__Reg1_0__Tie0_1_1__Reg1_1, AMFBS_HasCompact,",
        "Mnemonic = \"jmp\";",
        "MCK_PairGPR, MCK_Scratch, MCK_GPR, MCK_LAST_REGISTER = MCK_GPR,",
    ];
    assert_has(&wren("-gen-asm-matcher", "").output(), &parts);
}

#[test]
fn narrower_classes_are_tried_first_and_optional_operands_shift_parsers() {
    let more = r#"def SmallClass : AsmOperandClass { let Name = "Small"; let SuperClasses = [ImmAsmOperand];
      let ParserMethod = "parseSmall"; }
        def FlagClass : AsmOperandClass { let Name = "Flag"; let IsOptional = 1; let DiagnosticString = "a \"flag\""; }
        def small : Operand<i32> { let ParserMatchClass = SmallClass; }
        def flag : Operand<i32> { let ParserMatchClass = FlagClass; }
        def I1 : Op<"i $f, $n", (ins flag:$f, i32imm:$n)>;
        def I2 : Op<"i $f, $n", (ins flag:$f, small:$n)>;"#;
    let parts = [
        "{ MCK_Flag, MCK_Small } }, { 0 /* i */, T::I1,",
        "OperandMatchTable[1] = { { 0 /* i */, 3, MCK_Small, AMFBS_None },",
        "defaultFlagOperands()->addFlagOperands(Inst, 1);",
        r#"return "a \"flag\"";"#,
    ];
    assert_has(&bare("-gen-asm-matcher", "T", more).output(), &parts);
}

#[test]
fn mistakes_in_aliases() {
    for (alias, word) in [
        (r#""x $a", (ADD GPR:$a)"#, "`ADD` takes (GPR:$rd, GPR:$ra, GPR:$rb)"),
        (r#""x $b", (ADD GPR:$a, R0, R0)"#, "uses `$b`, which its result lacks"),
        (r#""x", (ADD GPR:$a, R0, R0)"#, "lacks `$a`, which its result needs"),
        (r#""x $a", (MULW GPR:$a, R0, R0)"#, "not a subclass"),
        (r#""x", (MULW R1, R0, R0)"#, "`R1` is not in `PairGPR`"),
        (r#""x $a, $a", (ADD GPR:$a, R0, R0)"#, "repeats `$a`"),
        (r#""x", (GPR)"#, "must start with an instruction"),
    ] {
        assert_error(wren("-gen-asm-matcher", &format!("def : InstAlias<{alias}>;")), 1, &[word]);
    }
    assert_error(
        wren("-gen-asm-matcher", r#"def Z : MnemonicAlias<"b", "call">;"#),
        1,
        &["both \"jmp\" and \"call\""],
    );
    let cycle = r#"def : TokenAlias<"x", "y">; def : TokenAlias<"y", "x">;"#;
    assert_error(wren("-gen-asm-matcher", cycle), 1, &["lead back to it"]);
    assert_error(
        wren("-gen-asm-matcher", r#"def Z : Register<"r1"> { let PositionOrder = 1; }"#),
        1,
        &["as `R1` is"],
    );
}

#[test]
fn mistakes_in_assembly_strings() {
    for action in ["-gen-asm-matcher", "-gen-asm-writer"] {
        let with = |text: &str| bare(action, "T", &format!("def I : Op<\"{text}\", (ins GR32:$source)>;"));
        assert_error(with("i $sorce"), 1, &["did you mean `source`?", "its operands are `$source`"]);
        assert_error(with("i {a|b"), 1, &["never closed"]);
        assert_error(with("i ${source"), 1, &["`${`"]);
        assert_error(with(r"i \\"), 1, &["backslash"]);
    }
}

#[test]
fn the_printer_has_operands_and_aliases() {
    let parts = [
        r#""mulw \000""#,
        "printOperand(MI, Address, 0, STI, O); return;",
        "{Wren::ADD, 0, 2},",
        r#"/* 0 */ "nop\0" /* 4 */ "mov $\x01, $\x02\0""#,
        "{AliasPatternCond::K_Imm, uint32_t(0)},",
    ];
    let code = wren("-gen-asm-writer", "").output();
    assert_has(&code, &parts);
    assert!(!code.contains("\"li $"));
}

#[test]
fn quotes_and_digits_in_assembly_strings_stay_text() {
    let more = r#"def I : Op<"i $a'$b \"x\"", (ins GR32:$a, GR32:$b)>;
        def : InstAlias<"j ${a}f\"", (I GR32:$a, A)>;"#;
    assert_has(
        &bare("-gen-asm-writer", "T", more).output(),
        &[r"O << '\'';", r#"O << " \"x\"";"#, r#""j $\x01" "f\"\0""#],
    );
}

#[test]
fn compression_goes_both_ways() {
    let code = wren("-gen-compress-inst-emitter", "").output();
    let parts = [
        "case Wren::ADD: { if (STI.getFeatureBits()[Wren::FeatureCompact] &&",
        "(MI.getOperand(1).getReg() == MI.getOperand(0).getReg())",
        "WrenValidateMCOperandForCompress(MCOperand::createImm(1), STI, 1 /* uimm4 */)",
        "case Wren::C_ADD: {",
    ];
    assert_has(&code, &parts);
    assert!(!code.contains("case Wren::C_SHLI"));
    let lossy = "def : CompressPat<(ADD GPR:$d, GPR:$a, GPR:$b), (C_ADD GPR:$d, GPR:$b)>;";
    assert_error(wren("-gen-compress-inst-emitter", lossy), 1, &["`$a` in its input but not in its output"]);
}

#[test]
fn pseudo_instructions_expand() {
    let expansion =
        "Inst.setOpcode(Wren::ADDI); lowerOperand(MI->getOperand(0), MCOp); Inst.addOperand(MCOp);
        Inst.addOperand(MCOperand::createReg(Wren::R0)); Inst.addOperand(MCOperand::createImm(0)); break;";
    assert_has(&wren("-gen-pseudo-lowering", "").output(), &[expansion]);
    let short = "def P : Instruction, PseudoInstExpansion<(ADD R0)>;";
    assert_error(wren("-gen-pseudo-lowering", short), 1, &["gives `ADD` 1 operands, but it takes 3"]);
}
