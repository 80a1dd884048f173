//! Reads an operand's text by running its printer backwards.

use llvm_model::registers::{RegisterClass, RegisterId};
use td_records::Record;

use super::scan;
use crate::notes::expression::{Expression, NONE, Variable};
use crate::notes::template::Style;
use crate::operands::printer::{Case, Printer, Segment, View};
use crate::operands::{Slot, Slots};
use crate::setting::Setting;

/// What is left of the line, and all the instruction's slots.
pub type Reading<'t> = (&'t str, Slots);

/// What a slot's text is.
pub enum Kind<'a, 'r> {
    Register(&'a RegisterClass<'r>),
    Number,
    Raw,
}

pub struct OperandReader<'s, 'a, 'r> {
    pub setting: &'s Setting<'a, 'r>,
    /// With the slots that are known so far.
    pub view: View<'s, 'a, 'r>,
    /// The type that the form gives the operand, and how many slots that fills.
    pub operand_type: Record<'r>,
    pub parts: usize,
    /// What may stand before a register's name, if the notes do not say.
    pub usual_prefix: &'s str,
}

/// The registers that the text may start with, the longest name first.
pub fn registers<'t>(setting: &Setting, usual_prefix: &str, text: &'t str) -> Vec<(&'t str, RegisterId)> {
    let (file, text) = (&setting.registers, text.trim_start());
    let prefixes = [file.prefix, usual_prefix].into_iter().filter(|prefix| !prefix.is_empty());
    let prefixed = prefixes.filter_map(|prefix| text.strip_prefix(prefix));
    // Where a prefix tells a register from a number, it is needed.
    let bare =
        Some(text).filter(|text| file.prefix.is_empty() || !text.starts_with(|c: char| c.is_ascii_digit()));
    let names = prefixed.chain(bare).flat_map(|text| {
        // A name may start with a sign of its own.
        let signed = text.strip_prefix(['%', '$']).into_iter().flat_map(scan::names);
        scan::names(text).chain(signed.map(move |(name, rest)| (&text[..=name.len()], rest)))
    });
    names.flat_map(|(name, rest)| file.named(name).iter().map(move |&register| (rest, register))).collect()
}

