//! All that is needed to decode, print and encode one encoding. It is made on first use.

use std::cell::OnceCell;

use llvm_model::decoder::described_steps;
use llvm_model::encodings::{BitRange, Piece, WideBits};
use llvm_model::instructions::{Instruction, OpcodeId};
use llvm_model::writer::{self, PrintedAlias};
use td_records::{Record, Value};
use td_source::Result;

use crate::doubt::Doubt;
use crate::notes::expression::Expression;
use crate::notes::hooks::glob;
use crate::operands::codec::{Codec, Use};
use crate::operands::printer::{Printer, Printers};
use crate::setting::Setting;

/// A field of the record that `Inst` takes bits from.
pub struct Field<'r> {
    pub name: &'r str,
    constant: u64,
    pieces: Vec<Piece<'r>>,
}

impl Field<'_> {
    /// Its low 128 bits.
    pub fn value(&self, word: &WideBits) -> u128 {
        if self.pieces.iter().all(|piece| piece.from + piece.width <= 64) {
            let bits =
                |piece: &Piece| word.extract(BitRange { low: piece.at, width: piece.width }) << piece.from;
            return self.pieces.iter().map(bits).fold(self.constant, |all, more| all | more).into();
        }
        let mut value = u128::from(self.constant);
        for piece in &self.pieces {
            for done in (0..piece.width).step_by(64) {
                let bits =
                    word.extract(BitRange { low: piece.at + done, width: (piece.width - done).min(64) });
                value |= u128::from(bits).checked_shl((piece.from + done) as u32).unwrap_or(0);
            }
        }
        value
    }
}

/// One thing that an encoding's `DecoderMethod` may do.
pub struct Outcome {
    pub when: Expression,
    pub opcode: Option<OpcodeId>,
    pub is_plain: bool,
}

pub struct Method<'r> {
    pub name: &'r str,
    pub complete: bool,
    /// The first that applies; with none, the bits are refused.
    pub outcomes: Vec<Outcome>,
}

pub enum Phrase<'a, 'r> {
    Text(&'a str),
    Operand {
        flat: usize,
        method: &'r str,
        printer: Printer,
    },
    /// What a function prints beyond any note's reach: `${:special}`, or an operand with a modifier.
    Unknown {
        flat: Option<usize>,
        function: &'r str,
    },
}

pub struct Plan<'a, 'r> {
    /// The record with the `Inst`.
    pub def: Record<'r>,
    pub instruction: &'a Instruction<'r>,
    /// In bytes.
    pub size: usize,
    pub fixed_ones: WideBits,
    pub fields: Vec<Field<'r>>,
    pub decoders: Vec<Codec<'a, 'r>>,
    pub encoders: Vec<Codec<'a, 'r>>,
    pub method: Option<Method<'r>>,
    pub phrases: Vec<Phrase<'a, 'r>>,
    pub aliases: OnceCell<&'a [PrintedAlias<'r>]>,
    /// About the text as a whole.
    pub doubt: Option<Doubt<'r>>,
    /// `FILE:LINE:COLUMN`.
    pub place: String,
    /// Whether the names and the place can stand in JSON as they are.
    pub is_plain: OnceCell<bool>,
}

/// The outermost `defm` that made a def, or the `def` itself.
pub fn place_of(def: Record) -> String {
    let place = def.records().sources().locate(def.spans().last().copied().unwrap_or(def.span()));
    format!("{}:{}:{}", td_source::text::lossy(place.file.path()), place.line, place.column())
}

