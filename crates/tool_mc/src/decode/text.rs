//! An instruction as assembly, by the pieces that the generated printer writes.

use llvm_model::writer::{AliasPiece, PrintedAliases};
use td_source::Result;

use super::Decoded;
use crate::doubt::{Doubt, Doubts};
use crate::machine::Machine;
use crate::operands::Slot;
use crate::operands::printer::{Printer, View};
use crate::plan::{Phrase, Plan};

impl<'a, 'r> Machine<'a, 'r> {
    /// Appends it, with single blanks for white space, and adds to its doubts.
    pub fn write_text(&self, decoded: &mut Decoded<'_, 'a, 'r>, out: &mut String) -> Result<()> {
        let long = if self.aliases.is_some() { self.uncompress(decoded.plan, &decoded.slots)? } else { None };
        let (plan, slots) =
            long.as_ref().map_or((decoded.plan, &decoded.slots), |(plan, slots)| (*plan, slots));
        let (registers, aliases) = (&self.setting.registers, self.aliases.is_some());
        let view = View { registers, codecs: &plan.decoders, slots, flat: 0, aliases };
        let mut line = Line { start: out.len(), out, plan, view, doubts: &mut decoded.doubts };
        line.doubts.extend(plan.doubt);
        match self.printed_alias(plan, slots, line.doubts)?.zip(self.aliases) {
            Some((alias, PrintedAliases { print_methods: methods, .. })) => {
                for piece in &alias.pieces {
                    match *piece {
                        AliasPiece::Text(ref text) => line.text(text),
                        AliasPiece::Operand { flat, method } => {
                            let method = method.map_or("printOperand", |index| methods.keys()[index]);
                            line.operand(flat, method, &self.printers.get(&self.setting, method));
                        }
                    }
                }
            }
            None => plan.phrases.iter().for_each(|phrase| match *phrase {
                Phrase::Text(text) => line.text(text),
                Phrase::Operand { flat, method, ref printer } => line.operand(flat, method, printer),
                Phrase::Unknown { flat: Some(flat), function } => line.operand(flat, function, &None),
                Phrase::Unknown { flat: None, function } => line.doubts.add(Doubt::Function(function)),
            }),
        }
        if self.setting.notes.is_empty() {
            line.doubts.lack_notes();
        }
        let end = line.start + line.out[line.start..].trim_ascii_end().len();
        out.truncate(end);
        Ok(())
    }
}

struct Line<'l, 'a, 'r> {
    out: &'l mut String,
    start: usize,
    plan: &'l Plan<'a, 'r>,
    view: View<'l, 'a, 'r>,
    doubts: &'l mut Doubts<'r>,
}

impl<'r> Line<'_, '_, 'r> {
    fn text(&mut self, text: &str) {
        if text == ", " {
            return self.out.push_str(", ");
        }
        for character in text.chars() {
            if !character.is_ascii_whitespace() {
                self.out.push(character);
            } else if self.out.len() > self.start && !self.out.ends_with(' ') {
                self.out.push(' ');
            }
        }
    }

    fn operand(&mut self, flat: usize, method: &'r str, printer: &Printer) {
        let view = View { flat, ..self.view };
        if printer.as_deref().into_iter().flatten().any(|case| view.write(case, self.out)) {
            return;
        }
        let operands = &self.plan.instruction.operands;
        if flat >= operands.slot_count() {
            return self.doubts.add(Doubt::Function(method));
        }
        let operand = &operands[operands.locate(flat).operand];
        let parts = 0..if operand.flat == flat { operand.slots.len() } else { 1 };
        let is_raw = parts.clone().any(|part| matches!(view.part(part), Slot::Raw(_)));
        if view.part(0) == Slot::Unknown {
            self.doubts.add(Doubt::NoBits(operand.name));
        } else if printer.is_none() || !is_raw || self.doubts.0.is_empty() {
            self.doubts.add(Doubt::Function(method));
        }

        // Brackets keep the values apart from a word that they would run into.
        let is_glued = self.out[self.start..].ends_with(|c: char| c.is_alphanumeric() || c == '>');
        self.out.extend(is_glued.then_some('<'));
        for part in parts.filter(|&part| part == 0 || view.part(part) != Slot::Unknown) {
            self.out.push_str(if part > 0 { ", " } else { "" });
            view.write_part(part, self.out).unwrap_or_else(|| self.out.push('?'));
        }
        self.out.extend(is_glued.then_some('>'));
    }
}
