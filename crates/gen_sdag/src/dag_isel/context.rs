//! The models that the selector draws on, and ids for the C++ text that steps compare.

use gen_api::Job;
use indexmap::IndexSet;
use llvm_model::hw_modes::HwModes;
use llvm_model::instructions::{Instruction, Instructions};
use llvm_model::patterns::{ConditionId, InferredFlags, ModalTypes, NodeRef, Patterns, SelectionOrder};
use llvm_model::registers::{RegisterClasses, Registers, SubRegisters};
use llvm_model::sd_nodes::{ConstraintKind, SdNode};
use llvm_model::value_types::{ValueTypeId, ValueTypes};
use llvm_release::Release;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{Field, RecordId, Records};
use td_source::Result;

use super::step::{Aside, Opcode};

pub struct Context<'a, 'r> {
    pub records: &'r Records,
    pub release: Release,
    pub patterns: &'a Patterns<'r>,
    pub order: &'a SelectionOrder,
    pub instructions: &'a Instructions<'r>,
    pub flags: &'a InferredFlags,
    pub types: &'a ValueTypes<'r>,
    pub modes: &'a HwModes<'r>,
    pub modal_types: ModalTypes,
    pub registers: &'a Registers<'r>,
    pub sub_registers: &'a SubRegisters<'r>,
    pub classes: &'a RegisterClasses<'r>,
    pub supports_deactivation: Field,
    pub opcode_names: IndexSet<&'r str, FxBuildHasher>,
    opcodes: FxHashMap<RecordId, Opcode>,
    /// For each condition, the first with the same code; `None` if it always holds.
    pub conditions: Vec<Option<ConditionId>>,
}

impl<'a, 'r> Context<'a, 'r> {
    pub fn new(&Job { records, models, release, .. }: &Job<'a, 'r>) -> Result<Self> {
        let patterns = models.selector_patterns()?;
        let types = models.value_types()?;
        let mut opcode_names = IndexSet::default();
        let opcodes = models.sd_nodes()?.iter().map(|node| {
            let name = opcode_names.insert_full(node.opcode).0 as u32;
            let result_count = Aside(node.result_count as u16);
            (node.def.id(), Opcode { name, result_count, result_type: Aside(fixed_result_type(node, types)) })
        });
        let opcodes = opcodes.collect();
        let mut by_code = FxHashMap::default();
        let conditions = patterns.conditions().iter().enumerate().map(|(index, condition)| {
            (!condition.code.is_empty())
                .then(|| *by_code.entry(&condition.code).or_insert(ConditionId::new(index)))
        });
        Ok(Context {
            records,
            release,
            patterns,
            order: models.selection_order()?,
            instructions: models.instructions()?,
            flags: models.inferred_flags()?,
            types,
            modes: models.hw_modes()?,
            modal_types: ModalTypes::new(patterns.vocabulary()),
            registers: models.registers()?,
            sub_registers: models.sub_registers()?,
            classes: models.register_classes()?,
            supports_deactivation: records.field("supportsDeactivationSymbol"),
            opcode_names,
            opcodes,
            conditions: conditions.collect(),
        })
    }

    pub fn opcode(&self, node: td_records::Record) -> Result<Opcode> {
        self.opcodes
            .get(&node.id())
            .copied()
            .ok_or_else(|| node.error(format!("`{node}` must be an `SDNode`")).into())
    }

    #[inline]
    pub fn instruction(&self, node: NodeRef<'_, 'r>) -> Option<&'a Instruction<'r>> {
        self.instructions.get(node.instruction()?.def)
    }
}

/// Invalid if the profile leaves it open.
fn fixed_result_type(node: &SdNode, types: &ValueTypes) -> ValueTypeId {
    let of_results =
        node.constraints.iter().filter(|constraint| (constraint.operand as usize) < node.result_count);
    let mut fixed = of_results.filter_map(|constraint| match constraint.kind {
        ConstraintKind::Is => constraint.ty.as_ref()?.as_uniform().copied(),
        ConstraintKind::Pointer => types.named("iPTR"),
        _ => None,
    });
    fixed.next().filter(|&ty| types[ty].name != "Other").unwrap_or(ValueTypeId::INVALID)
}
