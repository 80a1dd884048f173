//! The state of reading one record's patterns.

use td_records::Record;
use td_source::{Diagnostic, Error, Result};

use super::constraints::Inference;
use super::forest::{Forest, NodeId};
use super::roles::Sources;
use super::solver::{Narrowing, Origin, Solver};
use super::view::NodeRef;
use super::vocabulary::Vocabulary;

/// Why a record gives no patterns.
pub(super) enum Stop {
    /// It mentions `null_frag`, or uses a fragment whose error has been reported.
    Disabled,
    /// Its types conflict, and the session has not kept what is needed to say why.
    Unexplained,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Failed(error)
    }
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Stop::Failed(diagnostic.into())
    }
}

pub(super) type Outcome<T = ()> = Result<T, Stop>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    /// The DAG to match.
    Source,
    /// The instructions that replace it.
    Result,
}

/// What a thread keeps from one record to the next, to spare allocation and to keep its cache.
#[derive(Default)]
pub(super) struct Scratch {
    pub forest: Forest,
    pub solver: Solver,
    /// The alternatives that expansion has made so far.
    pub stack: Vec<NodeId>,
    pub spare: Vec<Inference>,
}

#[doc(alias = "TreePattern")]
pub(super) struct Session<'a, 'r> {
    pub vocabulary: &'a Vocabulary<'r>,
    pub sources: &'a Sources<'a, 'r>,
    pub scratch: &'a mut Scratch,
    pub record: Record<'r>,
    pub scopes: u32,
    /// How many results the record's own pattern sets, if it is an instruction.
    pub own_results: Option<usize>,
    pub corrections: Vec<Diagnostic>,
}

impl Scratch {
    /// Runs `work` for a record; if types conflict, runs it again to find out why. `None` if it is disabled.
    pub fn read<'r, T>(
        &mut self,
        (vocabulary, sources): (&Vocabulary<'r>, &Sources<'_, 'r>),
        record: Record<'r>,
        mut work: impl FnMut(&mut Session<'_, 'r>) -> Outcome<T>,
    ) -> Result<Option<T>> {
        self.solver.origins = None;
        loop {
            self.forest.clear();
            self.stack.clear();
            self.solver.is_tolerant = false;
            self.solver.met_unlisted_mode = false;
            match work(&mut Session {
                vocabulary,
                sources,
                scratch: self,
                record,
                scopes: 0,
                own_results: None,
                corrections: Vec::new(),
            }) {
                Ok(value) => return Ok(Some(value)),
                Err(Stop::Disabled) => return Ok(None),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Unexplained) => self.solver.origins = Some(Default::default()),
            }
        }
    }
}

impl<'r> Session<'_, 'r> {
    #[inline]
    pub fn forest(&self) -> &Forest {
        &self.scratch.forest
    }

    #[inline]
    pub fn view(&self, id: NodeId) -> NodeRef<'_, 'r> {
        NodeRef::new(self.vocabulary, self.forest(), id)
    }

    /// One pass over some steps. Returns whether a type changed.
    #[inline]
    pub fn apply(&mut self, steps: &[Narrowing]) -> Outcome<bool> {
        let Scratch { forest, solver, .. } = self.scratch;
        match solver.apply(&self.vocabulary.universe, &mut forest.types, steps) {
            Ok(changed) => Ok(changed),
            Err(_) if solver.origins.is_none() => Err(Stop::Unexplained),
            Err(conflict) => Err(self.explain(&conflict).into()),
        }
    }

    /// Makes the types of two nodes equal, result by result.
    #[inline]
    pub fn equate(&mut self, first: NodeId, second: NodeId, origin: Origin) -> Outcome<(bool, bool)> {
        let mut changed = (false, false);
        for (a, b) in self.forest()[first].slots().zip(self.forest()[second].slots()) {
            changed.0 |= self.apply(&[Narrowing::within(a as u32, b as u32, origin)])?;
            changed.1 |= self.apply(&[Narrowing::within(b as u32, a as u32, origin)])?;
        }
        Ok(changed)
    }

    /// A copy of one node, whose children are to be filled in.
    #[inline]
    pub fn duplicate(&mut self, id: NodeId) -> NodeId {
        let Scratch { forest, solver, .. } = self.scratch;
        let copy = forest.duplicate(id);
        if let Some(origins) = &mut solver.origins {
            for (from, to) in forest[id].slots().zip(forest[copy].slots()) {
                let known = origins.get(&(from as u32)).copied();
                origins.extend(known.map(|origin| (to as u32, origin)));
            }
        }
        copy
    }

    pub fn duplicate_tree(&mut self, id: NodeId) -> NodeId {
        let copy = self.duplicate(id);
        for (index, link) in self.forest()[id].links().enumerate() {
            let child = self.duplicate_tree(self.forest().links[link]);
            self.scratch.forest.set_child(copy, index, child);
        }
        copy
    }
}
