//! `decode`, `encode` and `opcodes`.

use std::fs::File;

use expect_test::expect;
use serde_json::{Value, json};

use crate::run::{Folder, Run, examples};

/// A processor of 16-bit words, stored with the high one first, whose operands need notes.
const TOY: &str = r#"
include "prelude/Prelude.td"
def FeatureWide : SubtargetFeature<"wide", "Wide", "true", "">;
def FeatureAll : SubtargetFeature<"all", "All", "true", "", [FeatureWide]>;
def HasWide : Predicate<"wide">, AssemblerPredicate<(all_of FeatureWide)>;
let Namespace = "Toy" in
foreach n = 0...11 in def R # n : Register<"r" # n> { let HWEncoding = n; }
def GPR : RegisterClass<"Toy", [i16], 16, (sequence "R%u", 0, 11)>;
def High : RegisterClass<"Toy", [i16], 16, (sequence "R%u", 8, 11)>;
def offset : Operand<i16> { let DecoderMethod = "readOffset"; code ImmediateCode = [{ return isShiftedInt<8, 1>(Imm); }]; }
def count : Operand<i16> { let DecoderMethod = "readCount<1>"; }
def mode : Operand<i16> { let PrintMethod = "printMode"; }
def plain : Operand<i16>;
class Mode<string name, int number> { string Name = name; int Number = number; bit Old = 0; }
def : Mode<"ancient", 1> { let Old = 1; }
def : Mode<"fast", 1>;
class Short<bits<4> opcode, string text, DAGOperand second> : Instruction {
  let Namespace = "Toy";
  let Size = 2;
  let OutOperandList = (outs GPR:$rd);
  let InOperandList = (ins second:$b);
  let AsmString = text # " $rd, $b";
  bits<4> rd;
  bits<9> b;
  bits<16> Inst = {opcode, rd, b{7...0}};
  bits<16> SoftFail = 0;
}
def BR : Short<0, "br", offset> { let Inst{7...0} = b{8...1}; }
def REP : Short<1, "rep", count>;
def SET : Short<2, "set", mode>;
def MOV : Short<3, "mov", High> { let Inst{7...2} = 0; let SoftFail{7} = 1; }
def LI : Instruction, Requires<[HasWide]> {
  let Namespace = "Toy";
  let Size = 4;
  let OutOperandList = (outs GPR:$rd);
  let InOperandList = (ins plain:$imm);
  let AsmString = "li $rd, $imm";
  bits<4> rd;
  bits<24> imm;
  bits<32> Inst = {0b1111, rd, imm};
}
def ToyInstrInfo : InstrInfo;
def Toy : Target { let InstructionSet = ToyInstrInfo; }
"#;

const TOY_NOTES: &str = r#"version = 1
endian = "little"
register-prefix = "%"

[classes]
"*" = "x"

[decoders]
"readCount<Least>" = { value = "x + Least", valid = "x != 255" }

[printers]
printOperand = "{x}"
printMode = ["{mode[x]}", { when = "x >= 128", text = "{size[x & 1]}x{bits(x, 6, 1)}" }, "{x}"]

[names]
size = ["byte", "word"]

[records.mode]
class = "Mode"
name = "Name"
value = "Number"
printed = "!Old"
"#;

/// Runs a command on `test.td`, and leaves the folder of the examples out of what it prints.
fn ask(folder: &Folder, command: &str, input: impl AsRef<[u8]>) -> Run {
    let (name, flags) = command.split_once(' ').unwrap_or((command, ""));
    folder.write("input", input);
    let mut command = folder.command(&format!("{name} test.td {flags}"));
    let run = Run::from(
        command.arg("-I").arg(examples()).stdin(File::open(folder.path("input")).unwrap()).output().unwrap(),
    );
    Run { stdout: run.stdout.replace(&format!("{}/", examples().display()), ""), ..run }
}

fn wren() -> Folder {
    Folder::with("include \"wren/Compact.td\"")
}

