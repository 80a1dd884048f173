//! A file as tokens with gaps between them, and from other gaps back to text.

use std::ops::RangeInclusive;

use td_syntax::{Kind, Piece, PieceKind};

use crate::Edit;

const TAB: u32 = 8;

/// Comments and directives are tokens here.
pub struct Token<'t> {
    pub kind: PieceKind,
    pub text: &'t str,
    start: usize,
    /// The columns of its first line.
    pub width: u32,
    /// If it has several lines, the columns of the last.
    pub last_width: Option<u32>,
    /// Whether the blanks before it must stay.
    pub is_frozen: bool,
    /// The first and the last that it is on.
    lines: (usize, usize),
}

/// The white space before a token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    /// Whether the token is first on its line. `blanks` is its indentation then.
    pub starts_line: bool,
    pub blanks: u32,
}

impl Token<'_> {
    pub fn code(&self) -> Option<Kind> {
        if let PieceKind::Token(kind) = self.kind { Some(kind) } else { None }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind == PieceKind::Token(kind)
    }

    /// The column after it, if it starts in `column`.
    pub fn end(&self, column: u32) -> u32 {
        self.last_width.unwrap_or(column.saturating_add(self.width))
    }

    fn end_offset(&self) -> usize {
        self.start + self.text.len()
    }
}

pub struct Tokens<'t> {
    text: &'t str,
    lines: Option<&'t [RangeInclusive<usize>]>,
    pub all: Vec<Token<'t>>,
    pub gaps: Vec<Gap>,
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

/// Each line with its end.
fn lines_of(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let at = text.find(is_line_end)?;
        let (line, end);
        (line, text) = text.split_at(at);
        (end, text) = text.split_at(if text.starts_with("\r\n") { 2 } else { 1 });
        Some((line, end))
    })
}

fn last_line(text: &str) -> &str {
    text.rsplit(is_line_end).next().unwrap_or(text)
}

fn width(text: &str) -> u32 {
    text.chars().count() as u32
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str, lines: Option<&'t [RangeInclusive<usize>]>) -> Self {
        let mut tokens = Tokens { text, lines, all: Vec::new(), gaps: Vec::new() };
        let (mut gap, mut column, mut line) = (Gap { starts_line: true, blanks: 0 }, 0, 1);
        for piece in td_syntax::pieces(text) {
            let own = &text[piece.range()];
            match piece.kind {
                PieceKind::LineEnd => {
                    (gap, column, line) = (Gap { starts_line: true, blanks: 0 }, 0, line + 1)
                }
                PieceKind::Space => {
                    let next = |at: u32, byte| {
                        if byte == b'\t' { at.saturating_add(TAB) / TAB * TAB } else { at + 1 }
                    };
                    gap.blanks = own.bytes().fold(column, next) - column;
                }
                kind => {
                    let more_lines = lines_of(own).count();
                    let token = Token {
                        kind,
                        text: own,
                        start: piece.start as usize,
                        width: width(own.split(is_line_end).next().unwrap_or(own)),
                        last_width: (more_lines > 0).then(|| width(last_line(own))),
                        is_frozen: !tokens.is_wanted(line),
                        lines: (line, line + more_lines),
                    };
                    (column, line) = (token.end(column + gap.blanks), line + more_lines);
                    tokens.all.push(token);
                    tokens.gaps.push(std::mem::replace(&mut gap, Gap { starts_line: false, blanks: 0 }));
                }
            }
        }
        tokens.freeze_what_is_not_code();
        tokens
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let piece = |it: &Token| Piece { kind: it.kind, start: it.start as u32, end: it.end_offset() as u32 };
        self.all.iter().map(piece).collect()
    }

    fn is_wanted(&self, line: usize) -> bool {
        self.lines.is_none_or(|ranges| ranges.iter().any(|range| range.contains(&line)))
    }

    /// The lines of directives, and disabled regions that are not TableGen.
    fn freeze_what_is_not_code(&mut self) {
        let is_directive = |token: &Token| token.kind == PieceKind::Directive;
        let freeze_if = |group: &mut [Token], wanted: &dyn Fn(&Token) -> bool| {
            if group.iter().any(wanted) {
                group.iter_mut().for_each(|token| token.is_frozen = true);
            }
        };
        for line in self.all.chunk_by_mut(|a, b| a.lines.1 == b.lines.0) {
            freeze_if(line, &is_directive);
        }
        for region in self.all.chunk_by_mut(|_, next| !is_directive(next)) {
            freeze_if(region, &|token| token.is(Kind::Error));
        }
    }

    /// The line ends in `space`, without the blanks before them. It begins on `line`.
    fn line_ends(&self, space: &str, line: usize) -> String {
        let mut ends = String::new();
        for ((blanks, end), line) in lines_of(space).zip(line..) {
            // Without those blanks, two line ends would become one.
            let parts_ends = ends.ends_with('\r') && end == "\n";
            ends.extend([if self.is_wanted(line) && !parts_ends { "" } else { blanks }, end]);
        }
        ends
    }

    pub fn edits(&self, gaps: &[Gap]) -> Vec<Edit> {
        let mut line_end = lines_of(self.text).next().map_or("\n", |(_, end)| end);
        let (mut edits, mut done, mut line) = (Vec::new(), 0, 1);
        for ((token, old), new) in self.all.iter().zip(&self.gaps).zip(gaps) {
            let space = &self.text[done..token.start];
            line_end = lines_of(space).last().map_or(line_end, |(_, end)| end);
            let mut text = self.line_ends(space, line);
            if token.is_frozen {
                text += last_line(space);
            } else {
                text += if new.starts_line && !old.starts_line { line_end } else { "" };
                text.extend(std::iter::repeat_n(' ', new.blanks as usize));
            }
            edits.extend(self.edit(done, space, text));
            (done, line) = (token.end_offset(), token.lines.1);
        }
        // A file ends with one line end.
        let space = &self.text[done..];
        let last = line + lines_of(space.trim_end_matches(is_line_end)).count();
        let text = match lines_of(space).next() {
            _ if !(line..=last).all(|line| self.is_wanted(line)) => {
                self.line_ends(space, line) + last_line(space)
            }
            _ if self.all.is_empty() => String::new(),
            first => first.map_or(line_end, |(_, end)| end).into(),
        };
        edits.extend(self.edit(done, space, text));
        edits
    }

    /// The least that turns `old`, which is at `start`, into `new`. It never cuts a CRLF in two.
    fn edit(&self, start: usize, old: &str, new: String) -> Option<Edit> {
        let pairs = lines_of(old).zip(lines_of(&new));
        let same: usize =
            pairs.take_while(|(a, b)| a == b).map(|((line, end), _)| line.len() + end.len()).sum();
        (old != new).then(|| Edit { range: start + same..start + old.len(), text: new[same..].into() })
    }
}
