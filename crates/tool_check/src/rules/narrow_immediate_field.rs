use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::finding::Findings;
use crate::facts::losses;

pub const RULE: Rule = Rule {
    name: "narrow-immediate-field",
    is_default: true,
    summary: "An immediate whose field is narrower than its type allows",
    explanation: "\
Fewer of the operand's bits reach `Inst` than it takes to tell its values apart, so some are encoded as
others. The values come from the type's `ImmediateCode`, as far as that is made of `isInt`, `isUInt`,
`isShiftedInt`, `isShiftedUInt` and comparisons with numbers. For a type without code they come from a
name such as `simm12` or `u5imm`.",
    bad: r#"
def TRAP : WrenInst<0x60, (outs), (ins uimm16:$cause), "trap $cause"> {
  bits<12> cause;
  let Inst{23...0} = {0b000000000000, cause};
}
"#,
    good: r#"
def TRAP : WrenInst<0x60, (outs), (ins uimm16:$cause), "trap $cause"> {
  bits<16> cause;
  let Inst{23...0} = {0b00000000, cause};
}
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let losses = losses::find(context)?;
    let told: rustc_hash::FxHashSet<_> = losses.iter().map(|loss| (loss.encoded.def, loss.field.name)).collect();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_post_encoder()) {
        for field in encoded.fields().filter(|it| it.bits != 0 && !told.contains(&(encoded.def, it.name))) {
            let (def, name, ty, width) = (encoded.instruction.def, field.name, field.def, field.bits.count_ones());
            if let Some(range) = context.ranges.of_operand(ty).filter(|it| it.is_exact && it.bits() > width) {
                let message = format!("`{def}` encodes {width} bits of `${name}`, but a `{ty}` needs {}", range.bits());
                let warning = Diagnostic::warning(def.span(), message)
                    .note(encoded.def.field_span(name), format!("`{name}` is declared here"))
                    .note(ty.span(), format!("`{ty}` allows {range}; widen the field, or use a narrower type"));
                findings.add(def, warning);
            }
        }
    }
    Ok(())
}
