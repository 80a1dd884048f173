//! A `PrintMethod`, as the notes describe it.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Slot;
use super::codec::Codec;
use super::names::Names;
use crate::notes::expression::{Expression, NONE, Variable};
use crate::notes::format::PrintCase;
use crate::notes::printer_variable;
use crate::notes::template::{Hole, Style};
use crate::registers::RegisterFile;
use crate::setting::Setting;

pub enum Segment {
    Text(String),
    /// A register's name or a number, by its place in the operand.
    Part(usize),
    Number(Style, Expression),
    Name(Rc<Names>, Expression),
}

pub struct Case {
    pub when: Expression,
    pub segments: Vec<Segment>,
}

/// The first case that can be printed is. `None` for a method that the notes do not cover.
pub type Printer = Option<Rc<[Case]>>;

/// One operand of an `MCInst`.
#[derive(Clone, Copy)]
pub struct View<'v, 'a, 'r> {
    pub registers: &'v RegisterFile<'a, 'r>,
    pub codecs: &'v [Codec<'a, 'r>],
    pub slots: &'v [Slot],
    pub flat: usize,
    pub aliases: bool,
}

impl<'v, 'a, 'r> View<'v, 'a, 'r> {
    pub fn part(&self, part: usize) -> Slot {
        self.slots.get(self.flat + part).copied().unwrap_or(Slot::Unknown)
    }

    pub fn codec(&self, part: usize) -> Option<&'v Codec<'a, 'r>> {
        self.codecs.iter().find(|codec| codec.slots.contains(&(self.flat + part)))
    }

    pub fn value(&self, variable: Variable) -> Option<i64> {
        let slot = match variable {
            Variable::Aliases => return Some(self.aliases.into()),
            Variable::IsRegister => {
                return Some(matches!(self.part(0), Slot::Register(_) | Slot::NoRegister).into());
            }
            Variable::Field(part) => {
                let codec = self.codec(part).filter(|_| self.part(part) != Slot::Unknown)?;
                return Some(codec.encode(&self.slots[codec.slots.clone()], self.registers)? as i64);
            }
            Variable::Part(part) => self.part(part),
            Variable::Operand(flat) => *self.slots.get(flat)?,
        };
        match slot {
            Slot::Register(register) => Some(self.registers.encoding(register) as i64),
            Slot::NoRegister => Some(NONE),
            Slot::Number(number) => Some(number),
            Slot::Raw(_) | Slot::Unknown => None,
        }
    }

    /// `None` for a part without a value.
    pub fn write_part(&self, part: usize, out: &mut String) -> Option<()> {
        match self.part(part) {
            Slot::Register(register) => out.extend([self.registers.prefix, self.registers.name(register)]),
            Slot::Number(number) => out.push_str(itoa::Buffer::new().format(number)),
            Slot::Raw(bits) => out.push_str(itoa::Buffer::new().format(bits)),
            Slot::NoRegister | Slot::Unknown => return None,
        }
        Some(())
    }

    /// Writes nothing if the case does not apply.
    pub fn write(&self, case: &Case, out: &mut String) -> bool {
        let (start, values) = (out.len(), |variable| self.value(variable));
        let mut write = |segment: &Segment| match segment {
            Segment::Text(text) => out.write_str(text).ok(),
            Segment::Part(part) if matches!(self.part(*part), Slot::Raw(_)) => None,
            Segment::Part(part) => self.write_part(*part, out),
            Segment::Name(names, index) => out.write_str(names.printed.get(&index.evaluate(&values)?)?).ok(),
            Segment::Number(style, value) => match (style, value.evaluate(&values)?) {
                (Style::Plain, number) => out.write_str(itoa::Buffer::new().format(number)).ok(),
                (Style::Hexadecimal, number) => write!(out, "{number:#x}").ok(),
                (Style::Signed, number) => write!(out, "{number:+}").ok(),
                (Style::Character, code) => out.write_char(u8::try_from(code).ok()?.into()).ok(),
            },
        };
        let applies =
            case.when.holds(&values) && case.segments.iter().all(|segment| write(segment).is_some());
        if !applies {
            out.truncate(start);
        }
        applies
    }
}

#[derive(Default)]
pub struct Printers<'r> {
    by_method: RefCell<FxHashMap<&'r str, Printer>>,
    lists: RefCell<FxHashMap<String, Rc<Names>>>,
}

impl<'r> Printers<'r> {
    pub fn get(&self, setting: &Setting, method: &'r str) -> Printer {
        let read = || {
            let (cases, arguments) = setting.notes.hook(|layer| &layer.printers, method)?;
            cases.iter().map(|case| self.case(setting, case, &arguments)).collect()
        };
        self.by_method.borrow_mut().entry(method).or_insert_with(read).clone()
    }

    fn case(&self, setting: &Setting, case: &PrintCase, arguments: &[(&str, i64)]) -> Option<Case> {
        let bind = |expression| setting.bind(expression, arguments, printer_variable);
        let mut segments = Vec::new();
        for hole in &case.text.0 {
            segments.push(match hole {
                Hole::Text(text) => Segment::Text(text.clone()),
                Hole::Value(style, value) => match (style, bind(value)?) {
                    (Style::Plain, Expression::Variable(Variable::Part(part))) => Segment::Part(part),
                    (Style::Character, Expression::Number(code)) => {
                        Segment::Text(char::from(u8::try_from(code).ok()?).into())
                    }
                    (_, value) => Segment::Number(*style, value),
                },
                Hole::Name(list, index) => {
                    let mut lists = self.lists.borrow_mut();
                    let names =
                        lists.entry(list.clone()).or_insert_with(|| Names::read(setting, list).into());
                    Segment::Name(Rc::clone(names), bind(index)?)
                }
            });
        }
        Some(Case { when: setting.bind_condition(&case.when, arguments, printer_variable)?, segments })
    }
}
