//! Expressions in the text to values: names are bound, types checked, and what is known is folded.

mod call;
mod operator;
mod slice;

pub(crate) use call::Call;
use smallvec::SmallVec;
use td_records::store::{Op, RunBuilder, TypeId, ValueId};
use td_source::{Result, Span, Symbol, bail};
use td_syntax::tree::{self, DagItem, Expr, ExprKind, Name, TypeKind};

use crate::Evaluator;
use crate::limits::{MAX_BITS, MAX_LIST};
use crate::provenance::{Role, Target};

/// What a name that is not a variable means.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    AreLookedUp,
    /// In a record's name and after `#`.
    AreText,
}

impl Evaluator {
    pub(crate) fn lower_type(&mut self, ty: &tree::Type) -> Result<TypeId> {
        Ok(match ty.kind {
            TypeKind::Bit => TypeId::BIT,
            TypeKind::Int => TypeId::INT,
            TypeKind::String | TypeKind::Code => TypeId::STRING,
            TypeKind::Dag => TypeId::DAG,
            TypeKind::Bits(width) if (0..=MAX_BITS as i64).contains(&width) => {
                self.store.types.bits(width as u32)
            }
            TypeKind::Bits(width) => {
                bail!(ty.span, "the width of `bits` must be from 0 to {MAX_BITS}, not {width}")
            }
            TypeKind::List(element) => {
                let element = self.lower_type(element)?;
                self.list_type(element, ty.span)?
            }
            TypeKind::Named(symbol) => match self.type_aliases.get(&symbol) {
                Some(&(aliased, definition)) => {
                    self.trace_reference(ty.span, Target::Definition(definition), Role::Type);
                    aliased
                }
                None => {
                    let class = self.class_named(Name { symbol, span: ty.span }, Role::Type)?;
                    self.store.class_type(class)
                }
            },
        })
    }

    fn list_type(&mut self, element: TypeId, span: Span) -> Result<TypeId> {
        if std::iter::successors(Some(element), |ty| self.store.types.element(*ty)).count()
            > td_syntax::MAX_NESTING
        {
            bail!(span, "lists are nested more than {} deep here", td_syntax::MAX_NESTING);
        }
        Ok(self.store.types.list(element))
    }

    /// The value of an expression that is certain to be used. `expected` helps to type a list.
    pub(crate) fn lower(&mut self, expression: &Expr, expected: Option<TypeId>) -> Result<ValueId> {
        let value = self.value(expression, expected)?;
        self.sound(value, expression.span)
    }

    pub(crate) fn lower_record_name(&mut self, expression: &Expr) -> Result<ValueId> {
        let value = self.value_where(expression, Some(TypeId::STRING), Names::AreText)?;
        self.sound(value, expression.span)
    }

    /// The value of an operand, which may hold an error.
    #[inline]
    fn value(&mut self, expression: &Expr, expected: Option<TypeId>) -> Result<ValueId> {
        self.value_where(expression, expected, Names::AreLookedUp)
    }

    /// An operand with its type.
    fn typed(&mut self, expression: &Expr, expected: Option<TypeId>) -> Result<(ValueId, TypeId)> {
        let value = self.value(expression, expected)?;
        Ok((value, self.type_at(value, expression.span)?))
    }

    fn type_at(&self, value: ValueId, span: Span) -> Result<TypeId> {
        self.store
            .type_of(value)
            .ok_or_else(|| span.error("this needs a value with a type, and `?` has none").into())
    }

    fn value_where(&mut self, expression: &Expr, expected: Option<TypeId>, names: Names) -> Result<ValueId> {
        let span = expression.span;
        let value = match expression.kind {
            ExprKind::Unset => return Ok(ValueId::UNSET),
            ExprKind::Int(number) => return Ok(self.int(number)),
            ExprKind::String(text) => return Ok(ValueId::string(text)),
            ExprKind::Code(text) => return Ok(ValueId::code(text)),
            ExprKind::Name(symbol) => return self.lower_name(Name { symbol, span }, names),
            ExprKind::Binary { value, width } => {
                let mut builder = RunBuilder::default();
                builder.push_known(value, width);
                self.checked_bits(&builder, span)?
            }
            ExprKind::Instance(reference) => self.lower_instance(reference)?,
            ExprKind::Bits(parts) => self.lower_bits(parts, span)?,
            ExprKind::List(list) => self.lower_list(list, expected, span)?,
            ExprKind::Dag(items) => self.lower_dag(items)?,
            ExprKind::Operator(operator) => self.lower_operator(operator, expected, span)?,
            ExprKind::BitSlice(slice) => {
                let base = self.value_where(&slice.base, expected, names)?;
                self.lower_bit_slice(base, slice, span)?
            }
            ExprKind::ListSlice(slice) => {
                let base = self.value_where(&slice.base, self.if_list(expected), names)?;
                self.lower_list_slice(base, slice)?
            }
            ExprKind::Field((record, field)) => {
                let record = self.value_where(record, self.if_list(expected), names)?;
                self.lower_field(record, *field)?
            }
            ExprKind::Paste(left, right) => self.lower_paste(left, right, expected, names)?,
        };
        self.place_fault(value, span);
        self.within_limits(span).map(|()| value)
    }

