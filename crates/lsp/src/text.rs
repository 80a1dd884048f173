//! One version of an open file, and the protocol's positions, which count UTF-16 units.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use td_source::{File, SourceMap, Span};

use crate::syntax::Syntax;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// A range in the file with this path.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub range: Range,
}

/// An editor shows a byte that is not UTF-8 as one character.
fn units(c: char) -> u32 {
    if td_source::text::stood_for(c).is_some() { 1 } else { c.len_utf16() as u32 }
}

pub fn length(text: &str) -> u32 {
    if text.is_ascii() { text.len() as u32 } else { text.chars().map(units).sum() }
}

fn position(file: &File, offset: usize) -> Position {
    let line = file.line_starts().partition_point(|&start| start as usize <= offset) - 1;
    let (text, within) = (file.line(line + 1), offset - file.line_starts()[line] as usize);
    Position { line: line as u32, character: length(text.get(..within).unwrap_or(text)) }
}

impl Place {
    pub fn of(sources: &SourceMap, span: Span) -> Place {
        let file = sources.file_of(span);
        let [start, end] =
            [span.start, span.end.max(span.start)].map(|at| position(file, (at - file.start) as usize));
        Place { path: file.path().into(), range: Range { start, end } }
    }
}

pub struct Text {
    /// Of this one file.
    sources: SourceMap,
    /// Whether it starts with a blank that stands for a byte-order mark, which positions count too.
    pub has_mark: bool,
    syntax: OnceLock<Syntax>,
}

impl Text {
    pub fn new(mut text: String) -> Text {
        let (mut sources, has_mark) = (SourceMap::default(), text.starts_with('\u{FEFF}'));
        if has_mark {
            text.replace_range(..'\u{FEFF}'.len_utf8(), " ");
        }
        sources.add(String::new(), text, None);
        Text { sources, has_mark, syntax: OnceLock::new() }
    }

    fn file(&self) -> &File {
        &self.sources.files()[0]
    }

    pub fn as_str(&self) -> &str {
        &self.file().text
    }

    pub fn syntax(&self) -> &Syntax {
        self.syntax.get_or_init(|| Syntax::new(self.file().text.clone()))
    }

    pub fn position(&self, offset: usize) -> Position {
        position(self.file(), offset)
    }

    pub fn line(&self, offset: u32) -> u32 {
        self.file().line_starts().partition_point(|&start| start <= offset) as u32 - 1
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.file().line_starts().get(position.line as usize) else {
            return self.as_str().len();
        };
        let (line, mut count) = (self.file().line(position.line as usize + 1), 0);
        let is_past = |(_, c): &(usize, char)| {
            count += units(*c);
            count > position.character
        };
        start as usize + line.char_indices().find(is_past).map_or(line.len(), |(at, _)| at)
    }

    pub fn offsets(&self, range: Range) -> std::ops::Range<usize> {
        self.offset(range.start)..self.offset(range.end.max(range.start))
    }

    pub fn edited(&self, range: Range, new: &str) -> Text {
        let (text, range) = (self.as_str(), self.offsets(range));
        let edited = Text::new([&text[..range.start], new, &text[range.end..]].concat());
        Text { has_mark: edited.has_mark || self.has_mark && range.start > 0, ..edited }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_utf16_units_and_every_kind_of_line_end() {
        let text = Text::new("\u{FEFF}é😀x\r\ny\rz\n".into());
        let places = ['x', 'y', 'z'].map(|letter| text.as_str().find(letter).unwrap());
        let positions = places.map(|offset| text.position(offset));
        assert_eq!(positions.map(|it| (it.line, it.character)), [(0, 4), (1, 0), (2, 0)]);
        assert_eq!(positions.map(|position| text.offset(position)), places);
        assert_eq!(text.offset(Position { line: 0, character: 99 }), places[0] + 1);
        assert_eq!(text.offset(Position { line: 99, character: 0 }), text.as_str().len());
    }
}
