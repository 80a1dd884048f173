//! How the bits of an encoding become the operands of an `MCInst`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::{BitRun, Field, Record, Records, Value};
use td_source::{Result, collect_all};

use super::DecoderOptions;
use crate::encodings::{Layout, Piece};
use crate::instructions::{Constraint, Instruction, Operands, SlotRef};

/// An operand type's `DecoderMethod`, if it has one.
pub fn own_method(operand_type: Record<'_>) -> Option<&str> {
    operand_type.get("DecoderMethod").and_then(Value::as_str).filter(|name| !name.is_empty())
}

/// What gives an operand's bits their meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading<'r> {
    /// They are an unsigned number.
    Immediate,
    /// A `DecoderMethod`.
    Method(&'r str),
    /// The target's decoder for this register class.
    Class(Record<'r>),
    /// The decoder for the class that this `RegClassByHwMode` has in the mode in force.
    ClassByMode(Record<'r>),
}

impl<'r> Reading<'r> {
    pub fn of(mut operand_type: Record<'r>) -> Result<Self> {
        if own_method(operand_type).is_none() && operand_type.is_a("RegisterOperand") {
            operand_type = operand_type.def("RegClass")?;
        }
        Ok(match own_method(operand_type) {
            Some(name) => Reading::Method(name),
            None if operand_type.is_a("RegisterClass") => Reading::Class(operand_type),
            None if operand_type.is_a("RegClassByHwMode") => Reading::ClassByMode(operand_type),
            None => Reading::Immediate,
        })
    }
}

/// Fills one slot, or all those of an operand whose slots have no names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OperandStep<'r> {
    pub name: &'r str,
    pub operand_type: Record<'r>,
    /// The flat numbers of the slots.
    pub slots: Range<usize>,
    pub pieces: SmallVec<[Piece<'r>; 2]>,
    /// The bits that the encoding fixes, if it fixes any. With no pieces either, the operand takes no bits at all.
    pub constant: Option<u64>,
    pub reading: Reading<'r>,
    /// Whether a refusal is final. If not, other encodings get their turn.
    pub complete: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Recipe<'r> {
    /// The encoding's `DecoderMethod` does it all.
    Method {
        name: &'r str,
        complete: bool,
    },
    Operands(Vec<OperandStep<'r>>),
}

/// Where one operand's value comes from.
#[derive(Clone, Default)]
struct Source<'r> {
    pieces: SmallVec<[Piece<'r>; 2]>,
    /// The bits that the encoding fixes, if it fixes any.
    constant: Option<u64>,
    /// Replaces the type's decoder, unless it is empty.
    decoder: &'r str,
}

/// The operands as their fields and types describe them. It serves also where the generated decoder has no recipe of
/// operands: for an encoding with a `DecoderMethod`, and for one that only the assembler knows.
pub fn described_steps<'r>(
    encoding: Record<'r>,
    instruction: &Instruction<'r>,
    layout: &Layout<'r>,
    variable_length: bool,
) -> Result<Vec<OperandStep<'r>>> {
    let mut reader = RecipeReader {
        needs_decoders: false,
        ..RecipeReader::new(encoding.records(), DecoderOptions::LENIENT)
    };
    match variable_length {
        true => reader.add_variable(encoding, instruction, layout)?,
        false => reader.add_fixed(encoding, &instruction.operands, layout)?,
    }
    Ok(reader.steps)
}

pub(super) struct RecipeReader<'r> {
    /// Whether it is an error that the generated code could not decode an operand.
    needs_decoders: bool,
    options: DecoderOptions,
    method: Field,
    /// Each with whether its refusal is final.
    types: FxHashMap<Record<'r>, (Reading<'r>, bool)>,
    steps: Vec<OperandStep<'r>>,
}

impl<'r> RecipeReader<'r> {
    pub fn new(records: &Records, options: DecoderOptions) -> Self {
        RecipeReader {
            needs_decoders: true,
            options,
            method: records.field("DecoderMethod"),
            types: FxHashMap::default(),
            steps: Vec::new(),
        }
    }

