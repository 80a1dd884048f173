//! Operators on lists.

use smallvec::SmallVec;
use td_records::store::{Op, TypeId, ValueId};
use td_source::text::to_bytes;

use super::Site;
use crate::Evaluator;
use crate::limits::MAX_LIST;

type Items = SmallVec<[ValueId; 16]>;

/// What `!eq` compares.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Comparable {
    Number(i64),
    Wide(Vec<u32>),
    Other(ValueId),
}

impl Evaluator {
    fn comparable(&self, value: ValueId) -> Option<Comparable> {
        let nodes = &self.store.nodes;
        let other = || value.as_symbol().map(ValueId::string).or(value.as_def().map(ValueId::def));
        let wide = || nodes.wide_digits(value).map(Comparable::Wide);
        nodes.to_int(value).map(Comparable::Number).or_else(|| other().map(Comparable::Other)).or_else(wide)
    }

    /// `list[index]`, if the list is finished and has it.
    #[inline]
    pub(crate) fn finished_element(&self, list: ValueId, index: ValueId) -> Option<ValueId> {
        self.item_at(self.elements(list).filter(|_| list.is_concrete())?, index)
    }

    #[inline]
    fn item_at(&self, items: &[ValueId], index: ValueId) -> Option<ValueId> {
        items.get(usize::try_from(self.store.nodes.as_int(index)?).ok()?).copied()
    }

    /// A fault, if a list of `count` elements would be too long.
    pub(super) fn refuse_length(&mut self, op: Op, ty: TypeId, count: i128) -> Option<ValueId> {
        if count > MAX_LIST as i128 {
            let name =
                if op.spelling().is_empty() { "this range".into() } else { format!("`!{}`", op.spelling()) };
            return Some(
                self.fault(ty, format!("{name} would have {count} elements; the limit is {MAX_LIST}")),
            );
        }
        self.spend(count as usize);
        None
    }

    #[inline(never)]
    pub(super) fn fold_list(&mut self, op: Op, ty: TypeId, words: &[ValueId]) -> Option<ValueId> {
        let nodes = &self.store.nodes;
        match op {
            Op::Between => {
                let (first, last) = (nodes.as_int(words[0])?, nodes.as_int(words[1])?);
                return Some(self.count_up(
                    op,
                    ty,
                    first,
                    if first <= last { 1 } else { -1 },
                    i128::from(first.abs_diff(last)) + 1,
                ));
            }
            Op::Range => return self.fold_range(ty, words),
            Op::ListSplat => return self.fold_splat(ty, words[0], nodes.as_int(words[1])?),
            _ => {}
        }
        let (list, mut list_type) = (self.elements(words[0])?, nodes.node(words[0]).ty);
        let element_at = |index| self.item_at(list, index);
        let items: Items = match op {
            Op::Head => return list.first().copied(),
            Op::Element => return element_at(words[1]),
            Op::Tail => Items::from_slice(list.get(1..)?),
            Op::Slice => {
                self.elements(words[1])?.iter().map(|&index| element_at(index)).collect::<Option<_>>()?
            }
            Op::ListConcat => match self.elements(words[1])? {
                [] => return Some(words[0]),
                _ if list.is_empty() && nodes.node(words[1]).ty == list_type => return Some(words[1]),
                more => {
                    let mut items = Items::from_slice(list);
                    items.extend_from_slice(more);
                    items
                }
            },
            Op::ListRemove if self.elements(words[1])?.is_empty() => return Some(words[0]),
            Op::ListRemove if list.is_empty() => return Some(words[0]),
            Op::ListRemove if !words.iter().all(|list| list.is_concrete()) => {
                self.note_correction("listremove-of-unknown-element");
                return None;
            }
            Op::ListRemove => {
                let mut unwanted: SmallVec<[Comparable; 8]> =
                    self.elements(words[1])?.iter().filter_map(|&item| self.comparable(item)).collect();
                unwanted.sort_unstable();
                list.iter()
                    .copied()
                    .filter(|&item| {
                        self.comparable(item).is_none_or(|key| unwanted.binary_search(&key).is_err())
                    })
                    .collect()
            }
            _ => {
                list_type = self.store.types.element(list_type)?;
                if self.store.types.element(list_type).is_none() {
                    return Some(words[0]);
                }
                let parts: Vec<&[ValueId]> =
                    list.iter().map(|&part| self.elements(part)).collect::<Option<_>>()?;
                parts.into_iter().flatten().copied().take(MAX_LIST + 1).collect()
            }
        };
        self.refuse_length(op, ty, items.len() as i128)
            .or_else(|| Some(self.node(Op::List, list_type, &items)))
    }

