//! Noting where a value differs from llvm-tblgen's, which is wrong there.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use td_source::{Diagnostic, Span};

use crate::Evaluator;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Corrections {
    /// Folding knows no places, so these wait for the value or the def that is being worked out.
    #[serde(skip)]
    pub unplaced: Vec<&'static str>,
    listed: FxHashSet<(Cow<'static, str>, Span)>,
}

impl Evaluator {
    #[cold]
    pub(crate) fn correction(&mut self, name: &'static str, span: Span) {
        if self.corrections.listed.insert((name.into(), span)) {
            self.diagnostics.push(Diagnostic::correction(name, span));
        }
    }

    #[cold]
    pub(crate) fn note_correction(&mut self, name: &'static str) {
        if !self.corrections.unplaced.contains(&name) {
            self.corrections.unplaced.push(name);
        }
    }

    #[cold]
    pub(crate) fn place_corrections(&mut self, span: Span) {
        for name in std::mem::take(&mut self.corrections.unplaced) {
            self.correction(name, span);
        }
    }
}
