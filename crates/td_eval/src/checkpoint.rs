//! The evaluator between two top-level statements, where a file begins or ends.
//!
//! Another evaluation may go on from there if it has the same dialect, defines and settings, if the position suits its
//! root, and if the files included so far are the same. Their paths do not matter.

use serde::Serialize;
use td_source::{Diagnostic, Error, Found, Image, SourceMap, Span, Symbols};
use td_syntax::tree::Statement;
pub use td_syntax::{Boundary, Position, leading_includes};

use crate::Evaluator;

pub struct Checkpoint<'c> {
    pub boundary: &'c Boundary<'c, 'c>,
    evaluator: &'c Evaluator,
}

impl Checkpoint<'_> {
    pub fn has_errors(&self) -> bool {
        self.evaluator.diagnostics.iter().any(|it| it.severity == td_source::Severity::Error)
    }

    /// The four-byte words of all values and fields, which are most of the state.
    pub fn value_words(&self) -> usize {
        self.evaluator.store.value_words()
    }

    /// For [`td_source::image::write`].
    pub fn state(&self) -> &impl Serialize {
        self.evaluator
    }
}

/// A checkpoint that is ready to go on.
pub struct Start {
    pub(crate) evaluator: Evaluator,
    pub(crate) position: Position,
    pub(crate) included: Vec<Found>,
}

impl Start {
    /// `state` is the image of a [`Checkpoint::state`].
    pub fn new(state: &Image, position: Position, included: Vec<Found>) -> Option<Self> {
        Some(Start { evaluator: state.read()?, position, included })
    }
}

/// How far an evaluation has come.
pub struct Progress<'p> {
    pub sources: &'p SourceMap,
    pub diagnostics: &'p [Diagnostic],
    /// The statements that it will run next.
    pub next: Span,
}

pub(crate) struct Run<'k> {
    pub evaluator: Evaluator,
    pub keep: &'k mut dyn FnMut(&Checkpoint),
    pub watch: &'k mut dyn FnMut(&Progress) -> bool,
}

impl td_syntax::Consumer for Run<'_> {
    fn symbols(&mut self) -> &mut Symbols {
        &mut self.evaluator.store.symbols
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.evaluator.diagnostics.push(warning);
    }

    fn fail(&mut self, error: Error) {
        error.into_diagnostics().into_iter().for_each(|error| self.evaluator.count_error(error));
    }

    fn consume(&mut self, statements: &[Statement], sources: &SourceMap) -> bool {
        // Before the statements, so that what the watcher learns does not wait for them.
        let diagnostics = &self.evaluator.diagnostics;
        statements.last().is_none_or(|last| {
            (self.watch)(&Progress { sources, diagnostics, next: statements[0].span.to(last.span) })
        }) && self.evaluator.top_level(statements, sources)
    }

    fn reach(&mut self, boundary: &Boundary) {
        if self.evaluator.corrections.unplaced.is_empty() {
            (self.keep)(&Checkpoint { boundary, evaluator: &self.evaluator });
        }
    }
}