fn toy(more: &str) -> Folder {
    let folder = Folder::with(format!("{TOY}{more}"));
    folder.write("Toy.notes.toml", TOY_NOTES);
    folder
}

/// One key of each answer in JSON, or else its error.
fn each(key: &str, folder: &Folder, command: &str, lines: &[&str]) -> Vec<Value> {
    let run = ask(folder, &format!("{command} --json"), lines.join("\n") + "\n");
    let answers = run.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let values: Vec<Value> =
        answers.map(|answer| answer.get(key).unwrap_or(&answer["error"]).clone()).collect();
    assert_eq!(values.len(), lines.len(), "{}", run.stderr);
    values
}

#[test]
fn decoding_shows_the_text_the_fields_and_the_place() {
    expect![].assert_eq(&ask(&wren(), "decode --features +compact 204efffe 10120000806c", "").output());
    expect![].assert_eq(&ask(&wren(), "decode --json --no-aliases", "10120000\n\n5a00000080\n").output());
}

#[test]
fn bytes_that_do_not_decode_name_the_nearest_instructions() {
    let run =
        ask(&wren(), "decode --features +wide,-mul", "10123001\n30123000\n1012\n0030122f\n0x1012\n123\n");
    assert_eq!(run.status, 1);
    expect![].assert_eq(&run.stdout);
    let reason = &each("nearest", &wren(), "decode --features +wide", &["31345000"])[0][0]["reason"];
    assert_eq!(reason, "cannot have 3 in `$rd`, a `PairGPR`");
}

#[test]
fn bytes_are_read_as_people_write_them() {
    let (wren, spellings) =
        (wren(), ["\u{feff}2f701234\r", "2F 70 12 34", "[0x2f,0x70,0x12,0x34] # lui", r"\x2f\x70\x12\x34"]);
    assert_eq!(each("text", &wren, "decode", &spellings), ["lui r7, 4660"; 4]);
    assert_eq!(ask(&wren, "decode 2f 70 12 34", "").output(), ask(&wren, "decode", "2f701234").output());
    assert!(ask(&wren, "decode", b"\xff\xfe2\0f\0").errors().contains("UTF-16"));
}

#[test]
fn a_binary_file_is_decoded_across_blocks_and_past_errors() {
    let bytes = [&b"\x80\x6c\xff\xff"[..], &b"\x80\x12\x5a\0\0\0".repeat(20_000), b"\x5a"].concat();
    let run = ask(&wren(), "decode --features +compact --json --binary input", &bytes);
    let answers: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let failed: Vec<&Value> =
        answers.iter().filter(|its| its["error"].is_string()).map(|its| &its["offset"]).collect();
    assert_eq!((run.status, answers.len(), json!(failed)), (1, 40_003, json!([2, bytes.len() - 1])));
}

#[test]
fn encoding_names_what_matched_or_what_failed() {
    let lines = "ADDI r4,r14,-0x2 // comment\nneg r8, r9\nb 12\n\naddi r1, r2, 32768\njmp 6\njmp loop\nadd r1, r2, 3\n\
                 add r1 r2, r3\nadd r1, r2\nret r1\nld r1, r2, 0\nmul r1, r2, r3\nrett\naddr1, r2, r3\n";
    let run = ask(&wren(), "encode", lines);
    assert_eq!(run.status, 1);
    expect![].assert_eq(&run.stdout);
    expect![].assert_eq(&ask(&wren(), "encode --json --features=+compact 'c.shli r3, 15' nop", "").output());
}

