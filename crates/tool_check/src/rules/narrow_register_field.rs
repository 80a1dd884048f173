use rustc_hash::{FxHashMap, FxHashSet};
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::encoded::OperandField;
use crate::facts::registers::Numbers;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "narrow-register-field",
    is_default: true,
    summary: "A register field that cannot tell the registers of its class apart",
    explanation: "\
Two registers of the operand's class have different `HWEncoding`s, but are alike in the bits that reach
`Inst`. The allocator may choose either. Operands with an `EncoderMethod` are exempt, and those with a
`DecoderMethod` may leave out low bits. A pair of registers that three or more formats confuse is exempt,
since C++ then renumbers them. So is an instruction that has no text, or that neither the assembler nor a
pattern makes.",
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

/// If this many formats confuse the same two registers, C++ is taken to renumber them.
const HABIT: usize = 3;

/// Whether the lowest bit is left out, and C++ works it out again.
fn has_implied_low_bit(field: &OperandField) -> bool {
    field.bits & 1 == 0 && field.def.string("DecoderMethod").is_ok_and(|name| !name.is_empty())
}

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let told: FxHashSet<_> = context.losses()?.iter().map(|loss| (loss.def, loss.field.name)).collect();
    let (mut numbers, mut found) = (Numbers::new(context.models)?, Vec::new());
    let mut formats = FxHashMap::<_, FxHashSet<_>>::default();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_post_encoder()) {
        let plain =
            encoded.fields().filter(|field| field.bits != 0 && !field.has_encoder && !field.has_gap());
        let plain = plain.filter(|field| !has_implied_low_bit(field));
        for field in plain.filter(|field| !told.contains(&(encoded.instruction.def, field.name))) {
            if let Some(pair) = numbers.of(field.def).and_then(|it| it.clash(field.bits)) {
                let declared = encoded.place_of(field.name);
                formats.entry(pair).or_default().insert(declared);
                // One without text is turned into another before it is encoded.
                if !encoded.instruction.asm_string.is_empty() && context.can_make(encoded)? {
                    found.push((encoded.instruction.def, field, declared, pair));
                }
            }
        }
    }
    found.retain(|(.., pair)| formats[pair].len() < HABIT);
    for (def, field, declared, [(a, first), (b, second)]) in found {
        let (name, ty) = (field.name, words::operand_type(field.def));
        let message = format!("`{def}` encodes `{a}` and `{b}` alike in `${name}`, a `{ty}`");
        let reason =
            format!("they are {first} and {second}, and `Inst` has only {}", words::bits_of(field.bits));
        let warning = Diagnostic::warning(def.span(), message).note(declared, reason);
        findings.add(def, warning.note(None, "widen the field, or use a smaller class"));
    }
    Ok(())
}
