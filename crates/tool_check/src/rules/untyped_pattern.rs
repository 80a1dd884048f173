use llvm_model::patterns::diagnostic_at_word;
use td_source::{Result, Severity};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "untyped-pattern",
    is_default: true,
    summary: "A pattern that is left out of the selector, since a type stays unknown",
    explanation: "\
Every node of a pattern needs a type. If nothing says what one is, as for the result of `IMPLICIT_DEF`
or `COPY_TO_REGCLASS` inside another such instruction, the pattern is dropped without a word.",
    bad: "
def : Pat<(i64 (zext (sub GPR:$a, GPR:$b))),
          (REG_SEQUENCE PairGPR, (COPY_TO_REGCLASS (SUB $a, $b), Scratch), sub_even, (i32 R0), sub_odd)>;
",
    good: "
def : Pat<(i64 (zext (sub GPR:$a, GPR:$b))),
          (REG_SEQUENCE PairGPR, (i32 (COPY_TO_REGCLASS (SUB $a, $b), Scratch)), sub_even, (i32 R0), sub_odd)>;
",
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for untyped in &context.models.written_patterns()?.untyped {
        let (def, word) = (context.records.record(untyped.record), &untyped.word);
        let (problem, advice) = match untyped.is_impossible {
            true => (format!("no type suits `{word}`"), "check the types of its operands".into()),
            false => (format!("`{word}` has no type"), format!("give it one, as in `(i32 ({word} ...))`")),
        };
        let message = format!("{} is left out of the selector: {problem}", words::pattern(def));
        let mut warning = diagnostic_at_word(Severity::Warning, def, word, message);
        warning.notes.clear();
        findings.add(def, warning.note(None, advice));
    }
    Ok(())
}
