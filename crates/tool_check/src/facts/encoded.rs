//! Each encoding of each instruction that has one.

use itertools::Itertools;
use llvm_model::Models;
use llvm_model::encodings::{Layout, Piece};
use llvm_model::hw_modes::HwModeId;
use llvm_model::instructions::{Constraint, Flag, Instruction, Slot, SlotRef};
use smallvec::SmallVec;
use td_records::Record;
use td_source::{Result, Span};

pub struct Encoded<'a, 'r> {
    pub instruction: &'a Instruction<'r>,
    /// The record with the `Inst`.
    pub def: Record<'r>,
    /// `None` for all.
    pub mode: Option<HwModeId>,
    /// Its width is that of `Size`, if that is less.
    pub layout: Layout<'r>,
    pub is_variable: bool,
}

/// In the order written. Those that cannot be read are left to the generators.
pub fn read_all<'a, 'r>(models: &'a Models<'r>) -> Result<Vec<Encoded<'a, 'r>>> {
    let (encodings, modes) = (models.encodings()?, models.hw_modes()?);
    let (inst, size) = (models.records().field("Inst"), models.records().field("Size"));
    let read = |instruction, def: Record<'r>, mode| {
        let is_variable = def.get(inst)?.as_dag().is_some();
        let mut layout =
            if is_variable { encodings.variable_layout(def) } else { encodings.fixed_layout(def) }.ok()?;
        if let Ok(bytes @ 1..) = def.int(size)
            && !is_variable
        {
            layout.pattern.width = layout.pattern.width.min((bytes as usize).saturating_mul(8));
        }
        let encoded = Encoded { instruction, def, mode, layout, is_variable };
        (encoded.layout.pattern.known.any_from(0) && !encoded.is_placeholder()).then_some(encoded)
    };
    let mut all = Vec::new();
    for instruction in models.instructions()?.real().iter().sorted_by_key(|its| its.def.serial()) {
        match encodings.by_mode(modes, instruction)? {
            Some(defs) => all
                .extend(defs.entries().iter().filter_map(|&(mode, def)| read(instruction, def, Some(mode)))),
            None => all.extend(read(instruction, instruction.def, None)),
        }
    }
    // If no instruction has a field for an operand, the encoder is C++ and `Inst` only a part of what it writes.
    if all.iter().all(|encoded| encoded.layout.pieces.is_empty()) {
        all.clear();
    }
    Ok(all)
}

impl<'r> Encoded<'_, 'r> {
    /// Whether it has operands, but is all zeros or all ones.
    fn is_placeholder(&self) -> bool {
        let pattern = &self.layout.pattern;
        self.layout.pieces.is_empty()
            && self.instruction.operands.slot_count() > 0
            && (0..pattern.width)
                .all(|bit| pattern.known.get(bit) && pattern.ones.get(bit) == pattern.ones.get(0))
    }

    /// Whether both the assembler and the disassembler know it.
    pub fn is_ordinary(&self) -> bool {
        !self.instruction.is(Flag::CodeGenOnly) && !self.instruction.is(Flag::AsmParserOnly)
    }

    /// Whether C++ may change any of its bits afterwards.
    pub fn has_post_encoder(&self) -> bool {
        self.instruction.def.string("PostEncoderMethod").is_ok_and(|name| !name.is_empty())
    }

    /// Whether C++ reads it, and so may tell it from others or put its operands together.
    pub fn has_own_decoder(&self) -> bool {
        self.def.string("DecoderMethod").is_ok_and(|name| !name.is_empty())
    }

    /// The bits that are neither fixed nor an operand's, from the least significant.
    pub fn unset_bits(&self) -> Vec<usize> {
        let mut set = self.layout.pattern.known.clone();
        for piece in self.layout.pieces.iter().filter(|piece| self.slot_of(piece).is_some()) {
            (piece.at..piece.at + piece.width).for_each(|bit| set.insert(bit, 1));
        }
        (0..self.layout.pattern.width).filter(|&bit| !set.get(bit)).collect()
    }

    pub fn slot_of(&self, piece: &Piece) -> Option<SlotRef> {
        let operands = &self.instruction.operands;
        match self.is_variable {
            true => operands.resolve(self.def, "Inst", piece.name, true).ok(),
            false => operands.find(piece.name),
        }
    }

    /// Each operand that is one value, with the bits of it that reach `Inst`.
    pub fn fields(&self) -> impl Iterator<Item = OperandField<'r>> {
        let operands = &self.instruction.operands;
        let mut reached = SmallVec::<[(u128, bool); 16]>::from_elem((0, false), operands.slot_count());
        for piece in &self.layout.pieces {
            if let Some(slot) = self.slot_of(piece) {
                let ((bits, repeats), more) =
                    (&mut reached[operands.flat(slot)], mask(piece.from, piece.width));
                (*bits, *repeats) = (*bits | more, *repeats || *bits & more != 0);
            }
        }
        let plain = operands.iter().filter(|operand| operand.slots.len() == 1);
        plain.map(move |operand| {
            let (flat, slot) = (operand.flat, operand.slots[0]);
            let is_output_for = |other: &Slot| other.constraint == Constraint::Tied(flat as u32);
            OperandField {
                name: operand.name,
                def: operand.def,
                bits: reached[flat].0,
                repeats_a_bit: reached[flat].1,
                has_encoder: !slot.encoder_method.is_empty()
                    || !self.layout.coders.iter().all(|it| it.encoder.is_empty()),
                is_tied: operand.tied_to().is_some() || operands.slots().any(is_output_for),
            }
        })
    }

    /// Where the field of an operand is declared, or else the record.
    pub fn place_of(&self, field: &str) -> Span {
        self.def.field_span(field).unwrap_or(self.def.span())
    }
}

#[derive(Clone, Copy)]
pub struct OperandField<'r> {
    pub name: &'r str,
    /// Its type.
    pub def: Record<'r>,
    /// Those of its lowest 128 that reach `Inst`.
    pub bits: u128,
    pub repeats_a_bit: bool,
    pub has_encoder: bool,
    pub is_tied: bool,
}

impl OperandField<'_> {
    /// Whether bits are missing between those that reach `Inst`.
    pub fn has_gap(&self) -> bool {
        self.bits != 0
            && self.bits.count_ones() + self.bits.leading_zeros() + self.bits.trailing_zeros() < u128::BITS
    }
}

pub fn mask(low: usize, width: usize) -> u128 {
    let from = |bit: usize| u128::MAX.checked_shl(bit.min(128) as u32).unwrap_or(0);
    from(low) & !from(low + width)
}
