use td_source::{Diagnostic, Result, Severity};

use super::Rule;
use crate::Context;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "corrected-table",
    is_default: false,
    summary: "A place where llvm-tblgen would write a wrong table",
    explanation: "\
tdforge writes the table that the description means, so the two tools differ here. That matters to a
description that is also built with llvm-tblgen. The message gives the correction's name in
`docs/differences.md`. Only the build's own generators are asked.",
    bad: "
def : Pat<(i32 0xffffffff), (ADDI R0, -1)>;
",
    good: "
def : Pat<(i32 -1), (ADDI R0, -1)>;
",
    needs_target: false,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for correction in context.remarks.iter().filter(|remark| remark.severity == Severity::Correction) {
        let message = format!(
            "llvm-tblgen gets this wrong, and tdforge applies its correction `{}`",
            correction.message
        );
        findings.add_plain(Diagnostic::warning(correction.span, message));
    }
    Ok(())
}
