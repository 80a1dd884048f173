//! Which classes have all their sub-registers, at some index, inside which other classes.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use td_source::Result;

use super::{RegClassId, RegisterClass, RegisterClasses, SubRegIndexId, SubRegisters};
use crate::Models;

/// A set of classes. Only `words[span]` can be non-zero: wide registers' classes are numbered together.
#[derive(Clone)]
struct Row {
    words: Box<[u64]>,
    span: (usize, usize),
}

impl Row {
    fn new(words: usize) -> Self {
        Row { words: vec![0; words].into(), span: (words, 0) }
    }

    fn is_empty(&self) -> bool {
        self.span.1 == 0
    }

    fn contains(&self, class: RegClassId) -> bool {
        self.words[class.index() / 64] >> (class.index() % 64) & 1 == 1
    }

    fn insert(&mut self, class: RegClassId) {
        let word = class.index() / 64;
        self.words[word] |= 1 << (class.index() % 64);
        self.span = (self.span.0.min(word), self.span.1.max(word + 1));
    }

    fn absorb(&mut self, other: &Row) {
        let (start, end) = other.span;
        for (word, addition) in self.words[start..end].iter_mut().zip(&other.words[start..end]) {
            *word |= addition;
        }
        self.span = (self.span.0.min(start), self.span.1.max(end));
    }

    fn clear(&mut self) {
        self.words.fill(0);
        self.span = (self.words.len(), 0);
    }

    fn classes(&self) -> impl Iterator<Item = RegClassId> + '_ {
        (self.span.0..self.span.1).flat_map(move |at| {
            std::iter::successors(Some(self.words[at]), |word| Some(word & word.wrapping_sub(1)))
                .take_while(|&word| word != 0)
                .map(move |word| RegClassId::new(at * 64 + word.trailing_zeros() as usize))
        })
    }
}

/// Relates a class of whole registers to the classes that hold their parts.
pub struct ClassProjections {
    /// For each class of parts, by ascending index, the classes of wholes.
    rows: Vec<Vec<(SubRegIndexId, Row)>>,
    /// For each index, the classes of parts that have a row for it, with the row's position. Largest first.
    parts: Vec<Vec<(RegClassId, usize)>>,
    /// For each index, the classes that are in some row.
    wholes: Vec<FixedBitSet>,
    /// By class. Of two classes of one size, the one with the higher number is preferred.
    preferences: Vec<Option<i64>>,
}

impl ClassProjections {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let (subs, classes) = (models.sub_registers()?, models.register_classes()?);
        let rows = close(subs, classes);
        let mut parts = vec![Vec::new(); subs.indices().len()];
        let mut any = vec![Row::new(classes.len().div_ceil(64)); subs.indices().len()];
        for (part, rows) in rows.iter().enumerate() {
            for (at, (index, row)) in rows.iter().enumerate() {
                parts[index.index()].push((RegClassId::new(part), at));
                any[index.index()].absorb(row);
            }
        }
        for list in &mut parts {
            list.sort_by_key(|entry| Reverse(classes[entry.0].members.len()));
        }
        let wholes = any.iter().map(|row| row.classes().map(RegClassId::index).collect()).collect();
        let ranked = models.release().ranks_classes_by_base_order();
        let preference = |class: &RegisterClass| {
            class.def.filter(|_| ranked).map_or(Ok(None), |def| def.optional_int("BaseClassOrder"))
        };
        let preferences = classes.all().iter().map(preference).collect::<Result<_>>()?;
        Ok(ClassProjections { rows, parts, wholes, preferences })
    }

    /// By ascending index, the classes whose sub-registers there all lie in `part`, as the words of a bit set.
    pub fn wholes_of(&self, part: RegClassId) -> impl Iterator<Item = (SubRegIndexId, &[u64])> {
        self.rows[part.index()].iter().map(|(index, row)| (*index, &*row.words))
    }

    /// The classes whose sub-registers at any one index all lie in `part`.
    pub fn all_wholes_of(&self, part: RegClassId) -> FixedBitSet {
        let mut rows = self.rows[part.index()].iter().map(|entry| &entry.1);
        let Some(mut union) = rows.next().cloned() else { return FixedBitSet::new() };
        rows.for_each(|row| union.absorb(row));
        union.classes().map(RegClassId::index).collect()
    }

    /// The largest subclass of `class` whose sub-registers at `index` lie in one class, and that class.
    ///
    /// Of the classes that hold the sub-registers, the largest that is no larger than the subclass is preferred.
    pub fn matching_sub_class(
        &self,
        classes: &RegisterClasses,
        class: RegClassId,
        index: SubRegIndexId,
    ) -> Option<(RegClassId, RegClassId)> {
        let size = |id: RegClassId| classes[id].members.len();
        let rank = |&id: &RegClassId| (Reverse((size(id), self.preferences[id.index()])), id != class, id);
        let holders = classes.sub_class_with_sub_reg(class, index)?;
        let candidates = classes.sub_classes(holders).intersection(&self.wholes[index.index()]);
        let whole = candidates.map(RegClassId::new).min_by_key(rank)?;
        let holds = |&&(part, at): &&(RegClassId, usize)| self.rows[part.index()][at].1.contains(whole);
        let parts = &self.parts[index.index()];
        let (larger, others) = parts.split_at(parts.partition_point(|entry| size(entry.0) > size(whole)));
        let same_size = |a: &(RegClassId, usize), b: &(RegClassId, usize)| size(a.0) == size(b.0);
        let snug = others
            .chunk_by(same_size)
            .find_map(|tied| tied.iter().filter(holds).map(|entry| entry.0).min_by_key(rank));
        Some((whole, snug.or_else(|| larger.iter().filter(holds).map(|entry| entry.0).max_by_key(rank))?))
    }
}

/// Adds what follows from the projections that inference found: a part of a part is a part.
fn close(subs: &SubRegisters, classes: &RegisterClasses) -> Vec<Vec<(SubRegIndexId, Row)>> {
    let words = classes.len().div_ceil(64);
    let mut rows: Vec<Vec<(SubRegIndexId, Row)>> = vec![Vec::new(); classes.len()];
    let position = |rows: &mut Vec<(SubRegIndexId, Row)>, index| {
        rows.binary_search_by_key(&index, |entry| entry.0).unwrap_or_else(|at| {
            rows.insert(at, (index, Row::new(words)));
            at
        })
    };
    for &(whole, index, part) in &classes.direct_projections {
        let at = position(&mut rows[part.index()], index);
        rows[part.index()][at].1.insert(whole);
    }

    let mut gathered = vec![Row::new(words); subs.indices().len()];
    let mut touched = Vec::new();
    for &inner in subs.outermost_first() {
        for &part in &classes.creation_order {
            let Ok(at) = rows[part.index()].binary_search_by_key(&inner, |entry| entry.0) else { continue };
            for middle in rows[part.index()][at].1.classes() {
                for (outer, wholes) in &rows[middle.index()] {
                    let sum = &mut gathered[outer.index()];
                    if sum.is_empty() {
                        touched.push(*outer);
                    }
                    sum.absorb(wholes);
                }
            }
            for outer in touched.drain(..) {
                if let Some(composed) = subs.compositions().get(outer, inner) {
                    let at = position(&mut rows[part.index()], composed);
                    rows[part.index()][at].1.absorb(&gathered[outer.index()]);
                }
                gathered[outer.index()].clear();
            }
        }
    }
    rows
}