#[test]
fn without_notes_the_records_decide_and_the_rest_is_said_to_be_raw() {
    let folder = Folder::with(TOY);
    let run = ask(&folder, "decode --features +all", "ff01\n0512\n0123\n8234\n051c\n12f55634\n");
    expect![].assert_eq(&(run.stderr + &run.stdout));
    let lines = ["br r1, -2", "rep r2, 5", "li r5, 0x123456"];
    assert_eq!(each("bytes", &folder, "encode --features +wide", &lines), ["ff01", "0512", "12f55634"]);
    assert_eq!(each("exact", &folder, "encode --features +wide", &lines), [false; 3]);
    assert_eq!(each("opcode", &folder, "decode --features +wide --endian big", &["f5123456"]), ["LI"]);
}

#[test]
fn notes_make_the_text_exact_both_ways() {
    let (toy, bytes) = (toy(""), ["ff01", "0512", "0123", "8723", "0223", "0234"]);
    let texts =
        ["br %r1, -2", "rep %r2, 6", "set %r3, fast", "set %r3, wordx3", "set %r3, 2", "mov %r4, %r10"];
    assert_eq!(each("text", &toy, "decode", &bytes), texts);
    assert_eq!(each("exact", &toy, "decode", &bytes), [true; 6]);
    assert_eq!(each("bytes", &toy, "encode", &texts), bytes);
    assert_eq!(each("exact", &toy, "encode", &texts), [true; 6]);
    let lines = ["set r3, ancient", "rep r2, 256", "br r1, 3", "mov r4, r7", "set r3, slow"];
    expect![].assert_debug_eq(&each("bytes", &toy, "encode", &lines));
    assert!(
        each("opcode", &toy, "decode", &["ff12"])[0]
            .as_str()
            .unwrap()
            .contains("`REP` cannot have 255 in `$b`")
    );
}

