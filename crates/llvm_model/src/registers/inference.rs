//! Finds the classes that the register allocator needs but nobody wrote: intersections, and the parts of a class that
//! have a given sub-register or have it in a given class.
//!
//! Classes that overlap, directly or through others, form a family. Every inferred class lies inside one family, so
//! member sets are short bit sets over the family's registers, and classes of different families are never compared.

use std::borrow::Cow;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use llvm_release::Release;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::partition::Partition;
use super::{DeclaredClasses, RegSize, RegisterId, Registers, SubRegIndexId, SubRegisters};

/// Class numbers must fit the generated tables' 16 bits, with one value to spare.
pub(super) const MAX_CLASSES: usize = u16::MAX as usize - 1;

const NO_FAMILY: usize = usize::MAX;

/// A class, declared or inferred, before the final numbering.
#[derive(Serialize, Deserialize)]
pub(super) struct Draft {
    pub name: String,
    /// The declared class whose sizes this one has. For a declared class, itself.
    pub origin: usize,
    pub family: usize,
    /// Positions in the family's register list.
    pub members: FixedBitSet,
    pub len: usize,
    pub artificial: bool,
    /// For each index that some members have, the class of those members.
    pub with_sub_reg: Vec<(SubRegIndexId, usize)>,
    size: RegSize,
    /// Set if this is "the members whose sub-register at the index lies in that class"; it shortens later names.
    constraint: Option<(SubRegIndexId, usize)>,
}

/// Every member of `whole` has a sub-register at `index`, and it lies in `part`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Projection {
    pub whole: usize,
    pub index: SubRegIndexId,
    pub part: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Family {
    pub registers: Vec<RegisterId>,
    #[serde(skip)]
    classes: Vec<usize>,
    #[serde(skip)]
    by_members: FxHashMap<FixedBitSet, SmallVec<[usize; 2]>>,
    /// For each index in use, the real registers that have it.
    #[serde(skip)]
    holders: Vec<(SubRegIndexId, FixedBitSet)>,
    /// The artificial registers that need not have the parts of a class's other members.
    #[serde(skip)]
    placeholders: FixedBitSet,
    /// The registers that do not tell one class from another.
    #[serde(skip)]
    ignored: FixedBitSet,
}

impl Family {
    fn key<'a>(&self, members: &'a FixedBitSet) -> Cow<'a, FixedBitSet> {
        let mut key = Cow::Borrowed(members);
        if !members.is_disjoint(&self.ignored) {
            key.to_mut().difference_with(&self.ignored);
        }
        key
    }

    /// Whether `set` has all the `members` that count.
    fn covers(&self, set: &FixedBitSet, members: &FixedBitSet) -> bool {
        members.is_subset(set)
            || !self.placeholders.is_empty()
                && members.difference(set).all(|at| self.placeholders.contains(at))
    }
}

/// Consecutive registers of one family whose sub-registers, at some index, are consecutive in another.
struct Run {
    here: usize,
    there: usize,
    len: usize,
}

impl Run {
    /// Sets the bit of each register whose sub-register is in `parts`, a word at a time.
    fn pull_back(&self, parts: &[usize], wholes: &mut [usize]) {
        const WORD: usize = usize::BITS as usize;
        let mut done = 0;
        while done < self.len {
            let (from, to) = (self.there + done, self.here + done);
            let count = (self.len - done).min(WORD - from % WORD).min(WORD - to % WORD);
            let bits = (parts[from / WORD] >> (from % WORD)) & (usize::MAX >> (WORD - count));
            wholes[to / WORD] |= bits << (to % WORD);
            done += count;
        }
    }
}

