//! Going on after a syntax error, with one error for each mistake.

use td_source::{Error, Span, Symbol};

use super::Parser;
use crate::lexer::{Kind, PieceKind, Token, pieces};
use crate::tree::Broken;

/// More are of no use to anybody.
const MOST_ERRORS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Statement,
    /// In the body of a class or def.
    Item,
}

impl<'t> Parser<'_, '_, 't> {
    /// Notes an error at the current token. If that is no token, the lexer knows better what is wrong.
    #[cold]
    pub(super) fn note(&mut self, error: Error) {
        let own = if self.at(Kind::Error) { self.lexer.error.take() } else { None };
        self.note_at(own.unwrap_or(error), self.previous);
    }

    fn note_at(&mut self, error: Error, place: Span) {
        self.file_with_error = Some(self.lexer.sources.file_index(place));
        if self.errors.len() < MOST_ERRORS {
            self.errors.push(error);
        }
    }

    /// For what an earlier error may have caused, by leaving the braces out of step.
    #[cold]
    pub(super) fn note_unless_consequence(&mut self, error: Error) {
        let is_explained = self.file_with_error == Some(self.lexer.sources.file_index(self.previous))
            || self.lexer.is_halted && self.file_with_error.is_some();
        if !is_explained {
            self.note(error);
        }
    }

    /// Whether a statement or item can end here, if only a `;` were there.
    pub(super) fn at_next_statement(&self) -> bool {
        let kind = self.lexer.token.kind;
        let is_end = matches!(kind, Kind::End | Kind::CloseBrace);
        (is_end || kind.starts_statement() || kind.starts_declaration()) && self.starts_line()
    }

    pub(super) fn starts_line(&self) -> bool {
        self.is_first_on_line(self.lexer.token.span)
    }

    fn is_first_on_line(&self, span: Span) -> bool {
        let file = self.lexer.sources.file_of(span);
        let before = file.text[..(span.start - file.start) as usize].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    }

    /// Passes over the rest of what began at `first`.
    #[cold]
    pub(super) fn recover(&mut self, first: Token, error: Error, level: Level) -> &'t Broken<'t> {
        let is_let_item = first.kind == Kind::Let && (self.at(Kind::Semicolon) || self.at(Kind::OpenBrace));
        let is_item_astray = level == Level::Statement && (first.kind.starts_declaration() || is_let_item);
        let is_start =
            first.kind.starts_statement() || first.kind.starts_declaration() || first.kind == Kind::Error;
        // What is left of a line whose start has been passed over.
        let is_remnant = !is_start && !self.is_first_on_line(first.span);
        if is_item_astray
            || is_remnant
            || self.at(Kind::End)
            || matches!(first.kind, Kind::CloseBrace | Kind::Else)
        {
            self.note_unless_consequence(error);
        } else {
            self.note(error);
        }
        self.file_with_error = Some(self.lexer.sources.file_index(first.span));
        let hides_text = self.skip(first, level);
        let (names, stems) = self.words(self.span_from(first.span));
        let has_body = level == Level::Statement && first.kind == Kind::Let && self.eat(Kind::In);
        let body = if has_body { self.nested(|parser| parser.block()).ok() } else { None };
        let (names, stems) = (self.arena.alloc_slice_copy(&names), self.arena.alloc_slice_copy(&stems));
        self.arena.alloc(Broken { names, stems, hides_text, body })
    }

    /// Returns whether the lexer passed over text unread.
    fn skip(&mut self, first: Token, level: Level) -> bool {
        // A block recovers by itself, so a brace that is open now belongs to a value.
        let has_begun = |parser: &Self| parser.lexer.token.span != first.span || parser.at(Kind::End);
        let taken = if has_begun(self) { self.lexer.sources.text(self.span_from(first.span)) } else { "" };
        let mut in_values = pieces(taken).iter().fold(0_usize, |open, piece| match piece.kind {
            PieceKind::Token(Kind::OpenBrace) => open + 1,
            PieceKind::Token(Kind::CloseBrace) => open.saturating_sub(1),
            _ => open,
        });
        let (mut depth, mut hides_text, mut is_governed) = (0_usize, false, false);
        let (file, mut must_advance) = (self.lexer.sources.file_index(first.span), !has_begun(self));
        loop {
            let Token { kind, span, .. } = self.lexer.token;
            let is_unread_text = self.lexer.token.hides_text();
            let is_next = match (kind, level) {
                _ if self.lexer.sources.file_index(span) != file => kind != Kind::Error,
                (Kind::Class | Kind::Multiclass, _) => self.starts_line(),
                (Kind::CloseBrace, _) => depth == 0 && in_values == 0,
                (Kind::In, Level::Statement) => depth == 0 && first.kind == Kind::Let,
                (_, Level::Statement) => depth == 0 && kind.starts_statement() && !is_governed,
                (_, Level::Item) => {
                    (kind.starts_statement() || kind.starts_declaration()) && self.starts_line()
                }
            };
            if kind == Kind::End || is_next && !std::mem::take(&mut must_advance) {
                return hides_text;
            }
            must_advance = false;
            if let Some(error) = self.lexer.error.take().filter(|_| is_unread_text) {
                self.note_at(error, span);
            }
            hides_text |= is_unread_text;
            is_governed = matches!(kind, Kind::In | Kind::Then | Kind::Else);
            self.advance();
            match kind {
                Kind::Semicolon if depth == 0 || level == Level::Item => return hides_text,
                Kind::OpenBrace => depth += 1,
                Kind::CloseBrace if depth > 0 => depth -= 1,
                Kind::CloseBrace => in_values = in_values.saturating_sub(1),
                _ => {}
            }
        }
    }

    /// [`Broken::names`] and [`Broken::stems`].
    fn words(&mut self, span: Span) -> (Vec<Symbol>, Vec<Symbol>) {
        let (text, symbols) = (self.lexer.sources.text(span), self.lexer.consumer.symbols());
        let tokens: Vec<(Kind, Symbol)> = (pieces(text).into_iter())
            .filter_map(|piece| match piece.kind {
                PieceKind::Token(kind @ (Kind::Name | Kind::Text)) => {
                    Some((kind, symbols.intern(text[piece.range()].trim_matches('"'))))
                }
                PieceKind::Token(kind) => Some((kind, Symbol::EMPTY)),
                _ => None,
            })
            .collect();
        let mut stems = Vec::new();
        for statement in tokens.chunk_by(|_, (kind, _)| !kind.starts_statement()) {
            let is_in_name =
                |(kind, _): &&_| !matches!(kind, Kind::Colon | Kind::Semicolon | Kind::OpenBrace);
            let name: Vec<_> = statement[1..].iter().take_while(is_in_name).collect();
            let is_part = match statement[0].0 {
                Kind::Def => name.len() > 1 || self.is_in_multiclass,
                keyword => keyword == Kind::Defm,
            };
            if is_part && !name.is_empty() {
                stems.extend(crate::walk::stems_or_any(name.iter().map(|(_, word)| *word)));
            }
        }
        (tokens.into_iter().map(|(_, word)| word).filter(|word| *word != Symbol::EMPTY).collect(), stems)
    }
}