#[test]
fn notes_order_the_tables_and_stand_in_for_an_instructions_decoder() {
    let toy = toy(r#"def OTHER : Short<1, "other", plain> { let DecoderNamespace = "Vendor"; }
        def PAIR : Short<4, "pair", plain> { let DecoderMethod = "readPair"; }
        def SAME : Short<4, "same", plain> { let isAsmParserOnly = 1; }"#);
    let doubts = each("doubts", &toy, "decode", &["0512", "0242"]);
    assert_eq!(
        doubts,
        [json!(["the target's C++ may choose `OTHER` instead"]), json!(["no note covers `readPair`"])]
    );
    toy.write(
        "more.toml",
        r#"version = 1
        tables = [{ namespaces = ["Ven*"], when = "has(wide)" }, { namespaces = [""] }]
        [instructions]
        readPair = [{ when = "x & 15 == bits(x, 11, 8)", opcode = "SAME", plain = true }, { when = "x & 1", plain = true }]"#,
    );
    let texts = each("text", &toy, "decode --notes more.toml", &["0512", "0242", "0342", "0442"]);
    assert_eq!(texts[..3], ["rep %r2, 6", "same %r2, 2", "pair %r2, 3"]);
    assert!(texts[3].as_str().unwrap().contains("`PAIR` is refused by `readPair`"));
    assert_eq!(each("opcode", &toy, "decode --notes more.toml --features all", &["0512"]), ["OTHER"]);
    assert_eq!(each("decoded_as", &toy, "encode --notes more.toml", &["other r2, 5"]), ["REP"]);
}

#[test]
fn the_assembler_may_compress_and_the_printer_undo_it() {
    let wren = wren();
    wren.write("more.toml", "version = 1\ncompresses = true");
    let texts =
        each("text", &wren, "decode --notes more.toml --features +compact", &["806c", "8060", "8131"]);
    assert_eq!(texts, ["add r6, r6, r12", "mov r6, r6", "c.shli r3, 1"]);
    let lines = ["add r6, r6, r12", "add r3, r3, r3", "add r1, r2, r3"];
    let short = each("compressed", &wren, "encode --notes more.toml --features +compact", &lines);
    assert_eq!(json!(short), json!(["806c", "8033", null]));
}

#[test]
fn mistakes_in_notes_are_located() {
    let files = [
        "endian = \"big\"",
        "version = 2\nnew = 1",
        "version = 1\n[decoder]",
        "version = 1\n[decoders]\nreadCount = \"x +\"",
        "version = 1\n[decoders]\nreadCount = \"x + N\"\n[printers]\nprintMode = \"{sizes[x]}\"",
        "version = 1\n[decoders]\nreadCont = { valid = \"has(wid)\" }",
    ];
    let toy = toy("");
    let report = |text| {
        toy.write("more.toml", text);
        let run = ask(&toy, "decode --notes more.toml", "");
        let heads = run.stderr.lines().filter(|line| line.starts_with("more.toml"));
        format!("{}\nstatus {}\n", heads.collect::<Vec<_>>().join("\n"), run.status)
    };
    expect![].assert_eq(&files.map(report).concat());
}

#[test]
fn an_unknown_feature_or_processor_is_a_warning() {
    let run = ask(&wren(), "decode --cpu none --features -wid,+mul 30123000", "");
    expect![].assert_eq(&run.stderr);
    assert!(run.output().contains("mul r1, r2, r3"));
}

#[test]
fn a_target_without_encodings_or_with_a_conflict_is_refused() {
    for command in ["decode", "encode", "opcodes"] {
        let errors = ask(&Folder::with("include \"x86/X86.td\""), command, "").errors();
        assert!(errors.contains("does not hold its encodings"), "{errors}");
    }
    let toy = toy(r#"def TWIN : Short<1, "twin", plain>;"#);
    assert!(ask(&toy, "decode 0512", "").errors().contains("cannot tell `TWIN` from `REP`"));
    assert!(ask(&toy, "opcodes", "").output().contains("REP TWIN"));
}

#[test]
fn encodings_may_differ_by_hardware_mode() {
    let toy = toy(r#"def WideMode : HwMode<[HasWide]>;
        class Bits<bits<4> opcode> : InstructionEncoding {
          let Size = 2; bits<4> rd; bits<8> b; bits<16> Inst = {opcode, rd, b};
        }
        def Usual : Bits<6>; def InWide : Bits<7>;
        def GO : Short<0, "go", plain> { let EncodingInfos = EncodingByHwMode<[DefaultMode, WideMode], [Usual, InWide]>; }"#);
    for (features, own, other) in [("-wide", "0261", "0271"), ("+wide", "0271", "0261")] {
        assert_eq!(each("bytes", &toy, &format!("encode --features {features}"), &["go r1, 2"]), [own]);
        let opcodes = each("opcode", &toy, &format!("decode --features {features}"), &[own, "0512", other]);
        assert!(opcodes[..2] == ["GO", "REP"] && opcodes[2] != "GO", "{opcodes:?}");
    }
}

#[test]
fn the_map_shows_what_is_taken_and_what_is_free() {
    let wren = wren();
    expect![].assert_eq(&ask(&wren, "opcodes 0101", "").output());
    assert_eq!(ask(&wren, "opcodes 0101", "").output(), ask(&wren, "opcodes 31...28=5", "").output());
    // Shorter instructions take their share, unless the features leave them out.
    assert!(ask(&wren, "opcodes 1000 --field 27...24", "").output().contains("C_SHLI"));
    assert!(ask(&wren, "opcodes 1000 --features +mul", "").output().ends_with("all free\n"));
    let map: Value = serde_json::from_str(&ask(&wren, "opcodes 31-24=0x2f --json", "").output()).unwrap();
    assert_eq!((&map["field"], &map["taken"]), (&json!([19, 16]), &json!(0.0625)));
    assert_eq!(map["rows"][0], json!({ "value": 0, "taken": 1.0, "instructions": ["LUI"] }));
    let mistakes =
        ["32=1", "3...0=16", "1 31=0", "0x12", "--size 3", "0 --field 31", "--field 20...0", "--namespace X"];
    expect![].assert_eq(&mistakes.map(|words| ask(&wren, &format!("opcodes {words}"), "").errors()).concat());
}
