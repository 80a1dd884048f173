use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::facts::discards::{self, Origin};
use crate::facts::words;

pub const RULE: Rule = Rule {
    name: "discarded-requires",
    is_default: true,
    summary: "A `Requires<…>` or `let Predicates` that another one discards",
    explanation: "\
A list of predicates replaces the one before it; the two are never joined. A `let` around a def comes
after all its parents, and an inner `let` after an outer. What has lost a predicate is selected and
assembled without that feature. A predicate is not reported if the final list implies it or rules it
out, or if it is a template argument that has no value yet. Nor is that of an outer `let`, if every
processor that meets the inner one has it.",
    bad: r#"
let Predicates = [HasMul] in
def MULH : RegisterForm<0x32, "mulh">, Requires<[HasWide]>;
"#,
    good: r#"
let Predicates = [HasMul, HasWide] in
def MULH : RegisterForm<0x32, "mulh">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for discard in discards::find(context).into_iter().filter(|it| it.origin != Origin::Inherited) {
        let (subject, lost) = (words::subject(discard.def), words::list(discard.lost.iter().map(|&it| words::predicate(it))));
        let message = format!("{subject} does not require {lost}");
        let (given, replaced) = (discard.given_at, discard.overwrite.span);
        let warning = if discard.origin == Origin::OuterLet {
            Diagnostic::warning(replaced, message)
                .note(given, "the inner `let` replaces this list, and does not add to it")
                .note(None, format!("it applies without that; add {lost} to the inner list"))
        } else {
            let what = if discard.overwrite.is_by_let { "`let`" } else { "parent" };
            Diagnostic::warning(given, message)
                .note(replaced, format!("this {what} comes later, and replaces the list"))
                .note(None, format!("it applies without that; add {lost} to the list that comes last"))
        };
        findings.add(discard.def, warning);
    }
    Ok(())
}
