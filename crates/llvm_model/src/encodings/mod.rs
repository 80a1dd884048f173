//! Where an instruction's fixed bits and operands lie in its encoding. The encoder and the decoder both read this.

mod bits;
mod variable;

use smallvec::SmallVec;
use td_records::{BitRun, Bits, Field, Record, Value};
use td_source::{Diagnostic, Result};

pub use bits::{BitPattern, BitRange, WideBits};

use crate::Models;
use crate::hw_modes::{ByHwMode, HwModes};
use crate::instructions::Instruction;

/// Adjacent bits that come from one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece<'r> {
    /// A field's name in a fixed-length encoding; `$operand` or `$operand.part` in a variable-length one.
    pub name: &'r str,
    /// Where it starts in the instruction.
    pub at: usize,
    /// Where it starts in the operand.
    pub from: usize,
    pub width: usize,
}

/// C++ functions that a variable-length encoding names for one piece. Empty for the operand's own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coders<'r> {
    pub encoder: &'r str,
    pub decoder: &'r str,
}

/// The contents of a field `Inst`.
#[derive(Clone, Debug, Default)]
#[doc(alias = "InstructionEncoding")]
pub struct Layout<'r> {
    pub pattern: BitPattern,
    /// Lowest first.
    pub pieces: SmallVec<[Piece<'r>; 8]>,
    /// One for each piece if the length is variable; otherwise empty.
    pub coders: Vec<Coders<'r>>,
}

/// Reads encodings on request: each is used once or twice, so none is kept.
pub struct Encodings {
    /// Whether `Inst` fields are dags, as opposed to bits.
    pub variable_length: bool,
    reversed: bool,
    inst: Field,
    by_mode: Field,
}

impl Encodings {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let records = models.records();
        let inst = records.field("Inst");
        let is_variable = |its: &Instruction| its.def.get(inst).is_some_and(|value| value.as_dag().is_some());
        let reversed = models.target()?.is_little_endian_encoding()?;
        let is_odd = |its: &&Instruction| its.def.bits(inst).is_ok_and(|bits| bits.len() % 2 == 1);
        if reversed && let Some(odd) = models.instructions()?.real().iter().find(is_odd) {
            models.warn(Diagnostic::correction("odd-width-reversal", odd.def.span()));
        }
        Ok(Encodings {
            variable_length: models.instructions()?.all().iter().any(is_variable),
            reversed,
            inst,
            by_mode: records.field("EncodingInfos"),
        })
    }

    /// The records that hold the instruction's `Inst` in each mode. `None` if it holds its only one itself.
    pub fn by_mode<'r>(
        &self,
        modes: &HwModes<'r>,
        of: &Instruction<'r>,
    ) -> Result<Option<ByHwMode<Record<'r>>>> {
        of.def.optional_def(self.by_mode)?.map(|select| modes.read(select, Ok)).transpose()
    }

    pub fn fixed_layout<'r>(&self, encoding: Record<'r>) -> Result<Layout<'r>> {
        self.require_inst(encoding)?;
        self.read_bits(encoding, encoding.bits(self.inst)?).map_err(|(at, source)| {
            let message = format!(
                "bit {at} of `Inst` in `{encoding}` comes from `{}`; it must be 0, 1, `?` or a bit of an operand",
                source.brief()
            );
            let advice = "to compute bits from an operand, give its type an `EncoderMethod`";
            encoding.field_error(self.inst, message).note(None, advice).into()
        })
    }

    pub fn variable_layout<'r>(&self, encoding: Record<'r>) -> Result<Layout<'r>> {
        self.require_inst(encoding)?;
        variable::read(encoding, encoding.dag(self.inst)?)
    }

    fn require_inst(&self, encoding: Record) -> Result<()> {
        if encoding.get(self.inst).is_some() {
            return Ok(());
        }
        let error = encoding.error(format!("`{encoding}` has no field `Inst`, so it cannot be encoded"));
        Err(error.note(None, "an instruction without an encoding needs `let isPseudo = true`").into())
    }

    /// Fails with the first bit that is computed from an open field, and the expression.
    fn read_bits<'r>(&self, encoding: Record, bits: Bits<'r>) -> Result<Layout<'r>, (usize, Value<'r>)> {
        let total = bits.len();
        let mut layout = Layout { pattern: BitPattern::open(total), ..Layout::default() };
        for (at, run) in bits.runs() {
            match run {
                BitRun::Known { bits, len } if self.reversed => {
                    let flipped = bits.reverse_bits() >> (32 - len);
                    layout.pattern.fix(BitRange { low: total - at - len, width: len }, flipped.into());
                }
                BitRun::Known { bits, len } => {
                    layout.pattern.fix(BitRange { low: at, width: len }, bits.into())
                }
                BitRun::Field { name, first, len } if self.reversed => {
                    for bit in 0..len {
                        let piece = Piece { name, at: total - 1 - at - bit, from: first + bit, width: 1 };
                        match layout.pieces.last_mut() {
                            Some(last)
                                if (last.name, last.at, last.from)
                                    == (name, piece.at + 1, piece.from + 1) =>
                            {
                                *last = Piece { width: last.width + 1, ..piece };
                            }
                            _ => layout.pieces.push(piece),
                        }
                    }
                }
                BitRun::Field { name, first, len } => {
                    layout.pieces.push(Piece { name, at, from: first, width: len })
                }
                BitRun::Unresolved { source, .. } if computes_from_operand(encoding, source) => {
                    return Err((at, source));
                }
                BitRun::Unset { .. } | BitRun::Unresolved { .. } => {}
            }
        }
        if self.reversed {
            layout.pieces.reverse();
        }
        Ok(layout)
    }
}

/// Whether an unresolved expression reads bits that are left open for an operand. One with a `?` in it is taken to have
/// chosen that, since a bit keeps its expression when the result is `?`.
fn computes_from_operand(encoding: Record, expression: Value) -> bool {
    let text = expression.to_string();
    let is_open = |name: &str| {
        let (value, declared) = (encoding.get(name), encoding.field_type(name));
        value.is_some_and(|value| match value.as_bits() {
            Some(bits) => bits.any_unset(),
            None => value.as_bit().is_none() && declared.is_some_and(|its| its.to_string() == "bit"),
        })
    };
    !text.contains('?') && text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(is_open)
}
