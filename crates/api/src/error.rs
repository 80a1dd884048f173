//! Errors, with their places worked out, so that they outlive the description.

use std::fmt;

use td_source::{SourceMap, Span};

use crate::owned;

/// The result of anything that a description can make fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A place in a `.td` file. It displays as `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The path that the file was opened by.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
}

impl Place {
    pub(crate) fn of(sources: &SourceMap, span: Span) -> Place {
        let at = sources.locate(span);
        Place { file: owned(at.file.path()), line: at.line, column: at.column() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The work could not be done.
    Error,
    /// Probably a mistake.
    Warning,
    /// Such as what a `dump` prints.
    Note,
}

/// One message. It displays as the command line prints it, with the source and the notes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// One line, without the place.
    pub message: String,
    /// `None` if it is about no one place.
    pub place: Option<Place>,
    text: String,
}

impl Diagnostic {
    pub(crate) fn all(diagnostics: &[td_source::Diagnostic], sources: &SourceMap) -> Vec<Diagnostic> {
        let one = |its: &td_source::Diagnostic| {
            let severity = match its.severity {
                td_source::Severity::Error => Severity::Error,
                td_source::Severity::Warning => Severity::Warning,
                td_source::Severity::Note => Severity::Note,
                td_source::Severity::Correction => return None,
            };
            let (place, text) =
                (its.span.map(|span| Place::of(sources, span)), td_source::render_human(its, sources, false));
            Some(Diagnostic { severity, message: owned(&its.message), place, text: owned(text.trim_end()) })
        };
        diagnostics.iter().filter_map(one).collect()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// One or more mistakes. It displays as the command line prints them.
#[derive(Clone)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
    /// As they were made, with the address of the files that their spans are in.
    original: (Vec<td_source::Diagnostic>, usize),
}

impl Error {
    /// An error about no one place. [`Record::error`](crate::public::Record::error) makes one with a place.
    pub fn new(message: impl Into<String>) -> Error {
        Error::unplaced(td_source::Error::unplaced(message.into()))
    }

    /// The messages, among which is at least one error.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(crate) fn unplaced(error: td_source::Error) -> Error {
        Error::placed(error.into_diagnostics(), &SourceMap::default())
    }

    pub(crate) fn placed(original: Vec<td_source::Diagnostic>, sources: &SourceMap) -> Error {
        Error { diagnostics: Diagnostic::all(&original, sources), original: (original, address(sources)) }
    }

    pub(crate) fn in_records(records: &td_records::Records) -> impl Fn(td_source::Error) -> Error {
        move |error| Error::placed(error.into_diagnostics(), records.sources())
    }
}

fn address(sources: &SourceMap) -> usize {
    sources.files().as_ptr() as usize
}

/// For printing beside the description of `sources`. An error from another description keeps its place as text.
pub fn diagnostics_of(error: Error, sources: &SourceMap) -> Vec<td_source::Diagnostic> {
    let (original, origin) = error.original;
    if origin == address(sources)
        || original.iter().all(|its| its.span.is_none() && its.notes.iter().all(|note| note.span.is_none()))
    {
        return original;
    }
    let errors = error.diagnostics.into_iter().filter(|its| its.severity == Severity::Error);
    let text = |its: Diagnostic| its.place.map_or(String::new(), |place| format!("{place}: ")) + &its.message;
    errors.map(|its| td_source::Diagnostic::error(None, text(its))).collect()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&itertools::join(&self.diagnostics, "\n"))
    }
}

/// The same as [`Display`](fmt::Display), since that is what a `main` that fails prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<fmt::Error> for Error {
    fn from(_: fmt::Error) -> Error {
        Error::new("a value could not be formatted")
    }
}
