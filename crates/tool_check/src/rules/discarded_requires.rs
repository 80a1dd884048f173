use td_records::Record;
use td_records::store::Event;
use td_source::{Diagnostic, Result, Span};

use super::Rule;
use crate::Context;
use crate::facts::discards::{self, Discard, Origin};
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "discarded-requires",
    is_default: true,
    summary: "A `Requires<…>` or `let Predicates` that another one discards",
    explanation: "\
A list of predicates replaces the one before it; the two are never joined. A `let` around a def comes
after all its parents, and an inner `let` after an outer. What has lost a predicate is selected and
assembled without that feature. A predicate is not reported if the final list implies it or rules it
out, or if it is a template argument that has no value yet. Nor is that of an outer `let` or of a base
class, if every processor that meets the final list has it. Doubtful cases are for `overridden-requires`.",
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
    for discard in discards::find(context).into_iter().filter(|it| !it.is_doubtful) {
        let Discard { def, origin, given_at, overwrite, .. } = discard;
        let lost = words::list(discard.lost.iter().map(|&it| words::predicate(it)));
        let message = format!("{} does not require {lost}", words::subject(def));
        // Of several `let`s around a def, the innermost has the last word.
        let store = context.records.store();
        let last = def.field_span(store.symbols.get(overwrite.field)).filter(|&span| span != given_at);
        let replaced_at = last.filter(|_| origin != Origin::OuterLet).unwrap_or(overwrite.span);
        let warning = match origin {
            Origin::Requires => {
                let statement = statement_of(def, given_at);
                let warning =
                    Diagnostic::warning(statement, message).label(given_at, "this list is discarded");
                warning.note(replaced_at, format!("this comes later, and replaces the list; add {lost} here"))
            }
            _ => Diagnostic::warning(replaced_at, message)
                .label(replaced_at, format!("this replaces an earlier list; add {lost} here"))
                .note(given_at, "the earlier list is here"),
        };
        findings.add(def, warning.note(None, "it is used whether or not that holds"));
    }
    Ok(())
}

/// The `def` or `defm` that has this parent, or else the parent itself.
fn statement_of(def: Record, parent: Span) -> Span {
    let store = def.records().store();
    let steps = store.history.walk(store.record(def.id()).history).skip_while(|step| step.span != parent);
    let mut made =
        steps.filter(|step| matches!(step.event, Event::Begin | Event::Defm(_) | Event::IndirectDefm(_)));
    made.next().map_or(parent, |step| step.span)
}
