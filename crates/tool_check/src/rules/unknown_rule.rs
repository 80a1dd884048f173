use td_source::{Diagnostic, Result, Severity};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::silence::allowances;

pub const RULE: Rule = Rule {
    name: "unknown-rule",
    is_default: true,
    summary: "A comment that allows a rule which does not exist",
    explanation: "\
Such a comment silences nothing.",
    bad: "
// tdforge: allow(duplicate-patterns)
def Anything;
",
    good: "
// tdforge: allow(duplicate-pattern)
def Anything;
",
    needs_target: false,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let sources = context.records.sources();
    for allowance in sources.files().iter().flat_map(|file| allowances(file, sources)) {
        if let Err(error) = Rule::named(allowance.rule) {
            findings.add_plain(Diagnostic {
                severity: Severity::Warning,
                span: Some(allowance.span),
                ..error
            });
        }
    }
    Ok(())
}
