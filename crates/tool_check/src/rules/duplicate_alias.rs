use itertools::Itertools;
use llvm_model::aliases::{Alias, AliasValue};
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::logic::Reader;
use crate::facts::{syntax, words};
use crate::finding::Findings;
use crate::finding::where_they_part;

pub const RULE: Rule = Rule {
    name: "duplicate-alias",
    is_default: true,
    summary: "An alias that repeats another",
    explanation: "\
It has the same text and the same result as another, which applies wherever it does. It does no harm,
unless it was copied in order to be changed.",
    bad: r#"
def : InstAlias<"neg $d, $s", (SUB GPR:$d, R0, GPR:$s)>;
"#,
    good: r#"
def : InstAlias<"negate $d, $s", (SUB GPR:$d, R0, GPR:$s), 0>;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let logic = context.logic();
    let priority = |def: Record| def.int("EmitPriority").unwrap_or(1);
    let covers = |wide, narrow| {
        let [given, wanted] = [narrow, wide].map(|def| logic.required_by(def, Reader::Assembler));
        priority(wide) >= priority(narrow) && logic.implies(given, wanted)
    };
    let mut alike = FxHashMap::<_, Vec<Record>>::default();
    let aliases = context.models.aliases()?.iter().filter_map(|(_, alias)| alias.as_ref().ok());
    for alias in aliases.sorted_by_key(|alias| alias.def.serial()) {
        let settings = ["AsmVariantName", "UseInstAsmMatchConverter"].map(|field| alias.def.get(field));
        let earlier = alike.entry((alias.opcode, meaning(alias), settings)).or_default();
        let repeats =
            earlier.iter().find(|&&other| covers(other, alias.def)).map(|&other| (alias.def, other));
        let replaces =
            || earlier.iter().find(|&&other| covers(alias.def, other)).map(|&other| (other, alias.def));
        if let Some((needless, kept)) = repeats.or_else(replaces) {
            let (own, other) = where_they_part(needless, kept);
            let warning = Diagnostic::warning(own, format!("{} repeats another", words::subject(needless)))
                .note(other, "this one has the same text and result, wherever that applies");
            findings.add(needless, warning);
            earlier.retain(|&other| other != needless);
        }
        earlier.extend(repeats.is_none().then_some(alias.def));
    }
    Ok(())
}

/// Its text and its result, with numbers for its operands' names.
fn meaning(alias: &Alias) -> String {
    let is_named =
        |value: &AliasValue, wanted: &str| matches!(value, AliasValue::Named { name, .. } if *name == wanted);
    let number =
        |name: &str| format!("{:?}", alias.arguments.iter().position(|it| is_named(&it.value, name)));
    let arguments = alias.arguments.iter().map(|argument| match argument.value {
        AliasValue::Named { name, def } => format!("{def}:{}", number(name)),
        AliasValue::Immediate(value) => value.to_string(),
        AliasValue::Register(register) => register.map_or("", Record::name).into(),
    });
    std::iter::once(syntax::normalized(alias.asm_string, number)).chain(arguments).join("\0")
}
