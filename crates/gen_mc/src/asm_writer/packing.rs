//! Packs the choice of statements for each instruction into 64 bits, and groups what does not fit.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::commands::{CommandId, Commands};

type Sequence<'c> = &'c [CommandId];

/// One step of printing: a bit field that selects a run of statements.
pub struct Stage<'c> {
    pub shift: u32,
    pub bits: u32,
    /// Each run with the first list that uses it.
    pub choices: Vec<(Sequence<'c>, usize)>,
}

pub struct Packing<'c> {
    pub stages: Vec<Stage<'c>>,
    pub used_bits: u32,
    /// By list: its choices in all stages.
    pub words: Vec<u64>,
    /// By list: the statements that no stage covers.
    pub rests: Vec<Sequence<'c>>,
}

/// The width of a field that holds `count` values.
pub fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

pub fn pack(commands: &Commands, mnemonic_bits: u32) -> Packing<'_> {
    let rests: Vec<Sequence> = commands.lists.iter().map(Vec::as_slice).collect();
    let mut packing =
        Packing { stages: Vec::new(), used_bits: mnemonic_bits, words: vec![0; rests.len()], rests };
    let mut unfinished: Vec<usize> = (0..packing.rests.len()).collect();
    while !unfinished.is_empty() {
        // Lists that go on with the same statement share a choice, for as long as all of them agree.
        let mut choices: IndexMap<CommandId, (Sequence, usize), FxBuildHasher> = IndexMap::default();
        for &list in &unfinished {
            let rest = packing.rests[list];
            let (common, _) = choices.entry(rest[0]).or_insert((rest, list));
            *common = &rest[..common.iter().zip(rest).take_while(|(a, b)| a == b).count()];
        }
        let (shift, bits) = (packing.used_bits, bits_for(choices.len()));
        if shift + bits > u64::BITS {
            break;
        }
        unfinished.retain(|&list| {
            let rest = &mut packing.rests[list];
            let (choice, _, (common, _)) = choices.get_full(&rest[0]).expect("every list has a choice");
            packing.words[list] |= (choice as u64).checked_shl(shift).unwrap_or(0);
            *rest = &rest[common.len()..];
            !rest.is_empty()
        });
        packing.used_bits += bits;
        packing.stages.push(Stage { shift, bits, choices: choices.into_values().collect() });
    }
    packing
}

/// Leftover sequences that differ in at most one position.
pub struct Cluster<'c> {
    /// Ascending positions in the input, each with its sequence.
    pub members: Vec<(usize, Sequence<'c>)>,
    pub varying: Option<usize>,
}

/// Each cluster starts from the earliest sequence left, and varies where its earliest near match does.
pub fn cluster<'c>(rests: impl Iterator<Item = Sequence<'c>>) -> Vec<Cluster<'c>> {
    let mut users: IndexMap<Sequence, Vec<usize>, FxBuildHasher> = IndexMap::default();
    for (position, rest) in rests.enumerate().filter(|(_, rest)| !rest.is_empty()) {
        users.entry(rest).or_default().push(position);
    }
    let around = |sequence: Sequence<'c>, gap: usize| (&sequence[..gap], &sequence[gap + 1..]);
    let mut alike: FxHashMap<(Sequence, Sequence), Vec<usize>> = FxHashMap::default();
    for (index, &sequence) in users.keys().enumerate() {
        (0..sequence.len()).for_each(|gap| alike.entry(around(sequence, gap)).or_default().push(index));
    }

    let sequences: Vec<Sequence> = users.keys().copied().collect();
    let mut taken = vec![false; sequences.len()];
    let mut clusters = Vec::new();
    for (first, &sequence) in sequences.iter().enumerate() {
        if std::mem::replace(&mut taken[first], true) {
            continue;
        }
        let free = |gap| alike[&around(sequence, gap)].iter().copied().filter(|&other| !taken[other]);
        let varying =
            (0..sequence.len()).filter_map(|gap| Some((free(gap).next()?, gap))).min().map(|(_, gap)| gap);
        let joined: Vec<usize> = varying.into_iter().flat_map(free).chain([first]).collect();
        let mut members = Vec::new();
        for index in joined {
            taken[index] = true;
            members.extend(users[index].iter().map(|&position| (position, sequences[index])));
        }
        members.sort_unstable_by_key(|&(position, _)| position);
        clusters.push(Cluster { members, varying });
    }
    clusters
}
