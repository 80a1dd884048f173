//! `-gen-emitter` and `-gen-disassembler`.

use crate::machine_code::{assert_error, assert_has, bare, wren};

const SPLIT: &str =
    r#"def I : Op<"i $n", (ins i32imm:$n)> { bits<5> n; bits<8> Inst = {n{1...0}, 1, 0, 1, n{4...2}}; }"#;

const VARIABLE: &str = r#"def S : Op<"s"> { dag Inst = (ascend 0b00000001); }
    def L : Op<"l $n", (ins i32imm:$n)> { dag Inst = (descend (slice "$n", 11, 4, (encoder "high")), 0b00000010); }"#;

#[test]
fn a_split_field_is_scattered_and_gathered() {
    let parts = ["UINT64_C(40)", "Value |= (op & 0x3) << 6; Value |= (op & 0x1c) >> 2;", "case 0: return 0;"];
    assert_has(&bare("-gen-emitter", "T", SPLIT).output(), &parts);
    let parts = [
        "DecoderTable8[7] = { OPC_CheckField, 3, 3, 5, OPC_Decode, 20, 0, };",
        "tmp |= fieldFromInstruction(insn, 0, 3) << 2; tmp |= fieldFromInstruction(insn, 6, 2);",
    ];
    assert_has(&bare("-gen-disassembler", "T", SPLIT).output(), &parts);
}

#[test]
fn variable_length_encodings() {
    let parts = [
        "{16, 0}, {8, 1},",
        "high(MI, /*OpIdx=*/0, /*Pos=*/8,",
        "Inst.insertBits(Scratch.extractBits(8, 4), 8);",
    ];
    assert_has(&bare("-gen-emitter", "T", VARIABLE).output(), &parts);
    let parts = [
        "0, 16, 8, };",
        "tmp = fieldFromInstruction(insn, 8, 8) << 4;",
        "makeUp(insn, InstrLenTable[Opcode]);",
    ];
    assert_has(&bare("-gen-disassembler", "T", VARIABLE).output(), &parts);
}

#[test]
fn each_hardware_mode_gets_tables() {
    let more = r#"def Fast : HwMode<[]>;
        class Byte<int value> : InstructionEncoding { let Size = 1; bits<8> Inst = value; }
        def I : Op<"i"> { let EncodingInfos = EncodingByHwMode<[DefaultMode, Fast], [Byte<1>, Byte<2>]>; }"#;
    let parts = ["InstBits[] = { UINT64_C(1), };", "InstBits_Fast[] = { UINT64_C(2), };"];
    assert_has(&bare("-gen-emitter", "T", more).output(), &parts);
    assert_has(
        &bare("-gen-disassembler", "T", more).output(),
        &["DecoderTable_Fast8[7] = { OPC_CheckField, 0, 8, 2,"],
    );
}

#[test]
fn predicates_ties_and_soft_failure_reach_the_decoder() {
    let parts = [
        "DecoderTable16[",
        "return FB[Wren::FeatureCompact];",
        &"tmp = fieldFromInstruction(insn, 4, 4);
          if (!Check(S, DecodeGPRRegisterClass(MI, tmp, Address, Decoder))) { return MCDisassembler::Fail; }"
            .repeat(2),
    ];
    assert_has(&wren("-gen-disassembler", "").output(), &parts);
    let more = r#"def I : Op<"i"> { bits<8> Inst = 0b11110001; bits<8> SoftFail = 3; }"#;
    assert_has(
        &bare("-gen-disassembler", "T", more).output(),
        &["OPC_CheckField, 2, 6, 60, OPC_SoftFail, 2, 1,"],
    );
}

#[test]
fn a_fixed_field_wider_than_64_bits_is_checked_in_parts() {
    let more = r#"def I : Op<"i"> { let Size = 9; bits<72> Inst = 3; }"#;
    assert_has(
        &bare("-gen-disassembler", "T", more).output(),
        &["OPC_CheckField, 64, 8, 0, OPC_CheckField, 0, 64, 3,"],
    );
}

#[test]
fn a_conflict_shows_both_patterns() {
    let more = format!("{SPLIT}\ndef J : Op<\"j\"> {{ bits<8> Inst = {{?, ?, 1, 0, 1, ?, ?, ?}}; }}");
    assert_error(
        bare("-gen-disassembler", "T", &more),
        2,
        &["cannot tell `J` from `I`", "..101...  I", "..101...  J"],
    );
}

#[test]
fn mistakes_in_encodings() {
    let stray = r#"def I : Op<"i", (ins i32imm:$n)> { bits<8> m; bits<8> Inst = m; }"#;
    assert_error(bare("-gen-emitter", "T", stray), 1, &["uses `$m`", "its operands are `$n`"]);
    let unencoded = r#"def I : Op<"i", (ins i32imm:$n)> { bits<8> Inst = 1; }"#;
    assert_error(bare("-gen-disassembler", "T", unencoded), 1, &["no bit of `I` encodes its operand `$n`"]);
    bare("-gen-disassembler -ignore-non-decodable-operands", "T", unencoded).output();
    let short = r#"def I : Op<"i"> { let Size = 2; bits<8> Inst = 1; }"#;
    assert_error(bare("-gen-disassembler", "T", short), 1, &["`Size` of 2 bytes, but its `Inst` has 8 bits"]);
    assert_error(bare("-gen-emitter", "T", r#"def I : Op<"i">;"#), 1, &["has no field `Inst`"]);
    let widthless = r#"def I : Op<"i"> { dag Inst = (ascend (operand "$n")); }"#;
    assert_error(bare("-gen-emitter", "T", widthless), 1, &["WIDTH"]);
}

#[test]
fn webassembly_has_a_table_for_each_prefix() {
    let more = r#"class Stack<int opcode, string text> : Op<text, (ins i32imm:$n)> {
          bits<32> Inst = opcode; bit StackBased = 1; bit IsCanonical = 0; }
        def LONG : Stack<0x0100, "longer">; def SHORT : Stack<0x0100, "short">; def PLAIN : Stack<0, "plain">;"#;
    let parts = [
        "InstructionTable0[] = { { 21, ET_Instruction, 1, 0 }, { 0, ET_Prefix, 0, 0 },",
        "InstructionTable1[] = { { 22, ET_Instruction, 1, 0 },",
        "OperandTable[] = { MCOI::OPERAND_IMMEDIATE, };",
    ];
    assert_has(&bare("-gen-disassembler", "WebAssembly", more).output(), &parts);
}
