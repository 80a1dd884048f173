//! What a statement's operands must be, and how they become the operands of an `MCInst`.

use td_records::Record;
use td_source::Result;

use super::tokens::Token;
use crate::aliases::{Alias, AliasValue, is_implied};
use crate::instructions::{Instruction, Operand};
use crate::registers::RegisterId;

/// What one parsed operand must be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want<'r> {
    /// An index into the list of all tokens.
    Token(usize),
    Register(RegisterId),
    Type(Record<'r>),
}

/// How one or more slots of the `MCInst` are filled. Positions count parsed operands, without the mnemonic.
#[derive(Clone, Copy)]
#[doc(alias = "ResOperand")]
pub enum ResultOperand<'r> {
    Render {
        position: usize,
        slots: usize,
    },
    /// Repeats the slot `copies`, if any, and requires the operands at two positions to be one register.
    Tie {
        copies: Option<usize>,
        positions: [Option<usize>; 2],
    },
    Immediate(i64),
    Register(Option<Record<'r>>),
}

#[derive(Clone)]
pub struct Shape<'r> {
    pub wants: Vec<Want<'r>>,
    pub steps: Vec<ResultOperand<'r>>,
}

/// A parsed operand while a shape is being built.
#[derive(Clone, Copy)]
struct Written<'r> {
    want: Want<'r>,
    /// The name in the assembly string; empty for a token or a fixed register.
    name: &'r str,
    /// The operand that it fills: for a tied input, the output.
    fills: &'r str,
    slot: Option<usize>,
}

/// A token, and what it stands for unless it names an operand.
pub type Piece<'a, 'r> = (Token<'a>, Option<Want<'r>>);

#[derive(Clone, Default)]
pub struct Draft<'r> {
    written: Vec<Written<'r>>,
    steps: Vec<ResultOperand<'r>>,
    /// llvm-tblgen counts steps, not slots, to find a tied output.
    pub corrects_a_tie: bool,
}

impl<'r> Draft<'r> {
    pub fn finish(self) -> Shape<'r> {
        Shape { wants: self.written.iter().map(|its| its.want).collect(), steps: self.steps }
    }

    /// Adds the pieces, leaving each `$name` to `add_operand`.
    fn of_pieces(
        pieces: &[Piece<'_, 'r>],
        mut add_operand: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<Self> {
        let mut draft = Draft::default();
        for &(token, fixed) in pieces {
            match fixed {
                Some(want) => draft.written.push(Written { want, name: "", fills: "", slot: None }),
                None => add_operand(&mut draft, token.operand_name().unwrap_or(""))?,
            }
        }
        Ok(draft)
    }

    fn position(&self, fills: &str, from: usize) -> Option<usize> {
        (from..self.written.len()).find(|&at| self.written[at].fills == fills)
    }

    /// The position that fills the `MCInst`'s operand `flat`.
    fn source_of(&mut self, flat: usize) -> Option<usize> {
        let position = |step: Option<&ResultOperand>| match step? {
            ResultOperand::Render { position, .. } => Some(*position),
            _ => None,
        };
        let mut filled = 0;
        let source = position(self.steps.iter().find(|step| {
            filled += if let ResultOperand::Render { slots, .. } = step { *slots } else { 1 };
            filled > flat
        }));
        self.corrects_a_tie |= source != position(self.steps.get(flat));
        source
    }

    pub fn of_instruction(instruction: &Instruction<'r>, pieces: &[Piece<'_, 'r>]) -> Result<Self> {
        let operands = &instruction.operands;
        let mut draft = Self::of_pieces(pieces, |draft, name| {
            let unknown = || operands.unknown(instruction.def, "AsmString", name);
            let operand = &operands[operands.position(name).ok_or_else(unknown)?];
            let whole = Written {
                want: Want::Type(operand.def),
                name: operand.name,
                fills: operand.name,
                slot: None,
            };
            // A compound operand without a class of its own is parsed part by part.
            if operand.slots.len() > 1 && operand.def.def("ParserMatchClass")?.string("Name")? == "Imm" {
                let parts = operand.slots.iter().enumerate();
                draft.written.extend(parts.map(|(at, slot)| Written {
                    want: Want::Type(slot.def),
                    slot: Some(at),
                    ..whole
                }));
            } else if let Some(output) = operand.wholly_tied_to().map(|flat| operands.locate(flat)) {
                draft.written.push(Written {
                    fills: operands[output.operand].name,
                    slot: Some(output.slot),
                    ..whole
                });
            } else {
                draft.written.push(whole);
            }
            Ok(())
        })?;
        for operand in operands.iter() {
            if let Some(output) = operand.wholly_tied_to() {
                let own = draft.written.iter().position(|its| its.name == operand.name);
                let positions = draft.source_of(output).zip(own).map_or([0, 0], Into::into).map(Some);
                draft.steps.push(ResultOperand::Tie { copies: Some(output), positions });
                continue;
            }
            match draft.position(operand.name, 0) {
                None => draft.steps.push(ResultOperand::Immediate(0)),
                Some(position) if draft.written[position].slot.is_none() => {
                    draft.steps.push(ResultOperand::Render { position, slots: operand.slots.len() });
                }
                Some(first) => {
                    let positions = first..draft.written.len().min(first + operand.slots.len());
                    draft
                        .steps
                        .extend(positions.map(|position| ResultOperand::Render { position, slots: 1 }));
                }
            }
        }
        Ok(draft)
    }

    /// Applies `TwoOperandAliasConstraint = "$source = $destination"`, which lets the source be left out.
    pub fn without_source(mut self, instruction: &Instruction, constraint: &str) -> Result<Self> {
        const FIELD: &str = "TwoOperandAliasConstraint";
        let def = instruction.def;
        let error = |problem: String| def.field_error(FIELD, format!("`{FIELD}` of `{def}` {problem}"));
        let names = constraint
            .split_once('=')
            .and_then(|(a, b)| a.trim().strip_prefix('$').zip(b.trim().strip_prefix('$')));
        let (source, destination) = names.ok_or_else(|| error("must be `$source = $destination`".into()))?;
        let find = |name: &str| {
            let found = self.position(name, 0).filter(|_| !name.is_empty());
            found.ok_or_else(|| match instruction.operands.position(name) {
                Some(_) => error(format!("names `${name}`, which the assembly string does not have")),
                None => instruction.operands.unknown(def, FIELD, name),
            })
        };
        let (source, destination) = (find(source)?, find(destination)?);
        self.written.remove(source);
        for step in &mut self.steps {
            if let ResultOperand::Render { position, .. } = step {
                *position = if *position == source { destination } else { *position };
                *position -= usize::from(*position > source);
            }
        }
        if source == destination {
            return Err(error("has the same operand on both sides".into()).into());
        }
        Ok(self)
    }

    /// `checks_ties` says that the matcher will compare tied operands, so that a name may be written twice.
    pub fn of_alias(
        alias: &Alias<'r>,
        of: &Instruction<'r>,
        pieces: &[Piece<'_, 'r>],
        checks_ties: bool,
    ) -> Result<Self> {
        let draft = Self::of_pieces(pieces, |draft, wanted| {
            let found = alias.arguments.iter().find_map(|argument| match argument.value {
                AliasValue::Named { name, def } if name == wanted => {
                    Some(Written { want: Want::Type(def), name, fills: name, slot: argument.slot })
                }
                _ => None,
            });
            draft.written.push(found.ok_or_else(|| alias.unknown_operand(wanted))?);
            Ok(())
        })?;
        let mut builder = AliasBuilder { alias, draft, checks_ties, last_uses: Vec::new() };
        for (index, operand) in of.operands.iter().enumerate() {
            builder.add(index, operand, is_implied(&of.operands, operand))?;
        }
        let AliasBuilder { draft, last_uses, .. } = builder;
        let is_repeated = |&&(name, last): &&(&str, Option<usize>)| {
            last.is_some_and(|at| draft.position(name, at + 1).is_some())
        };
        match last_uses.iter().find(is_repeated) {
            Some((name, _)) => {
                Err(alias.error(&format!("repeats `${name}`, but no tied operand checks the repeat")).into())
            }
            None => Ok(draft),
        }
    }
}

