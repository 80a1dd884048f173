use itertools::Itertools;
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::{Logic, Reader};
use crate::facts::{selections, words};
use crate::finding::Findings;
use crate::finding::chain;

pub const RULE: Rule = Rule {
    name: "contradictory-predicates",
    is_default: true,
    summary: "Predicates that cannot hold together",
    explanation: "\
An instruction, pattern or alias whose predicates contradict each other is never used. A pattern whose
predicates contradict those of its instruction selects it only where it does not exist.",
    bad: r#"
def NoMul : Predicate<"!Subtarget->hasMul()">;
def : Pat<(mul GPR:$a, 2), (SHLI $a, 1)>, Requires<[HasWide, NoMul]>;
"#,
    good: r#"
def NoMul : Predicate<"!Subtarget->hasMul()">;
def : Pat<(mul GPR:$a, 2), (SHLI $a, 1)>, Requires<[NoMul]>;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let logic = context.logic();
    let users = ["Instruction", "Pattern", "InstAlias"].map(|class| context.records.defs_of_optional(class));
    let is_void = |def| logic.never_holds(logic.required_by(def, Reader::Selector));
    for def in users.into_iter().flatten().filter(|&def| is_void(def)).sorted_by_key(|def| def.serial()) {
        // One that is false by itself switches something off on purpose.
        let culprits = fewest_that_clash(logic, logic.predicates_of(def).collect());
        if culprits.len() > 1 {
            let culprits = words::list(culprits.into_iter().map(words::predicate));
            let message = format!("{} never applies: {culprits} cannot hold together", words::subject(def));
            findings.add(def, Diagnostic::warning(def.span(), message));
        }
    }
    for (def, instruction) in selections::all(context)? {
        // Predicates without an assembler's condition may only choose among instructions that all exist.
        let both = [logic.required_by(def, Reader::Both), logic.required_by(instruction, Reader::Assembler)];
        if logic.never_holds(logic.all(both)) && !both.iter().any(|&it| logic.never_holds(it)) {
            let all = logic.predicates_of(def).chain(logic.predicates_of(instruction)).collect();
            let culprits = words::list(fewest_that_clash(logic, all).into_iter().map(words::predicate));
            let message =
                format!("{} applies only where `{instruction}` does not exist", words::subject(def));
            let warning = Diagnostic::warning(def.span(), message)
                .note(chain(instruction).pop(), format!("`{instruction}` is defined here"))
                .note(None, format!("{culprits} cannot hold together"));
            findings.add(def, warning);
        }
    }
    Ok(())
}

fn fewest_that_clash<'r>(logic: &Logic<'r>, mut predicates: Vec<Record<'r>>) -> Vec<Record<'r>> {
    for at in (0..predicates.len()).rev() {
        let removed = predicates.remove(at);
        if !logic.never_holds(logic.all(predicates.iter().map(|it| logic.of(it.to_value(), Reader::Both)))) {
            predicates.insert(at, removed);
        }
    }
    predicates
}
