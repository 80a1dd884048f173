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
    /// The line's text, without its indentation. Of a very long line, only what is near the place.
    pub source: String,
}

/// A generated file may be one line, which each of its many places would repeat.
fn excerpt(line: &str, offset: usize) -> String {
    const LONGEST_LINE: usize = 1000;
    const AROUND: usize = 60;
    if line.len() <= LONGEST_LINE {
        return line.into();
    }
    let boundary = |at: usize| (at..line.len()).find(|&at| line.is_char_boundary(at)).unwrap_or(line.len());
    let (start, end) = (boundary(offset.saturating_sub(AROUND)), boundary(offset + AROUND));
    let mark = |is_cut| if is_cut { "..." } else { "" };
    [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
}

impl Place {
    pub fn of(sources: &SourceMap, span: Span) -> Place {
        let at = sources.locate(span);
        let source =
            crate::one_line(&excerpt(at.file.line(at.line), at.offset_in_line).trim().replace('\t', " "));
        Place { file: lossy(at.file.path()).into(), line: at.line, column: at.column(), source }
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
