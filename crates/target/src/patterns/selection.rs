//! The patterns that selectors use: those written, their variants, and a copy of each for each hardware mode.

use std::sync::Arc;

use rayon::prelude::*;
use records::{List, Record, RecordId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use source::{Result, bail, collect_all};

use super::forest::Forest;
use super::modes::{Condition, ConditionId, Conditions, ModeTest, ModeUse};
use super::variants::{Variants, is_same_shape, repeated_names, shape_hash};
use super::view::NodeRef;
use super::vocabulary::Vocabulary;
use super::written::{Outputs, Tree, Written, WrittenPatterns};
use crate::Models;
use crate::hw_modes::HwModeId;

/// How many patterns' variants share a forest, and a task.
const BATCH_SIZE: usize = 512;

pub struct Pattern<'r> {
    /// The `Pattern` or the instruction.
    pub record: Record<'r>,
    pub condition: ConditionId,
    /// The size of its source plus its `AddedComplexity`.
    pub complexity: i32,
    /// Rises with the order of creation; copies come after all that is written.
    pub serial: u32,
    pub is_ignored_by_gisel: bool,
    /// Whether it is a copy for one hardware mode.
    is_for_one_mode: bool,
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

    /// For each result of the DAG, the instruction's result that gives it. Empty if they are in order.
    pub fn result_order(&self) -> &[usize] {
        self.outputs.as_ref().filter(|_| !self.is_for_one_mode).map_or(&[], |outputs| &outputs.order)
    }
}

pub struct Patterns<'r> {
    vocabulary: Arc<Vocabulary<'r>>,
    forests: Vec<Arc<Forest>>,
    list: Vec<Pattern<'r>>,
    conditions: Vec<Condition<'r>>,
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
        let mut all = Patterns { vocabulary, forests, list: Vec::new(), conditions: Vec::new() };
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
                    is_for_one_mode: !modes.is_uniform(),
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
