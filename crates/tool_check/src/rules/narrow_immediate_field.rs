use rustc_hash::FxHashSet;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "narrow-immediate-field",
    is_default: true,
    summary: "An immediate whose field is narrower than its type allows",
    explanation: "\
Fewer of the operand's bits reach `Inst` than it takes to tell its values apart, so some are encoded as
others. The values come from the type's `ImmediateCode`, as far as that is made of `isInt`, `isUInt`,
`isShiftedInt`, `isShiftedUInt` and comparisons with numbers. For a type without code they come from a
name such as `simm12` or `u5imm`. If that has an `EncoderMethod`, its `DecoderMethod` must end in the
same width, as `<12>`.",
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
    let told: FxHashSet<_> = context.losses()?.iter().map(|loss| (loss.def, loss.field.name)).collect();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_post_encoder()) {
        let def = encoded.instruction.def;
        for field in encoded.fields().filter(|it| it.bits != 0 && !told.contains(&(def, it.name))) {
            let (name, width) = (field.name, field.bits.count_ones());
            let Some(range) = context.ranges.of_operand(field.def) else { continue };
            // An encoder may map several numbers to one, unless the type's own test or decoder asks for so many bits.
            let decodes_all = || {
                field
                    .def
                    .string("DecoderMethod")
                    .is_ok_and(|name| name.ends_with(&format!("<{}>", range.bits())))
            };
            let is_binding = !field.has_encoder
                || range.fills_its_bits()
                    && (context.ranges.of_predicate(field.def).is_some() || decodes_all());
            if range.is_exact && range.bits() > width && is_binding {
                let (ty, noun) = (words::operand_type(field.def), if width == 1 { "bit" } else { "bits" });
                let message = format!(
                    "`{def}` encodes {width} {noun} of `${name}`, but a `{ty}` needs {}",
                    range.bits()
                );
                let warning = Diagnostic::warning(def.span(), message)
                    .note(encoded.def.field_span(name), format!("`{name}` is declared here"))
                    .note(None, format!("`{ty}` allows {range}; widen the field, or use a narrower type"));
                findings.add(def, warning);
            }
        }
    }
    Ok(())
}
