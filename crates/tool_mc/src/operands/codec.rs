//! Between an operand's bits and its slots of the `MCInst`.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use llvm_model::decoder::{OperandStep, Reading};
use llvm_model::encodings::{BitRange, Piece, WideBits};
use llvm_model::instructions::Instruction;
use llvm_model::registers::RegisterClass;
use smallvec::SmallVec;
use td_records::{BitRun, Record, Value};

use super::inference::NumberRange;
use super::{Slot, Slots};
use crate::doubt::Doubt;
use crate::notes::expression::{Expression, NONE, low_ones};
use crate::notes::format::ValueNote;
use crate::notes::hooks::Arguments;
use crate::registers::{Numbering, RegisterFile};
use crate::setting::Setting;

/// A field of up to so many bits can be searched for a value.
const WIDEST_SEARCH: u32 = 16;

pub struct Registers<'a, 'r> {
    pub class: &'a RegisterClass<'r>,
    numbering: Rc<Numbering>,
}

/// One slot.
pub struct Part<'a, 'r> {
    /// For a register, its number.
    value: Expression,
    valid: Expression,
    pub registers: Option<Registers<'a, 'r>>,
}

/// Whether the target's decoder refuses bits that are no register of the class.
#[derive(Clone, Copy, PartialEq)]
enum Strictness {
    Sure,
    /// The encoder never writes such bits, but some decoders take them.
    Likely,
    Unknown,
}

pub struct Codec<'a, 'r> {
    pub name: &'r str,
    pub operand_type: Record<'r>,
    pub slots: Range<usize>,
    pieces: SmallVec<[Piece<'r>; 2]>,
    /// The bits of the field that are in the instruction, and the value of the others.
    open: u64,
    constant: u64,
    /// Empty if the bits stay raw.
    pub parts: Vec<Part<'a, 'r>>,
    strictness: Strictness,
    /// For speed: the values of the first few contents of the field, where there is no doubt about them.
    known: Vec<Option<Slot>>,
    /// Whether a refusal is final.
    pub complete: bool,
    pub doubt: Option<Doubt<'r>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// The generated decoder reads the operand by this step.
    Generated,
    /// Something else decodes the instruction, so the step is only what the records say.
    Described,
    Encoding,
}

/// The target's decoder does not take these bits.
pub struct Refused;

impl<'a, 'r> Codec<'a, 'r> {
    pub fn new(
        setting: &Setting<'a, 'r>,
        (encoding, instruction): (Record<'r>, &Instruction<'r>),
        step: &OperandStep<'r>,
        purpose: Use,
    ) -> Self {
        let pieces = step.pieces.iter().filter(|piece| piece.from + piece.width <= 64).copied();
        let mut codec = Codec {
            name: step.name,
            operand_type: step.operand_type,
            slots: step.slots.clone(),
            open: pieces
                .clone()
                .fold(0, |open, piece| open | (low_ones(piece.width as i64) as u64) << piece.from),
            pieces: pieces.collect(),
            constant: step.constant.unwrap_or(0),
            parts: Vec::new(),
            strictness: Strictness::Sure,
            known: Vec::new(),
            complete: step.complete,
            doubt: None,
        };
        let mask = codec.open | codec.constant | fixed_mask(encoding, step);
        let slots = instruction.operands.slots().skip(step.slots.start).take(step.slots.len()).collect_vec();
        let builder = Builder { setting, mask, types: slots.iter().map(|slot| slot.def).collect() };
        if codec.pieces.len() < step.pieces.len() {
            codec.doubt = Some(Doubt::Raw(step.name, "a field of more than 64 bits"));
        } else {
            builder.choose_parts(&mut codec, step.reading, slots[0].encoder_method, purpose);
        }
        if codec.slots.len() == 1 && purpose != Use::Encoding {
            let sure = |bits| {
                let mut slot = [Slot::Unknown];
                matches!(codec.compute(bits, &mut slot), Ok(None)).then_some(slot[0])
            };
            codec.known = (0..=mask.min(63)).map(sure).collect();
        }
        codec
    }

