//! Bits of operands that are missing from `Inst`.

use td_records::{BitRun, Record, Value};
use td_source::{Result, Span};

use super::encoded::{OperandField, mask};
use super::overwrites::{Overwrite, Overwrites};
use super::registers::Numbers;
use super::syntax;
use crate::Context;
use crate::finding::chain;

pub struct Loss<'r> {
    /// The instruction.
    pub def: Record<'r>,
    /// The operand's field, or else the instruction.
    pub declared_at: Span,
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

/// The bits of an operand's field that no `let` has fixed.
fn open_bits(field: Value) -> u128 {
    let runs = field.as_bits().into_iter().flat_map(|bits| bits.runs());
    runs.fold(field.is_unset().into(), |all, (at, run)| match run {
        BitRun::Unset { len } => all | mask(at, len),
        _ => all,
    })
}

/// From the lowest of these bits to the highest.
fn extent(bits: u128) -> u128 {
    mask(bits.trailing_zeros() as usize, 128) & mask(0, 128 - bits.leading_zeros() as usize)
}

pub fn find<'r>(context: &Context<'_, 'r>) -> Result<Vec<Loss<'r>>> {
    let (mut overwrites, mut numbers) =
        (Overwrites::new(context.records, ["Inst"]), Numbers::new(context.models)?);
    let mut found = Vec::new();
    for encoded in context.encoded()?.iter().filter(|it| !it.has_post_encoder()) {
        let (def, overwritten) = (encoded.instruction.def, overwrites.of(encoded.def));
        for field in encoded.fields().filter(|field| !field.is_tied) {
            let declared = encoded.def.get(field.name).filter(|_| !encoded.is_variable);
            let missing = declared.map_or(0, open_bits) & !field.bits;
            if missing == 0 && (declared.is_some() || field.bits != 0) {
                continue;
            }
            let is_register = numbers.of(field.def).is_some();
            // Whether values are confused, if they are known.
            let is_harmful = match (numbers.of(field.def), context.ranges.of_operand(field.def)) {
                (Some(registers), _) => Some(registers.clash(field.bits).is_some()),
                (_, range) => range.map(|range| range.bits() > field.bits.count_ones()),
            };
            let dropped = |old| bits_of(context.records.value(old), field.name) & missing;
            // A class or multiclass that narrows a field is written for a type that suits it.
            let is_in_plain_def =
                |overwrite: &Overwrite| !overwrite.is_inherited && chain(encoded.def).len() == 1;
            let is_wanted = || {
                let is_printed =
                    syntax::operand_names(encoded.instruction.asm_string).any(|it| it == field.name);
                is_printed
                    && encoded.is_ordinary()
                    && !encoded.has_own_decoder()
                    && !context.expects_operands_without_fields()
            };
            let gaps = missing & extent(field.bits);
            // A full format has no room for more of a register's number, so C++ keeps to those that fit.
            let is_cut_to_fit = || is_register && encoded.unset_bits().is_empty();
            let (bits, overwritten_at) =
                match (overwritten.iter().find(|it| dropped(it.old) != 0), is_harmful) {
                    (_, Some(false)) => continue,
                    (Some(overwrite), None) if !is_in_plain_def(overwrite) => continue,
                    (Some(overwrite), _) => (dropped(overwrite.old), Some(overwrite.span)),
                    (None, _) if field.bits == 0 && is_wanted() => (missing, None),
                    // Flags often have gaps. A bit that is there twice shows a slip.
                    (None, _)
                        if gaps != 0
                            && (field.repeats_a_bit
                                || is_harmful.is_some() && !field.has_encoder && !is_cut_to_fit()) =>
                    {
                        (gaps, None)
                    }
                    (None, _) => continue,
                };
            found.push(Loss { def, declared_at: encoded.place_of(field.name), field, bits, overwritten_at });
        }
    }
    Ok(found)
}