impl<'a, 'r> Plan<'a, 'r> {
    /// `is_decoded` says that a decoder table has the encoding.
    pub fn new(
        setting: &Setting<'a, 'r>,
        printers: &Printers<'r>,
        def: Record<'r>,
        instruction: &'a Instruction<'r>,
        is_decoded: bool,
    ) -> Result<Self> {
        let (encodings, is_variable) = (setting.models.encodings()?, def.dag("Inst").is_ok());
        let layout =
            if is_variable { encodings.variable_layout(def)? } else { encodings.fixed_layout(def)? };
        let size = layout.pattern.width.div_ceil(8);
        let method = read_method(setting, def)?;
        let steps = described_steps(def, instruction, &layout, is_variable)?;
        let codecs = |purpose| {
            steps.iter().map(|step| Codec::new(setting, (def, instruction), step, purpose)).collect()
        };
        let is_by_hand = |patterns: &[String]| patterns.iter().any(|pattern| glob(pattern, instruction.name));
        Ok(Plan {
            def,
            instruction,
            size: if is_variable { size } else { size.min(def.int("Size")?.try_into().unwrap_or(0)) },
            fields: fields(def, instruction, &layout.pieces),
            fixed_ones: layout.pattern.ones,
            decoders: codecs(if is_decoded && method.is_none() { Use::Generated } else { Use::Described }),
            encoders: codecs(Use::Encoding),
            method,
            aliases: OnceCell::new(),
            phrases: phrases(setting, printers, instruction)?,
            doubt: (setting.notes).get(|layer| {
                is_by_hand(&layer.printed_by_hand).then_some(Doubt::PrintedByHand(instruction.name))
            }),
            is_plain: OnceCell::new(),
            place: place_of(if def.is_a("AdditionalEncoding") { def } else { instruction.def }),
        })
    }
}

/// In the order of the operands.
fn fields<'r>(def: Record<'r>, instruction: &Instruction<'r>, pieces: &[Piece<'r>]) -> Vec<Field<'r>> {
    let mut fields: Vec<Field> = Vec::new();
    for &piece in pieces {
        let name = piece.name.trim_start_matches('$');
        match fields.iter_mut().find(|field| field.name == name) {
            Some(field) => field.pieces.push(piece),
            None => {
                let constant =
                    def.get(piece.name).and_then(Value::as_bits).map_or(0, |bits| bits.known_u64());
                fields.push(Field { name, constant, pieces: vec![piece] });
            }
        }
    }
    let operands = &instruction.operands;
    fields.sort_by_key(|field| operands.find(field.name).map_or(usize::MAX, |slot| operands.flat(slot)));
    fields
}

fn read_method<'r>(setting: &Setting<'_, 'r>, def: Record<'r>) -> Result<Option<Method<'r>>> {
    let name = def.string("DecoderMethod")?;
    if name.is_empty() {
        return Ok(None);
    }
    let noted = setting.notes.hook(|layer| &layer.instructions, name).and_then(|(cases, arguments)| {
        let outcomes = cases.iter().map(|case| {
            let when = setting
                .bind_condition(&case.when, &arguments, |name| (name == "x").then_some(Expression::BITS));
            let opcode = case.opcode.as_ref().map(|name| Some(setting.instructions.named(name)?.opcode));
            Some(Outcome {
                when: when?,
                opcode: opcode.map_or(Some(None), |its| its.map(Some))?,
                is_plain: case.plain,
            })
        });
        outcomes.collect()
    });
    let unknown = || vec![Outcome { when: Expression::Number(1), opcode: None, is_plain: false }];
    Ok(Some(Method {
        name,
        complete: def.bit("hasCompleteDecoder")?,
        outcomes: noted.unwrap_or_else(unknown),
    }))
}

fn phrases<'a, 'r>(
    setting: &Setting<'a, 'r>,
    printers: &Printers<'r>,
    instruction: &Instruction<'r>,
) -> Result<Vec<Phrase<'a, 'r>>> {
    let writer = setting.models.writer(0)?;
    let Some(printed) = writer.of(instruction.opcode) else {
        return Ok(vec![Phrase::Unknown { flat: None, function: "printInst" }]);
    };
    let phrase = |&piece| match piece {
        writer::Piece::Text(text) => Phrase::Text(writer.text(text)),
        writer::Piece::Special(_) => Phrase::Unknown { flat: None, function: "PrintSpecial" },
        writer::Piece::Operand { flat, method, modifier: Some(_), .. } => {
            Phrase::Unknown { flat: Some(flat), function: method }
        }
        writer::Piece::Operand { flat, method, .. } => {
            Phrase::Operand { flat, method, printer: printers.get(setting, method) }
        }
    };
    Ok([Phrase::Text(&printed.mnemonic)]
        .into_iter()
        .chain(writer.lists[printed.list].iter().map(phrase))
        .collect())
}