    /// What the base of a suffix may expect: the type of the whole says nothing else about it.
    fn if_list(&self, expected: Option<TypeId>) -> Option<TypeId> {
        expected.filter(|ty| self.store.types.element(*ty).is_some())
    }

    fn lower_name(&mut self, name: Name, names: Names) -> Result<ValueId> {
        let text = ValueId::string(name.symbol);
        let found = self
            .find_local(name)
            .or_else(|| if names == Names::AreText { Some(text) } else { self.find_global(name) });
        match (found, &self.context.draft) {
            (Some(value), _) => Ok(value),
            // A def may name itself. It is looked up once it is finished.
            (_, Some(draft))
                if draft.name == text
                    && self.context.class.is_none()
                    && self.context.multiclass.is_none() =>
            {
                let (ty, [start, end]) =
                    (self.store.types.type_of(draft.parents), self.span_words(name.span));
                let words = if self.provenance.is_some() { &[text, start, end][..] } else { &[text] };
                Ok(self.node(Op::Cast, ty, words))
            }
            _ => Err(self.unknown_name(name)),
        }
    }

    fn checked_bits(&mut self, builder: &RunBuilder, span: Span) -> Result<ValueId> {
        if builder.width() as usize > MAX_BITS {
            bail!(span, "this passes the limit of {MAX_BITS} bits");
        }
        Ok(self.bits(builder))
    }

    fn lower_bits(&mut self, parts: &[Expr], span: Span) -> Result<ValueId> {
        let values: Vec<ValueId> = parts.iter().map(|part| self.value(part, None)).collect::<Result<_>>()?;
        let mut builder = RunBuilder::default();
        for (part, &value) in parts.iter().zip(&values).rev() {
            let is_spelt_out =
                value.as_var().is_some() || self.store.nodes.words_if(value, Op::Bits).is_some();
            match self.store.type_of(value).and_then(|ty| self.store.types.width(ty)).filter(|_| is_spelt_out)
            {
                _ if builder.width() as usize > MAX_BITS => break,
                Some(width) => self.push_slice(&mut builder, value, 0, width),
                None => match self.cast(value, TypeId::BIT) {
                    Some(bit) => self.push_bit(&mut builder, bit),
                    None => {
                        return Err(self
                            .wrong_type(part.span, "an element of `{ }`", TypeId::BIT, value)
                            .into());
                    }
                },
            }
        }
        self.checked_bits(&builder, span)
    }

    fn lower_list(&mut self, list: &tree::List, expected: Option<TypeId>, span: Span) -> Result<ValueId> {
        let wanted = expected.map(|ty| self.store.types.element(ty).ok_or(ty)).transpose().map_err(|ty| {
            span.error(format!("expected a value of type `{}`, found a list", self.store.type_name(ty)))
        })?;
        if list.elements.len() > MAX_LIST {
            bail!(span, "this passes the limit of {MAX_LIST} elements in a list");
        }
        let mut items = SmallVec::<[ValueId; 16]>::new();
        let mut shared = None;
        for element in list.elements {
            let item = self.value(element, wanted)?;
            shared = self.widen(shared, item, element.span, "the elements before it have")?;
            items.push(item);
        }
        let written = list.element_type.map(|ty| self.lower_type(&ty)).transpose()?;
        for (has, needs) in [(shared, written), (written.or(shared), wanted)] {
            if let Some((has, needs)) =
                has.zip(needs).filter(|(has, needs)| !self.store.converts_to(*has, *needs))
            {
                let misfit = |&(_, &item): &(_, &ValueId)| {
                    self.store.type_of(item).is_some_and(|ty| !self.store.converts_to(ty, needs))
                };
                if let Some((element, &item)) = list.elements.iter().zip(&items).find(misfit) {
                    return Err(self.wrong_type(element.span, "an element of this list", needs, item).into());
                }
                let [has, needs] = [has, needs].map(|ty| self.store.type_name(ty));
                bail!(span, "expected a list of `{needs}`, found a list of `{has}`");
            }
        }
        let Some(element) = written.or(shared).or(wanted) else {
            bail!(
                span,
                "nothing says what this list's elements are; write their type after it, as in `[]<int>`"
            );
        };
        let ty = self.list_type(element, span)?;
        Ok(self.node(Op::List, ty, &items))
    }

