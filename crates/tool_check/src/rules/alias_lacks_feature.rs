use td_source::Result;

use super::Rule;
use crate::Context;
use crate::facts::alias_gaps;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "alias-lacks-feature",
    is_default: true,
    summary: "An alias that lacks a feature its instruction needs",
    explanation: "\
The assembler tests an alias's own predicates, and not those of its instruction. So it accepts the alias
for a processor that does not have the instruction. An alias whose predicates rule the feature out is
taken to mean that. One that has predicates need not also ask for the absence of a mode that no
processor starts in. Doubtful cases are for `alias-may-lack-feature`.",
    bad: r#"
def : InstAlias<"square $rd, $ra", (MUL GPR:$rd, GPR:$ra, GPR:$ra)>;
"#,
    good: r#"
def : InstAlias<"square $rd, $ra", (MUL GPR:$rd, GPR:$ra, GPR:$ra)>, Requires<[HasMul]>;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for gap in alias_gaps::find(context)?.iter().filter(|gap| !gap.is_doubtful) {
        findings.add(gap.alias, gap.warning());
    }
    Ok(())
}
