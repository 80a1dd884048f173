use td_source::{Result, Severity};

use super::Rule;
use crate::Context;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "build-warning",
    is_default: true,
    summary: "A warning that the build prints too",
    explanation: "\
The evaluation and the generators have warnings of their own. They count as findings, so that `--allow`,
a comment and `--since` apply to them.",
    bad: "
class Cost<int cycles, int units> { int Cycles = cycles; }
def Cheap : Cost<1, 1>;
",
    good: "
class Cost<int cycles> { int Cycles = cycles; }
def Cheap : Cost<1>;
",
    needs_target: false,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let warnings = context.remarks.iter().filter(|remark| remark.severity == Severity::Warning);
    warnings.for_each(|warning| findings.add_plain(warning.clone()));
    Ok(())
}
