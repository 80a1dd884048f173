//! A place in the source, as answers give it.

use std::fmt;

use serde::Serialize;
use td_source::text::lossy;
use td_source::{SourceMap, Span};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The line's text, without its indentation.
    pub source: String,
}

impl Place {
    pub fn of(sources: &SourceMap, span: Span) -> Place {
        let at = sources.locate(span);
        let source = crate::one_line(&at.file.line(at.line).trim().replace('\t', " "));
        Place { file: lossy(&at.file.path).into(), line: at.line, column: at.column(), source }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The text under `span`, with each run of white space made one blank.
pub fn squeezed(sources: &SourceMap, span: Span) -> String {
    crate::one_line(&itertools::join(sources.text(span).split_whitespace(), " "))
}
