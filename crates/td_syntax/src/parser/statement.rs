//! Statements and the bodies of records.

use td_source::{Error, Result, bail};

use super::expression::Brace;
use super::recovery::Level;
use super::{Parser, too_new};
use crate::lexer::{KEYWORDS, Kind};
use crate::tree::{
    Block, BodyItem, Check, Class, Declaration, Def, Defvar, Foreach, If, Let, LetMode, Multiclass, Name,
    Reference, Statement, StatementKind,
};

impl<'t> Parser<'_, '_, 't> {
    pub(super) fn statement(&mut self) -> Statement<'t> {
        let first = self.lexer.token;
        let kind = self
            .nested(Self::statement_kind)
            .unwrap_or_else(|error| StatementKind::Broken(self.recover(first, error, Level::Statement)));
        Statement { span: self.span_from(first.span), kind }
    }

    /// Takes a `;`, or goes on without one if it is plainly all that is missing.
    #[inline]
    fn semicolon(&mut self, wanted: &str) -> Result<()> {
        if self.eat(Kind::Semicolon) { Ok(()) } else { self.without_semicolon(wanted) }
    }

    #[cold]
    fn without_semicolon(&mut self, wanted: &str) -> Result<()> {
        let error = self.unexpected(wanted);
        if !self.at_next_statement() {
            return Err(error);
        }
        self.note(error);
        Ok(())
    }

    fn statement_kind(&mut self) -> Result<StatementKind<'t>> {
        let arena = self.arena;
        Ok(match self.lexer.token.kind {
            Kind::Def => StatementKind::Def(arena.alloc(self.def()?)),
            Kind::Defm => StatementKind::Defm(arena.alloc(self.def()?)),
            Kind::Class => StatementKind::Class(arena.alloc(self.class()?)),
            Kind::Multiclass => StatementKind::Multiclass(arena.alloc(self.multiclass()?)),
            Kind::Defvar => StatementKind::Defvar(arena.alloc(self.defvar()?)),
            Kind::Assert | Kind::Dump => StatementKind::Check(self.check()?),
            Kind::Foreach => StatementKind::Foreach(arena.alloc(self.foreach()?)),
            Kind::If => {
                self.advance();
                let condition = self.value()?;
                self.expect(Kind::Then)?;
                let then = self.block()?;
                let otherwise = if self.eat(Kind::Else) { Some(self.block()?) } else { None };
                self.open_if = otherwise.is_none().then_some(self.previous).or(self.open_if);
                StatementKind::If(arena.alloc(If { condition, then, otherwise }))
            }
            Kind::Let => {
                self.advance();
                let lets = self.separated(None, |parser| parser.assignment(true))?;
                self.expect(Kind::In)?;
                StatementKind::Let(arena.alloc((lets, self.block()?)))
            }
            Kind::Defset => {
                self.advance();
                let (ty, name) = (self.ty()?, self.name()?);
                self.expect(Kind::Equals)?;
                let statements = self.braced(Level::Statement, Self::statement)?;
                StatementKind::Defset(arena.alloc((ty, name, Block { statements, has_braces: true })))
            }
            Kind::Deftype => {
                self.advance();
                let name = self.name()?;
                self.expect(Kind::Equals)?;
                let ty = self.ty()?;
                self.semicolon("`;`")?;
                StatementKind::Deftype(arena.alloc((name, ty)))
            }
            _ => return Err(self.not_a_statement()),
        })
    }

    #[cold]
    fn not_a_statement(&self) -> Error {
        let after_brace = self.lexer.sources.text(self.previous) == "}";
        if self.at(Kind::Semicolon) && after_brace {
            return self.lexer.token.span.error("no `;` goes after a closing `}`").into();
        }
        if self.at(Kind::Paste) {
            let message = "a directive is one of `#define`, `#ifdef`, `#ifndef`, `#else` and `#endif`, \
                first on its line";
            return self.lexer.token.span.error(message).into();
        }
        let mut error = self.unexpected_here("a statement such as `def`, `class` or `let`");
        if let (Kind::Name, [diagnostic]) = (self.lexer.token.kind, error.diagnostics_mut()) {
            let word = self.lexer.sources.text(self.lexer.token.span);
            *diagnostic = diagnostic.clone().suggest(word, KEYWORDS.iter().map(|(_, word)| *word));
        }
        error
    }

    /// `{`, any number of items, `}`.
    fn braced<T: Copy>(&mut self, level: Level, item: impl Fn(&mut Self) -> T) -> Result<&'t [T]> {
        let opener = self.expect(Kind::OpenBrace)?.span;
        let mut items = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            let kind = self.lexer.token.kind;
            if kind == Kind::End || level == Level::Item && kind.starts_only_statement() && self.starts_line()
            {
                self.note_unless_consequence(self.unexpected_here("`}`").note(opener, "to close this"));
                break;
            }
            items.push(item(self));
        }
        Ok(self.arena.alloc_slice_copy(&items))
    }

    pub(super) fn block(&mut self) -> Result<Block<'t>> {
        let has_braces = self.at(Kind::OpenBrace);
        let statements = if has_braces {
            self.braced(Level::Statement, Self::statement)?
        } else {
            self.arena.alloc_slice_copy(&[self.statement()])
        };
        Ok(Block { statements, has_braces })
    }

    fn def(&mut self) -> Result<Def<'t>> {
        let keyword = self.advance();
        let starts_with_name = self.at(Kind::Name);
        let name = match self.lexer.token.kind {
            Kind::Colon | Kind::Semicolon | Kind::OpenBrace => None,
            _ => Some(self.value_where(Brace::EndsValue)?),
        };
        let place = name.filter(|_| starts_with_name).map_or(keyword.span, |name| name.span);
        if keyword.kind == Kind::Def {
            return Ok(Def { place, name, parents: self.parents()?, body: self.body()? });
        }
        if !self.at(Kind::Colon) {
            return Err(self.unexpected("`:` and a multiclass"));
        }
        let parents = self.parents()?;
        self.semicolon("`;`")?;
        Ok(Def { place, name, parents, body: &[] })
    }

    fn class(&mut self) -> Result<Class<'t>> {
        self.advance();
        Ok(Class {
            name: self.name()?,
            parameters: self.parameters()?,
            parents: self.parents()?,
            body: self.body()?,
        })
    }

    fn multiclass(&mut self) -> Result<Multiclass<'t>> {
        self.advance();
        let (name, parameters, parents) = (self.name()?, self.parameters()?, self.parents()?);
        if !parents.is_empty() && self.eat(Kind::Semicolon) {
            return Ok(Multiclass { name, parameters, parents, body: &[] });
        }
        let outer = std::mem::replace(&mut self.is_in_multiclass, true);
        let body = self.braced(Level::Statement, Self::statement);
        self.is_in_multiclass = outer;
        let body = body?;
        if body.is_empty() && self.lexer.sources.text(self.previous) == "}" {
            bail!(self.previous, "the body of a multiclass cannot be empty");
        }
        Ok(Multiclass { name, parameters, parents, body })
    }

    fn parameters(&mut self) -> Result<&'t [Declaration<'t>]> {
        if !self.at(Kind::Less) {
            return Ok(&[]);
        }
        let opener = self.advance().span;
        let parameters = self.separated(None, Self::declaration)?;
        self.close(Kind::Greater, opener).map(|()| parameters)
    }

    fn parents(&mut self) -> Result<&'t [Reference<'t>]> {
        if !self.eat(Kind::Colon) {
            return Ok(&[]);
        }
        self.separated(None, |parser| parser.name().and_then(|name| parser.reference_to(name)))
    }

    fn body(&mut self) -> Result<&'t [BodyItem<'t>]> {
        if !self.at(Kind::OpenBrace) {
            return self.semicolon("`;` or a body in `{ }`").map(|()| &[][..]);
        }
        self.braced(Level::Item, |parser| {
            let first = parser.lexer.token;
            parser
                .body_item()
                .unwrap_or_else(|error| BodyItem::Broken(parser.recover(first, error, Level::Item)))
        })
    }

    fn body_item(&mut self) -> Result<BodyItem<'t>> {
        let item = match self.lexer.token.kind {
            Kind::Defvar => return self.defvar().map(BodyItem::Defvar),
            Kind::Assert | Kind::Dump => return self.check().map(BodyItem::Check),
            Kind::Let => {
                self.advance();
                BodyItem::Let(self.assignment(false)?)
            }
            _ => BodyItem::Declaration(self.declaration()?),
        };
        self.semicolon("`;`").map(|()| item)
    }

    fn declaration(&mut self) -> Result<Declaration<'t>> {
        let (has_field_keyword, ty) = (self.eat(Kind::Field), self.ty()?);
        if self.at(Kind::Equals) {
            bail!(ty.span, "write `let` before this to set a field, or a type and a name to declare one");
        }
        let name = self.name()?;
        let value = if self.eat(Kind::Equals) { Some(self.value()?) } else { None };
        Ok(Declaration { has_field_keyword, ty, name, value })
    }

    /// `name = value`, perhaps with a mode or with bit ranges.
    fn assignment(&mut self, is_top_level: bool) -> Result<Let<'t>> {
        let (mut name, mut mode) = (self.name()?, LetMode::Replace);
        if self.at(Kind::Name) {
            mode = self.let_mode(name)?;
            name = self.name()?;
        }
        let span = self.lexer.token.span;
        let bits = match self.lexer.token.kind {
            Kind::OpenBrace if is_top_level && !self.dialect.let_ranges_in_braces => {
                return Err(too_new(span, "bits in `{ }` in a top-level `let`; write them in `< >`"));
            }
            Kind::Less if is_top_level && !self.dialect.let_ranges_in_angles => {
                bail!(
                    span,
                    "since LLVM 23, the bits of a top-level `let` are written in `{{ }}`, not in `< >`"
                )
            }
            Kind::OpenBrace => self.ranges(Kind::CloseBrace)?,
            Kind::Less if is_top_level => self.ranges(Kind::Greater)?,
            _ => &[],
        };
        if mode != LetMode::Replace && !bits.is_empty() {
            bail!(span, "`let {}` takes a whole field, not some of its bits", mode.spelling());
        }
        self.expect(Kind::Equals)?;
        Ok(Let { name, mode, bits, value: self.value()? })
    }

    /// The word before a field's name. Anywhere else, these are ordinary names.
    #[cold]
    fn let_mode(&self, word: Name) -> Result<LetMode> {
        let text = self.lexer.sources.text(word.span);
        match [LetMode::Append, LetMode::Prepend].into_iter().find(|mode| mode.spelling() == text) {
            None => Err(self.unexpected("`=`")),
            Some(_) if !self.dialect.let_append => Err(too_new(word.span, &format!("`let {text}`"))),
            Some(mode) => Ok(mode),
        }
    }

    fn defvar(&mut self) -> Result<Defvar<'t>> {
        self.advance();
        let name = self.name()?;
        self.expect(Kind::Equals)?;
        let value = self.value()?;
        self.semicolon("`;`").map(|()| Defvar { name, value })
    }

    fn check(&mut self) -> Result<&'t Check<'t>> {
        let keyword = self.advance();
        let first = self.value()?;
        let check = if keyword.kind == Kind::Assert {
            self.expect(Kind::Comma)?;
            Check { span: first.span, condition: Some(first), message: self.value()? }
        } else {
            Check { span: keyword.span, condition: None, message: first }
        };
        self.semicolon("`;`")?;
        Ok(self.arena.alloc(check))
    }

    fn foreach(&mut self) -> Result<Foreach<'t>> {
        self.advance();
        let variable = self.name()?;
        self.expect(Kind::Equals)?;
        let has_braces = self.at(Kind::OpenBrace);
        let values = if has_braces {
            self.ranges(Kind::CloseBrace)?
        } else {
            self.arena.alloc_slice_copy(&[self.range()?])
        };
        self.expect(Kind::In)?;
        Ok(Foreach { variable, values, has_braces, body: self.block()? })
    }
}
