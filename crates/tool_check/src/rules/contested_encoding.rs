use td_source::Result;

use super::Rule;
use crate::Context;
use crate::facts::twins;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "contested-encoding",
    is_default: false,
    summary: "An extension that seems to reuse bits on purpose",
    explanation: "\
As `duplicate-encoding`, for two in different `DecoderNamespace`s, in three cases. Each has a namespace and
a feature of its own, and no processor has both. Or one extension takes the bits of all the instructions of
another, which has several. Or it requires the other, and takes the bits of one without operands, such as
a hint. Nothing in the description keeps a user from enabling both.",
    bad: r#"
foreach name = ["Red", "Blue"] in {
  def Feature # name : SubtargetFeature<!tolower(name), "Has" # name, "true", name>;
  def Has # name : Predicate<"Subtarget->has" # name # "()">,
                 AssemblerPredicate<(all_of !cast<SubtargetFeature>("Feature" # name))>;
}
let DecoderNamespace = "Red" in def ROT : RegisterForm<0x70, "rot">, Requires<[HasRed]>;
let DecoderNamespace = "Blue" in def MIN : RegisterForm<0x70, "min">, Requires<[HasBlue]>;
"#,
    good: r#"
foreach name = ["Red", "Blue"] in {
  def Feature # name : SubtargetFeature<!tolower(name), "Has" # name, "true", name>;
  def Has # name : Predicate<"Subtarget->has" # name # "()">,
                 AssemblerPredicate<(all_of !cast<SubtargetFeature>("Feature" # name))>;
}
let DecoderNamespace = "Red" in def ROT : RegisterForm<0x70, "rot">, Requires<[HasRed]>;
let DecoderNamespace = "Blue" in def MIN : RegisterForm<0x71, "min">, Requires<[HasBlue]>;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for twins in twins::find(context)?.iter().filter(|twins| twins.are_rivals) {
        findings.add(twins.later.instruction.def, twins.warning());
    }
    Ok(())
}
