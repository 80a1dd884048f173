//! Sets of value types, by hardware mode.

use std::ops::{BitAnd, BitOr, Sub};
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use crate::hw_modes::HwModeId;
use crate::value_types::ValueTypeId;

const WORDS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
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

/// By ascending mode. The default mode's entry, if there is one, serves for the modes that have none.
pub type Entries = Vec<(HwModeId, TypeBits)>;

struct Data {
    id: u32,
    /// Equal for sets that allow the same types in every mode, however they list them.
    meaning: u32,
    entries: &'static [(HwModeId, TypeBits)],
    address_space: Option<u32>,
    listed_modes: u64,
    viable_modes: u64,
    is_ambiguous: bool,
    is_single: bool,
    /// The lowest type of the first entry.
    first: ValueTypeId,
}

/// An interned set. A description has a few thousand of a hundred bytes each, and descriptions share them, so
/// they live as long as the process and a set is just a reference.
#[derive(Clone, Copy)]
pub struct TypeSet(&'static Data);

type Key = (&'static [(HwModeId, TypeBits)], Option<u32>);

#[derive(Default)]
struct Interner {
    sets: FxHashMap<Key, TypeSet>,
    entries: FxHashMap<Entries, &'static [(HwModeId, TypeBits)]>,
    meanings: FxHashMap<Entries, u32>,
}

static INTERNER: LazyLock<Mutex<Interner>> = LazyLock::new(Mutex::default);

impl TypeSet {
    /// Nothing is known yet.
    pub const UNKNOWN: TypeSet = TypeSet(&Data {
        id: 0,
        meaning: 0,
        entries: &[],
        address_space: None,
        listed_modes: 0,
        viable_modes: 0,
        is_ambiguous: false,
        is_single: false,
        first: ValueTypeId::INVALID,
    });

    pub fn new(entries: Entries, address_space: Option<u32>) -> Self {
        let Some(&(first_mode, first_bits)) = entries.first() else { return Self::UNKNOWN };
        let interner = &mut *INTERNER.lock().unwrap_or_else(PoisonError::into_inner);
        let entries = *interner.entries.entry(entries).or_insert_with_key(|entries| entries.clone().leak());
        let id = interner.sets.len() as u32 + 1;
        *interner.sets.entry((entries, address_space)).or_insert_with(|| {
            let fallback = if first_mode == HwModeId::DEFAULT { first_bits } else { TypeBits::default() };
            let mut essential: Entries =
                entries.iter().copied().filter(|entry| entry.1 != fallback).collect();
            essential.push((HwModeId::DEFAULT, fallback));
            let next_meaning = interner.meanings.len() as u32 + 1;
            let modes_where = |test: fn(&TypeBits) -> bool| {
                entries
                    .iter()
                    .filter(|entry| test(&entry.1))
                    .fold(0_u64, |mask, entry| mask | 1 << entry.0.index())
            };
            let listed_modes = modes_where(|_| true);
            TypeSet(Box::leak(Box::new(Data {
                id,
                meaning: *interner.meanings.entry(essential).or_insert(next_meaning),
                entries,
                address_space,
                listed_modes,
                viable_modes: modes_where(|bits| !bits.is_empty())
                    | if fallback.is_empty() { 0 } else { !listed_modes },
                is_ambiguous: modes_where(|bits| bits.len() > 1) != 0,
                is_single: modes_where(|bits| bits.len() != 1) == 0,
                first: first_bits.iter().next().unwrap_or(ValueTypeId::INVALID),
            })))
        })
    }

    /// The same types in every mode.
    pub fn uniform(bits: TypeBits) -> Self {
        Self::new(vec![(HwModeId::DEFAULT, bits)], None)
    }

    /// For hashing only: it depends on the timing of threads.
    #[inline]
    pub fn id(self) -> u32 {
        self.0.id
    }

    /// For hashing only; equal for sets that [`means`](Self::means) finds the same.
    #[inline]
    pub fn meaning(self) -> u32 {
        self.0.meaning
    }

    #[inline]
    pub fn is(self, other: Self) -> bool {
        self.0.id == other.0.id
    }

    /// Whether the two allow the same types in every mode.
    #[inline]
    pub fn means(self, other: Self) -> bool {
        self.0.meaning == other.0.meaning
    }

    #[inline]
    pub fn is_unknown(self) -> bool {
        self.0.id == 0
    }

    /// Whether constraints have left it no type in any mode.
    #[inline]
    pub fn is_impossible(self) -> bool {
        self.0.viable_modes == 0 && !self.is_unknown()
    }

    /// Whether it has several types in some mode.
    #[inline]
    pub fn is_ambiguous(self) -> bool {
        self.0.is_ambiguous
    }

    /// Whether it has exactly one type in each mode that it lists, and lists some.
    #[inline]
    pub fn is_single(self) -> bool {
        self.0.is_single
    }

    /// A bit for each mode that has an entry.
    #[inline]
    pub fn listed_modes(self) -> u64 {
        self.0.listed_modes
    }

    /// A bit for each mode in which it has a type.
    #[inline]
    pub fn viable_modes(self) -> u64 {
        self.0.viable_modes
    }

    pub fn entries(self) -> &'static [(HwModeId, TypeBits)] {
        self.0.entries
    }

    pub fn address_space(self) -> Option<u32> {
        self.0.address_space
    }

    pub fn in_mode(self, mode: HwModeId) -> TypeBits {
        let entry = |mode| self.entries().iter().find(|entry| entry.0 == mode);
        entry(mode).or_else(|| entry(HwModeId::DEFAULT)).map_or_else(TypeBits::default, |entry| entry.1)
    }

    /// The lowest type in a mode; invalid if there is none.
    #[inline]
    pub fn first_in_mode(self, mode: HwModeId) -> ValueTypeId {
        if self.0.listed_modes == 1 {
            return self.0.first;
        }
        self.in_mode(mode).iter().next().unwrap_or(ValueTypeId::INVALID)
    }

    /// The set with these entries and this one's address space.
    pub fn with_entries(self, entries: Entries) -> Self {
        if entries == self.entries() { self } else { Self::new(entries, self.address_space()) }
    }

    pub fn map(self, mut change: impl FnMut(TypeBits) -> TypeBits) -> Self {
        self.with_entries(self.entries().iter().map(|&(mode, bits)| (mode, change(bits))).collect())
    }
}

/// The modes whose bits are set.
pub fn modes_in(mask: u64) -> impl Iterator<Item = HwModeId> {
    (0..u64::BITS - mask.leading_zeros()).filter(move |bit| mask >> bit & 1 == 1).map(HwModeId)
}
