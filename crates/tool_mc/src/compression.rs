//! Between an instruction and its short form, as `CompressPat`s say.

use llvm_model::compression::{Cell, Content, Pattern, Side};
use llvm_model::predicates::assembler_tests;
use td_source::Result;

use crate::machine::Machine;
use crate::operands::{Slot, Slots, inference};
use crate::plan::Plan;

/// An instruction with its operands.
type Converted<'m, 'a, 'r> = Option<(&'m Plan<'a, 'r>, Slots)>;

impl<'a, 'r> Machine<'a, 'r> {
    pub(crate) fn uncompress(&self, plan: &Plan, slots: &[Slot]) -> Result<Converted<'_, 'a, 'r>> {
        let opcode = plan.instruction.opcode;
        let first = self.compressions.partition_point(|pattern| pattern.short.instruction.opcode < opcode);
        let patterns =
            self.compressions[first..].iter().take_while(|its| its.short.instruction.opcode == opcode);
        let mut found = patterns
            .filter(|its| !its.compress_only)
            .map(|its| self.convert(its, &its.short, &its.long, slots));
        found.find_map(Result::transpose).transpose()
    }

    pub(crate) fn compress(&self, plan: &Plan, slots: &[Slot]) -> Result<Converted<'_, 'a, 'r>> {
        let mut patterns: Vec<_> = self
            .compressions
            .iter()
            .filter(|its| its.long.instruction.opcode == plan.instruction.opcode)
            .collect();
        patterns.sort_by(|a, b| td_records::compare_numeric(a.def.name(), b.def.name()));
        patterns
            .into_iter()
            .find_map(|its| self.convert(its, &its.long, &its.short, slots).transpose())
            .transpose()
    }

    fn convert(
        &self,
        pattern: &Pattern<'a, 'r>,
        from: &Side<'a, 'r>,
        to: &Side<'a, 'r>,
        slots: &[Slot],
    ) -> Result<Converted<'_, 'a, 'r>> {
        let setting = &self.setting;
        let value = |cell: &Cell<'r>| match cell.content {
            Content::Immediate(number) => Slot::Number(number),
            Content::Register(def) => setting.fixed_register(def),
            Content::Variable { name, .. } => {
                from.find(name, usize::MAX).map_or(Slot::Unknown, |(flat, _)| slots[flat])
            }
        };
        let has_type = |cell: &Cell<'r>, slot| match (cell.content, slot) {
            (Content::Variable { def, .. }, Slot::Number(number)) => {
                inference::admits(setting, def, number) != Some(false)
            }
            (Content::Variable { def, .. }, _) => setting.is_member(slot, def),
            _ => true,
        };
        let fits = |(cell, &slot): (&Cell<'r>, &Slot)| {
            cell.tied || [slot, Slot::Unknown].contains(&value(cell)) && has_type(cell, slot)
        };
        if !from.cells.iter().zip(slots).all(fits) {
            return Ok(None);
        }
        let predicates = [pattern.def.defs("Predicates")?, to.instruction.def.defs("Predicates")?].concat();
        let is_enabled = setting.subtarget.passes(&assembler_tests(&predicates)?);
        let converted: Slots = to.cells.iter().map(value).collect();
        let can_hold = |plan: &&Plan| {
            plan.encoders
                .iter()
                .all(|codec| codec.encode(&converted[codec.slots.clone()], &setting.registers).is_some())
        };
        Ok(self
            .plan_of(to.instruction.opcode)?
            .filter(|plan| is_enabled && can_hold(plan))
            .map(|plan| (plan, converted)))
    }
}
