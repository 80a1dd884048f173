//! Types and values.

use td_source::{Error, Result, Symbol, bail};

use super::Parser;
use crate::lexer::Kind;
use crate::tree::{
    Argument, DagItem, Expr, ExprKind, List, Name, Operator, Range, Reference, Slice, Type, TypeKind,
};

/// Whether a `{` after a value selects its bits, or starts a body.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Brace {
    SelectsBits,
    EndsValue,
}

impl<'t> Parser<'_, '_, 't> {
    pub(super) fn ty(&mut self) -> Result<Type<'t>> {
        let first = self.lexer.token;
        let kind = match first.kind {
            Kind::Bit => TypeKind::Bit,
            Kind::Int => TypeKind::Int,
            Kind::String => TypeKind::String,
            Kind::Code => TypeKind::Code,
            Kind::Dag => TypeKind::Dag,
            Kind::Name => TypeKind::Named(first.symbol()),
            Kind::Bits | Kind::List => {
                self.advance();
                self.expect(Kind::Less)?;
                let kind = if first.kind == Kind::List {
                    TypeKind::List(self.arena.alloc(self.nested(Self::ty)?))
                } else if self.at(Kind::Negative) {
                    TypeKind::Bits(self.advance().value as i64)
                } else {
                    TypeKind::Bits(self.expect(Kind::Number)?.value as i64)
                };
                self.expect(Kind::Greater)?;
                return Ok(Type { span: self.span_from(first.span), kind });
            }
            _ => return Err(self.unexpected("a type")),
        };
        Ok(Type { span: self.advance().span, kind })
    }

    /// `<type>`, if it follows.
    fn angled_type(&mut self) -> Result<Option<Type<'t>>> {
        if !self.eat(Kind::Less) {
            return Ok(None);
        }
        let ty = self.ty()?;
        self.expect(Kind::Greater).map(|_| Some(ty))
    }

    pub(super) fn value(&mut self) -> Result<Expr<'t>> {
        self.value_where(Brace::SelectsBits)
    }

    pub(super) fn value_where(&mut self, brace: Brace) -> Result<Expr<'t>> {
        self.nested(|parser| {
            let start = parser.lexer.token.span;
            let mut kind = parser.simple_value()?;
            loop {
                let base = Expr { span: parser.span_from(start), kind };
                match parser.suffix(base, brace)? {
                    Some(longer) => kind = longer,
                    None => return Ok(base),
                }
                parser.descend()?;
            }
        })
    }

    #[inline]
    fn suffix(&mut self, base: Expr<'t>, brace: Brace) -> Result<Option<ExprKind<'t>>> {
        let arena = self.arena;
        Ok(Some(match self.lexer.token.kind {
            Kind::OpenBrace if brace == Brace::SelectsBits => ExprKind::BitSlice(arena.alloc(Slice {
                base,
                ranges: self.ranges(Kind::CloseBrace)?,
                has_comma: false,
            })),
            Kind::OpenBracket => {
                let mut has_comma = false;
                let opener = self.advance().span;
                let ranges = self.separated(Some(Kind::CloseBracket), |parser| {
                    parser.range().inspect(|_| has_comma |= parser.at(Kind::Comma))
                })?;
                self.close(Kind::CloseBracket, opener)?;
                ExprKind::ListSlice(arena.alloc(Slice { base, ranges, has_comma }))
            }
            Kind::Dot => {
                self.advance();
                ExprKind::Field(arena.alloc((base, self.name()?)))
            }
            Kind::Paste => {
                self.advance();
                let right = match self.lexer.token.kind {
                    Kind::Colon | Kind::Semicolon | Kind::OpenBrace => None,
                    _ => Some(&*arena.alloc(self.value_where(Brace::EndsValue)?)),
                };
                ExprKind::Paste(arena.alloc(base), right)
            }
            _ => return Ok(None),
        }))
    }

    /// At an opening bracket: one or more ranges, and `closer`.
    pub(super) fn ranges(&mut self, closer: Kind) -> Result<&'t [Range<'t>]> {
        let opener = self.advance().span;
        let ranges = self.separated(None, Self::range)?;
        self.close(closer, opener).map(|()| ranges)
    }

    pub(super) fn range(&mut self) -> Result<Range<'t>> {
        let first = self.value()?;
        let last = match self.lexer.token.kind {
            Kind::Ellipsis | Kind::Minus => {
                self.advance();
                Some(self.value()?)
            }
            // In `7-0` the dash is read as a sign.
            Kind::Negative => {
                let token = self.advance();
                Some(Expr { span: token.span, kind: ExprKind::Int(token.value.wrapping_neg() as i64) })
            }
            _ => None,
        };
        Ok(Range { first, last })
    }

    #[inline]
    fn simple_value(&mut self) -> Result<ExprKind<'t>> {
        let (token, arena) = (self.lexer.token, self.arena);
        let kind = match token.kind {
            Kind::Name => {
                let name = self.name()?;
                if !self.at(Kind::Less) {
                    return Ok(ExprKind::Name(name.symbol));
                }
                return Ok(ExprKind::Instance(arena.alloc(self.reference_to(name)?)));
            }
            Kind::Text => return self.strings(),
            Kind::OpenParen => return self.dag(),
            Kind::Operator => return self.operator(),
            Kind::OpenBrace => return self.bracketed(Kind::CloseBrace, Self::value).map(ExprKind::Bits),
            Kind::OpenBracket => {
                let elements = self.bracketed(Kind::CloseBracket, Self::value)?;
                return Ok(ExprKind::List(arena.alloc(List { elements, element_type: self.angled_type()? })));
            }
            Kind::Number | Kind::Negative => ExprKind::Int(token.value as i64),
            Kind::Binary => {
                ExprKind::Binary { value: token.value, width: token.span.end - token.span.start - 2 }
            }
            Kind::True => ExprKind::Int(1),
            Kind::False => ExprKind::Int(0),
            Kind::CodeText => ExprKind::Code(token.symbol()),
            Kind::Question => ExprKind::Unset,
            Kind::Paste => return Err(self.leading_paste()),
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        Ok(kind)
    }

    #[cold]
    fn leading_paste(&mut self) -> Error {
        let error = self.advance().span.error("expected a value, found `#`");
        let is_name = self.at(Kind::Name) && self.lexer.token.symbol() == Symbol::NAME;
        if is_name { error.about_unknown("#NAME#", Vec::new()) } else { error }.into()
    }

    /// Adjacent strings are one string.
    fn strings(&mut self) -> Result<ExprKind<'t>> {
        let first = self.advance().symbol();
        if !self.at(Kind::Text) {
            return Ok(ExprKind::String(first));
        }
        let mut text = self.lexer.consumer.symbols().get(first).to_owned();
        while self.at(Kind::Text) {
            let next = self.advance().symbol();
            text += self.lexer.consumer.symbols().get(next);
        }
        Ok(ExprKind::String(self.lexer.consumer.symbols().intern(&text)))
    }

    /// After a class's or multiclass's name: its arguments, if it has any.
    pub(super) fn reference_to(&mut self, name: Name) -> Result<Reference<'t>> {
        let arguments =
            if self.at(Kind::Less) { self.bracketed(Kind::Greater, Self::argument)? } else { &[] };
        Ok(Reference { name, arguments })
    }

    fn argument(&mut self) -> Result<Argument<'t>> {
        let first = self.value()?;
        if !self.eat(Kind::Equals) {
            return Ok(Argument { name: None, value: first });
        }
        let (ExprKind::Name(symbol) | ExprKind::String(symbol)) = first.kind else {
            bail!(first.span, "only a template argument's name can stand before `=`");
        };
        Ok(Argument { name: Some(Name { symbol, span: first.span }), value: self.value()? })
    }

    fn dag(&mut self) -> Result<ExprKind<'t>> {
        let opener = self.advance().span;
        if !matches!(self.lexer.token.kind, Kind::Name | Kind::Operator | Kind::Question | Kind::OpenBracket)
        {
            return Err(self.unexpected("the dag's operator"));
        }
        let mut items = smallvec::SmallVec::<[DagItem; 6]>::new();
        items.push(self.dag_item()?);
        while !self.at(Kind::CloseParen) && items.len() == 1 || items.len() > 1 && self.eat(Kind::Comma) {
            items.push(self.dag_item()?);
        }
        self.close(Kind::CloseParen, opener)?;
        Ok(ExprKind::Dag(self.arena.alloc_slice_copy(&items)))
    }

    fn dag_item(&mut self) -> Result<DagItem<'t>> {
        if self.at(Kind::DagName) {
            let token = self.advance();
            return Ok(DagItem {
                value: Expr { span: token.span, kind: ExprKind::Unset },
                name: Some(token.symbol()),
            });
        }
        let value = self.value()?;
        let name = if self.eat(Kind::Colon) { Some(self.expect(Kind::DagName)?.symbol()) } else { None };
        Ok(DagItem { value, name })
    }

    /// Each condition, then its value.
    fn cond_arms(&mut self) -> Result<&'t [Expr<'t>]> {
        let opener = self.advance().span;
        let arms = self.separated(Some(Kind::CloseParen), |parser| {
            let condition = parser.value()?;
            parser.expect(Kind::Colon)?;
            Ok([condition, parser.value()?])
        })?;
        self.close(Kind::CloseParen, opener).map(|()| arms.as_flattened())
    }

    /// The key, each case with its value, and the default.
    fn switch_operands(&mut self) -> Result<&'t [Expr<'t>]> {
        self.advance();
        let mut operands = vec![self.value()?];
        loop {
            if !self.eat(Kind::Comma) {
                return Err(self.unexpected("`,` and then another case or the default of this `!switch`"));
            }
            operands.push(self.value()?);
            if !self.eat(Kind::Colon) {
                break;
            }
            operands.push(self.value()?);
        }
        if operands.len() == 2 {
            return Err(self.unexpected("`:` and a value, since a `!switch` needs a case before its default"));
        }
        if !self.eat(Kind::CloseParen) {
            return Err(self.unexpected("`:` after a case, or `)` after the default of this `!switch`"));
        }
        Ok(self.arena.alloc_slice_copy(&operands))
    }

    fn operator(&mut self) -> Result<ExprKind<'t>> {
        let token = self.advance();
        let name = Name { symbol: token.symbol(), span: token.span };
        let ty = self.angled_type()?;
        if !self.at(Kind::OpenParen) {
            return Err(self.unexpected("`(` and the operator's operands"));
        }
        let operands = match self.lexer.consumer.symbols().get(name.symbol) {
            word @ ("sort" | "switch") if !self.dialect.sort_and_switch => {
                return Err(super::too_new(name.span, &format!("`!{word}`")));
            }
            "cond" => self.cond_arms()?,
            "switch" => self.switch_operands()?,
            _ => self.bracketed(Kind::CloseParen, Self::value)?,
        };
        Ok(ExprKind::Operator(self.arena.alloc(Operator { name, ty, operands })))
    }
}
