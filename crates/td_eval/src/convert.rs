//! Implicit conversions between types.

use smallvec::SmallVec;
use td_records::store::{Op, RunBuilder, TypeId, TypeKind, ValueId};

use crate::Evaluator;

/// Whether `number` fits in `width` bits, as either an unsigned or a signed number.
pub(crate) fn fits(number: i64, width: u32) -> bool {
    width >= 64 || number >> width == 0 || width > 0 && number >> (width - 1) == -1
}

impl Evaluator {
    /// `value` as a `wanted`, if that needs nothing more to be known.
    pub(crate) fn convert(&mut self, value: ValueId, wanted: TypeId) -> Option<ValueId> {
        let Some(ty) = self.store.type_of(value).filter(|ty| *ty != wanted) else { return Some(value) };
        let mut builder = RunBuilder::default();
        match (self.store.types.kind(ty), self.store.types.kind(wanted)) {
            (TypeKind::Bit | TypeKind::Bits(_), TypeKind::Int) => {
                return self.store.nodes.to_int(value).map(|n| self.int(n));
            }
            (TypeKind::Int, TypeKind::Bit) => {
                return self
                    .store
                    .nodes
                    .as_int(value)
                    .filter(|n| matches!(n, 0 | 1))
                    .map(|n| ValueId::bit(n == 1));
            }
            (TypeKind::Bits(1), TypeKind::Bit) => {
                return self.store.nodes.words_if(value, Op::Bits).is_some().then(|| self.bit_of(value, 0));
            }
            (TypeKind::Bit, TypeKind::Bits(1)) => self.push_bit(&mut builder, value),
            (TypeKind::Int, &TypeKind::Bits(width)) => {
                let Some(number) = self.store.nodes.as_int(value) else {
                    return self.chosen_arm(value, wanted);
                };
                builder.push_known(fits(number, width).then_some(number)? as u64, width);
            }
            (TypeKind::List(_), &TypeKind::List(element)) if self.elements(value).is_some() => {
                let mut items = SmallVec::<[ValueId; 16]>::from_slice(self.elements(value)?);
                self.spend(items.len());
                let mut changed = false;
                for item in &mut items {
                    let new = self.convert(*item, element)?;
                    changed |= std::mem::replace(item, new) != new;
                }
                return Some(if changed { self.node(Op::List, wanted, &items) } else { value });
            }
            _ => return self.store.is_a(ty, wanted).then_some(value),
        }
        Some(self.bits(&builder))
    }

    /// The arm of a decided `!cond`, if it is a `wanted`. Its bits may be `?` or an operand's, which no `int` holds.
    fn chosen_arm(&self, value: ValueId, wanted: TypeId) -> Option<ValueId> {
        let &[condition, arm] = self.store.nodes.words_if(value, Op::Cond)? else { return None };
        (self.store.nodes.to_bool(condition)? && self.store.type_of(arm)? == wanted).then_some(arm)
    }

    /// `value` as a `wanted`, with a `!cast` around it if the conversion has to wait.
    #[inline]
    pub(crate) fn cast(&mut self, value: ValueId, wanted: TypeId) -> Option<ValueId> {
        let Some(ty) = self.store.type_of(value).filter(|ty| !self.store.is_a(*ty, wanted)) else {
            return Some(value);
        };
        self.convert(value, wanted)
            .or_else(|| self.store.converts_to(ty, wanted).then(|| self.node(Op::Cast, wanted, &[value])))
    }

    /// `value` as a field of type `ty` holds it: a `bits` field always has its bits spelt out.
    #[inline]
    pub(crate) fn cast_for_field(&mut self, value: ValueId, ty: TypeId) -> Option<ValueId> {
        if self.store.has_exact_type(value, ty) { Some(value) } else { self.cast_and_spell_out(value, ty) }
    }

    #[inline(never)]
    fn cast_and_spell_out(&mut self, value: ValueId, ty: TypeId) -> Option<ValueId> {
        let value = self.cast(value, ty)?;
        match self.store.types.width(ty) {
            Some(width) if self.store.nodes.words_if(value, Op::Bits).is_none() => {
                let mut builder = RunBuilder::default();
                self.push_slice(&mut builder, value, 0, width);
                Some(self.bits(&builder))
            }
            _ => Some(value),
        }
    }

    /// The type that values of both types can be used as.
    pub(crate) fn common_type(&mut self, first: TypeId, second: TypeId) -> Option<TypeId> {
        let store = &self.store;
        match (store.types.kind(first), store.types.kind(second)) {
            _ if first == second => Some(first),
            (TypeKind::Record(ours), TypeKind::Record(theirs)) => {
                let (mut pending, mut shared) = (ours.to_vec(), Vec::new());
                while let Some(class) = pending.pop() {
                    if store.any_derives(theirs, class) {
                        shared.push(class);
                    } else {
                        pending.extend(store.types.parents(store.class(class).parents));
                    }
                }
                Some(self.store.record_type(shared))
            }
            _ if store.converts_to(first, second) => Some(second),
            _ if store.converts_to(second, first) => Some(first),
            (&TypeKind::List(ours), &TypeKind::List(theirs)) => {
                self.common_type(ours, theirs).map(|element| self.store.types.list(element))
            }
            _ => None,
        }
    }
}
