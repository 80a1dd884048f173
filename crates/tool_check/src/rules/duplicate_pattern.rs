use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;
use crate::finding::where_they_part;

pub const RULE: Rule = Rule {
    name: "duplicate-pattern",
    is_default: true,
    summary: "A pattern that repeats another",
    explanation: "\
It matches the same and gives the same as one that is tried earlier, under the same or fewer features.
It does no harm, unless it was copied in order to be changed.",
    bad: "
def : Pat<(xor GPR:$x, GPR:$y), (XOR $x, $y)>;
",
    good: "
def : Pat<(xor GPR:$x, -1), (SUB (ADDI R0, -1), $x)>;
",
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for shadowed in context.shadowed()?.iter().filter(|it| it.is_repeat) {
        let def = shadowed.pattern.record;
        let (own, other) = where_they_part(def, shadowed.winner.record);
        let warning = Diagnostic::warning(own, format!("{} repeats another", words::pattern(def)));
        let warning = match own == other {
            true => warning.note(None, "another turn of the same loop makes that one"),
            false => warning.note(other, "this one matches and gives the same, wherever that applies"),
        };
        findings.add(def, warning);
    }
    Ok(())
}
