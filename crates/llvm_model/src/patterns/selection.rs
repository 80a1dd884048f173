//! The patterns that selectors use: those written, their variants, and a copy of each for each hardware mode.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::{List, Record, RecordId};
use td_source::{Diagnostic, Result, bail, collect_all};

use super::forest::Forest;
use super::modes::{Condition, ConditionId, Conditions, ModeTest, ModeUse};
use super::outputs::Outputs;
use super::variants::{Variants, is_same_shape, repeated_names, shape_hash};
use super::view::NodeRef;
use super::vocabulary::Vocabulary;
use super::written::{Corrections, Tree, Written, WrittenPatterns};
use crate::Models;
use crate::hw_modes::HwModeId;

/// How many patterns' variants share a forest, and a task.
const BATCH_SIZE: usize = 512;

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

/// A variant of a written pattern, or that pattern itself.
#[derive(Clone, Copy)]
struct Form {
    written: u32,
    source: Tree,
    hash: u64,
}

impl<'r> Patterns<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let written = models.written_patterns()?;
        models.inferred_flags()?;
        let (vocabulary, forests) = (Arc::clone(&written.vocabulary), written.forests.clone());
        let corrections = written.corrections.clone();
        let mut all = Patterns { vocabulary, forests, list: Vec::new(), conditions: Vec::new(), corrections };
        let forms = all.forms(written)?;

        let mut conditions = Conditions::new(models.hw_modes()?);
        let first_copy = written.list.iter().map(|pattern| pattern.record.serial() + 1).max().unwrap_or(0);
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
            let modes =
                ModeUse::of(all.node(form.source, HwModeId::DEFAULT), all.node(result, HwModeId::DEFAULT));
            let mut add = |mode, test, serial| -> Result<()> {
                list.push(Pattern {
                    record,
                    condition: conditions.id(predicates, test)?,
                    complexity: (all.node(form.source, mode).size() as i32).wrapping_add(added_complexity),
                    serial,
                    is_ignored_by_gisel,
                    mode,
                    source: form.source,
                    result,
                    outputs: outputs.clone(),
                });
                Ok(())
            };
            if modes.is_uniform() {
                let serial =
                    if index < written.list.len() { record.serial() } else { first_copy + index as u32 };
                add(HwModeId::DEFAULT, ModeTest::NoneOf(0), serial)?;
                continue;
            }
            for mode in modes.served() {
                add(mode, modes.test(mode), next_serial)?;
                next_serial += 1;
            }
        }
        Ok(Patterns { list, conditions: conditions.list, ..all })
    }

    /// The written patterns, and then each variant that no earlier form with the same predicates covers.
    fn forms(&mut self, written: &WrittenPatterns<'r>) -> Result<Vec<Form>> {
        let batches = written.list.par_chunks(BATCH_SIZE).enumerate();
        let batches: Vec<_> = batches.map(|(batch, patterns)| vary(written, batch, patterns)).collect();
        let (mut forms, mut candidates) = (Vec::with_capacity(written.list.len()), Vec::new());
        for (forest, originals, variants) in collect_all(batches)? {
            self.forests.push(Arc::new(forest));
            forms.extend(originals);
            candidates.extend(variants);
        }

        let key = |form: &Form| (written.list[form.written as usize].predicates, form.hash);
        let mut similar: FxHashMap<(List, u64), SmallVec<[Tree; 2]>> =
            candidates.iter().map(|candidate| (key(candidate), SmallVec::new())).collect();
        for form in &forms {
            similar.entry(key(form)).and_modify(|trees| trees.push(form.source));
        }
        let node = |tree| self.node(tree, HwModeId::DEFAULT);
        for candidate in candidates {
            let trees = similar.entry(key(&candidate)).or_default();
            let source = node(candidate.source);
            let repeated = if trees.is_empty() { SmallVec::new() } else { repeated_names(source) };
            if !trees.iter().any(|&tree| is_same_shape(source, node(tree), &repeated)) {
                trees.push(candidate.source);
                forms.push(candidate);
            }
        }
        Ok(forms)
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
    }

    /// Whether llvm-tblgen pairs the results otherwise. It also pairs their types by position, and forgets the
    /// order in a copy for a hardware mode.
    pub fn corrects_result_order(&self, pattern: &Pattern) -> bool {
        let Some(outputs) = &pattern.outputs else { return false };
        let (source, result) = (self.source(pattern), self.result(pattern));
        outputs.corrects_order
            || !outputs.order.is_empty()
                && (!ModeUse::of(source, result).is_uniform()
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

/// The forest of one batch's variants, the batch's own forms, and the variants.
fn vary(
    written: &WrittenPatterns,
    batch: usize,
    patterns: &[Written],
) -> Result<(Forest, Vec<Form>, Vec<Form>)> {
    let (mut kept, mut originals, mut found) =
        (Forest::default(), Vec::with_capacity(patterns.len()), Vec::new());
    let mut variants = Variants::new(&written.vocabulary);
    let forest = (written.forests.len() + batch) as u32;
    for (index, pattern) in ((batch * BATCH_SIZE) as u32..).zip(patterns) {
        let source = written.node(pattern.source);
        originals.push(Form { written: index, source: pattern.source, hash: shape_hash(source) });
        let Ok(roots) = variants.of(source) else {
            bail!(
                pattern.record,
                "this pattern has too many commutative operators to try every order of their operands"
            );
        };
        for root in roots {
            let source = Tree { forest, root: kept.import(&variants.forest, root) };
            found.push(Form { written: index, source, hash: shape_hash(variants.view(root)) });
        }
    }
    kept.shrink_to_fit();
    Ok((kept, originals, found))
}
