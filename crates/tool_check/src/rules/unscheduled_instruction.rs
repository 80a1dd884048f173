use llvm_model::instructions::Flag;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "unscheduled-instruction",
    is_default: false,
    summary: "An instruction with no scheduling class",
    explanation: "\
It has no `SchedRW`, no itinerary and no `InstRW`, in a target where others do, so schedulers guess its
cost. An empty `Sched<[]>`, `hasNoSchedulingInfo` and pseudo instructions are exempt. A complete machine
model makes it an error.",
    bad: r#"
let SchedRW = ?, Itinerary = NoItinerary in
def SAR : RegisterForm<0x17, "sar">;
"#,
    good: r#"
def SAR : RegisterForm<0x17, "sar">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let (classes, instructions) = (context.models.sched_classes()?, context.models.instructions()?.real());
    let (lacking, others): (Vec<_>, Vec<_>) =
        instructions.iter().partition(|it| classes.of(it.opcode).index() == 0);
    for instruction in lacking.into_iter().filter(|it| !others.is_empty() && !it.is(Flag::NoSchedulingInfo)) {
        let def = instruction.def;
        if def.get_set("SchedRW").is_none() && !instruction.is(Flag::AsmParserOnly) {
            let warning = Diagnostic::warning(def.span(), format!("`{def}` has no scheduling class"));
            findings.add(def, warning.note(None, "give it `Sched<[...]>`, an itinerary or an `InstRW`"));
        }
    }
    Ok(())
}
