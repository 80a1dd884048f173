use itertools::Itertools;
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::{Formula, Logic, Reader};
use crate::facts::words;
use crate::finding::Findings;
use crate::finding::chain;

pub const RULE: Rule = Rule {
    name: "alias-lacks-feature",
    is_default: true,
    summary: "An alias that lacks a feature its instruction needs",
    explanation: "\
The assembler tests an alias's own predicates, and not those of its instruction. So it accepts the alias
for a processor that does not have the instruction. An alias whose predicates rule the feature out is
taken to mean that. One that has predicates need not also ask for the absence of a mode that no
processor starts in.",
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

        let needed = logic.predicates_of(instruction).unique();
        let lacking = needed.filter(|&it| is_lacking(logic, def, it));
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

fn is_lacking<'r>(logic: &Logic<'r>, alias: Record<'r>, predicate: Record<'r>) -> bool {
    let (given, needed) =
        (logic.required_by(alias, Reader::Assembler), logic.of(predicate.to_value(), Reader::Assembler));
    let is_ruled_out = || logic.never_holds(logic.all([logic.required_by(alias, Reader::Both), needed]));
    let is_absence_of_mode =
        || logic.holds_without_features(needed) && logic.processors_imply(Formula::TRUE, needed);
    logic.can_lack(given, needed) && !is_ruled_out() && (given == Formula::TRUE || !is_absence_of_mode())
}
