//! The order in which an `llvm::StringMap` lists its keys, for the few tables that LLVM writes in that order.

use llvm_release::Release;
use xxhash_rust::xxh3::xxh3_64;

type Bucket<'a> = Option<(u32, &'a str)>;

/// `keys` are in the order of insertion; repeats are ignored.
pub fn string_map_order<'a>(keys: impl IntoIterator<Item = &'a str>, release: Release) -> Vec<&'a str> {
    let growth = usize::from(!release.probes_string_maps_linearly());
    let mut buckets: Vec<Bucket> = vec![None; 16];
    let mut count = 0;
    for key in keys {
        count +=
            usize::from(insert(&mut buckets, (xxh3_64(&td_source::text::to_bytes(key)) as u32, key), growth));
        if count * 4 > buckets.len() * 3 {
            let larger = vec![None; buckets.len() * 2];
            for entry in std::mem::replace(&mut buckets, larger).into_iter().flatten() {
                insert(&mut buckets, entry, growth);
            }
        }
    }
    buckets.into_iter().flatten().map(|(_, key)| key).collect()
}

/// Each step of the probe is `growth` longer than the last. Returns whether the entry is new.
fn insert<'a>(buckets: &mut [Bucket<'a>], entry: (u32, &'a str), growth: usize) -> bool {
    let (mut at, mut step) = (entry.0 as usize % buckets.len(), 1);
    while buckets[at].is_some_and(|other| other != entry) {
        at = (at + step) % buckets.len();
        step += growth;
    }
    buckets[at].replace(entry).is_none()
}
