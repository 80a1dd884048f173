use llvm_model::instructions::Flag;
use rustc_hash::FxHashSet;
use td_records::{Record, Value};
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::encoded::Encoded;
use crate::facts::syntax::mnemonic;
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
same width, as `<12>`. C++ is taken to supply the rest if the instruction is assembler-only or has a
`DecoderMethod`, if neither the assembler nor a pattern makes it, if the field is declared as wide as all of
`Inst`, if a longer instruction with its mnemonic holds the whole type, or if one bit is missing and a
mnemonic such as `shl32` stands beside `shl`.",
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
    let all = context.encoded()?;
    let is_plain = |it: &&Encoded| {
        !it.has_post_encoder() && !it.has_own_decoder() && !it.instruction.is(Flag::AsmParserOnly)
    };
    for encoded in all.iter().filter(is_plain) {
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
            if !range.is_exact || range.bits() <= width || !is_binding {
                continue;
            }
            let declared = encoded.def.get(name).and_then(Value::as_bits).map_or(0, |bits| bits.len());
            let needs_another_word = declared.min(range.bits() as usize) >= encoded.layout.pattern.width;
            if needs_another_word || range.bits() == width + 1 && has_upper_half(all, encoded, width) {
                continue;
            }
            if has_long_form(all, encoded, field.def, range.bits()) {
                continue;
            }
            if context.can_make(encoded)? {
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

/// Whether another opcode stands for the top bit, as `shl32` does for a `shl` with 5 bits.
fn has_upper_half(all: &[Encoded], encoded: &Encoded, width: u32) -> bool {
    let wanted = format!("{}{}", mnemonic(encoded.instruction.asm_string), 1_u128 << width);
    all.iter().any(|other| mnemonic(other.instruction.asm_string) == wanted)
}

/// Whether a longer instruction with its mnemonic holds all of this type, so that C++ chooses between the two.
fn has_long_form<'r>(
    all: &[Encoded<'_, 'r>],
    encoded: &Encoded<'_, 'r>,
    ty: Record<'r>,
    needed: u32,
) -> bool {
    let longer = all.iter().filter(|other| other.layout.pattern.width > encoded.layout.pattern.width);
    let mut alike = longer
        .filter(|other| mnemonic(other.instruction.asm_string) == mnemonic(encoded.instruction.asm_string));
    alike.any(|other| other.fields().any(|field| field.def == ty && field.bits.count_ones() >= needed))
}
