//! What a build can count on in the generated files.

use crate::run::run;
use crate::wren::with;

/// Anonymous records of the kinds that comments name.
const ANONYMOUS: &str = r#"
class Ranged<int n> : AsmOperandClass { let Name = "Imm" # n; }
def imm3 : Operand<i32> { let ParserMatchClass = Ranged<3>; let MCOperandPredicate = [{ return true; }]; }
def SET3 : ImmediateForm<0x70, (outs GPR:$rd), (ins imm3:$imm), "set3 $rd, $imm"> { let ra = 0; }
def : InstAlias<"s3 $rd, $imm", (SET3 GPR:$rd, imm3:$imm)>;
def : TrapCause<"spare", 9>;
def : Pat<(rotl GPR:$a, ImmLeaf<i32, [{ return Imm > 7; }]>:$b), (ADDI $a, (HalfOf<3> imm:$b))> {
  let GISelShouldIgnore = 1;
}
def : Pat<(rotr GPR:$a, (ComplexPattern<i32, 1, "selectShift"> GPR:$b)), (ADD $a, $b)>;
"#;

#[test]
fn a_new_anonymous_record_changes_no_comment() {
    let actions = "asm-matcher asm-writer dag-isel searchable-tables disassembler emitter instr-info register-info \
        register-bank global-isel subtarget callingconv";
    for action in actions.split_whitespace() {
        let after = |count: usize| {
            let description = format!("foreach i = 0...{count} in def;\ninclude \"wren/Wren.td\"{ANONYMOUS}");
            run(&format!("-gen-{action}"), &description).output()
        };
        let (few, many) = (after(0), after(1000));
        // GlobalISel's format makes an identifier of a predicate's name.
        let mut lines =
            few.lines().zip(many.lines()).filter(|(few, _)| !few.contains("_Predicate_anonymous_"));
        assert_eq!(lines.find(|(few, many)| few != many), None, "{action}");
    }
}

#[test]
fn on_a_stream_the_register_files_come_in_llvm_tblgens_order() {
    let output = with("-gen-register-info", "").output();
    let titles =
        ["Register numbers", "Register declarations", "for the MC layer", "Register tables for code"];
    assert!(titles.map(|title| output.find(title).unwrap()).is_sorted());
}
