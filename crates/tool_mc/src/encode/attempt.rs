//! Matches the operands of a line against one of the matcher's forms.

use std::ops::Range;

use llvm_model::instructions::Operand;
use llvm_model::matcher::{Form, ResultOperand, Shape, Want};
use td_records::Record;

use super::operand::{self, Kind, OperandReader};
use super::{Assembler, scan};
use crate::doubt::{Doubt, Doubts};
use crate::operands::inference::NumberRange;
use crate::operands::printer::View;
use crate::operands::{Slot, Slots};
use crate::plan::Plan;

/// Bounds the search of a form whose operands can each be read in several ways.
const MOST_STEPS: usize = 10_000;

/// Where a form parts from the line.
pub struct Miss<'t> {
    pub rest: &'t str,
    /// What the form has there.
    pub expected: String,
    /// The text is the right kind of thing, with a wrong value.
    pub is_close: bool,
    /// The target's parser may well take it.
    pub is_unsure: bool,
    /// A number belongs there, and there is none.
    pub wants_number: bool,
}

impl Miss<'_> {
    /// Higher for one that got further.
    pub fn rank(&self) -> impl Ord + use<> {
        (std::cmp::Reverse(scan::after_comma(self.rest).len()), self.is_close)
    }
}

pub struct Attempt<'s, 't, 'm, 'a, 'r> {
    assembler: &'s Assembler<'m, 'a, 'r>,
    line: &'t str,
    plan: &'m Plan<'a, 'r>,
    form: &'s Form<'r>,
    shape: &'s Shape<'r>,
    /// By step of the shape: the slots that it fills.
    filled: Vec<Range<usize>>,
    /// By position: the first slot that was read.
    read: Vec<Slot>,
    needs_commas: bool,
    steps: usize,
    pub miss: Option<Miss<'t>>,
}

impl<'s, 't, 'm, 'a, 'r> Attempt<'s, 't, 'm, 'a, 'r> {
    /// `written` is the form's assembly string.
    pub fn new(
        assembler: &'s Assembler<'m, 'a, 'r>,
        line: &'t str,
        (form, written): (&'s Form<'r>, &str),
        plan: &'m Plan<'a, 'r>,
    ) -> Self {
        let (shape, operands, mut next) =
            (&assembler.matcher.forms.shapes[form.shape], &plan.instruction.operands, 0);
        let fill = |step: &ResultOperand| {
            let start = next;
            next += match *step {
                ResultOperand::Render { slots, .. } => slots,
                ResultOperand::Tie { copies: None, .. } => 0,
                // An operand that the assembly string lacks.
                _ if form.alias.is_none() && start < operands.slot_count() => {
                    operands[operands.locate(start).operand].slots.len()
                }
                _ => 1,
            };
            start..next
        };
        let words: Vec<&str> = written.split_whitespace().skip(1).collect();
        let is_bare = |pair: &[&str]| !pair[0].ends_with(',') && pair[1].starts_with('$');
        Attempt {
            filled: shape.steps.iter().map(fill).collect(),
            read: vec![Slot::Unknown; shape.wants.len()],
            needs_commas: written.contains(',') && !words.windows(2).any(is_bare),
            steps: 0,
            miss: None,
            assembler,
            line,
            plan,
            form,
            shape,
        }
    }

    /// `rest` follows the mnemonic. Returns the slots of the `MCInst`.
    pub fn run(&mut self, rest: &'t str) -> Option<Slots> {
        let setting = &self.assembler.machine.setting;
        // The last one is for an operand that is only compared.
        let count =
            self.filled.last().map_or(0, |last| last.end).max(self.plan.instruction.operands.slot_count());
        let mut slots = Slots::from_elem(Slot::Unknown, count + 1);
        for (step, filled) in self.shape.steps.iter().zip(&self.filled) {
            slots[filled.clone()].fill(match *step {
                ResultOperand::Immediate(number) => Slot::Number(number),
                ResultOperand::Register(def) => {
                    def.map_or(Slot::NoRegister, |def| setting.fixed_register(def))
                }
                _ => continue,
            });
        }
        self.go_on(0, rest, &slots)
    }

    fn fail(&mut self, miss: Miss<'t>) -> Option<Slots> {
        if self.miss.as_ref().is_none_or(|known| miss.rank() > known.rank()) {
            self.miss = Some(miss);
        }
        None
    }

    fn expect(&mut self, rest: &'t str, expected: String) -> Option<Slots> {
        self.fail(Miss { rest, expected, is_close: false, is_unsure: false, wants_number: false })
    }

