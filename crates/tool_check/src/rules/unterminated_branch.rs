use td_source::Result;

use super::Rule;
use crate::Context;
use crate::facts::terminators;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "unterminated-branch",
    is_default: false,
    summary: "A branch or return that is no terminator, and that no pattern selects",
    explanation: "\
As `contradictory-flags`, for an instruction that is no barrier either. Most of these are made only by the
assembler, or by a pass that runs after branches are analysed. It matters if earlier C++ makes one.",
    bad: r#"
let isBranch = 1 in
def BLT : ImmediateForm<0x52, (outs), (ins GPR:$rd, GPR:$ra, label:$imm), "blt $rd, $ra, $imm">;
"#,
    good: r#"
let isBranch = 1, isTerminator = 1 in
def BLT : ImmediateForm<0x52, (outs), (ins GPR:$rd, GPR:$ra, label:$imm), "blt $rd, $ra, $imm">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    terminators::find(context)?.iter().filter(|it| it.is_doubtful).for_each(|it| it.report(findings));
    Ok(())
}
