use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::facts::registers::Numbers;
use crate::facts::{losses, words};

pub const RULE: Rule = Rule {
    name: "narrow-register-field",
    is_default: true,
    summary: "A register field that cannot tell the registers of its class apart",
    explanation: "\
Two registers of the operand's class have different `HWEncoding`s, but are alike in the bits that reach
`Inst`. The allocator may choose either. Operands with an `EncoderMethod` are exempt.",
    bad: r#"
def PUSH : WrenInst<0x60, (outs), (ins GPR:$rs), "push $rs"> {
  bits<3> rs;
  let Inst{23...3} = 0;
  let Inst{2...0} = rs;
}
"#,
    good: r#"
def PUSH : WrenInst<0x60, (outs), (ins Scratch:$rs), "push $rs"> {
  bits<3> rs;
  let Inst{23...3} = 0;
  let Inst{2...0} = rs;
}
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let (losses, mut numbers) = (losses::find(context)?, Numbers::new(context.models)?);
    let told: rustc_hash::FxHashSet<_> = losses.iter().map(|loss| (loss.encoded.def, loss.field.name)).collect();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_post_encoder()) {
        let plain = encoded.fields().filter(|field| field.bits != 0 && !field.has_encoder);
        for field in plain.filter(|field| !told.contains(&(encoded.def, field.name))) {
            let Some([(a, first), (b, second)]) = numbers.of(field.def).and_then(|it| it.clash(field.bits)) else { continue };
            let (def, name, ty) = (encoded.instruction.def, field.name, field.def);
            let message = format!("`{def}` encodes `{a}` and `{b}` alike in `${name}`, a `{ty}`");
            let reason = format!("they are {first} and {second}, and `Inst` has only {}", words::bits_of(field.bits));
            let warning = Diagnostic::warning(def.span(), message).note(encoded.def.field_span(name), reason);
            findings.add(def, warning.note(None, "widen the field, or use a smaller class"));
        }
    }
    Ok(())
}
