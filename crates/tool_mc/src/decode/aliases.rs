//! The alias that the printer writes in place of an instruction.

use llvm_model::writer::{Condition, PrintedAlias};
use td_records::Record;
use td_source::Result;

use crate::doubt::{Doubt, Doubts};
use crate::machine::Machine;
use crate::operands::Slot;
use crate::plan::Plan;

impl<'a, 'r> Machine<'a, 'r> {
    pub(super) fn printed_alias(
        &self,
        plan: &Plan<'a, 'r>,
        slots: &[Slot],
        doubts: &mut Doubts<'r>,
    ) -> Result<Option<&'a PrintedAlias<'r>>> {
        let Some(aliases) = self.aliases else { return Ok(None) };
        for alias in *plan.aliases.get_or_init(|| aliases.of(plan.instruction.opcode)) {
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
                        Some(slot == def.map_or(Slot::NoRegister, |def| self.setting.fixed_register(def)))
                    }
                    Condition::SameRegister(other) => Some(slots.get(other) == Some(&slot)),
                    Condition::Class(class) | Condition::ClassByMode(class) => {
                        self.is_in_class(class, plan, flat, slot)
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
            return Some(slot == self.setting.fixed_register(def));
        } else if plan.decoders.iter().any(|codec| codec.slots.start == flat && codec.operand_type == def) {
            return Some(true);
        }
        let Slot::Number(number) = slot else { return None };
        self.admits(def, number)
    }

    /// `None` if the notes make the register a number, and the class is not the operand's own.
    fn is_in_class(&self, class: Record<'r>, plan: &Plan<'a, 'r>, flat: usize, slot: Slot) -> Option<bool> {
        let Slot::Number(_) = slot else { return Some(self.setting.is_member(slot, class)) };
        let own = plan.decoders.iter().find(|codec| codec.slots.start == flat)?.operand_type;
        (self.setting.class_of(own)?.def == self.setting.class_of(class)?.def).then_some(true)
    }
}
