//! The defs of each class.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::compare_numeric;
use crate::store::{AncestryId, ClassId, RecordId, Store};

/// For this many classes, a pass over all records is cheaper than an index.
const SCANNED_CLASSES: usize = 64;

pub(crate) struct Instances {
    /// By class, in name order.
    sorted: Vec<OnceLock<Vec<RecordId>>>,
    asked: AtomicUsize,
    index: OnceLock<Index>,
}

struct Index {
    ancestries_by_class: Vec<Vec<AncestryId>>,
    defs_by_ancestry: Vec<Vec<RecordId>>,
}

impl Instances {
    pub fn new(store: &Store) -> Self {
        let sorted = store.classes.iter().map(|_| OnceLock::new()).collect();
        Instances { sorted, asked: AtomicUsize::new(0), index: OnceLock::new() }
    }

    pub fn of(&self, store: &Store, class: ClassId) -> &[RecordId] {
        self.sorted[class.index()].get_or_init(|| {
            if self.asked.fetch_add(1, Ordering::Relaxed) < SCANNED_CLASSES {
                return store.instances(class, |_| true);
            }
            let index = self.index.get_or_init(|| Index::new(store));
            let ancestries = index.ancestries_by_class[class.index()].iter();
            let defs = ancestries.flat_map(|ancestry| &index.defs_by_ancestry[ancestry.index()]);
            let mut found: Vec<_> = defs.map(|&id| (store.symbols.get(store.record(id).name), id)).collect();
            found.sort_by(|a, b| compare_numeric(a.0, b.0).then(a.1.cmp(&b.1)));
            found.into_iter().map(|(_, id)| id).collect()
        })
    }
}

impl Index {
    fn new(store: &Store) -> Index {
        let mut defs_by_ancestry = vec![Vec::new(); store.types.ancestry_count()];
        for (index, record) in store.records.iter().enumerate().filter(|(_, record)| record.listed) {
            defs_by_ancestry[record.parents.index()].push(RecordId::new(index));
        }
        let mut ancestries_by_class = vec![Vec::new(); store.classes.len()];
        let used = (0..defs_by_ancestry.len()).filter(|&index| !defs_by_ancestry[index].is_empty());
        for ancestry in used.map(AncestryId::new) {
            for class in store.types.parents(ancestry).iter().flat_map(|&parent| &store.class(parent).lineage)
            {
                let ancestries = &mut ancestries_by_class[class.index()];
                if ancestries.last() != Some(&ancestry) {
                    ancestries.push(ancestry);
                }
            }
        }
        Index { ancestries_by_class, defs_by_ancestry }
    }
}
