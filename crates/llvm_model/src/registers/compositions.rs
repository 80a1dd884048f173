//! "Part `b` of part `a` is part `c`", and the bits that each part covers.

use serde::{Deserialize, Serialize};

use super::SubRegIndexId;
use crate::hw_modes::HwModeId;

/// The bits of a register that a sub-register index selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubRegRange {
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Compositions {
    /// `rows[outer][inner]`, each only as long as it needs to be.
    rows: Vec<Vec<Option<SubRegIndexId>>>,
    modes: usize,
    /// The highest offset or size that the tables hold. It stands for one that is not known.
    pub unknown: u32,
    /// One for each index and mode.
    ranges: Vec<SubRegRange>,
    /// Counts the changes to `ranges`.
    pub(super) revision: u32,
}

impl Compositions {
    pub(super) fn new(modes: usize, unknown: u32) -> Self {
        Compositions { rows: Vec::new(), modes, unknown, ranges: Vec::new(), revision: 0 }
    }

    /// Makes room for one more index, given its range in each mode.
    pub(super) fn push_index(&mut self, ranges: impl Iterator<Item = SubRegRange>) {
        self.rows.push(Vec::new());
        self.ranges.extend(ranges.take(self.modes));
    }

    pub fn get(&self, outer: SubRegIndexId, inner: SubRegIndexId) -> Option<SubRegIndexId> {
        *self.rows[outer.index()].get(inner.index())?
    }

    /// Each `(inner, composed)` of `outer`, by ascending `inner`.
    pub fn of(
        &self,
        outer: SubRegIndexId,
    ) -> impl DoubleEndedIterator<Item = (SubRegIndexId, SubRegIndexId)> + Clone {
        let row = self.rows[outer.index()].iter().enumerate();
        row.filter_map(|(inner, composed)| Some((SubRegIndexId::new(inner), (*composed)?)))
    }

    pub fn is_leaf(&self, index: SubRegIndexId) -> bool {
        self.rows[index.index()].is_empty()
    }

    pub fn range(&self, index: SubRegIndexId, mode: HwModeId) -> SubRegRange {
        self.ranges_of(index)[mode.index()]
    }

    /// `None` if the description leaves its size or its offset open.
    pub(super) fn known_range(&self, index: SubRegIndexId, mode: HwModeId) -> Option<SubRegRange> {
        Some(self.range(index, mode))
            .filter(|range| range.offset != self.unknown && range.size != self.unknown)
    }

    fn ranges_of(&self, index: SubRegIndexId) -> &[SubRegRange] {
        &self.ranges[index.index() * self.modes..][..self.modes]
    }

    /// Records a composition, and works out where `composed` lies if that is not known yet.
    ///
    /// The first answer stays. If it differs from this one, it is returned.
    pub(super) fn add(
        &mut self,
        outer: SubRegIndexId,
        inner: SubRegIndexId,
        composed: SubRegIndexId,
    ) -> Option<SubRegIndexId> {
        for mode in 0..self.modes {
            let [a, b, c] = [outer, inner, composed].map(|index| index.index() * self.modes + mode);
            let known = |at: usize| self.ranges[at].offset != self.unknown;
            if !known(c) && known(a) && known(b) {
                let offset = self.ranges[a].offset.wrapping_add(self.ranges[b].offset) & self.unknown;
                self.ranges[c] = SubRegRange { offset, size: self.ranges[b].size };
                self.revision += 1;
            }
        }
        let row = &mut self.rows[outer.index()];
        if row.len() <= inner.index() {
            row.resize(inner.index() + 1, None);
        }
        Some(*row[inner.index()].get_or_insert(composed)).filter(|&first| first != composed)
    }

    /// The range, in each mode, of `parts` side by side.
    pub(super) fn joined_ranges(&self, parts: &[SubRegIndexId]) -> Vec<SubRegRange> {
        let unknown = self.unknown;
        let joined = |mode: usize| {
            let ranges: Vec<_> = parts.iter().map(|&part| self.ranges_of(part)[mode]).collect();
            let abuts = |pair: &[SubRegRange]| {
                pair[0].size != unknown && pair[0].offset.wrapping_add(pair[0].size) == pair[1].offset
            };
            let sized = ranges.iter().all(|range| range.size != unknown);
            SubRegRange {
                offset: if ranges.windows(2).all(abuts) { ranges[0].offset } else { unknown },
                size: if sized {
                    ranges.iter().fold(0, |sum, range| range.size.wrapping_add(sum)) & unknown
                } else {
                    unknown
                },
            }
        };
        (0..self.modes).map(joined).collect()
    }

    /// All indices, each before those that can be composed from it, and otherwise ascending.
    pub(super) fn outermost_first(&self) -> Vec<SubRegIndexId> {
        let mut seen = vec![false; self.rows.len()];
        let mut finished = Vec::with_capacity(self.rows.len());
        let mut path = Vec::new();
        for start in (0..self.rows.len()).rev().map(SubRegIndexId::new) {
            let mut next = Some(start);
            loop {
                if let Some(index) = next.filter(|index| !std::mem::replace(&mut seen[index.index()], true)) {
                    path.push((index, self.of(index)));
                }
                let Some((index, rest)) = path.last_mut() else { break };
                next = rest.next_back().map(|entry| entry.1);
                if next.is_none() {
                    finished.push(*index);
                    path.pop();
                }
            }
        }
        finished.reverse();
        finished
    }
}