struct AliasBuilder<'a, 'r> {
    alias: &'a Alias<'r>,
    draft: Draft<'r>,
    checks_ties: bool,
    /// For each name, the last position that a step has looked at; `None` once they have run out.
    last_uses: Vec<(&'r str, Option<usize>)>,
}

impl<'r> AliasBuilder<'_, 'r> {
    fn last_use(&mut self, name: &'r str, first: usize) -> &mut Option<usize> {
        let known = self.last_uses.iter().position(|its| its.0 == name).unwrap_or_else(|| {
            self.last_uses.push((name, Some(first)));
            self.last_uses.len() - 1
        });
        &mut self.last_uses[known].1
    }

    fn find(&self, name: &str, slot: Option<usize>) -> Option<usize> {
        self.draft.written.iter().position(|its| its.fills == name && its.slot == slot)
    }

    /// The position that fills the output, and the next one with the same name.
    fn tied_positions(&mut self, output: usize) -> [usize; 2] {
        let Some(first) = self.draft.source_of(output) else { return [0, 0] };
        let name = self.draft.written[first].fills;
        let from = self.last_use(name, first).map_or(0, |last| last + 1);
        let repeat = self.draft.position(name, from);
        if self.checks_ties {
            *self.last_use(name, first) = repeat;
        }
        [first, repeat.unwrap_or(first)]
    }

    fn add(&mut self, index: usize, operand: &Operand<'r>, implied: bool) -> Result<()> {
        let alias = self.alias;
        let arguments = alias.arguments.iter().filter(|argument| argument.operand == index);
        if let Some(output) = operand.wholly_tied_to() {
            let positions = self.tied_positions(output);
            let step = match arguments.clone().next().filter(|_| !implied).map(|its| (its.value, its.slot)) {
                None => ResultOperand::Tie { copies: Some(output), positions: positions.map(Some) },
                // An input of another type than its output is given on its own, and only compared.
                Some((AliasValue::Named { name, .. }, slot)) => ResultOperand::Tie {
                    copies: None,
                    positions: [Some(positions[0]), self.find(name, slot)],
                },
                Some(_) => ResultOperand::Tie { copies: None, positions: [Some(positions[0]); 2] },
            };
            self.draft.steps.push(step);
        }
        for argument in arguments {
            let step = match argument.value {
                AliasValue::Immediate(number) => ResultOperand::Immediate(number),
                AliasValue::Register(def) => ResultOperand::Register(def),
                AliasValue::Named { name, .. } => {
                    let absent = || alias.error(&format!("lacks `${name}`, which its result needs"));
                    let position = self.find(name, argument.slot).ok_or_else(absent)?;
                    self.last_use(name, position);
                    ResultOperand::Render {
                        position,
                        slots: if argument.slot.is_some() { 1 } else { operand.slots.len() },
                    }
                }
            };
            self.draft.steps.push(step);
        }
        Ok(())
    }
}
