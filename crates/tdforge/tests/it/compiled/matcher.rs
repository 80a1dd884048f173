//! `MatchInstructionImpl` gives each operand its own value or its default, whichever others are left out.

use super::run_cpp;
use crate::machine_code::bare_with;

const DESCRIPTION: &str = r#"foreach name = ["Low", "High"] in
      def name : Operand<i32> { let ParserMatchClass = Optional<name>; }
    def I : Op<"go $low $a $high $b", (ins Low:$low, GR32:$a, High:$high, GR32:$b)>;"#;

const OPTIONAL: &str =
    "class Optional<string name> : AsmOperandClass { let Name = name; let IsOptional = 1; }";

#[test]
fn omitted_operands_get_defaults_and_surplus_ones_are_refused() {
    let mut program = include_str!("parser.h").to_owned();
    let mut files = vec![
        ("llvm/Support/Debug.h".to_owned(), String::new()),
        ("llvm/Support/Format.h".into(), String::new()),
    ];
    let mut calls = String::new();
    for (release, first, near) in (0..8).map(|bits| (22 + bits / 4, bits / 2 % 2, bits % 2)) {
        let settings = format!("HasMnemonicFirst = {first}, ReportMultipleNearMisses = {near}");
        let code = bare_with(
            &format!("-gen-asm-matcher --llvm={release}"),
            "T",
            "",
            &settings,
            &[OPTIONAL, DESCRIPTION].concat(),
        )
        .output();
        let name = format!("matcher{release}{first}{near}");
        program += &format!(
            r#"namespace {name} {{
                 struct TAsmParser : MCTargetAsmParser {{
                   #define GET_ASSEMBLER_HEADER
                   #include "{name}.inc"
                 }};
                 #define GET_MATCHER_IMPLEMENTATION
                 #include "{name}.inc"
               }}
            "#
        );
        calls += &format!("tryAll<{name}::TAsmParser, {near}>();");
        files.push((name + ".inc", code));
    }
    let files: Vec<_> = files.iter().map(|(name, code)| (&**name, &**code)).collect();
    // The registers are 1 and 2, the written numbers 5 and 50, and their defaults 0 and 99.
    let wanted = "5,1,50,2, 0,1,50,2, 5,1,99,2, 0,1,99,2, refused refused refused \n";
    assert_eq!(run_cpp(&format!("{program} int main() {{ {calls} }}"), &files), wanted.repeat(8));
}