    fn go_on(&mut self, position: usize, rest: &'t str, slots: &Slots) -> Option<Slots> {
        self.steps += 1;
        let Assembler { machine, matcher, .. } = *self.assembler;
        let readings = match self.shape.wants.get(position) {
            _ if self.steps > MOST_STEPS => return None,
            None if rest.trim_start().is_empty() => return Some(self.with_ties(slots.clone())),
            None => return self.expect(rest, "the end of the line".into()),
            Some(&Want::Type(def)) => return self.operand(position, def, rest, slots),
            Some(&Want::Token(token)) => {
                let spellings = self.assembler.spellings(matcher.classes.of_token(token));
                let read = spellings
                    .flat_map(|text| [rest, scan::after_comma(rest)].map(|rest| scan::literal(rest, text)));
                (read.flatten().collect::<Vec<_>>(), matcher.forms.tokens[token].as_str())
            }
            Some(&Want::Register(register)) => {
                let found =
                    operand::registers(&machine.setting, self.assembler.prefix(), scan::after_comma(rest));
                let read = found.into_iter().filter(|its| its.1 == register).map(|its| its.0);
                (read.collect(), machine.setting.registers.name(register))
            }
        };
        match readings.0.into_iter().find(|after| scan::is_between_words(self.line, after)) {
            Some(after) => self.go_on(position + 1, after, slots),
            None => self.expect(rest, format!("`{}`", readings.1)),
        }
    }

    fn with_ties(&self, mut slots: Slots) -> Slots {
        for (step, filled) in self.shape.steps.iter().zip(&self.filled) {
            if let ResultOperand::Tie { copies: Some(output), .. } = *step {
                slots[filled.start] = slots[output];
            }
        }
        slots
    }

    /// The slots that the operand at `position` goes to.
    fn targets(&self, position: usize) -> impl Iterator<Item = &Range<usize>> {
        let is_its = move |step: &ResultOperand| matches!(step, ResultOperand::Render { position: its, .. } if *its == position);
        self.shape.steps.iter().zip(&self.filled).filter(move |(step, _)| is_its(step)).map(|its| its.1)
    }

    fn operand(&mut self, position: usize, def: Record<'r>, rest: &'t str, slots: &Slots) -> Option<Slots> {
        let (machine, plan) = (self.assembler.machine, self.plan);

        let own = self.targets(position).next().cloned().unwrap_or(slots.len() - 1..slots.len());
        let (def, own, positions) = match self
            .parted_operand(&own)
            .filter(|whole| position + whole.slots.len() <= self.read.len())
        {
            Some(whole) => {
                (whole.def, own.start..own.start + whole.slots.len(), position..position + whole.slots.len())
            }
            None => (def, own, position..position + 1),
        };
        let (setting, method) = (&machine.setting, print_method(def));
        let mut blank = slots.clone();
        blank[own.clone()].fill(Slot::Unknown);
        let view = View {
            registers: &setting.registers,
            codecs: &plan.encoders,
            slots: &blank,
            flat: own.start,
            aliases: true,
        };
        let usual_prefix = self.assembler.prefix();
        let reader = OperandReader { setting, view, operand_type: def, parts: own.len(), usual_prefix };
        let printer = machine.printers.get(setting, method);

        let follows_operand = position > 0 && !matches!(self.shape.wants[position - 1], Want::Token(_));
        let lacks_comma = self.needs_commas
            && follows_operand
            && rest.trim_start().starts_with(|c| scan::is_word(c) || "+-%$".contains(c));
        for (after, mut slots) in reader.read(&printer, rest) {
            if after.len() < rest.len() && !scan::is_between_words(self.line, after) {
                continue;
            } else if after.len() < rest.len() && lacks_comma {
                self.expect(rest, "a comma".into());
                continue;
            }
            let values: Slots = slots[own.clone()].into();
            for target in self.targets(position).filter(|target| target.len() == own.len()) {
                slots[target.clone()].copy_from_slice(&values);
            }
            self.read[positions.clone()].copy_from_slice(&values[..positions.len()]);
            let done =
                match positions.clone().find_map(|position| self.objection(position, def, &own, &slots)) {
                    Some(expected) => self.fail(Miss {
                        rest,
                        expected,
                        is_close: true,
                        is_unsure: reader.is_raw(),
                        wants_number: false,
                    }),
                    None => self.go_on(positions.end, after, &slots),
                };
            if done.is_some() {
                return done;
            }
        }
        let name = view.codec(0).map_or(String::new(), |codec| format!(" for `${}`", codec.name));
        let expected = match reader.kind(0) {
            Kind::Raw => format!("the raw bits of a `{def}`{name}"),
            Kind::Register(class) if own.len() == 1 => format!("a register of `{}`{name}", class.name),
            _ => format!("a `{def}`{name}"),
        };
        // Nothing but a register's name is likely to be a register.
        let is_register = matches!(reader.kind(0), Kind::Register(_)) && method == "printOperand";
        let is_unsure = reader.is_raw() || printer.is_none() && !is_register;
        let wants_number = !matches!(reader.kind(0), Kind::Register(_));
        self.fail(Miss { rest, expected, is_close: false, is_unsure, wants_number })
    }

