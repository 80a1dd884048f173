use llvm_model::instructions::Flag;
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::encoded::Encoded;
use crate::facts::logic::Reader;
use crate::facts::{syntax, words};
use crate::finding::Findings;
use crate::finding::where_they_part;

pub const RULE: Rule = Rule {
    name: "duplicate-syntax",
    is_default: true,
    summary: "Two instructions with the same text and different bits",
    explanation: "\
They have the same mnemonic, types of operand and features, so the assembler takes one for the other.
What the compiler selects then changes on the way through an assembly file. Instructions with an
`AsmMatchConverter`, a `DecoderMethod` or `HasPositionOrder` are exempt. So are assembler-only ones, which
are other spellings, and a target without an assembler.",
    bad: r#"
def SAR : RegisterForm<0x17, "shr">;
"#,
    good: r#"
def SAR : RegisterForm<0x17, "sar">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    if !context.may_build("gen-asm-matcher") {
        return Ok(());
    }
    let logic = context.logic();
    let [converter, ordered, variant] =
        ["AsmMatchConverter", "HasPositionOrder", "AsmVariantName"].map(|name| context.records.field(name));
    let mut first = FxHashMap::<_, &Encoded>::default();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_own_decoder()) {
        let (instruction, def) = (encoded.instruction, encoded.instruction.def);
        let is_special = def.string(converter).is_ok_and(|it| !it.is_empty())
            || def.bit(ordered) == Ok(true)
            || instruction.is(Flag::AsmParserOnly);
        if instruction.is(Flag::CodeGenOnly) || instruction.asm_string.trim().is_empty() || is_special {
            continue;
        }
        let operands = &instruction.operands;
        let type_of =
            |name: &str| operands.find(name).map_or(name.into(), |at| operands[at.operand].def.to_string());
        let text = syntax::normalized(instruction.asm_string, type_of);
        let key = (text, logic.required_by(def, Reader::Assembler), def.get(variant), encoded.mode);
        let earlier = *first.entry(key).or_insert(encoded);
        if earlier.layout.pattern.ones != encoded.layout.pattern.ones {
            let (own, other) = where_they_part(def, earlier.instruction.def);
            let (name, text) = (earlier.instruction.name, words::assembly(instruction.asm_string));
            let warning = Diagnostic::warning(
                own,
                format!("the assembler cannot tell `{def}` from `{name}`: both are {text}"),
            )
            .note(other, format!("`{name}` is defined here, with other bits"))
            .note(None, "change a mnemonic, or set `isCodeGenOnly` on the one that is not to be assembled");
            findings.add(def, warning);
        }
    }
    Ok(())
}
