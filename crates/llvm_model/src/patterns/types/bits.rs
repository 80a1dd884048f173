//! Sets of value types and of hardware modes, as bits.

use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

use crate::hw_modes::HwModeId;
use crate::value_types::ValueTypeId;

const WORDS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[doc(alias = "MachineValueTypeSet")]
pub struct TypeBits([u64; WORDS]);

impl TypeBits {
    pub const CAPACITY: usize = WORDS * 64;

    pub fn insert(&mut self, id: ValueTypeId) {
        self.0[id.index() / 64] |= 1 << (id.index() % 64);
    }

    pub fn contains(&self, id: ValueTypeId) -> bool {
        self.0[id.index() / 64] >> (id.index() % 64) & 1 == 1
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0 == [0; WORDS]
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = ValueTypeId> + Clone {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            let nonzero = |word: u64| (word != 0).then_some(word);
            std::iter::successors(nonzero(word), move |word| nonzero(word & (word - 1)))
                .map(move |word| ValueTypeId::new(index * 64 + word.trailing_zeros() as usize))
        })
    }

    pub fn retain(&mut self, mut keep: impl FnMut(ValueTypeId) -> bool) {
        *self = self.iter().filter(|&id| keep(id)).collect();
    }

    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| combine(self.0[index], other.0[index])))
    }
}

impl FromIterator<ValueTypeId> for TypeBits {
    fn from_iter<I: IntoIterator<Item = ValueTypeId>>(ids: I) -> Self {
        let mut bits = Self::default();
        ids.into_iter().for_each(|id| bits.insert(id));
        bits
    }
}

impl BitAnd for TypeBits {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl BitOr for TypeBits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl Sub for TypeBits {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

/// The modes whose bits are set.
pub fn modes_in(mask: u64) -> impl Iterator<Item = HwModeId> {
    (0..u64::BITS - mask.leading_zeros()).filter(move |bit| mask >> bit & 1 == 1).map(HwModeId)
}
