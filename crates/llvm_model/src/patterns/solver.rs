//! Applies constraints to types.

use rustc_hash::FxHashMap;

use super::forest::{FragmentId, NodeId};
use super::modes::DEFAULT_ONLY;
use super::types::{Rule, RuleCache, TypeSet, Universe};

/// In place of a slot: the step's constant.
pub(super) const CONSTANT: u32 = u32::MAX;

/// Why a node constrains a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// The register class, operand or other def that the node names.
    Leaf,
    Literal,
    Cast,
    Fragment(FragmentId),
    /// This constraint of the node's type profile.
    Profile(u16),
    /// This entry of an intrinsic's results and parameters.
    Signature(u16),
    /// This operand of an instruction, outputs first.
    Operand(u16),
    ImplicitResult,
    InsertSubregister,
    SameName,
    /// The result takes the place of the source.
    Replacement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Origin {
    pub node: NodeId,
    pub reason: Reason,
}

/// A rule, and the slots of the two sets that it is about.
#[derive(Clone, Copy)]
pub(super) struct Narrowing {
    pub rule: Rule,
    pub first: u32,
    pub second: u32,
    pub constant: TypeSet,
    pub origin: Origin,
}

impl Narrowing {
    #[inline]
    pub fn within(first: u32, second: u32, origin: Origin) -> Narrowing {
        Narrowing { rule: Rule::Within, first, second, constant: TypeSet::UNKNOWN, origin }
    }

    #[inline]
    pub fn equate(first: u32, second: u32, origin: Origin) -> [Narrowing; 2] {
        [Narrowing::within(first, second, origin), Narrowing::within(second, first, origin)]
    }
}

/// A step that left no type, with its sets as they were before it.
pub(super) struct Conflict {
    pub step: Narrowing,
    pub first: TypeSet,
    pub second: TypeSet,
}

#[derive(Default)]
pub(super) struct Solver {
    cache: RuleCache,
    /// Lets a set become empty. A fragment may hold types that the target lacks, so long as nothing uses it.
    pub is_tolerant: bool,
    /// Set when a rule asks a set without a default about a mode that it does not list.
    pub met_unlisted_mode: bool,
    /// What last narrowed each slot. It is kept only while a pattern that failed is read again.
    pub origins: Option<FxHashMap<u32, Origin>>,
}

/// Whether a set without a default has gained an entry.
fn lists_new_mode(universe: &Universe, before: TypeSet, after: TypeSet) -> bool {
    let listed = universe.sets[before].listed_modes;
    listed & DEFAULT_ONLY == 0 && listed != universe.sets[after].listed_modes
}

impl Solver {
    /// One pass over the steps. Returns whether a type changed.
    #[inline]
    pub fn apply(
        &mut self,
        universe: &Universe,
        types: &mut [TypeSet],
        steps: &[Narrowing],
    ) -> Result<bool, Box<Conflict>> {
        let mut changed = false;
        for step in steps {
            let read = |slot: u32| types.get(slot as usize).copied().unwrap_or(step.constant);
            let (first, second) = (read(step.first), read(step.second));
            let narrowed = self.cache.apply(universe, step.rule, first, second);
            if (narrowed.0.is_impossible() || narrowed.1.is_impossible()) && !self.is_tolerant {
                return Err(Box::new(Conflict { step: *step, first, second }));
            }
            for (slot, before, after) in [(step.first, first, narrowed.0), (step.second, second, narrowed.1)]
            {
                if !before.is(after) && slot != CONSTANT {
                    types[slot as usize] = after;
                    changed = true;
                    self.met_unlisted_mode |= !before.is_unknown()
                        && !before.is_uniform()
                        && lists_new_mode(universe, before, after);
                    self.record(step, slot, before, after);
                }
            }
        }
        Ok(changed)
    }

    #[inline]
    fn record(&mut self, step: &Narrowing, slot: u32, before: TypeSet, after: TypeSet) {
        if let Some(origins) = &mut self.origins
            && !before.means(after)
        {
            // An equality only passes on what is known of its other side.
            let passed_on = origins.get(&step.second).filter(|_| step.rule == Rule::Within).copied();
            origins.insert(slot, passed_on.unwrap_or(step.origin));
        }
    }
}