/// For one family and one index: which of its registers have their sub-register in each class seen so far.
struct Preimages {
    /// For each family that the index leads to.
    links: Vec<(usize, Vec<Run>)>,
    scanned: usize,
    found: Vec<(usize, FixedBitSet)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Inferred {
    /// In order of creation, the declared ones first.
    pub drafts: Vec<Draft>,
    pub families: Vec<Family>,
    pub projections: Vec<Projection>,
    /// Declared classes that have only artificial registers in common with another, where one is allocatable.
    pub falsely_overlapping: Vec<usize>,
}

struct Inference<'a, 'r> {
    registers: &'a Registers<'r>,
    subs: &'a SubRegisters<'r>,
    declared: &'a DeclaredClasses<'r>,
    release: Release,
    /// Only where a taken name is avoided.
    names: FxHashSet<String>,
    /// Each register's family and its position there.
    places: Vec<(usize, u16)>,
    preimages: FxHashMap<(usize, SubRegIndexId), Preimages>,
    found: Inferred,
}

/// Returns `None` if the classes outgrow [`MAX_CLASSES`].
pub(super) fn infer<'r>(
    registers: &Registers<'r>,
    subs: &SubRegisters<'r>,
    declared: &DeclaredClasses<'r>,
    release: Release,
) -> Option<Inferred> {
    let mut inference = Inference::new(registers, subs, declared, release);
    // Classes arrive in waves. Once a wave is done, all earlier classes are matched against what it made.
    let mut wave_end = inference.found.drafts.len();
    let mut class = 0;
    while class < inference.found.drafts.len() {
        if !inference.found.drafts[class].artificial {
            inference.split_by_sub_reg(class);
            inference.intersect_with_all(class);
            inference.split_by_sub_reg_class(class, 0);
            if class + 1 == wave_end {
                let next_wave_end = inference.found.drafts.len();
                for earlier in 0..wave_end {
                    inference.split_by_sub_reg_class(earlier, wave_end);
                }
                wave_end = next_wave_end;
            }
        }
        if inference.found.drafts.len() > MAX_CLASSES {
            return None;
        }
        class += 1;
    }
    Some(inference.found)
}

impl<'a, 'r> Inference<'a, 'r> {
    fn new(
        registers: &'a Registers<'r>,
        subs: &'a SubRegisters<'r>,
        declared: &'a DeclaredClasses<'r>,
        release: Release,
    ) -> Self {
        let mut overlap = Partition::new(registers.len());
        let mut used = FixedBitSet::with_capacity(registers.len());
        for class in declared.all() {
            overlap.join_all(class.members.iter().map(|member| member.index()));
            used.union_with(class.member_set());
        }
        // Family 0 is for empty classes.
        let mut families = vec![Family::default()];
        let mut family_of_root = vec![NO_FAMILY; registers.len()];
        let mut places = vec![(NO_FAMILY, 0); registers.len()];
        for register in used.ones() {
            let family = &mut family_of_root[overlap.root(register)];
            if *family == NO_FAMILY {
                *family = families.len();
                families.push(Family::default());
            }
            let list = &mut families[*family].registers;
            places[register] = (*family, list.len() as u16);
            list.push(RegisterId::new(register));
        }
        let placeholders = match release.ignores_artificial_members() {
            true => used.ones().filter(|&at| registers[RegisterId::new(at)].artificial).collect(),
            false => placeholders(registers, declared),
        };
        for register in placeholders {
            let (family, at) = places[register];
            families[family].placeholders.grow_and_insert(at.into());
            if release.ignores_artificial_members() {
                families[family].ignored.grow_and_insert(at.into());
            }
        }
        for family in &mut families {
            family.holders = index_holders(&family.registers, registers, subs);
        }

        let found = Inferred {
            drafts: Vec::new(),
            families,
            projections: Vec::new(),
            falsely_overlapping: Vec::new(),
        };
        let (names, preimages) = Default::default();
        let mut inference = Inference { registers, subs, declared, release, names, places, preimages, found };
        for (origin, class) in declared.all().iter().enumerate() {
            let family = class.members.first().map_or(0, |first| inference.places[first.index()].0);
            let mut members = FixedBitSet::with_capacity(inference.found.families[family].registers.len());
            members
                .extend(class.members.iter().map(|member| usize::from(inference.places[member.index()].1)));
            let findable = !class.artificial;
            inference.add(class.name.to_string(), origin, class.default_size(), family, members, findable);
        }
        inference
    }

    fn add(
        &mut self,
        name: String,
        origin: usize,
        size: RegSize,
        family: usize,
        members: FixedBitSet,
        findable: bool,
    ) -> usize {
        let id = self.found.drafts.len();
        let home = &mut self.found.families[family];
        home.classes.push(id);
        if findable {
            home.by_members.entry(home.key(&members).into_owned()).or_default().push(id);
        }
        if self.release.lengthens_taken_class_names() {
            self.names.insert(name.clone());
        }
        self.found.drafts.push(Draft {
            name,
            origin,
            family,
            len: members.count_ones(..),
            artificial: members.ones().all(|at| self.registers[home.registers[at]].artificial),
            members,
            with_sub_reg: Vec::new(),
            size,
            constraint: None,
        });
        id
    }

