//! Sets of value types, by hardware mode.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::bits::TypeBits;
use crate::hw_modes::HwModeId;
use crate::value_types::ValueTypeId;

/// By ascending mode. The default mode's entry, if there is one, serves for the modes that have none.
pub type Entries = Vec<(HwModeId, TypeBits)>;

/// In place of a mode, for a pattern that has no copies.
pub const ALL_MODES: HwModeId = HwModeId(u32::MAX);

/// A set in a description's [`TypeSets`]. It carries what inference asks most often, so that needs no lookup.
/// From the lowest bit: four flags, the lowest type of the first entry, the id and the meaning.
#[doc(alias = "TypeSetByHwMode")]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct TypeSet(u64);

const IMPOSSIBLE: u64 = 1;
const AMBIGUOUS: u64 = 2;
const SINGLE: u64 = 4;
const UNIFORM: u64 = 8;
const FIRST_SHIFT: u32 = 4;
const ID_SHIFT: u32 = FIRST_SHIFT + TypeBits::CAPACITY.ilog2();
const ID_BITS: u32 = (u64::BITS - ID_SHIFT) / 2;
const MEANING_SHIFT: u32 = ID_SHIFT + ID_BITS;

impl TypeSet {
    /// Nothing is known yet.
    pub const UNKNOWN: TypeSet = TypeSet(0);

    /// It depends on the timing of threads, so no order may follow from it.
    #[inline]
    pub fn id(self) -> u32 {
        (self.0 >> ID_SHIFT) as u32 & ((1 << ID_BITS) - 1)
    }

    /// For hashing only; equal for sets that [`means`](Self::means) finds the same.
    #[inline]
    pub fn meaning(self) -> u32 {
        (self.0 >> MEANING_SHIFT) as u32
    }

    #[inline]
    pub fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    /// Whether the two allow the same types in every mode, however they list them.
    #[inline]
    pub fn means(self, other: Self) -> bool {
        self.meaning() == other.meaning()
    }

    #[inline]
    pub fn is_unknown(self) -> bool {
        self.is(Self::UNKNOWN)
    }

    /// Whether constraints have left it no type in any mode.
    #[inline]
    pub fn is_impossible(self) -> bool {
        self.0 & IMPOSSIBLE != 0
    }

    /// Whether it has a type in some mode.
    #[inline]
    pub fn is_viable(self) -> bool {
        !self.is_unknown() && !self.is_impossible()
    }

    /// Whether it has several types in some mode.
    #[inline]
    pub fn is_ambiguous(self) -> bool {
        self.0 & AMBIGUOUS != 0
    }

    /// Whether it has exactly one type in each mode that it lists, and lists some.
    #[inline]
    pub fn is_single(self) -> bool {
        self.0 & SINGLE != 0
    }

    /// Whether it lists the default mode and no other.
    #[inline]
    pub fn is_uniform(self) -> bool {
        self.0 & UNIFORM != 0
    }
}

/// What a [`TypeSet`] holds.
#[derive(Default)]
pub struct Contents {
    pub entries: Entries,
    pub address_space: Option<u32>,
    /// A bit for each mode that has an entry.
    pub listed_modes: u64,
    /// A bit for each mode in which it has a type.
    pub viable_modes: u64,
}

impl Contents {
    /// The lowest type of each entry that has one.
    pub fn first_types(&self) -> impl Iterator<Item = (HwModeId, ValueTypeId)> {
        self.entries.iter().filter_map(|&(mode, bits)| Some((mode, bits.iter().next()?)))
    }

    pub fn in_mode(&self, mode: HwModeId) -> TypeBits {
        let entry = |mode| self.entries.iter().find(|entry| entry.0 == mode);
        entry(mode).or_else(|| entry(HwModeId::DEFAULT)).map_or_else(TypeBits::default, |entry| entry.1)
    }
}

#[derive(Default)]
struct Known {
    sets: FxHashMap<(Entries, Option<u32>), TypeSet>,
    meanings: FxHashMap<Entries, u64>,
}

/// The few thousand sets of one description, each kept once. Reading one takes no lock.
pub struct TypeSets {
    /// By id.
    contents: boxcar::Vec<Contents>,
    known: Mutex<Known>,
}

