//! The defs of each class.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use td_source::Flat;

use crate::compare_numeric;
use crate::store::{AncestryId, ClassId, RecordId, Store};

/// For this many classes, a pass over all records is cheaper than making the index.
const SCANNED_CLASSES: usize = 6;

pub(crate) struct Instances {
    /// By class, in name order.
    sorted: Vec<OnceLock<Vec<RecordId>>>,
    asked: AtomicUsize,
    index: OnceLock<ClassIndex>,
}

/// Numbers, in groups by key.
#[derive(Serialize, Deserialize)]
struct Groups {
    /// Group `n` is `members[bounds[n]..bounds[n + 1]]`.
    bounds: Flat<[u32]>,
    members: Flat<[u32]>,
}

impl Groups {
    /// Each pair is a key and a member.
    fn new(keys: usize, pairs: impl Iterator<Item = (usize, u32)> + Clone) -> Groups {
        let mut bounds = vec![0_u32; keys + 2];
        pairs.clone().for_each(|(key, _)| bounds[key + 2] += 1);
        (2..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        let mut members = vec![0; bounds[keys + 1] as usize];
        pairs.for_each(|(key, member)| {
            members[bounds[key + 1] as usize] = member;
            bounds[key + 1] += 1;
        });
        Groups { bounds: Flat::new(bounds), members: Flat::new(members) }
    }

    fn of(&self, key: usize) -> &[u32] {
        &self.members[self.bounds[key] as usize..self.bounds[key + 1] as usize]
    }
}

/// Leads from a class to its defs. It is worth storing beside the records.
#[derive(Serialize, Deserialize)]
pub struct ClassIndex {
    /// One that reaches the class through several parents comes that often, in a row.
    ancestries_by_class: Groups,
    defs_by_ancestry: Groups,
}

impl Instances {
    pub fn new(store: &Store, index: Option<ClassIndex>) -> Self {
        let sorted = store.classes.iter().map(|_| OnceLock::new()).collect();
        Instances { sorted, asked: AtomicUsize::new(0), index: index.map(OnceLock::from).unwrap_or_default() }
    }

    pub fn index(&self, store: &Store) -> &ClassIndex {
        self.index.get_or_init(|| ClassIndex::new(store))
    }

    pub fn of(&self, store: &Store, class: ClassId) -> &[RecordId] {
        self.sorted[class.index()].get_or_init(|| {
            if self.index.get().is_none() && self.asked.fetch_add(1, Ordering::Relaxed) < SCANNED_CLASSES {
                return store.instances(class, |_| true);
            }
            let index = self.index(store);
            let ancestries = index.ancestries_by_class.of(class.index()).chunk_by(PartialEq::eq);
            let mut defs: Vec<u32> =
                ancestries.flat_map(|same| index.defs_by_ancestry.of(same[0] as usize)).copied().collect();
            // Defs are often made in the order of their names, which the next sort profits from.
            defs.sort();
            let mut found: Vec<_> =
                defs.into_iter().map(RecordId).map(|id| (store.record_name(id), id)).collect();
            found.sort_by(|a, b| compare_numeric(a.0, b.0));
            found.into_iter().map(|(_, id)| id).collect()
        })
    }
}

impl ClassIndex {
    fn new(store: &Store) -> ClassIndex {
        let listed = store.records.iter().zip(0..).filter(|(record, _)| record.listed);
        let count = store.types.ancestry_count();
        let defs_by_ancestry = Groups::new(count, listed.map(|(record, id)| (record.parents.index(), id)));
        let used = (0..count).filter(|&index| !defs_by_ancestry.of(index).is_empty()).map(AncestryId::new);
        let memberships = used.flat_map(|ancestry| {
            let classes =
                store.types.parents(ancestry).iter().flat_map(|&parent| &store.class(parent).lineage);
            classes.map(move |class| (class.index(), ancestry.0))
        });
        ClassIndex { ancestries_by_class: Groups::new(store.classes.len(), memberships), defs_by_ancestry }
    }
}