    /// The class with these members and the sizes of `model`, and whether it had to be made.
    fn class_like(
        &mut self,
        model: usize,
        members: &FixedBitSet,
        name: impl FnOnce(&[Draft], &FxHashSet<String>) -> String,
    ) -> (usize, bool) {
        let drafts = &self.found.drafts;
        let Draft { origin, family, size, .. } = drafts[model];
        let home = &self.found.families[family];
        let same_members = home.by_members.get(&*home.key(members)).into_iter().flatten();
        match same_members.copied().find(|&class| drafts[class].size == size) {
            Some(class) => (class, false),
            None => (self.add(name(drafts, &self.names), origin, size, family, members.clone(), true), true),
        }
    }

    fn split_by_sub_reg(&mut self, class: usize) {
        let family = self.found.drafts[class].family;
        let mut subset = FixedBitSet::new();
        for at in 0..self.found.families[family].holders.len() {
            let (index, ref holders) = self.found.families[family].holders[at];
            let members = &self.found.drafts[class].members;
            let description = self.subs.index(index);
            let answer = if self.found.families[family].covers(holders, members) {
                class
            } else if description.artificial || members.is_disjoint(holders) {
                continue;
            } else {
                subset.clone_from(members);
                subset.intersect_with(holders);
                self.class_like(class, &subset, |all, _| {
                    format!("{}_with_{}", all[class].name, description.name)
                })
                .0
            };
            self.found.drafts[class].with_sub_reg.push((index, answer));
        }
    }

    fn intersect_with_all(&mut self, class: usize) {
        let family = self.found.drafts[class].family;
        let mut common = FixedBitSet::new();
        for at in 0..self.found.families[family].classes.len() {
            let other = self.found.families[family].classes[at];
            let (ours, theirs) = (&self.found.drafts[class], &self.found.drafts[other]);
            if other == class || ours.members.is_disjoint(&theirs.members) {
                continue;
            }
            common.clone_from(&ours.members);
            common.intersect_with(&theirs.members);
            let is_artificial =
                |at: usize| self.registers[self.found.families[family].registers[at]].artificial;
            let allocates =
                |draft: &Draft| !draft.artificial && self.declared.all()[draft.origin].traits.allocatable;
            if common.ones().all(is_artificial) {
                if self.release.ignores_artificial_members() {
                    continue;
                }
                if allocates(ours) || allocates(theirs) {
                    self.found.falsely_overlapping.push(ours.origin);
                    continue;
                }
            }
            let (strict, lax) =
                if theirs.size.spill() > ours.size.spill() { (other, class) } else { (class, other) };
            self.class_like(strict, &common, |all, _| format!("{}_and_{}", all[strict].name, all[lax].name));
        }
    }

    /// Splits `class` by whether its sub-registers lie in each class numbered `first_part` or later.
    fn split_by_sub_reg_class(&mut self, class: usize, first_part: usize) {
        let draft = &self.found.drafts[class];
        let family = draft.family;
        let mut pending = FixedBitSet::with_capacity(self.subs.indices().len());
        pending
            .extend(draft.with_sub_reg.iter().filter(|entry| entry.1 == class).map(|entry| entry.0.index()));
        if pending.is_clear() {
            return;
        }
        let subs = self.subs;
        let mut subset = FixedBitSet::new();
        for &index in subs.outermost_first() {
            if !pending.contains(index.index()) {
                continue;
            }
            let preimages = self.take_preimages(family, index);
            let mut projects_whole = false;
            let skipped = preimages.found.partition_point(|entry| entry.0 < first_part);
            for &(part, ref preimage) in &preimages.found[skipped..] {
                let members = &self.found.drafts[class].members;
                if self.found.families[family].covers(preimage, members) {
                    self.found.projections.push(Projection { whole: class, index, part });
                    projects_whole = true;
                } else if !members.is_disjoint(preimage) {
                    subset.clone_from(members);
                    subset.intersect_with(preimage);
                    self.add_constrained(class, &subset, index, part);
                }
            }
            self.preimages.insert((family, index), preimages);
            if projects_whole {
                // Anything deeper is reached through the class that was just found.
                for (_, inner) in subs.compositions().of(index) {
                    pending.remove(inner.index());
                }
            }
        }
    }

