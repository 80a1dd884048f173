use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::Reader;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "mismatched-predicate",
    is_default: true,
    summary: "A predicate that tests one feature for the selector and another for the assembler",
    explanation: "\
This is what a copied predicate looks like when only one of its halves was changed. It is reported if
both conditions are made of features, and neither implies the other.",
    bad: r#"
def FeatureDiv : SubtargetFeature<"div", "HasDiv", "true", "Division">;
def HasDiv : Predicate<"Subtarget->hasDiv()">, AssemblerPredicate<(all_of FeatureMul)>;
"#,
    good: r#"
def FeatureDiv : SubtargetFeature<"div", "HasDiv", "true", "Division">;
def HasDiv : Predicate<"Subtarget->hasDiv()">, AssemblerPredicate<(all_of FeatureDiv)>;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let logic = context.logic();
    for def in context.records.defs_of_optional("Predicate") {
        let [code, features] = [Reader::Selector, Reader::Assembler].map(|it| logic.of(def.to_value(), it));
        if logic.is_of_features(code) && logic.can_lack(code, features) && logic.can_lack(features, code) {
            let (code, features) = (def.string("CondString")?, def.value("AssemblerCondDag")?.brief());
            let message =
                format!("`{def}` tests `{code}` for the selector, but `{features}` for the assembler");
            let outcome =
                "each can hold without the other, so the compiler may emit what the assembler refuses";
            findings.add(def, Diagnostic::warning(def.span(), message).note(None, outcome));
        }
    }
    Ok(())
}
