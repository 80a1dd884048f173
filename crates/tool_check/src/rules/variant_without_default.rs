use llvm_model::scheduling::always_holds;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "variant-without-default",
    is_default: false,
    summary: "A scheduling variant with no default",
    explanation: "\
If none of its predicates holds for an instruction, the class cannot be resolved, and the compiler stops
with \"Expected a variant SchedClass\". The rule cannot tell whether the predicates cover every case
between them.",
    bad: "
let SchedModel = SwiftModel in
def SwiftWriteClear : SchedWriteVariant<[SchedVar<MCSchedPredicate<IsClearing>, [SwiftWriteFree]>]>;
",
    good: "
let SchedModel = SwiftModel in
def SwiftWriteClear : SchedWriteVariant<[SchedVar<MCSchedPredicate<IsClearing>, [SwiftWriteFree]>,
                                         SchedVar<NoSchedPred, [WriteALU]>]>;
",
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for def in context.records.defs_of_optional("SchedVariant") {
        let mut has_default = false;
        for choice in def.defs("Variants")? {
            let predicate = choice.def("Predicate")?;
            has_default |= always_holds(predicate)?
                || predicate.string("Predicate").is_ok_and(|code| code.trim() == "true");
        }
        if !has_default {
            let warning =
                Diagnostic::warning(def.span(), format!("{} has no default variant", words::subject(def)));
            findings.add(def, warning.note(None, "end its list with `SchedVar<NoSchedPred, [...]>`"));
        }
    }
    Ok(())
}