    fn add_constrained(&mut self, class: usize, members: &FixedBitSet, index: SubRegIndexId, part: usize) {
        let subs = self.subs;
        let short = self.found.drafts[part]
            .constraint
            .and_then(|(inner, inner_part)| Some((subs.compositions().get(index, inner)?, inner_part)))
            .unwrap_or((index, part));
        let name = |all: &[Draft], taken: &FxHashSet<String>| {
            let spell = |(index, part): (SubRegIndexId, usize)| {
                format!("{}_with_{}_in_{}", all[class].name, subs.index(index).name, all[part].name)
            };
            Some(spell(short)).filter(|name| !taken.contains(name)).unwrap_or_else(|| spell((index, part)))
        };
        if let (made, true) = self.class_like(class, members, name) {
            self.found.drafts[made].constraint = Some(short);
        }
    }

    /// Removes the preimages from the cache, brought up to date with the classes that exist now.
    fn take_preimages(&mut self, family: usize, index: SubRegIndexId) -> Preimages {
        let Family { registers, ignored, .. } = &self.found.families[family];
        let mut preimages = self.preimages.remove(&(family, index)).unwrap_or_else(|| {
            let mut links: FxHashMap<usize, Vec<Run>> = FxHashMap::default();
            for (here, &register) in registers.iter().enumerate().filter(|entry| !ignored.contains(entry.0)) {
                if let Some(sub) = self.subs.sub_reg(register, index) {
                    let (target, there) = self.places[sub.index()];
                    let (runs, there) = (links.entry(target).or_default(), usize::from(there));
                    match runs.last_mut() {
                        Some(run) if (run.here + run.len, run.there + run.len) == (here, there) => {
                            run.len += 1
                        }
                        _ => runs.push(Run { here, there, len: 1 }),
                    }
                }
            }
            links.remove(&NO_FAMILY);
            Preimages { links: links.into_iter().collect(), scanned: 0, found: Vec::new() }
        });
        let known = preimages.found.len();
        for (target, links) in &preimages.links {
            let classes = &self.found.families[*target].classes;
            for &part in &classes[classes.partition_point(|&class| class < preimages.scanned)..] {
                let draft = &self.found.drafts[part];
                if draft.artificial {
                    continue;
                }
                let mut preimage = FixedBitSet::with_capacity(registers.len());
                links.iter().for_each(|run| run.pull_back(draft.members.as_slice(), preimage.as_mut_slice()));
                if !preimage.is_clear() {
                    preimages.found.push((part, preimage));
                }
            }
        }
        preimages.found[known..].sort_unstable_by_key(|entry| entry.0);
        preimages.scanned = self.found.drafts.len();
        preimages
    }
}

/// The artificial registers that stand in two allocatable classes with no real register in common. Such a one has no
/// one shape, so it does not count when a class is asked whether all its members have some part.
fn placeholders(registers: &Registers, declared: &DeclaredClasses) -> Vec<usize> {
    let is_artificial = |at: usize| registers[RegisterId::new(at)].artificial;
    let mixed = declared
        .all()
        .iter()
        .filter(|class| class.traits.allocatable && !class.artificial)
        .map(|class| class.member_set());
    let mixed: Vec<_> = mixed.filter(|members| members.ones().any(is_artificial)).collect();
    let unrelated = mixed.iter().tuple_combinations().filter(|(a, b)| a.intersection(b).all(is_artificial));
    unrelated.flat_map(|(a, b)| a.intersection(b)).collect()
}

fn index_holders<'r>(
    family: &[RegisterId],
    registers: &Registers<'r>,
    subs: &SubRegisters<'r>,
) -> Vec<(SubRegIndexId, FixedBitSet)> {
    let mut by_shape: FxHashMap<u32, (RegisterId, FixedBitSet)> = FxHashMap::default();
    for (at, &register) in family.iter().enumerate().filter(|entry| !registers[*entry.1].artificial) {
        let empty = || (register, FixedBitSet::with_capacity(family.len()));
        by_shape.entry(subs.shape(register)).or_insert_with(empty).1.insert(at);
    }
    let mut holders: FxHashMap<SubRegIndexId, FixedBitSet> = FxHashMap::default();
    for (example, set) in by_shape.values() {
        for (index, _) in subs.sub_regs(*example) {
            holders.entry(index).or_default().union_with(set);
        }
    }
    let mut holders: Vec<_> = holders.into_iter().collect();
    holders.sort_unstable_by_key(|entry| entry.0);
    holders
}
