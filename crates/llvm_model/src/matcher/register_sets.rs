//! The sets of registers that the matcher tells apart: the register classes, the registers that assembly strings
//! spell out, and enough intersections that each register has one smallest set.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::registers::{RegisterId, Registers};

pub struct RegisterSets {
    /// By register: its place in the order of creation.
    ranks: Vec<usize>,
    /// Each as ascending ranks, in dictionary order.
    sets: Vec<Vec<usize>>,
    /// By register: the smallest set that has it.
    pub smallest: Vec<Option<usize>>,
    /// By set: its proper supersets.
    pub supersets: Vec<Vec<usize>>,
}

impl RegisterSets {
    pub fn new<'a>(registers: &Registers, given: impl Iterator<Item = &'a [RegisterId]>) -> Self {
        let mut ranks = vec![0; registers.len()];
        registers.by_creation().into_iter().enumerate().for_each(|(rank, id)| ranks[id.index()] = rank);
        let mut sets: IndexSet<FixedBitSet, FxBuildHasher> = IndexSet::default();
        for members in given {
            let mut set = FixedBitSet::with_capacity(ranks.len());
            members.iter().for_each(|id| set.insert(ranks[id.index()]));
            sets.insert(set);
        }

        // Registers with the same holders share an intersection.
        let holders = holders_of(sets.iter().map(FixedBitSet::ones), ranks.len());
        let mut intersections: FxHashMap<&[usize], usize> = FxHashMap::default();
        let mut smallest_of = |rank: usize| {
            let (&first, others) = holders[rank].split_first()?;
            Some(*intersections.entry(&holders[rank]).or_insert_with(|| {
                let mut common = sets[first].clone();
                others.iter().for_each(|&other| common.intersect_with(&sets[other]));
                sets.insert_full(common).0
            }))
        };
        let smallest = ranks.iter().map(|&rank| smallest_of(rank)).collect_vec();

        let (lists, order): (Vec<Vec<usize>>, Vec<usize>) =
            sets.iter().map(|set| set.ones().collect_vec()).zip(0..).sorted_unstable().unzip();
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &index)| places[index] = place);
        let holders = holders_of(lists.iter().map(|list| list.iter().copied()), ranks.len());
        let everything = (0..lists.len()).collect_vec();
        let supersets_of = |(place, list): (usize, &Vec<usize>)| {
            let candidates = list.first().map_or(&everything, |&first| &holders[first]).iter().copied();
            let includes = |&other: &usize| {
                let (set, other_set) = (&sets[order[place]], &sets[order[other]]);
                lists[other].len() > list.len()
                    && match list.len() > set.as_slice().len() {
                        true => set.is_subset(other_set),
                        false => list.iter().rev().all(|&rank| other_set.contains(rank)),
                    }
            };
            candidates.filter(|&other| other != place).filter(includes).collect()
        };
        let supersets = lists.iter().enumerate().map(supersets_of).collect();
        let smallest = smallest.into_iter().map(|index| Some(places[index?])).collect();
        RegisterSets { ranks, sets: lists, smallest, supersets }
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.sets.iter().map(Vec::len)
    }

    /// The index of one of the given sets.
    pub fn index(&self, members: &[RegisterId]) -> usize {
        let ranks = members.iter().map(|id| self.ranks[id.index()]).sorted_unstable().collect_vec();
        self.sets.binary_search(&ranks).expect("it was given")
    }
}

/// By element: the sets that have it.
fn holders_of(sets: impl Iterator<Item = impl Iterator<Item = usize>>, elements: usize) -> Vec<Vec<usize>> {
    let mut holders = vec![Vec::new(); elements];
    for (index, set) in sets.enumerate() {
        set.for_each(|element| holders[element].push(index));
    }
    holders
}
