//! The written patterns, and their commuted and reassociated variants.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::store::ValueId;
use td_source::{Result, bail, collect_all};

use super::forest::Forest;
use super::variants::{Variants, is_same_shape, repeated_names, shape_hash};
use super::view::NodeRef;
use super::written::{Tree, Written, WrittenPatterns};
use crate::Models;

/// How many patterns' variants share a forest, and a task.
const BATCH_SIZE: usize = 512;

/// A variant of a written pattern, or that pattern itself.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub written: u32,
    pub source: Tree,
    hash: u64,
}

pub struct Forms {
    pub(super) forests: Vec<Arc<Forest>>,
    pub(super) list: Vec<Form>,
}

impl Forms {
    /// The written patterns, and then each variant that no earlier form with the same predicates covers.
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let written = models.written_patterns()?;
        let mut forests = written.forests.clone();
        let batches = written.list.par_chunks(BATCH_SIZE).enumerate();
        let batches: Vec<_> = batches.map(|(batch, patterns)| vary(written, batch, patterns)).collect();
        let (mut forms, mut candidates) = (Vec::with_capacity(written.list.len()), Vec::new());
        for (forest, originals, variants) in collect_all(batches)? {
            forests.push(Arc::new(forest));
            forms.extend(originals);
            candidates.extend(variants);
        }

        let key = |form: &Form| (written.list[form.written as usize].predicates, form.hash);
        let mut similar: FxHashMap<(ValueId, u64), SmallVec<[Tree; 2]>> =
            candidates.iter().map(|candidate| (key(candidate), SmallVec::new())).collect();
        for form in &forms {
            similar.entry(key(form)).and_modify(|trees| trees.push(form.source));
        }
        let node = |tree: Tree| NodeRef::new(&written.vocabulary, &forests[tree.forest as usize], tree.root);
        for candidate in candidates {
            let trees = similar.entry(key(&candidate)).or_default();
            let source = node(candidate.source);
            let repeated = if trees.is_empty() { SmallVec::new() } else { repeated_names(source) };
            if !trees.iter().any(|&tree| is_same_shape(source, node(tree), &repeated)) {
                trees.push(candidate.source);
                forms.push(candidate);
            }
        }
        Ok(Forms { forests, list: forms })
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
                written.vocabulary.records.record(pattern.record),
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
