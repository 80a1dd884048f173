//! Numbers the types that the selector looks up by hardware mode.

use cpp_writer::std_sort;
use indexmap::IndexSet;
use llvm_model::patterns::ModalType;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::context::Context;
use super::step::MatcherOp;

#[derive(Default)]
pub struct TypeUses {
    /// Of the steps that have one type.
    counts: FxHashMap<ModalType, usize>,
    /// In the order of first use.
    of_nodes: IndexSet<ModalType, FxBuildHasher>,
}

impl TypeUses {
    #[inline]
    pub fn add(&mut self, step: &MatcherOp) {
        match step {
            _ if !need_lookup(step.types()) => {}
            MatcherOp::EmitNode(node) | MatcherOp::MorphNode(node) => self.of_nodes.extend(&node.types),
            _ => *self.counts.entry(step.types()[0]).or_default() += 1,
        }
    }

    /// The most used first, since 0 has short encodings; last those that only new nodes have.
    pub fn numbered(self, context: &Context) -> IndexSet<ModalType, FxBuildHasher> {
        let mut counted: Vec<(ModalType, usize)> = self.counts.into_iter().collect();
        counted.sort_by_cached_key(|entry| context.modal_types.by_mode(entry.0));
        std_sort(&mut counted, |a, b| a.1 > b.1);
        counted.into_iter().map(|entry| entry.0).chain(self.of_nodes).collect()
    }
}

/// If one of a step's types depends on the mode, all are given by number.
#[inline]
pub fn need_lookup(types: &[ModalType]) -> bool {
    types.iter().any(|ty| ty.fixed().is_none())
}
