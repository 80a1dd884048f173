//! Which record of the old description is which of the new.

use std::collections::VecDeque;
use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_records::Record;

use crate::Both;
use crate::meaning::{Meanings, Print, join};

/// The fields that say what a nameless def is about.
const HEADINGS: [&str; 8] =
    ["PatternToMatch", "AsmString", "Input", "Name", "FromMnemonic", "WriteType", "ReadType", "Instrs"];

pub type Pair<'r> = Both<Record<'r>>;

/// Each list is in the order of creation.
#[derive(Default)]
pub struct Pairing<'r> {
    pub same: Vec<Pair<'r>>,
    pub changed: Vec<Pair<'r>>,
    pub added: Vec<Record<'r>>,
    pub removed: Vec<Record<'r>>,
}

/// Takes out the defs of the two sides that share a key, first with first.
fn take_pairs<'r, K: Hash + Eq>(
    left: &mut Both<Vec<Record<'r>>>,
    meanings: Both<&Meanings<'r>>,
    keys: impl Fn(&Meanings<'r>, Record<'r>) -> Vec<K>,
) -> Vec<Pair<'r>> {
    if left.old.is_empty() || left.new.is_empty() {
        return Vec::new();
    }
    let mut waiting = FxHashMap::<K, VecDeque<usize>>::default();
    for (index, &def) in left.old.iter().enumerate() {
        keys(meanings.old, def).into_iter().for_each(|key| waiting.entry(key).or_default().push_back(index));
    }
    let (mut old, mut pairs) = (left.old.iter().copied().map(Some).collect_vec(), Vec::new());
    left.new.retain(|&new| {
        let first_free = |key| {
            let queue = waiting.get_mut(&key)?;
            std::iter::from_fn(|| queue.pop_front()).find_map(|index| old[index].take())
        };
        let found = keys(meanings.new, new).into_iter().find_map(first_free);
        pairs.extend(found.map(|old| Both { old, new }));
        found.is_none()
    });
    left.old = old.into_iter().flatten().collect();
    pairs
}

/// A print of the def without one field, for each field that is or is not a heading.
fn without_a_field<'r>(meanings: &Meanings<'r>, def: Record<'r>, is_heading: bool) -> Vec<Print> {
    let fields = def.fields().zip(meanings.fields(def));
    let left_out = fields.filter(|(field, _)| HEADINGS.contains(&field.name) == is_heading);
    left_out.map(|(_, print)| meanings.record(def).wrapping_sub(print)).collect()
}

fn heading<'r>(meanings: &Meanings<'r>, def: Record<'r>) -> Vec<Print> {
    let (slot, _) = match HEADINGS.iter().find_map(|&name| def.field_entry(name)) {
        Some(entry) => entry,
        None => return Vec::new(),
    };
    let model = def.get("SchedModel").map_or(0, |model| meanings.value(model));
    vec![join(join(meanings.class_print(def), model), meanings.fields(def)[slot])]
}

impl<'r> Pairing<'r> {
    pub fn new(meanings: Both<&Meanings<'r>>) -> Self {
        let those = |wanted: fn(&Meanings<'r>, Record<'r>) -> bool| {
            meanings.map(|its| its.defs.iter().copied().filter(|&def| wanted(its, def)).collect_vec())
        };
        let mut named = those(|its, def| !its.is_nameless(def));
        let mut nameless = those(|its, def| its.is_nameless(def) && its.stands_alone(def));
        let mut pairs = take_pairs(&mut named, meanings, |_, def| vec![def.name()]);
        pairs.extend(take_pairs(&mut nameless, meanings, |its, def| vec![its.record(def)]));
        pairs.extend(take_pairs(&mut nameless, meanings, |its, def| without_a_field(its, def, false)));
        pairs.extend(take_pairs(&mut nameless, meanings, heading));
        pairs.extend(take_pairs(&mut nameless, meanings, |its, def| without_a_field(its, def, true)));
        pairs.sort_by_key(|pair| pair.new.serial());
        let is_same = |pair: &Pair<'r>| meanings.old.record(pair.old) == meanings.new.record(pair.new);
        let (same, changed) = pairs.into_iter().partition(is_same);
        let left = named.zip(nameless).map(|(named, nameless)| {
            named.into_iter().merge_by(nameless, |a, b| a.serial() <= b.serial()).collect()
        });
        Pairing { same, changed, added: left.new, removed: left.old }
    }

    pub fn compared(&self) -> usize {
        self.same.len() + self.changed.len()
    }
}
