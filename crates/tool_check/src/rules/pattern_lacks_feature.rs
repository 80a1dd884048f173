use itertools::Itertools;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::{Formula, Reader};
use crate::facts::{selections, words};
use crate::finding::Findings;
use crate::finding::chain;

pub const RULE: Rule = Rule {
    name: "pattern-lacks-feature",
    is_default: false,
    summary: "A pattern that lacks its instruction's predicate",
    explanation: "\
The selector tests a pattern's own predicates, and not those of the instructions in its result. Often
the legalizer makes up for that, because a type or an operation is legal only with the feature; the
description does not show it.",
    bad: "
def : Pat<(shl GPR:$a, (i32 1)), (MUL $a, (ADDI R0, 2))>;
",
    good: "
def : Pat<(shl GPR:$a, (i32 1)), (MUL $a, (ADDI R0, 2))>, Requires<[HasMul]>;
",
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let logic = context.logic();
    for (def, instruction) in selections::all(context)? {
        let needed = logic.predicates_of(instruction).unique();
        let tested = needed.filter(|it| logic.of(it.to_value(), Reader::Selector) != Formula::TRUE);
        let lacking = words::list(tested.filter(|&it| logic.lacks(def, it)).map(words::predicate));
        if !lacking.is_empty() {
            let message =
                format!("{} does not require {lacking}, as `{instruction}` does", words::subject(def));
            let warning = Diagnostic::warning(def.span(), message)
                .note(chain(instruction).pop(), format!("`{instruction}` is defined here"));
            findings.add(def, warning);
        }
    }
    Ok(())
}
