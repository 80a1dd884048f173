//! Tells a selector which types it has to check.

use super::constraints::{Constraints, Lowering};
use super::modes::DEFAULT_ONLY;
use super::solver::{CONSTANT, Solver};
use super::types::TypeSet;
use super::view::NodeRef;

/// What is known of a source's types while a selector matches it: at first only what follows from its operators,
/// and then also what follows from each type that has been checked.
#[derive(Default)]
pub struct TypeProbe {
    solver: Solver,
    constraints: Constraints,
    known: Vec<TypeSet>,
    first_slot: usize,
    /// Whether `known` lacks the consequences of the last check.
    is_stale: bool,
}

impl TypeProbe {
    pub fn start(&mut self, source: NodeRef) {
        let NodeRef { vocabulary, forest, id, .. } = source;
        self.first_slot = forest[id].slots().start;
        self.known.clear();
        self.known.resize(source.tree_type_sets().len(), TypeSet::UNKNOWN);
        self.constraints.steps.clear();
        self.constraints.literals.clear();
        let lowered =
            Lowering { vocabulary, forest, out: &mut self.constraints, dag_only: true, own_results: None }
                .node(id);
        if lowered.is_err() {
            // With no constraints, every type is checked.
            self.constraints.steps.clear();
        }
        for slot in self.constraints.steps.iter_mut().flat_map(|step| [&mut step.first, &mut step.second]) {
            *slot -= if *slot == CONSTANT { 0 } else { self.first_slot as u32 };
        }
        self.solver.is_tolerant = true;
        self.is_stale = true;
    }

    /// Whether a result's type does not follow from what is known. From here on it is known.
    #[inline]
    pub fn needs_check(&mut self, node: NodeRef, result: usize) -> bool {
        let universe = &node.vocabulary.universe;
        while self.is_stale {
            self.is_stale =
                self.solver.apply(universe, &mut self.known, &self.constraints.steps).unwrap_or(false);
        }
        let slot = node.forest[node.id].slots().start + result;
        let actual = match node.forest.types[slot] {
            set if node.has_all_modes() && !set.is_uniform() => set,
            set => universe.single(universe.sets.first_in_mode(set, node.mode)),
        };
        let known = &mut self.known[slot - self.first_slot];
        // llvm-tblgen tells a default without types from no default, and checks again.
        let has_default =
            |set: TypeSet| set.is_uniform() || universe.sets[set].listed_modes & DEFAULT_ONLY != 0;
        self.is_stale =
            !known.means(actual) || !known.is(actual) && has_default(*known) != has_default(actual);
        if self.is_stale {
            *known = actual;
        }
        self.is_stale
    }
}
