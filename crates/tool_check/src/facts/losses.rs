//! Bits of operands that are missing from `Inst`.

use td_records::{BitRun, Value};
use td_source::{Result, Span};

use super::encoded::{Encoded, OperandField, mask};
use super::overwrites::Overwrites;
use super::registers::Numbers;
use super::syntax;
use crate::Context;

pub struct Loss<'c, 'a, 'r> {
    pub encoded: &'c Encoded<'a, 'r>,
    pub field: OperandField<'r>,
    pub bits: u128,
    /// The `let`, if they were there before it.
    pub overwritten_at: Option<Span>,
}

/// The bits of a field that these bits hold.
fn bits_of(value: Value, wanted: &str) -> u128 {
    let runs = value.as_bits().into_iter().flat_map(|bits| bits.runs());
    runs.fold(0, |all, (_, run)| match run {
        BitRun::Field { name, first, len } if name == wanted => all | mask(first, len),
        _ => all,
    })
}

pub fn find<'c, 'a, 'r>(context: &'c Context<'a, 'r>) -> Result<Vec<Loss<'c, 'a, 'r>>> {
    let (mut overwrites, mut numbers) =
        (Overwrites::new(context.records, ["Inst"]), Numbers::new(context.models)?);
    let mut found = Vec::new();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_post_encoder()) {
        let overwritten = overwrites.of(encoded.def);
        for field in encoded.fields().filter(|field| !field.is_tied) {
            let declared = encoded.def.get(field.name).filter(|_| !encoded.is_variable);
            let runs = declared.and_then(Value::as_bits).into_iter().flat_map(|bits| bits.runs());
            let open = runs.fold(0, |all, (at, run)| match run {
                BitRun::Unset { len } => all | mask(at, len),
                _ => all,
            });
            let missing = open & !field.bits;
            if declared.is_some() && missing == 0 {
                continue;
            }
            let is_harmless = match (numbers.of(field.def), context.ranges.of_operand(field.def)) {
                (Some(registers), _) => registers.clash(field.bits).is_none(),
                (_, Some(range)) => range.bits() <= field.bits.count_ones(),
                _ => false,
            };
            let dropped = |old| bits_of(context.records.value(old), field.name) & missing;
            let inside = mask(field.bits.trailing_zeros() as usize, 128)
                & !mask(128 - field.bits.leading_zeros() as usize, 128);
            let is_printed =
                || syntax::operand_names(encoded.instruction.asm_string).any(|name| name == field.name);
            let (bits, overwritten_at) = match overwritten.iter().find(|it| dropped(it.old) != 0) {
                _ if is_harmless => continue,
                Some(overwrite) => (dropped(overwrite.old), Some(overwrite.span)),
                None if field.bits == 0 && is_printed() => (missing, None),
                None if missing & inside != 0 && !field.has_encoder => (missing & inside, None),
                None => continue,
            };
            found.push(Loss { encoded, field, bits, overwritten_at });
        }
    }
    Ok(found)
}
