//! A file's text as comments and code, whatever `#ifdef` leaves out.

use td_source::{File, Span};
use td_syntax::PieceKind;

/// Each comment, token and directive, with whether it is a comment.
pub fn pieces(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let written = td_syntax::pieces(text).into_iter();
    let written = written.filter(|piece| !matches!(piece.kind, PieceKind::Space | PieceKind::LineEnd));
    written.map(|piece| (piece.kind == PieceKind::Comment, &text[piece.range()]))
}

/// `part` is a slice of the file's text.
pub fn span_of(file: &File, part: &str) -> Span {
    let start = file.start + (part.as_ptr().addr() - file.text.as_ptr().addr()) as u32;
    Span { start, end: start + part.len() as u32 }
}
