use itertools::Itertools;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::Reader;
use crate::facts::words;
use crate::finding::Findings;
use crate::finding::chain;

pub const RULE: Rule = Rule {
    name: "alias-lacks-feature",
    is_default: true,
    summary: "An alias that lacks a feature its instruction needs",
    explanation: "\
The assembler tests an alias's own predicates, and not those of its instruction. So it accepts the alias
for a processor that does not have the instruction.",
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
    let (instructions, logic) = (context.models.instructions()?, context.logic());
    let aliases = context.models.aliases()?.iter().filter_map(|(_, alias)| alias.as_ref().ok());
    for alias in aliases.sorted_by_key(|alias| alias.def.serial()) {
        let (def, instruction) = (alias.def, instructions[alias.opcode].def);
        let given = logic.required_by(def, Reader::Assembler);
        let needed = logic.predicates_of(instruction).unique();
        let lacking = needed.filter(|it| logic.can_lack(given, logic.of(it.to_value(), Reader::Assembler)));
        let lacking = words::list(lacking.map(words::predicate));
        if !lacking.is_empty() {
            let message =
                format!("{} does not require {lacking}, as `{instruction}` does", words::subject(def));
            let warning = Diagnostic::warning(def.span(), message)
                .note(chain(instruction).pop(), format!("`{instruction}` is defined here"))
                .note(
                    None,
                    format!(
                        "the assembler accepts the alias without that; add {lacking} to its `Predicates`"
                    ),
                );
            findings.add(def, warning);
        }
    }
    Ok(())
}
