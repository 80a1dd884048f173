//! What the printer writes in place of an instruction: its long form, and an alias.

use llvm_model::compression::{Cell, Content, Pattern};
use llvm_model::predicates::assembler_tests;
use llvm_model::writer::{Condition, PrintedAlias};
use td_records::Record;
use td_source::Result;

use crate::doubt::{Doubt, Doubts};
use crate::machine::Machine;
use crate::operands::inference::NumberRange;
use crate::operands::{Slot, Slots};
use crate::plan::Plan;

impl<'a, 'r> Machine<'a, 'r> {
    fn fixed_register(&self, def: Record<'r>) -> Slot {
        self.setting.register(def).map_or(Slot::NoRegister, Slot::Register)
    }

    fn is_member(&self, slot: Slot, operand_type: Record<'r>) -> bool {
        matches!((slot, self.setting.class_of(operand_type)), (Slot::Register(id), Some(class)) if class.contains(id))
    }

    pub(super) fn uncompress(&self, plan: &Plan, slots: &[Slot]) -> Result<Option<(&Plan<'a, 'r>, Slots)>> {
        let opcode = plan.instruction.opcode;
        let first = self.compressions.partition_point(|pattern| pattern.short.instruction.opcode < opcode);
        for pattern in
            self.compressions[first..].iter().take_while(|its| its.short.instruction.opcode == opcode)
        {
            let long = pattern.long.instruction;
            let value = |cell| self.value_in(pattern, cell, slots);
            let fits = |(cell, &slot): (&Cell<'r>, &Slot)| match cell.content {
                Content::Variable { def, .. }
                    if self.setting.class_of(def).is_some() && !self.is_member(slot, def) =>
                {
                    false
                }
                _ => cell.tied || [slot, Slot::Unknown].contains(&self.value_in(pattern, cell, slots)),
            };
            if pattern.short.cells.iter().zip(slots).all(fits) {
                let tests = assembler_tests(
                    &[pattern.def.defs("Predicates")?, long.def.defs("Predicates")?].concat(),
                )?;
                if let Some(plan) =
                    self.plan_of(long.opcode)?.filter(|_| self.setting.subtarget.passes(&tests))
                {
                    return Ok(Some((plan, pattern.long.cells.iter().map(value).collect())));
                }
            }
        }
        Ok(None)
    }

    /// What a pattern's cell stands for, given the slots of its short instruction.
    fn value_in(&self, pattern: &Pattern<'a, 'r>, cell: &Cell<'r>, slots: &[Slot]) -> Slot {
        match cell.content {
            Content::Immediate(number) => Slot::Number(number),
            Content::Register(def) => self.fixed_register(def),
            Content::Variable { name, .. } => {
                pattern.short.find(name, usize::MAX).map_or(Slot::Unknown, |(flat, _)| slots[flat])
            }
        }
    }

    pub(super) fn printed_alias(
        &self,
        plan: &Plan<'a, 'r>,
        slots: &[Slot],
        doubts: &mut Doubts<'r>,
    ) -> Result<Option<&'a PrintedAlias<'r>>> {
        if !self.prints_aliases {
            return Ok(None);
        }
        let aliases = self.setting.models.printed_aliases(0)?;
        for alias in aliases.of(plan.instruction.opcode) {
            let (mut any_feature, mut open) = (false, None);
            let holds = |(flat, &condition): (usize, &Condition<'r>)| {
                let slot = slots.get(flat).copied().unwrap_or(Slot::Unknown);
                let outcome = match condition {
                    Condition::Any => Some(true),
                    Condition::Feature { def, negated, alternative } => {
                        let holds = self.setting.subtarget.is_on(def) != negated;
                        any_feature |= holds && alternative;
                        Some(holds || alternative)
                    }
                    Condition::EndOfAlternatives => Some(std::mem::take(&mut any_feature)),
                    _ if matches!(slot, Slot::Unknown | Slot::Raw(_)) => None,
                    Condition::Register(def) => {
                        Some(slot == def.map_or(Slot::NoRegister, |def| self.fixed_register(def)))
                    }
                    Condition::SameRegister(other) => Some(slots.get(other) == Some(&slot)),
                    Condition::Class(class) | Condition::ClassByMode(class) => {
                        Some(self.is_member(slot, class))
                    }
                    Condition::Immediate(number) => Some(slot == Slot::Number(number.into())),
                    Condition::Validated(index) => self.validate(aliases.validated[index], plan, flat, slot),
                };
                open = open.or(outcome.is_none().then_some(flat));
                outcome != Some(false)
            };
            match (alias.conditions.iter().enumerate().all(holds), open) {
                (true, None) => return Ok(Some(alias)),
                (true, Some(_)) => doubts.add(Doubt::Condition(alias.def.string("AsmString")?)),
                (false, _) => {}
            }
        }
        Ok(None)
    }

    /// `None` if only C++ can tell.
    fn validate(&self, def: Record<'r>, plan: &Plan<'a, 'r>, flat: usize, slot: Slot) -> Option<bool> {
        if self.setting.register(def).is_some() {
            return Some(slot == self.fixed_register(def));
        } else if plan.decoders.iter().any(|codec| codec.slots.start == flat && codec.operand_type == def) {
            return Some(true);
        }
        let (Slot::Number(number), Some(range)) = (slot, NumberRange::of(def)) else { return None };
        Some(range.contains(number)).filter(|&contains| !contains || range.is_whole)
    }
}