    fn count_up(&mut self, op: Op, ty: TypeId, first: i64, step: i64, count: i128) -> ValueId {
        self.refuse_length(op, ty, count).unwrap_or_else(|| {
            let numbers = (0..count as i64).map(|index| first.wrapping_add(index.wrapping_mul(step)));
            let items: Vec<ValueId> = numbers.map(|number| self.int(number)).collect();
            self.node(Op::List, ty, &items)
        })
    }

    fn fold_range(&mut self, ty: TypeId, words: &[ValueId]) -> Option<ValueId> {
        let nodes = &self.store.nodes;
        let (start, end, step) = (nodes.as_int(words[0])?, nodes.as_int(words[1])?, nodes.as_int(words[2])?);
        if step == 0 {
            return Some(self.fault(ty, "the step of `!range` cannot be 0"));
        }
        let count =
            if (start < end) == (step > 0) { start.abs_diff(end).div_ceil(step.unsigned_abs()) } else { 0 };
        Some(self.count_up(Op::Range, ty, start, step, count.into()))
    }

    fn fold_splat(&mut self, ty: TypeId, item: ValueId, count: i64) -> Option<ValueId> {
        let element = self.store.type_of(item)?;
        if count < 0 {
            return Some(self.fault(ty, format!("`!listsplat` cannot take the negative count {count}")));
        }
        let refusal = self.refuse_length(Op::ListSplat, ty, count.into());
        refusal.or_else(|| Some(self.list_of(element, &vec![item; count as usize])))
    }

    /// `None` until every key is a known number or string.
    fn sorted_by_keys(&self, items: &[ValueId], keys: &[ValueId]) -> Option<Items> {
        let rank = |key: ValueId| match self.store.text(key) {
            Some(text) => Some((0, to_bytes(text))),
            None => Some((self.store.nodes.to_int(key)?, Default::default())),
        };
        let ranked = keys.iter().zip(items).map(|(&key, &item)| Some((rank(key)?, item)));
        let mut ranked = ranked.collect::<Option<Vec<_>>>()?;
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        Some(ranked.into_iter().map(|(_, item)| item).collect())
    }

    #[inline(never)]
    pub(super) fn fold_loop(&mut self, op: Op, ty: TypeId, words: &[ValueId], site: Site) -> Option<ValueId> {
        let (input, body) = (words[1], words[words.len() - 1]);
        let key = self.variables.key(words[if op == Op::Foldl { 3 } else { 0 }].as_symbol()?);
        if op == Op::Foreach && self.store.nodes.words_if(input, Op::Dag).is_some() {
            return Some(self.map_dag(input, &|this, item| this.substitute(body, &[(key, item)], site)));
        }
        let mut items = Items::from_slice(self.elements(input)?);
        if !self.spend(items.len()) {
            return None;
        }
        match op {
            Op::Foldl => {
                let total_key = self.variables.key(words[2].as_symbol()?);
                let step = |total, item| self.substitute(body, &[(total_key, total), (key, item)], site);
                return Some(items.into_iter().fold(words[0], step));
            }
            Op::Foreach => {
                items.iter_mut().for_each(|item| *item = self.substitute_item(body, key, *item, site))
            }
            Op::Sort => {
                let keys: Items =
                    items.iter().map(|item| self.substitute_item(body, key, *item, site)).collect();
                if let Some(&faulty) = keys.iter().find(|key| self.is_faulty(**key)) {
                    let error = self.fault_in(faulty).clone();
                    return Some(self.hold(ty, error));
                }
                items = self.sorted_by_keys(&items, &keys)?;
            }
            _ => {
                // llvm-tblgen stops at the first verdict that is not known, and so makes no later records.
                for item in std::mem::take(&mut items) {
                    let verdict = self.substitute_item(body, key, item, site);
                    if self.is_faulty(verdict) {
                        let error = self.fault_in(verdict).clone();
                        return Some(self.hold(ty, error));
                    }
                    items.extend(self.store.nodes.to_bool(verdict)?.then_some(item));
                }
            }
        }
        self.store.types.element(ty).map(|_| self.node(Op::List, ty, &items))
    }
}
