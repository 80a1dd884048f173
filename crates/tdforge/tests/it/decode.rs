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
    expect![[r#"
        204efffe  addi r4, r14, -2
          ADDI rd=4 ra=14 imm=65534  wren/Instructions.td:16:12
        10120000  mov r1, r2
          ADD rd=1 ra=2 rb=0  wren/Instructions.td:16:12
        806c  c.add r6, r12
          C_ADD rd=6 b=12  wren/Compact.td:32:5
    "#]]
    .assert_eq(&ask(&wren(), "decode --features +compact 204efffe 10120000806c", "").output());
    expect![[r#"
        {"opcode":"ADD","size":4,"fields":{"rd":1,"ra":2,"rb":0},"text":"add r1, r2, r0","exact":true,"place":"wren/Instructions.td:16:12"}
        {"error":"the line has no bytes"}
        {"opcode":"RET","size":4,"fields":{},"text":"ret","exact":true,"unread":"80","place":"wren/Instructions.td:55:7"}
    "#]].assert_eq(&ask(&wren(), "decode --json --no-aliases", "10120000\n\n5a00000080\n").output());
}

#[test]
fn bytes_that_do_not_decode_name_the_nearest_instructions() {
    let run =
        ask(&wren(), "decode --features +wide,-mul", "10123001\n30123000\n1012\n3412702f\n0x1012\n123\n");
    assert_eq!(run.status, 1);
    expect![[r#"
        10123001  no instruction; the nearest are:
          ADD needs Inst{0} = 0  wren/Instructions.td:16:12
          BEQ needs Inst{30} = 1  wren/Instructions.td:46:9
          AND needs Inst{25} = 1 and Inst{0} = 0  wren/Instructions.td:18:12
        30123000  no instruction; the nearest are:
          MUL needs +mul  wren/Instructions.td:32:7
          ADD needs Inst{29} = 0  wren/Instructions.td:16:12
          ADDI needs Inst{28} = 0  wren/Instructions.td:16:12
        1012  no instruction; the nearest are:
          ADD takes 4 bytes  wren/Instructions.td:16:12
          AND takes 4 bytes, and needs Inst{25} = 1  wren/Instructions.td:18:12
          SUB takes 4 bytes, and needs Inst{24} = 1  wren/Instructions.td:17:12
        3412702f  no instruction; the nearest are:
          XORI needs Inst{28} = 0  wren/Instructions.td:20:12
          ADDI needs Inst{28...26} = 000  wren/Instructions.td:16:12
          SHLI needs Inst{28...24} = 00101  wren/Instructions.td:21:12
          in the opposite order, the bytes are `LUI`
        0x1012
          error: `0x1012` is a number, not a byte; give bytes in the order of memory, as in `13 05` or `1305`
        123
          error: `123` has an odd number of digits; a byte has two
    "#]]
    .assert_eq(&run.stdout);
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
    expect![[r#"
        204efffe  ADDI r4,r14,-0x2
          ADDI  wren/Instructions.td:16:12
        11809000  neg r8, r9
          SUB, by the alias "neg $rd, $rb"  wren/Assembly.td:4:5
        58000003  b 12
          JMP  wren/Instructions.td:48:9
        addi r1, r2, 32768
          error: `32768` does not fit: `ADDI` expects a number from -32768 to 32767 for `$imm`
        jmp 6
          error: `6` does not fit: `JMP` expects a multiple of 4 from 0 to 67108860 for `$target`
        jmp loop
          error: `loop` does not fit: `JMP` expects a `label` for `$target`; labels, expressions and relocations are not read
        add r1, r2, 3
          error: `3` does not fit: `ADD` expects a register of `GPR` for `$rb`
        add r1 r2, r3
          error: `r2` does not fit: `ADD` expects a comma
        add r1, r2
          error: the line ends, but `ADD` expects a register of `GPR` for `$rb`
        ret r1
          error: `r1` does not fit: `RET` expects the end of the line
        ld r1, r2, 0
          error: `r2` does not fit: `LD` expects `[`
        mul r1, r2, r3
          error: `MUL` needs +mul
        rett
          error: no instruction is called `rett`; did you mean `ret`?
        addr1, r2, r3
          error: no instruction is called `addr1`; did you mean `add`?
    "#]].assert_eq(&run.stdout);
    expect![[r#"
        {"bytes":"813f","opcode":"C_SHLI","exact":true,"place":"wren/Compact.td:33:5"}
        {"bytes":"10000000","opcode":"ADD","exact":true,"alias":"nop","place":"wren/Assembly.td:2:5"}
    "#]]
    .assert_eq(&ask(&wren(), "encode --json --features=+compact 'c.shli r3, 15' nop", "").output());
}

#[test]
fn without_notes_the_records_decide_and_the_rest_is_said_to_be_raw() {
    let folder = Folder::with(TOY);
    let run = ask(&folder, "decode --features +all", "ff01\n0512\n0123\n8234\n051c\n12f55634\n");
    expect![[r#"
        tdforge: note: no notes give the byte order of `Toy`, so it is taken as `--endian little`
        ff01  br r1, -2
          BR rd=1 b=510  test.td:28:5
          not exact: the target has no notes
        0512  rep r2, 5
          REP rd=2 b=5  test.td:29:5
          not exact: the target has no notes; `$b` is raw bits, since no note covers `readCount<1>`
        0123  set r3, 1
          SET rd=3 b=1  test.td:30:5
          not exact: the target has no notes; no note covers `printMode`
        8234  mov r4, r10
          MOV rd=4 b=2  test.td:31:5
          soft failure: a bit that `SoftFail` excuses is wrong
          not exact: the target has no notes
        051c  rep 12, 5
          REP rd=12 b=5  test.td:29:5
          not exact: the target has no notes; the bits of `$rd` do not pick one register of its class; `$b` is raw bits, since no note covers `readCount<1>`
        12f55634  li r5, 1193046
          LI rd=5 imm=1193046  test.td:32:5
          not exact: the target has no notes
    "#]].assert_eq(&(run.stderr + &run.stdout));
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
    expect![[r#"
        [
            String("0123"),
            String("`256` does not fit: `REP` expects a number from 1 to 255 for `$b`"),
            String("`3` does not fit: `BR` expects a multiple of 2 from -256 to 254 for `$b`"),
            String("`r7` does not fit: `MOV` expects a register of `High` for `$b`"),
            String("`slow` does not fit: `SET` expects a `mode` for `$b`; labels, expressions and relocations are not read"),
        ]
    "#]].assert_debug_eq(&each("bytes", &toy, "encode", &lines));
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
    expect![[r#"
        more.toml:1:1: error: a notes file starts with `version = 1`
        status 1
        more.toml:1:11: error: these notes have version 2, but this tdforge reads version 1
        status 1
        more.toml:2:2: error: unknown field `decoder`, expected one of `version`, `inherit`, `endian`, `cpu`, `comment`, `register-prefix`, `register-names`, `prints-aliases`, `compresses`, `printed-by-hand`, `implied`, `tables`, `decoders`, `classes`, `encoders`, `instructions`, `printers`, `names`, `records`
        status 1
        more.toml:3:13: error: expected a number or a name at the end of `x +`
        status 1
        more.toml:3:1: error: `N` means nothing in this entry
        more.toml:5:1: error: neither `[names]` nor `[records]` has a list `sizes`; did you mean `size`?
        status 1
        more.toml:3:1: warning: the description has no `DecoderMethod` `readCont`
        more.toml:3:1: warning: the description has no feature `wid`; did you mean `wide`?
        status 0
    "#]].assert_eq(&files.map(report).concat());
}

#[test]
fn an_unknown_feature_or_processor_is_a_warning() {
    let run = ask(&wren(), "decode --cpu none --features -wid,+mul 30123000", "");
    expect![[r#"
        tdforge: warning: the target has no processor `none`, so that is ignored
        tdforge: warning: the target has no feature `wid`, so that is ignored; did you mean `wide`?
    "#]]
    .assert_eq(&run.stderr);
    assert!(run.output().contains("mul r1, r2, r3"));
}

#[test]
fn notes_may_turn_a_feature_on() {
    let wren = wren();
    wren.write("more.toml", "version = 1\n[implied]\nwide = \"has(compact)\"");
    assert_eq!(each("opcode", &wren, "decode --notes more.toml --features +compact", &["30123000"]), ["MUL"]);
    assert_ne!(each("opcode", &wren, "decode --notes more.toml", &["30123000"]), ["MUL"]);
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
    expect![[r#"
        4-byte encodings with Inst{31...28} = 0101: 25% taken, by 5 instructions

          Inst{27...24}  taken
          0000            100%  BEQ
          0001            100%  BNE
          0010-0111       free
          1000            100%  JMP
          1001            100%  CALL
          1010             <1%  RET
          1011-1111       free
    "#]]
    .assert_eq(&ask(&wren, "opcodes 0101", "").output());
    assert_eq!(ask(&wren, "opcodes 0101", "").output(), ask(&wren, "opcodes 31...28=5", "").output());
    // Shorter instructions take their share, unless the features leave them out.
    assert!(ask(&wren, "opcodes 1000 --field 27...24", "").output().contains("C_SHLI"));
    assert!(ask(&wren, "opcodes 1000 --features +mul", "").output().ends_with("all free\n"));
    let map: Value = serde_json::from_str(&ask(&wren, "opcodes 31-24=0x2f --json", "").output()).unwrap();
    assert_eq!((&map["field"], &map["taken"]), (&json!([19, 16]), &json!(0.0625)));
    assert_eq!(map["rows"][0], json!({ "value": 0, "taken": 1.0, "instructions": ["LUI"] }));
    let mistakes =
        ["32=1", "3...0=16", "1 31=0", "0x12", "--size 3", "0 --field 31", "--field 20...0", "--namespace X"];
    expect![[r#"
        tdforge: error: `32` is outside an instruction of 32 bits; `--size` chooses another width
        tdforge: error: `16` is neither 4 binary digits nor a number that fits in 4 bits
        tdforge: error: `31=0` contradicts the bits before it
        tdforge: error: `0x12` is neither `HIGH...LOW=VALUE` nor up to 32 of `0`, `1` and `.`
        tdforge: error: no instruction has 3 bytes; the sizes are 2, 4
        tdforge: error: the prefix fixes a part of Inst{31}
        tdforge: error: the field has at most 12 bits
        tdforge: error: there is no `DecoderNamespace` "X", but there are ""
    "#]]
    .assert_eq(&mistakes.map(|words| ask(&wren, &format!("opcodes {words}"), "").errors()).concat());
}