    pub fn extract(&self, word: &WideBits) -> u64 {
        let bits = |piece: &Piece| word.extract(BitRange { low: piece.at, width: piece.width }) << piece.from;
        self.pieces.iter().map(bits).fold(self.constant, |all, more| all | more)
    }

    pub fn insert(&self, word: &mut WideBits, bits: u64) {
        for piece in &self.pieces {
            word.insert(piece.at, bits >> piece.from & low_ones(piece.width as i64) as u64);
        }
    }

    /// `slots` are the operand's own.
    #[inline]
    pub fn decode(&self, bits: u64, slots: &mut [Slot]) -> Result<Option<Doubt<'r>>, Refused> {
        match self.known.get(bits as usize) {
            Some(&Some(slot)) => {
                slots[0] = slot;
                Ok(None)
            }
            _ => self.compute(bits, slots),
        }
    }

    fn compute(&self, bits: u64, slots: &mut [Slot]) -> Result<Option<Doubt<'r>>, Refused> {
        let (values, mut doubt) = (|_| Some(bits as i64), self.doubt);
        slots[0] = Slot::Raw(bits);
        for (part, slot) in self.parts.iter().zip(slots) {
            let value = part.value.evaluate(&values).filter(|_| part.valid.holds(&values)).ok_or(Refused)?;
            *slot = match part.registers.as_ref().map(|its| its.numbering.get(value as u64)) {
                None => Slot::Number(value),
                Some(_) if value == NONE => Slot::NoRegister,
                Some(Some((register, true))) => Slot::Register(register),
                Some(None) if self.strictness == Strictness::Sure => return Err(Refused),
                Some(_) => {
                    doubt = Some(Doubt::Register(self.name));
                    Slot::Raw(value as u64)
                }
            };
        }
        Ok(doubt)
    }

    /// Whether the target's decoder is likely to refuse what [`decode`](Self::decode) made these slots of.
    pub fn is_unlikely(&self, slots: &[Slot]) -> bool {
        self.strictness == Strictness::Likely && matches!(slots[0], Slot::Raw(_))
    }

    /// Whether the field can hold these bits.
    pub fn can_hold(&self, bits: u64) -> bool {
        bits & !self.open == self.constant
    }

    /// Every content of the field, unless there are too many.
    pub fn all_bits(&self) -> impl Iterator<Item = u64> {
        let first = (self.open.count_ones() <= WIDEST_SEARCH).then_some(0);
        let next = |bits: &u64| Some(bits.wrapping_sub(self.open) & self.open).filter(|&next| next != 0);
        std::iter::successors(first, next).map(|bits| bits | self.constant)
    }

    /// The bits that decode to `slots`, which are the operand's own.
    pub fn encode(&self, slots: &[Slot], registers: &RegisterFile) -> Option<u64> {
        let first = self.parts.first().map(|part| (&part.registers, &part.value));
        match (slots[0], first) {
            (Slot::Raw(bits), None) => return self.can_hold(bits).then_some(bits),
            // The encoder writes any constant that an alias gives.
            (Slot::Number(number), None | Some((Some(_), _))) if slots.len() == 1 => {
                return Some(number as u64 & self.open);
            }
            (Slot::NoRegister | Slot::Unknown, None) => return Some(0),
            _ => {}
        }
        let number = |slot: &Slot| match *slot {
            Slot::Register(register) => Some(registers.encoding(register) as i64),
            Slot::Number(number) => Some(number),
            Slot::Raw(bits) => Some(bits as i64),
            Slot::NoRegister | Slot::Unknown => None,
        };
        let solve = |(part, slot): (&Part, &Slot)| Some(part.value.solve(number(slot)?, &|_| None)?.1 as u64);
        let solved = self.parts.iter().zip(slots).map(solve).fold_options(0, |all, more| all | more);
        let is_same = |(a, b): (&Slot, &Slot)| match (*a, *b) {
            (Slot::Register(a), Slot::Register(b)) => registers.encoding(a) == registers.encoding(b),
            // Several registers of the class have these bits.
            (Slot::Raw(bits), Slot::Register(register)) => bits == registers.encoding(register) & self.open,
            _ => a == b,
        };
        let gives_slots = |&bits: &u64| {
            let mut decoded: Slots = slots.into();
            self.decode(bits, &mut decoded).is_ok() && decoded.iter().zip(slots).all(is_same)
        };
        let solved = solved.map(|bits| bits & self.open | self.constant).filter(|_| !self.parts.is_empty());
        solved.into_iter().chain(self.all_bits()).find(gives_slots)
    }

    /// The numbers that one slot can hold, as in "a multiple of 2 from -4096 to 4094".
    pub fn describe_range(&self) -> Option<String> {
        let high = self.open.checked_ilog2().map_or(0, |top| 1 << top);
        let low = self.open & self.open.wrapping_neg();
        let corners = [0, low, high, self.open ^ high, self.open].map(|bits| bits | self.constant);
        let value = |bits| {
            let mut slots: Slots = self.slots.clone().map(|_| Slot::Unknown).collect();
            self.decode(bits, &mut slots).ok()?;
            match slots[..] {
                [Slot::Number(number)] => Some(i128::from(number)),
                [Slot::Raw(bits), ..] => Some(bits.into()),
                _ => None,
            }
        };
        let values = self.all_bits().chain(corners).filter_map(value).sorted().dedup().collect_vec();
        let (&least, &most) = values.first().zip(values.last())?;
        let step = 1 << values.iter().map(|value| value.trailing_zeros()).min()?.min(64);
        let is_listed = self.open.count_ones() <= WIDEST_SEARCH;
        let gaps = values.iter().tuple_windows().filter(|(a, b)| is_listed && *b - *a > step).collect_vec();
        let kind = if step == 1 { "a number".into() } else { format!("a multiple of {step}") };
        Some(match gaps[..] {
            _ if least == most => least.to_string(),
            [] => format!("{kind} from {least} to {most}"),
            [(end, start)] => format!("{kind} from {least} to {end} or from {start} to {most}"),
            _ if values.len() <= 16 => format!("one of {}", values.iter().join(", ")),
            _ => format!("one of {} numbers from {least} to {most}", values.len()),
        })
    }
}

