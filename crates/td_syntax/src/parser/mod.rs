//! Tokens to a syntax tree, by recursive descent.

mod expression;
mod recovery;
mod statement;

use bumpalo::Bump;
use smallvec::SmallVec;
use td_source::{Error, Result, Span};

use crate::lexer::{Boundary, Kind, Lexer, Token};
use crate::tree::{Name, Statement};
use crate::{Dialect, MAX_NESTING};

struct Parser<'p, 'a, 't> {
    lexer: &'p mut Lexer<'a>,
    arena: &'t Bump,
    dialect: Dialect,
    /// The span of the token before.
    previous: Span,
    depth: usize,
    /// The last token of the latest `if` that an `else` could have continued.
    open_if: Option<Span>,
    is_in_multiclass: bool,
    /// Those that the consumer has yet to get.
    errors: Vec<Error>,
    /// The position among the files of the one that had the latest.
    file_with_error: Option<usize>,
}

/// Hands the top-level statements and the syntax errors to the lexer's consumer.
pub fn file(lexer: &mut Lexer, dialect: Dialect) {
    // So little of the tree exists at a time that it never leaves the processor's cache.
    const TEXT_AT_A_TIME: u32 = 8 << 10;
    let (mut arena, mut previous, mut file_with_error) = (Bump::new(), lexer.token.span, None);
    lexer.next();
    loop {
        arena.reset();
        let start = lexer.token.span.start;
        let mut parser = Parser {
            lexer,
            arena: &arena,
            dialect,
            previous,
            depth: 0,
            open_if: None,
            is_in_multiclass: false,
            errors: Vec::new(),
            file_with_error,
        };
        let (mut statements, mut crossing) = (bumpalo::collections::Vec::<Statement>::new_in(&arena), None);
        while parser.errors.is_empty()
            && crossing.is_none()
            && !parser.at(Kind::End)
            && parser.lexer.token.span.start.abs_diff(start) < TEXT_AT_A_TIME
        {
            statements.push(parser.statement());
            let is_whole =
                parser.errors.is_empty() && !parser.at(Kind::End) && parser.open_if != Some(parser.previous);
            crossing = parser.lexer.crossing.take_if(|it| is_whole && it.after == parser.previous);
        }
        let errors;
        Parser { previous, errors, file_with_error, .. } = parser;
        let due = crossing.as_ref().map_or(lexer.warnings.len(), |crossing| crossing.warnings);
        lexer.warnings.drain(..due).for_each(|warning| lexer.consumer.warn(warning));
        // Only the last statement can have syntax errors. A mistake before it in the text is reported before them.
        let (sound, last) = statements.split_at(statements.len() - usize::from(!errors.is_empty()));
        if !lexer.consumer.consume(sound, lexer.sources) {
            return;
        }
        errors.into_iter().for_each(|error| lexer.consumer.fail(error));
        if !last.is_empty() && !lexer.consumer.consume(last, lexer.sources) || lexer.token.kind == Kind::End {
            return;
        }
        if let Some(crossing) = crossing {
            let (sources, macros, next) = (&*lexer.sources, &lexer.macros, lexer.token.span);
            lexer.consumer.reach(&Boundary { sources, macros, crossing, next });
        }
    }
}

/// An error for a `form` that only a later dialect has.
#[cold]
fn too_new(span: Span, form: &str) -> Error {
    let error = span.error(format!("this release of LLVM has no {form}"));
    error.note(None, "it needs LLVM 23; `--llvm=23` chooses that release").into()
}

impl<'t> Parser<'_, '_, 't> {
    #[inline]
    fn at(&self, kind: Kind) -> bool {
        self.lexer.token.kind == kind
    }

    #[inline]
    fn advance(&mut self) -> Token {
        let taken = self.lexer.token;
        self.previous = taken.span;
        self.lexer.next();
        taken
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        self.at(kind).then(|| self.advance()).is_some()
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> Error {
        let (span, sources) = (self.lexer.token.span, &self.lexer.sources);
        if sources.file_index(span) == sources.file_index(self.previous) {
            return self.unexpected_here(wanted);
        }
        // The other file is not to blame for a statement that runs on into it.
        let error = self.previous.error(format!("expected {wanted} after this"));
        error.note(span, format!("what follows is {}, in another file", self.describe_token())).into()
    }

    #[cold]
    fn unexpected_here(&self, wanted: &str) -> Error {
        self.lexer.token.span.error(format!("expected {wanted}, found {}", self.describe_token())).into()
    }

    fn describe_token(&self) -> String {
        match self.lexer.token.kind {
            Kind::Name => format!("`{}`", self.lexer.sources.text(self.lexer.token.span)),
            kind => kind.describe().to_owned(),
        }
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<Token> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.unexpected(kind.describe())) }
    }

    fn name(&mut self) -> Result<Name> {
        self.expect(Kind::Name).map(|token| Name { symbol: token.symbol(), span: token.span })
    }

    /// From `start` to the end of the last token taken.
    fn span_from(&self, start: Span) -> Span {
        Span { start: start.start, end: self.previous.end.max(start.end) }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.too_deep());
        }
        Ok(())
    }

    /// Whatever follows is too deep as well, so this ends the tokens.
    #[cold]
    fn too_deep(&mut self) -> Error {
        self.lexer.halt();
        self.lexer.token.span.error(format!("this is nested more than {MAX_NESTING} deep")).into()
    }

    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.descend()?;
        let result = parse(self);
        self.depth = depth;
        result
    }

    /// One or more items with commas between them. `stop` may follow a last comma.
    #[inline]
    fn separated<T: Copy>(
        &mut self,
        stop: Option<Kind>,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'t [T]> {
        let mut items = SmallVec::<[T; 4]>::new();
        loop {
            items.push(item(self)?);
            if !self.eat(Kind::Comma) || stop == Some(self.lexer.token.kind) {
                return Ok(self.arena.alloc_slice_copy(&items));
            }
        }
    }

    /// Takes the bracket that ends a comma-separated list.
    #[inline]
    fn close(&mut self, closer: Kind, opener: Span) -> Result<()> {
        if self.eat(closer) {
            return Ok(());
        }
        Err(self.unexpected(&format!("`,` or {}", closer.describe())).note(opener, "to close this"))
    }

    /// At an opening bracket: any number of comma-separated items, and `closer`.
    #[inline]
    fn bracketed<T: Copy>(
        &mut self,
        closer: Kind,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'t [T]> {
        let opener = self.advance().span;
        let after_last_comma = (closer == Kind::CloseBracket).then_some(closer);
        let items = if self.at(closer) { &[] } else { self.separated(after_last_comma, item)? };
        self.close(closer, opener).map(|()| items)
    }
}