    pub fn read(
        &mut self,
        encoding: Record<'r>,
        instruction: &Instruction<'r>,
        layout: &Layout<'r>,
        variable_length: bool,
    ) -> Result<Recipe<'r>> {
        self.steps.clear();
        match encoding.string(self.method)? {
            "" if variable_length => self.add_variable(encoding, instruction, layout)?,
            "" => self.add_fixed(encoding, &instruction.operands, layout)?,
            name => return Ok(Recipe::Method { name, complete: encoding.bit("hasCompleteDecoder")? }),
        }
        Ok(Recipe::Operands(self.steps.drain(..).collect()))
    }

    fn reading(&mut self, operand_type: Record<'r>) -> Result<(Reading<'r>, bool)> {
        if let Some(&known) = self.types.get(&operand_type) {
            return Ok(known);
        }
        let complete = operand_type.get("hasCompleteDecoder").and_then(Value::as_bit).unwrap_or(true);
        Ok(*self.types.entry(operand_type).or_insert((Reading::of(operand_type)?, complete)))
    }

    fn add_fixed(
        &mut self,
        encoding: Record<'r>,
        operands: &Operands<'r>,
        layout: &Layout<'r>,
    ) -> Result<()> {
        let ties = tied_names(operands);
        collect_all(operands.iter().map(|operand| {
            let (name, def) = (operand.name, operand.def);
            let has_named_slots = !operand.slots[0].name.is_empty();
            if self.needs_decoders
                && operand.is_compound()
                && has_named_slots != (self.reading(def)?.0 == Reading::Immediate)
            {
                let problem = match has_named_slots {
                    true => "both named sub-operands and a `DecoderMethod`; drop one of the two",
                    false => {
                        "several parts; name them, as in `(type $a, $b):$name`, or give the type a \
                        `DecoderMethod`"
                    }
                };
                return Err(encoding
                    .error(format!("the operand `{def}:${name}` of `{encoding}` has {problem}"))
                    .into());
            }
            let mut add = |name: &'r str, def, slots| {
                let partner = ties.iter().rev().find(|tie| tie.0 == name).map(|tie| tie.1);
                self.add_operand(encoding, name, def, slots, fixed_source(encoding, layout, name, partner))
            };
            match has_named_slots {
                true => (operand.slots.iter().zip(operand.flat..))
                    .try_for_each(|(slot, flat)| add(slot.name, slot.def, flat..flat + 1)),
                false => add(name, def, operand.flat..operand.flat + operand.slots.len()),
            }
        }))
        .map(drop)
    }

    fn add_variable(
        &mut self,
        encoding: Record<'r>,
        instruction: &Instruction<'r>,
        layout: &Layout<'r>,
    ) -> Result<()> {
        let operands = &instruction.operands;
        let mut partners = vec![None; operands.len()];
        for (input, operand) in operands.iter().enumerate() {
            if let Some(output) = operand.tied_to().map(|flat| operands.locate(flat).operand) {
                (partners[input], partners[output]) = (Some(output), Some(input));
            }
        }
        let mut sources = vec![Source::default(); operands.slot_count()];
        for (&piece, coders) in layout.pieces.iter().zip(&layout.coders) {
            let at = operands.resolve(instruction.def, "Inst", piece.name, true)?;
            let source = &mut sources[operands.flat(at)];
            source.pieces.push(piece);
            if !coders.decoder.is_empty() {
                source.decoder = coders.decoder;
            }
            if let Some(operand) = partners[at.operand].filter(|&other| at.slot < operands[other].slots.len())
            {
                sources[operands.flat(SlotRef { operand, ..at })].pieces.push(piece);
            }
        }
        for (flat, source) in sources.into_iter().enumerate() {
            let at = operands.locate(flat);
            self.add_operand(
                encoding,
                operands[at.operand].name,
                operands.slot(at).def,
                flat..flat + 1,
                Some(source),
            )?;
        }
        Ok(())
    }

    fn add_operand(
        &mut self,
        encoding: Record<'r>,
        name: &'r str,
        operand_type: Record<'r>,
        slots: Range<usize>,
        source: Option<Source<'r>>,
    ) -> Result<()> {
        let Some(Source { pieces, constant, decoder }) = source else {
            if self.options.skips_operands_without_bits {
                return Ok(());
            }
            let error = encoding.error(format!("no bit of `{encoding}` encodes its operand `${name}`"));
            let advice = format!(
                "put a field `{name}` into `Inst`, declare `bits<0> {name}`, or set a `DecoderMethod`"
            );
            return Err(error.note(None, advice).into());
        };
        let (of_type, complete) = self.reading(operand_type)?;
        let reading = if decoder.is_empty() { of_type } else { Reading::Method(decoder) };
        match (&pieces[..], constant) {
            ([], None) if self.needs_decoders && reading == Reading::Immediate => {
                let message = format!(
                    "`${name}` of `{encoding}` has no bits, so `{operand_type}` needs a `DecoderMethod`"
                );
                return Err(encoding.error(message).into());
            }
            ([], Some(_)) if self.options.skips_constant_operands => {}
            _ => self.steps.push(OperandStep {
                name,
                operand_type,
                slots,
                pieces,
                constant,
                reading,
                complete,
            }),
        }
        Ok(())
    }
}

/// The names of tied slots, both ways round.
fn tied_names<'r>(operands: &Operands<'r>) -> Vec<(&'r str, &'r str)> {
    let name_of = |flat: usize| {
        let at = operands.locate(flat);
        Some(operands.slot(at).name).filter(|name| !name.is_empty()).unwrap_or(operands[at.operand].name)
    };
    let mut ties = Vec::new();
    for (input, slot) in operands.slots().enumerate() {
        if let Constraint::Tied(output) = slot.constraint {
            let (input, output) = (name_of(input), name_of(output as usize));
            ties.extend([(input, output), (output, input)]);
        }
    }
    ties
}

/// The bits of the field with the operand's name, or its partner's. `None` if there are none.
fn fixed_source<'r>(
    encoding: Record<'r>,
    layout: &Layout<'r>,
    name: &str,
    partner: Option<&str>,
) -> Option<Source<'r>> {
    let field = encoding.get(name).or_else(|| encoding.get(partner?))?;
    let mut source = Source::default();
    if let Some(bit) = field.as_bit() {
        return Some(Source { constant: Some(bit.into()), ..source });
    }
    if let Some(bits) = field.as_bits() {
        if bits.is_empty() {
            return Some(source);
        }
        source.constant =
            bits.runs().any(|(_, run)| matches!(run, BitRun::Known { .. })).then(|| bits.known_u64());
    }
    for &piece in layout.pieces.iter().filter(|piece| piece.name == name || Some(piece.name) == partner) {
        match source.pieces.last_mut() {
            Some(last) if last.at + last.width == piece.at && last.from + last.width == piece.from => {
                last.width += piece.width;
            }
            _ => source.pieces.push(piece),
        }
    }
    (source.constant.is_some() || !source.pieces.is_empty()).then_some(source)
}
