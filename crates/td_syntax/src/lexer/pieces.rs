//! One file's text as the lexer sees it, with nothing left out: for those who show or rewrite it.

use std::ops::Range;

use td_source::{SourceMap, Symbols};

use super::position::EmptyFiles;
use super::{Cursor, Kind, Lexer, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// What is no token is a [`Kind::Error`].
    Token(Kind),
    /// White space within a line.
    Space,
    /// LF, CRLF or CR.
    LineEnd,
    Comment,
    /// `#ifdef NAME` or the like, without any comment after it.
    Directive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub kind: PieceKind,
    pub start: u32,
    pub end: u32,
}

impl Piece {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Cuts up any text. It follows no `include` and obeys no directive, so disabled regions are cut up too.
pub fn pieces(text: &str) -> Vec<Piece> {
    let (texts, mut sources, mut symbols) =
        (typed_arena::Arena::new(), SourceMap::default(), Symbols::default());
    let mut lexer = Lexer::new(&EmptyFiles, &texts, &mut sources, &mut symbols);
    lexer.cursor = Cursor { text, ..Cursor::default() };
    let (mut pieces, mut at_line_start) = (Vec::new(), true);
    while !lexer.rest().is_empty() {
        let start = lexer.cursor.at as u32;
        let kind = lexer.piece(at_line_start);
        at_line_start = kind == PieceKind::LineEnd
            || at_line_start && matches!(kind, PieceKind::Space | PieceKind::Comment);
        pieces.push(Piece { kind, start, end: lexer.cursor.at as u32 });
    }
    pieces
}

impl Lexer<'_> {
    /// Takes by itself all that [`search`](Self::search) would pass over or obey.
    fn piece(&mut self, at_line_start: bool) -> PieceKind {
        let is_space = |byte| matches!(byte, b' ' | b'\t' | b'\x0B' | b'\x0C');
        match self.rest() {
            [b'\n' | b'\r', ..] => {
                self.cursor.at += if self.rest().starts_with(b"\r\n") { 2 } else { 1 };
                PieceKind::LineEnd
            }
            [byte, ..] if is_space(*byte) => {
                self.take_while(is_space);
                PieceKind::Space
            }
            [b'/', b'/' | b'*', ..] => {
                self.skip_comment().map_or(PieceKind::Token(Kind::Error), |_| PieceKind::Comment)
            }
            [b'#', ..] if at_line_start && self.directive_here().is_some() => {
                self.cursor.at += 1;
                if !matches!(self.take_name(), "else" | "endif") {
                    let word_end = self.cursor.at;
                    self.take_while(is_space);
                    if self.take_name().is_empty() {
                        self.cursor.at = word_end;
                    }
                }
                PieceKind::Directive
            }
            rest if rest.starts_with(b"include") && scan::name(rest) == "include".len() => {
                self.take_name();
                PieceKind::Token(Kind::Include)
            }
            _ => {
                self.next();
                PieceKind::Token(self.token.kind)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_left_out_and_nothing_is_obeyed() {
        let text =
            "#ifdef A // a\r\ninclude \"x\" /* /* */ */ é \"\\q\" [{ ; }]\n b #else 'c \"open\n/* open";
        let shown: Vec<String> = (pieces(text).iter().filter(|piece| piece.kind != PieceKind::Space))
            .map(|piece| format!("{:?} {}", piece.kind, &text[piece.range()]))
            .collect();
        let expected = "Directive #ifdef A|Comment // a|LineEnd \r\n|Token(Include) include|Token(Text) \"x\"|\
            Comment /* /* */ */|Token(Error) é|Token(Error) \"\\q\"|Token(CodeText) [{ ; }]|LineEnd \n|Token(Name) b|\
            Token(Paste) #|Token(Else) else|Token(Error) '|Token(Name) c|Token(Error) \"open|LineEnd \n|\
            Token(Error) /* open";
        assert_eq!(shown.join("|"), expected);
        assert_eq!(pieces(text).iter().map(|piece| &text[piece.range()]).collect::<String>(), text);
    }
}