    /// The type that fits both `value` and the values before it, which have the type `so_far`.
    fn widen(
        &mut self,
        so_far: Option<TypeId>,
        value: ValueId,
        span: Span,
        others: &str,
    ) -> Result<Option<TypeId>> {
        let (Some(so_far), Some(ty)) = (so_far, self.store.type_of(value)) else {
            return Ok(so_far.or(self.store.type_of(value)));
        };
        self.common_type(so_far, ty).map(Some).ok_or_else(|| {
            let [so_far, ty] = [so_far, ty].map(|ty| self.store.type_name(ty));
            span.error(format!("this has type `{ty}`, but {others} type `{so_far}`")).into()
        })
    }

    fn lower_dag(&mut self, items: &[DagItem]) -> Result<ValueId> {
        let mut words = SmallVec::<[ValueId; 24]>::new();
        for item in items {
            words.push(self.value(&item.value, None)?);
        }
        words.extend(items.iter().map(|item| item.name.map_or(ValueId::UNSET, ValueId::string)));
        // A node has its operator last, since that is resolved last.
        words.chunks_mut(items.len()).for_each(|half| half.rotate_left(1));
        Ok(self.node(Op::Dag, TypeId::DAG, &words))
    }

    fn lower_field(&mut self, record: ValueId, field: Name) -> Result<ValueId> {
        let store = &self.store;
        let classes = store.type_of(record).and_then(|ty| store.types.classes(ty));
        let owners: SmallVec<[_; 4]> = match (record.as_def().map(|def| store.record(def)), classes) {
            (Some(def), _) => [(def.layout, def.history)][..].into(),
            (_, Some(classes)) => {
                classes.iter().map(|&class| (store.class(class).layout, store.class(class).history)).collect()
            }
            _ => bail!(
                field.span,
                "`{}` is not a record, so it has no field `{}`",
                store.brief(record),
                self.name(field.symbol)
            ),
        };
        let found = owners.iter().find_map(|&(layout, history)| {
            store
                .layouts
                .slot(layout, field.symbol)
                .map(|slot| (store.layouts.fields(layout)[slot].ty, history))
        });
        let Some((ty, history)) = found else {
            let is_def = record.as_def().is_some();
            let owner = store
                .type_of(record)
                .filter(|_| !is_def)
                .map_or_else(|| store.brief(record), |ty| store.type_name(ty));
            let layouts: Vec<_> = owners.iter().map(|(layout, _)| *layout).collect();
            let error = self.unknown_field((&owner, store.type_of(record)), &layouts, field);
            let is_damaged = record.as_def().is_some_and(|def| self.is_damaged(store.record(def).name));
            return Err(if is_damaged { error.excused() } else { error }.into());
        };
        self.trace_field(field, history, Role::Value);
        Ok(self.apply(Op::Field, ty, &[record, ValueId::string(field.symbol)], self.site()))
    }

    fn lower_paste(
        &mut self,
        left: &Expr,
        right: Option<&Expr>,
        expected: Option<TypeId>,
        names: Names,
    ) -> Result<ValueId> {
        let first = self.value_where(left, expected, names)?;
        let ty = self.type_at(first, left.span)?;
        if self.store.types.element(ty).is_some() {
            let Some(right) = right else { return Ok(first) };
            let second = self.value(right, expected)?;
            if self.store.type_of(second).is_some_and(|its| self.store.types.element(its).is_none()) {
                return Err(self.wrong_type(right.span, "what is pasted to a list", ty, second).into());
            }
            return Ok(self.apply(Op::ListConcat, ty, &[first, second], self.site()));
        }
        let first = self.stringify(first, left.span)?;
        let second = match right {
            Some(right) => self
                .value_where(right, None, Names::AreText)
                .and_then(|value| self.stringify(value, right.span))?,
            None => ValueId::string(Symbol::EMPTY),
        };
        Ok(self.apply(Op::StrConcat, TypeId::STRING, &[first, second], self.site()))
    }

    fn stringify(&mut self, value: ValueId, span: Span) -> Result<ValueId> {
        let is_string = self.type_at(value, span)? == TypeId::STRING;
        Ok(if is_string { value } else { self.apply(Op::Cast, TypeId::STRING, &[value], self.site()) })
    }
}
