//! Ranges, and the slices and loops that use them.

use td_records::store::{Op, RunBuilder, TypeId, ValueId};
use td_source::{Result, Span, bail};
use td_syntax::tree::{Expr, Foreach, Range, Slice};

use crate::Evaluator;
use crate::limits::{MAX_BITS, MAX_LIST};

impl Evaluator {
    fn range_bound(&self, value: ValueId, span: Span) -> Result<u64> {
        match self.store.nodes.as_int(value) {
            Some(number) => {
                u64::try_from(number).map_err(|_| span.error("a range cannot have a negative end").into())
            }
            None => {
                bail!(span, "expected an integer that is known here, found `{}`", self.store.brief(value))
            }
        }
    }

    /// Appends the integers of a range whose first end is lowered already.
    fn push_range(&mut self, range: &Range, first: ValueId, limit: usize, out: &mut Vec<u64>) -> Result<()> {
        let first = self.range_bound(first, range.first.span)?;
        let last = match &range.last {
            Some(last) => self.lower(last, None).and_then(|value| self.range_bound(value, last.span))?,
            None => first,
        };
        if first.abs_diff(last) >= (limit - out.len()) as u64 {
            bail!(range.first.span, "this range passes the limit of {limit} numbers");
        }
        self.spend(first.abs_diff(last) as usize);
        if first <= last {
            out.extend(first..=last)
        } else {
            out.extend((last..=first).rev())
        }
        Ok(())
    }

    fn integers(&mut self, ranges: &[Range], limit: usize) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for range in ranges {
            let first = self.lower(&range.first, None)?;
            self.push_range(range, first, limit, &mut numbers)?;
        }
        Ok(numbers)
    }

    /// The bits that `{7...4, 0}` names, from the last written to the first.
    pub(crate) fn bit_indices(&mut self, ranges: &[Range]) -> Result<Vec<u32>> {
        let indices = self.integers(ranges, MAX_BITS)?.into_iter().rev();
        indices
            .map(|index| u32::try_from(index).ok().filter(|index| (*index as usize) < MAX_BITS).ok_or(index))
            .collect::<Result<_, u64>>()
            .map_err(|index| ranges[0].first.span.error(format!("no value has a bit {index}")).into())
    }

    /// The list that a `foreach` runs over, and the type of its elements.
    pub(crate) fn lower_loop_values(&mut self, foreach: &Foreach) -> Result<(ValueId, TypeId)> {
        let mut numbers = Vec::new();
        if foreach.has_braces {
            numbers = self.integers(foreach.values, MAX_LIST)?;
        } else {
            let range = &foreach.values[0];
            let first = self.lower(&range.first, None)?;
            let element = self.store.type_of(first).and_then(|ty| self.store.types.element(ty));
            match element.filter(|_| range.last.is_none()) {
                Some(element) => return Ok((first, element)),
                None => self.push_range(range, first, MAX_LIST, &mut numbers)?,
            }
        }
        let items: Vec<ValueId> = numbers.into_iter().map(|number| self.int(number as i64)).collect();
        Ok((self.list_of(TypeId::INT, &items), TypeId::INT))
    }

    pub(super) fn lower_bit_slice(&mut self, base: ValueId, slice: &Slice, span: Span) -> Result<ValueId> {
        let indices = self.bit_indices(slice.ranges)?;
        let ty = self.store.type_of(base);
        let width = match ty.and_then(|ty| self.store.types.width(ty)) {
            Some(width) => width,
            None if self.store.nodes.as_int(base).is_some() => 64,
            None if ty == Some(TypeId::INT) => {
                bail!(span, "cannot take bits of an `int` that is not known yet; `!cast<bits<64>>` it first")
            }
            None => {
                bail!(span, "`{}` is not of a `bits` type, so it has no bits to take", self.store.brief(base))
            }
        };
        if let Some(outside) = indices.iter().find(|index| **index >= width) {
            bail!(span, "`{}` has {width} bits, so it has no bit {outside}", self.describe_name(base));
        }
        let mut builder = RunBuilder::default();
        for group in indices.chunk_by(|a, b| a + 1 == *b) {
            self.push_slice(&mut builder, base, group[0], group.len() as u32);
        }
        Ok(self.bits(&builder))
    }

    fn index(&mut self, expression: &Expr, allowed: &[TypeId]) -> Result<(ValueId, TypeId)> {
        let (value, ty) = self.typed(expression, None)?;
        if !allowed.contains(&ty) {
            return Err(self.wrong_type(expression.span, "an index", TypeId::INT, value).into());
        }
        Ok((value, ty))
    }

    pub(super) fn lower_list_slice(&mut self, list: ValueId, slice: &Slice) -> Result<ValueId> {
        let types = self.store.type_of(list).and_then(|ty| Some((ty, self.store.types.element(ty)?)));
        let Some((list_type, element)) = types else {
            bail!(slice.base.span, "`{}` is not a list, so it cannot be indexed", self.store.brief(list));
        };
        let (integers, site) = (self.store.types.list(TypeId::INT), self.site());
        let mut pieces = Vec::new();
        for range in slice.ranges {
            pieces.push(match &range.last {
                None => self.index(&range.first, &[TypeId::INT, integers])?,
                Some(last) => {
                    let ends =
                        [self.index(&range.first, &[TypeId::INT])?.0, self.index(last, &[TypeId::INT])?.0];
                    (self.apply(Op::Between, integers, &ends, site), integers)
                }
            });
        }
        if let ([(index, TypeId::INT)], false) = (&pieces[..], slice.has_comma) {
            return Ok(self.apply(Op::Element, element, &[list, *index], site));
        }
        let mut indices = None;
        for group in pieces.chunk_by(|a, b| a.1 == TypeId::INT && b.1 == TypeId::INT) {
            let values: Vec<ValueId> = group.iter().map(|(value, _)| *value).collect();
            let more =
                if group[0].1 == integers { values[0] } else { self.node(Op::List, integers, &values) };
            indices = Some(
                indices.map_or(more, |before| self.apply(Op::ListConcat, integers, &[before, more], site)),
            );
        }
        Ok(indices.map_or(list, |indices| self.apply(Op::Slice, list_type, &[list, indices], site)))
    }
}