/// The bits of the operand's field that the encoding fixes.
fn fixed_mask(encoding: Record, step: &OperandStep) -> u64 {
    let Some(bits) = encoding.get(step.name).and_then(Value::as_bits) else {
        return if step.constant.is_some() && step.pieces.is_empty() { u64::MAX } else { 0 };
    };
    let fixed = bits.runs().filter(|(at, run)| *at < 64 && matches!(run, BitRun::Known { .. }));
    fixed.fold(0, |mask, (at, run)| mask | (low_ones(run.width() as i64) as u64) << at)
}

struct Builder<'s, 'a, 'r> {
    setting: &'s Setting<'a, 'r>,
    /// All the bits that the field has.
    mask: u64,
    /// By slot.
    types: Vec<Record<'r>>,
}

impl<'a, 'r> Builder<'_, 'a, 'r> {
    fn width(&self) -> i64 {
        (u64::BITS - self.mask.leading_zeros()).into()
    }

    fn part(&self, value: Expression, class: Option<&'a RegisterClass<'r>>) -> Part<'a, 'r> {
        let mask = if value == Expression::BITS { self.mask } else { u64::MAX };
        let registers =
            class.map(|class| Registers { class, numbering: self.setting.registers.numbering(class, mask) });
        Part { value, valid: Expression::Number(1), registers }
    }

    fn noted(&self, (notes, arguments): (&[ValueNote], Arguments)) -> Option<Vec<Part<'a, 'r>>> {
        let meaning = |name: &str| match name {
            "x" => Some(Expression::BITS),
            "width" => Some(Expression::Number(self.width())),
            "run" => Some(Expression::Number(self.mask.trailing_ones().into())),
            _ => None,
        };
        let part = |(note, &own_type): (&ValueNote, &Record<'r>)| {
            let class = match note.class.as_deref() {
                None => self.setting.class_of(own_type),
                Some("") => None,
                Some(name) => Some(self.setting.class_of(self.setting.models.records().def(name)?)?),
            };
            let value =
                self.setting.bind(note.value.as_ref().unwrap_or(&Expression::BITS), &arguments, meaning)?;
            let valid = self.setting.bind_condition(&note.valid, &arguments, meaning)?;
            Some(Part { valid, ..self.part(value, class) })
        };
        notes.iter().zip(&self.types).map(part).collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty())
    }

    /// The notes come first, then what the records imply. Otherwise the bits stay raw.
    fn choose_parts(&self, codec: &mut Codec<'a, 'r>, reading: Reading<'r>, encoder: &'r str, purpose: Use) {
        let (notes, name) = (self.setting.notes, codec.name);
        let class = self.setting.class_of(self.types[0]).filter(|_| self.types.len() == 1);
        let encoder_key = if encoder.is_empty() { codec.operand_type.name() } else { encoder };
        let of_encoder = notes.hook(|layer| &layer.encoders, encoder_key);
        let (function, note) = match reading {
            Reading::Immediate if purpose == Use::Generated => {
                return codec.parts.push(self.part(Expression::BITS, None));
            }
            Reading::Immediate if encoder.is_empty() && of_encoder.is_none() && self.types.len() == 1 => {
                // The encoder writes the bits as they are, so only their sign is open.
                let range = self.range(codec.operand_type).filter(|(range, _)| range.fills(self.width()));
                let value = range.map_or(Expression::BITS, |(_, value)| value);
                return codec.parts.push(self.part(value, None));
            }
            Reading::Immediate => (encoder_key, None),
            Reading::Method(method) => (method, notes.hook(|layer| &layer.decoders, method)),
            Reading::Class(_) | Reading::ClassByMode(_) => {
                let note = class.and_then(|class| notes.hook(|layer| &layer.classes, &class.name));
                (encoder, note)
            }
        };
        // Unless it has a note of its own, an encoder is taken to undo the decoder.
        let note = if purpose == Use::Encoding { of_encoder.or(note) } else { note.or(of_encoder) };
        if let Some(parts) = note.and_then(|note| self.noted(note)) {
            codec.parts = parts;
            return;
        }
        codec.doubt =
            Some(if function.is_empty() { Doubt::Register(name) } else { Doubt::Raw(name, function) });
        if let Some(class) = class {
            // The encoder writes a register's `HWEncoding`, unless it calls a function.
            let part = self.part(Expression::BITS, Some(class));
            let Some(Registers { numbering, .. }) = &part.registers else { return };
            if encoder.is_empty() && !numbering.is_blank() {
                let is_method = matches!(reading, Reading::Method(_));
                codec.strictness =
                    if numbering.is_distinct { Strictness::Likely } else { Strictness::Unknown };
                codec.doubt = Some(if is_method {
                    Doubt::Inferred(function)
                } else {
                    Doubt::Class(class.def.map_or("", Record::name))
                });
                codec.parts.push(part);
            }
        } else if let Some((range, value)) = self.range(codec.operand_type).filter(|_| self.types.len() == 1)
        {
            // With no function, the encoder writes the number's own bits, which leaves the decoder no choice.
            codec.doubt = (!range.is_whole || !encoder.is_empty()).then_some(Doubt::Inferred(function));
            codec.parts.push(self.part(value, None));
        }
    }

    /// The type's numbers, and how the field holds them.
    fn range(&self, operand_type: Record) -> Option<(NumberRange, Expression)> {
        let ranges = [NumberRange::of(operand_type), NumberRange::by_name(operand_type, self.width())];
        ranges.into_iter().flatten().find_map(|range| Some((range, range.value(self.width())?)))
    }
}