    /// The operand that starts with these slots, if the matcher takes it part by part but it is printed whole.
    fn parted_operand(&self, first: &Range<usize>) -> Option<&'a Operand<'r>> {
        let (machine, operands) = (self.assembler.machine, &self.plan.instruction.operands);
        let whole = operands.iter().find(|its| its.flat == first.start && its.slots.len() > first.len())?;
        let has_printer = machine.printers.get(&machine.setting, whole.print_method).is_some();
        (self.form.alias.is_none() && whole.print_method != "printOperand" && has_printer).then_some(whole)
    }

    /// What the operand that was just read should have been.
    fn objection(
        &self,
        position: usize,
        def: Record<'r>,
        own: &Range<usize>,
        slots: &[Slot],
    ) -> Option<String> {
        let registers = &self.assembler.machine.setting.registers;
        for step in &self.shape.steps {
            if let ResultOperand::Tie { positions: [Some(a), Some(b)], .. } = *step
                && a.max(b) == position
                && let [Slot::Register(first), Slot::Register(second)] =
                    [self.read[a.min(b)], self.read[position]]
                && registers.encoding(first) != registers.encoding(second)
            {
                return Some(format!("`{}{}` again", registers.prefix, registers.name(first)));
            }
        }
        if let Slot::Number(number) = slots[own.start]
            && self.slot_type(own).is_some_and(|own_type| own_type != def)
            && self.assembler.machine.admits(def, number) == Some(false)
        {
            return Some(format!("a `{def}`"));
        }
        // An operand that is written part by part is checked with its last part.
        let is_complete =
            |slots: &Range<usize>| self.targets(position).any(|its| its.contains(&(slots.end - 1)));
        let mut codecs = self.plan.encoders.iter().filter(|codec| is_complete(&codec.slots));
        let codec = codecs.find(|codec| codec.encode(&slots[codec.slots.clone()], registers).is_none())?;
        let allowed = codec.describe_range().unwrap_or_else(|| format!("another `{}`", codec.operand_type));
        Some(format!("{allowed} for `${}`", codec.name))
    }

    /// The instruction's own type for these slots.
    fn slot_type(&self, slots: &Range<usize>) -> Option<Record<'r>> {
        let operands = &self.plan.instruction.operands;
        let at = (slots.start < operands.slot_count()).then(|| operands.locate(slots.start))?;
        Some(if slots.len() == operands[at.operand].slots.len() {
            operands[at.operand].def
        } else {
            operands.slot(at).def
        })
    }

    /// For a form that has matched.
    pub fn add_doubts(&self, doubts: &mut Doubts<'r>) {
        let (machine, classes) = (self.assembler.machine, &self.assembler.matcher.classes);
        let render_method = |def: Record<'r>| {
            let class = classes.of_def(def.def("ParserMatchClass").ok()?)?;
            Some(classes.all[class].render_method.as_str())
        };
        for (position, want) in self.shape.wants.iter().enumerate() {
            let Want::Type(def) = *want else { continue };
            let method = print_method(def);
            doubts.extend(
                machine.printers.get(&machine.setting, method).is_none().then_some(Doubt::Function(method)),
            );
            // An alias may have a type of its own that changes the value, or takes only some.
            let own_type = self.targets(position).next().and_then(|slots| self.slot_type(slots));
            if let Some(own_type) = own_type.filter(|_| machine.setting.class_of(def).is_none())
                && own_type.get("ParserMatchClass") != def.get("ParserMatchClass")
                && (render_method(own_type) != render_method(def) || NumberRange::of(def).is_none())
            {
                doubts.add(Doubt::Parsed(def.name()));
            }
        }
        doubts.extend((!self.form.converter.is_empty()).then_some(Doubt::Function(self.form.converter)));
    }
}

fn print_method(operand_type: Record<'_>) -> &str {
    operand_type.string("PrintMethod").ok().filter(|name| !name.is_empty()).unwrap_or("printOperand")
}