impl<'a, 'r> OperandReader<'_, 'a, 'r> {
    pub fn kind(&self, part: usize) -> Kind<'a, 'r> {
        let own_class = self.setting.class_of(self.operand_type).filter(|_| self.parts == 1);
        let Some(codec) = self.view.codec(part) else {
            return own_class.map_or(Kind::Number, Kind::Register);
        };
        match codec.parts.get(self.view.flat + part - codec.slots.start) {
            Some(its) => its
                .registers
                .as_ref()
                .map_or(Kind::Number, |its| Kind::Register(own_class.unwrap_or(its.class))),
            None => Kind::Raw,
        }
    }

    pub fn is_raw(&self) -> bool {
        matches!(self.kind(0), Kind::Raw)
    }

    /// Every way to read the operand at the start of `text`, the longest first.
    pub fn read<'t>(&self, printer: &Printer, text: &'t str) -> Vec<Reading<'t>> {
        let mut readings = Vec::new();
        match printer.as_deref().filter(|_| !self.is_raw()) {
            Some(cases) => cases.iter().for_each(|case| self.read_case(case, text, &mut readings)),
            None => readings.extend(self.read_plain(scan::after_comma(text))),
        }
        readings.sort_by_key(|(rest, _)| rest.len());
        readings
    }

    /// The values one by one, as they are printed where no note applies.
    fn read_plain<'t>(&self, text: &'t str) -> Option<Reading<'t>> {
        let inside = text.strip_prefix('<');
        let mut reading = (inside.unwrap_or(text), Slots::from(self.view.slots));
        for part in 0..self.parts {
            let text = if part == 0 { reading.0 } else { scan::after_comma(reading.0) };
            reading = match self.view.codec(part) {
                Some(codec) if self.view.flat + part >= codec.slots.start + codec.parts.len().max(1) => {
                    continue;
                }
                None if part > 0 => continue,
                None if text.starts_with('?') => (&text[1..], reading.1),
                _ => self.read_part(part, text, &reading.1).into_iter().next()?,
            };
        }
        Some((if inside.is_some() { reading.0.strip_prefix('>')? } else { reading.0 }, reading.1))
    }

    fn with(&self, slots: &Slots, part: usize, slot: Slot) -> Option<Slots> {
        let mut slots = slots.clone();
        *slots.get_mut(self.view.flat + part)? = slot;
        Some(slots)
    }

    fn read_part<'t>(&self, part: usize, text: &'t str, slots: &Slots) -> Vec<Reading<'t>> {
        let number =
            |text, slot: fn(i64) -> Slot| scan::number(text).map(|(rest, number)| (rest, slot(number)));
        let found: Vec<(&str, Slot)> = match self.kind(part) {
            Kind::Number => number(text, Slot::Number).into_iter().collect(),
            Kind::Raw => number(text, |bits| Slot::Raw(bits as u64)).into_iter().collect(),
            Kind::Register(class) => {
                let named = registers(self.setting, self.usual_prefix, text).into_iter();
                let file = &self.setting.registers;
                let numbered =
                    text.trim_start().strip_prefix(file.prefix).filter(|_| !file.prefix.is_empty());
                let numbered = numbered.and_then(scan::number).and_then(|(rest, number)| {
                    Some((rest, file.numbering(class, u64::MAX).get(number as u64).filter(|its| its.1)?.0))
                });
                let members = named.filter(|its| class.contains(its.1)).chain(numbered).take(1);
                members.map(|(rest, register)| (rest, Slot::Register(register))).collect()
            }
        };
        found.into_iter().filter_map(|(rest, slot)| Some((rest, self.with(slots, part, slot)?))).collect()
    }

    fn value(&self, slots: &[Slot], variable: Variable) -> Option<i64> {
        View { slots, ..self.view }.value(variable)
    }

    fn assign(&self, slots: &Slots, variable: Variable, value: i64) -> Option<Slots> {
        let (Variable::Part(part) | Variable::Field(part)) = variable else { return Some(slots.clone()) };
        let slot = match (variable, self.kind(part)) {
            (Variable::Field(_), _) => {
                let (codec, mut slots) = (self.view.codec(part)?, slots.clone());
                codec.decode(value as u64, &mut slots[codec.slots.clone()]).ok()?;
                return codec.can_hold(value as u64).then_some(slots);
            }
            (_, Kind::Register(_)) if value == NONE => Slot::NoRegister,
            (_, Kind::Register(class)) => {
                Slot::Register(self.setting.registers.numbering(class, u64::MAX).get(value as u64)?.0)
            }
            _ => Slot::Number(value),
        };
        self.with(slots, part, slot)
    }

    /// The slots for which `expression` gives `result`.
    fn solve(&self, slots: &Slots, expression: &Expression, result: i64) -> Vec<Slots> {
        let known = |variable| self.value(slots, variable);
        let mut found = match (expression.evaluate(&known), expression.solve(result, &known)) {
            (Some(_), _) => vec![slots.clone()],
            // One that only extends the sign has the result itself for a second solution.
            (_, Some((variable, value))) => {
                [value, result].iter().filter_map(|&its| self.assign(slots, variable, its)).collect()
            }
            _ => Vec::new(),
        };
        found.dedup();
        found.retain(|slots| expression.evaluate(&|variable| self.value(slots, variable)) == Some(result));
        found
    }

    fn read_case<'t>(&self, case: &Case, text: &'t str, found: &mut Vec<Reading<'t>>) {
        let has_comma =
            matches!(case.segments.first(), Some(Segment::Text(text)) if text.trim_start().starts_with(','));
        let text = if has_comma || case.segments.is_empty() { text } else { scan::after_comma(text) };
        let pin = |slots: Slots, (variable, value)| self.assign(&slots, variable, value);
        let start = case.when.pinned().into_iter().try_fold(Slots::from(self.view.slots), pin);
        let mut readings: Vec<Reading> = start.map(|slots| (text, slots)).into_iter().collect();
        for segment in &case.segments {
            readings = readings.iter().flat_map(|reading| self.read_segment(segment, reading)).collect();
        }
        readings.retain(|(_, slots)| {
            View { slots, ..self.view }.part(0) != Slot::Unknown
                && case.when.holds(&|its| self.value(slots, its))
        });
        if readings.is_empty()
            && !case.segments.iter().all(|its| matches!(its, Segment::Text(_) | Segment::Part(_)))
        {
            readings = self.search(case, text);
        }
        found.append(&mut readings);
    }

    fn read_segment<'t>(&self, segment: &Segment, (text, slots): &Reading<'t>) -> Vec<Reading<'t>> {
        let solved = |value, (rest, number): (&'t str, i64)| {
            self.solve(slots, value, number).into_iter().map(move |slots| (rest, slots))
        };
        match segment {
            Segment::Part(part) => self.read_part(*part, text, slots),
            Segment::Text(literal) => {
                scan::literal(text, literal).map(|rest| (rest, slots.clone())).into_iter().collect()
            }
            Segment::Name(names, index) => {
                let found = names
                    .accepted
                    .iter()
                    .filter_map(|(name, number)| Some((scan::literal(text, name)?, *number)));
                found.flat_map(|its| solved(index, its)).collect()
            }
            Segment::Number(Style::Character, _) => Vec::new(),
            Segment::Number(_, value) => {
                scan::number(text).into_iter().flat_map(|its| solved(value, its)).collect()
            }
        }
    }

    /// For a case that cannot be run backwards, such as one that spreads a value over several holes: prints each value.
    fn search<'t>(&self, case: &Case, text: &'t str) -> Vec<Reading<'t>> {
        const MOST_TRIED: usize = 1 << 12;
        let Some(codec) = self.view.codec(0).filter(|codec| codec.all_bits().nth(MOST_TRIED).is_none())
        else {
            return Vec::new();
        };
        let mut printed = String::new();
        let read = |bits| {
            let mut slots = Slots::from(self.view.slots);
            codec.decode(bits, &mut slots[codec.slots.clone()]).ok()?;
            printed.clear();
            View { slots: &slots, ..self.view }.write(case, &mut printed).then_some(())?;
            Some((scan::literal(text, &printed)?, slots))
        };
        codec.all_bits().filter_map(read).collect()
    }
}
