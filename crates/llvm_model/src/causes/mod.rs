//! From the errors that a run met to the mistakes that caused them: one error for each, in the user's file.
//!
//! This runs only on errors. It moves and groups them, and never changes whether a run fails.

mod includes;
mod library;
mod porting;
mod repeats;
pub(crate) mod words;

use td_records::Records;
use td_source::{Diagnostic, Severity};

pub use library::is_llvms;

/// For the diagnostics of one evaluation, or of one generator.
pub fn trace(diagnostics: &mut Vec<Diagnostic>, records: &Records) {
    if !diagnostics.iter().any(is_error) {
        return;
    }
    let (removals, holders) = (porting::Removals::default(), library::Holders::default());
    for error in diagnostics.iter_mut().filter(|diagnostic| is_error(diagnostic)) {
        removals.explain(error, records);
    }
    includes::blame(diagnostics, records.sources());
    // An error that shows in the user's own files is nearer to its cause, so it goes first.
    let sources = records.sources();
    diagnostics.sort_by_cached_key(|each| {
        is_error(each) && each.span.is_some_and(|at| is_llvms(sources.file_of(at), sources))
    });
    repeats::fold(diagnostics, records, |error| library::leave(error, records, &holders));
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
}
