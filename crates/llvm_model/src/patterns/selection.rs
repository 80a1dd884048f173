//! The patterns that selectors use: each form, with its condition and the hardware modes that it serves.

use std::sync::Arc;

use td_records::{Record, RecordId};
use td_source::{Diagnostic, Result};

use super::forest::Forest;
use super::forms::Forms;
use super::modes::{
    Condition, ConditionId, Conditions, ModeTest, ModeUse, builds_untyped_value, has_literal_by_mode,
};
use super::outputs::Outputs;
use super::types::ALL_MODES;
use super::view::NodeRef;
use super::vocabulary::Vocabulary;
use super::written::{Corrections, Tree, Written};
use crate::Models;
use crate::hw_modes::HwModeId;

#[doc(alias = "PatternToMatch")]
pub struct Pattern<'r> {
    /// The `Pattern` or the instruction.
    pub record: Record<'r>,
    pub condition: ConditionId,
    /// The size of its source plus its `AddedComplexity`.
    pub complexity: i32,
    /// Rises with the order of creation; copies come after all that is written.
    pub serial: u32,
    pub is_ignored_by_gisel: bool,
    mode: HwModeId,
    /// Whether it is a copy only because its result has no types in some other mode.
    lacks_types: bool,
    source: Tree,
    result: Tree,
    outputs: Option<Arc<Outputs>>,
}

impl Pattern<'_> {
    /// The physical registers that it sets.
    pub fn defined_registers(&self) -> &[RecordId] {
        self.outputs.as_ref().map_or(&[], |outputs| &outputs.registers)
    }

    /// The registers whose values its root instruction gives after those of its node's types.
    pub fn extra_results(&self) -> &[RecordId] {
        self.outputs.as_ref().map_or(&[], |outputs| &outputs.extra_results)
    }

    /// For each result of the DAG, the instruction's result that gives it. Empty if they are in order.
    pub fn result_order(&self) -> &[usize] {
        self.outputs.as_ref().map_or(&[], |outputs| &outputs.order)
    }
}

#[doc(alias = "CodeGenDAGPatterns")]
pub struct Patterns<'r> {
    vocabulary: Arc<Vocabulary<'r>>,
    forests: Vec<Arc<Forest>>,
    list: Vec<Pattern<'r>>,
    conditions: Vec<Condition<'r>>,
    corrections: Corrections,
}

impl<'r> Patterns<'r> {
    pub(crate) fn for_each_mode(models: &Models<'r>) -> Result<Self> {
        Self::build(models, false)
    }

    pub(crate) fn for_all_modes(models: &Models<'r>) -> Result<Self> {
        Self::build(models, true)
    }

    fn build(models: &Models<'r>, keeps_modes_open: bool) -> Result<Self> {
        let (records, written) = (models.records(), models.written_patterns()?);
        models.inferred_flags()?;
        let Forms { forests, list: forms } = models.pattern_forms()?;
        let (vocabulary, forests) = (Arc::clone(&written.vocabulary), forests.clone());
        let corrections = written.corrections.clone();
        let all = Patterns { vocabulary, forests, list: Vec::new(), conditions: Vec::new(), corrections };

        let mut conditions = Conditions::new(models.hw_modes()?);
        let modes_in_use =
            models.hw_modes()?.all_choices().fold(0, |modes, choice| modes | 1 << choice.0.index());
        let first_copy =
            written.list.iter().map(|pattern| records.record(pattern.record).serial() + 1).max().unwrap_or(0);
        let mut next_serial = first_copy + forms.len() as u32;
        let mut list = Vec::with_capacity(forms.len());
        for (index, form) in forms.iter().enumerate() {
            let Written {
                record,
                result,
                predicates,
                added_complexity,
                is_ignored_by_gisel,
                ref outputs,
                ..
            } = written.list[form.written as usize];
            let record = records.record(record);
            let predicates = records.value(predicates).as_list().expect("it was read as a list");
            let (open_source, open_result) = (all.node(form.source, ALL_MODES), all.node(result, ALL_MODES));
            let modes = ModeUse::of(open_source, open_result);
            let lacks_types = keeps_modes_open
                && !modes.is_uniform()
                && builds_untyped_value(open_source, open_result, modes_in_use);
            let mut add = |mode, test, serial| -> Result<()> {
                list.push(Pattern {
                    record,
                    condition: conditions.id(predicates, test)?,
                    complexity: (all.node(form.source, mode).size() as i32).wrapping_add(added_complexity),
                    serial,
                    is_ignored_by_gisel,
                    mode,
                    lacks_types,
                    source: form.source,
                    result,
                    outputs: outputs.clone(),
                });
                Ok(())
            };
            let serial = if index < written.list.len() { record.serial() } else { first_copy + index as u32 };
            if modes.is_uniform() {
                add(HwModeId::DEFAULT, ModeTest::NoneOf(0), serial)?;
            } else if !keeps_modes_open {
                for mode in modes.served() {
                    add(mode, modes.test(mode), next_serial)?;
                    next_serial += 1;
                }
            } else if lacks_types || has_literal_by_mode(open_source, modes) {
                modes.served().try_for_each(|mode| add(mode, modes.test(mode), serial))?;
            } else {
                add(ALL_MODES, ModeTest::NoneOf(0), serial)?;
            }
        }
        Ok(Patterns { list, conditions: conditions.list, ..all })
    }

    pub fn all(&self) -> &[Pattern<'r>] {
        &self.list
    }

    /// Where a pattern is not as llvm-tblgen reads it. A selector that uses the pattern reports these.
    pub fn corrections(&self, pattern: &Pattern) -> impl Iterator<Item = Diagnostic> {
        let span = || pattern.record.span();
        let never_holds = self.condition(pattern).never_holds;
        let of_record = self.corrections.get(&pattern.record.id()).into_iter().flatten().cloned();
        of_record
            .chain(never_holds.then(|| Diagnostic::correction("default-beside-unconditional-mode", span())))
            .chain(pattern.lacks_types.then(|| Diagnostic::correction("result-type-missing-in-mode", span())))
    }

    /// Whether llvm-tblgen pairs the results otherwise. It also pairs their types by position, and forgets the
    /// order in a copy for a hardware mode.
    pub fn corrects_result_order(&self, pattern: &Pattern) -> bool {
        let Some(outputs) = &pattern.outputs else { return false };
        let (source, result) = (self.source(pattern), self.result(pattern));
        outputs.corrects_order
            || !outputs.order.is_empty()
                && (pattern.mode != ALL_MODES && !ModeUse::of(source, result).is_uniform()
                    || source.types().zip(result.types()).any(|(old, new)| old != new))
    }

    pub fn vocabulary(&self) -> &Vocabulary<'r> {
        &self.vocabulary
    }

    pub fn conditions(&self) -> &[Condition<'r>] {
        &self.conditions
    }

    #[inline]
    pub fn condition(&self, pattern: &Pattern) -> &Condition<'r> {
        &self.conditions[pattern.condition.index()]
    }

    /// The DAG that a pattern matches.
    #[inline]
    pub fn source(&self, pattern: &Pattern) -> NodeRef<'_, 'r> {
        self.node(pattern.source, pattern.mode)
    }

    /// What replaces it.
    #[inline]
    pub fn result(&self, pattern: &Pattern) -> NodeRef<'_, 'r> {
        self.node(pattern.result, pattern.mode)
    }

    #[inline]
    fn node(&self, tree: Tree, mode: HwModeId) -> NodeRef<'_, 'r> {
        NodeRef {
            vocabulary: &self.vocabulary,
            forest: &self.forests[tree.forest as usize],
            id: tree.root,
            mode,
        }
    }
}