impl Default for TypeSets {
    fn default() -> Self {
        let unknown = Contents::default();
        TypeSets { contents: boxcar::vec![unknown], known: Mutex::default() }
    }
}

impl std::ops::Index<TypeSet> for TypeSets {
    type Output = Contents;

    #[inline]
    fn index(&self, set: TypeSet) -> &Contents {
        &self.contents[set.id() as usize]
    }
}

impl TypeSets {
    pub fn intern(&self, entries: Entries, address_space: Option<u32>) -> TypeSet {
        let Some(&(first_mode, first_bits)) = entries.first() else { return TypeSet::UNKNOWN };
        let Known { sets, meanings } = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        *sets.entry((entries, address_space)).or_insert_with_key(|(entries, _)| {
            let fallback = if first_mode == HwModeId::DEFAULT { first_bits } else { TypeBits::default() };
            let mut essential: Entries =
                entries.iter().copied().filter(|entry| entry.1 != fallback).collect();
            essential.push((HwModeId::DEFAULT, fallback));
            let next_meaning = meanings.len() as u64 + 1;
            let meaning = *meanings.entry(essential).or_insert(next_meaning);

            let modes_where = |test: fn(&TypeBits) -> bool| {
                let chosen = entries.iter().filter(|entry| test(&entry.1));
                chosen.fold(0_u64, |mask, entry| mask | 1 << entry.0.index())
            };
            let listed_modes = modes_where(|_| true);
            let viable_modes =
                modes_where(|bits| !bits.is_empty()) | if fallback.is_empty() { 0 } else { !listed_modes };
            let flag = |flag: u64, holds: bool| if holds { flag } else { 0 };
            let flags = flag(IMPOSSIBLE, viable_modes == 0)
                | flag(AMBIGUOUS, modes_where(|bits| bits.len() > 1) != 0)
                | flag(SINGLE, modes_where(|bits| bits.len() != 1) == 0)
                | flag(UNIFORM, listed_modes == 1 << HwModeId::DEFAULT.index());
            let first = first_bits.iter().next().unwrap_or(ValueTypeId::INVALID).index() as u64;

            let contents = Contents { entries: entries.clone(), address_space, listed_modes, viable_modes };
            let id = self.contents.push(contents) as u64;
            assert!(id >> ID_BITS == 0, "more than ten gigabytes of type sets");
            TypeSet(flags | first << FIRST_SHIFT | id << ID_SHIFT | meaning << MEANING_SHIFT)
        })
    }

    /// With their ids.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &Contents)> {
        self.contents.iter().map(|(id, contents)| (id as u32, contents))
    }

    /// The same types in every mode.
    pub fn uniform(&self, bits: TypeBits) -> TypeSet {
        self.intern(vec![(HwModeId::DEFAULT, bits)], None)
    }

    /// The lowest type in a mode; invalid if there is none. For [`ALL_MODES`], in the first mode that has one.
    #[inline]
    pub fn first_in_mode(&self, set: TypeSet, mode: HwModeId) -> ValueTypeId {
        if set.is_uniform() {
            ValueTypeId::new((set.0 >> FIRST_SHIFT) as usize % TypeBits::CAPACITY)
        } else {
            self.look_up_first(set, mode)
        }
    }

    fn look_up_first(&self, set: TypeSet, mode: HwModeId) -> ValueTypeId {
        let first = match mode {
            ALL_MODES => self[set].first_types().next().map(|entry| entry.1),
            _ => self[set].in_mode(mode).iter().next(),
        };
        first.unwrap_or(ValueTypeId::INVALID)
    }

    /// The set with these entries and the address space of `set`.
    pub fn with_entries(&self, set: TypeSet, entries: Entries) -> TypeSet {
        if entries == self[set].entries { set } else { self.intern(entries, self[set].address_space) }
    }

    pub fn map(&self, set: TypeSet, mut change: impl FnMut(TypeBits) -> TypeBits) -> TypeSet {
        self.with_entries(set, self[set].entries.iter().map(|&(mode, bits)| (mode, change(bits))).collect())
    }
}
