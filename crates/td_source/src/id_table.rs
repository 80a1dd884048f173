//! A hash set of ids whose contents live elsewhere.

use serde::{Deserialize, Serialize};

use crate::Flat;

const GROUP: usize = 8;
/// From a full group to the next to try: far enough to leave a series, which fills the adjacent ones too.
const STRIDE: usize = 131;
const ONES: u64 = u64::MAX / 0xFF;
const HIGH_BITS: u64 = ONES << 7;

/// Open addressing in groups of eight. Looking for something new reads only the tags, a byte for each
/// place. Unlike a general hash map, it is stored and loaded as flat arrays.
#[derive(Serialize, Deserialize)]
pub struct IdTable {
    /// A byte for each place: zero if it is empty, else the high bit and seven bits of the hash.
    tags: Flat<[u64]>,
    ids: Flat<[u32]>,
    /// Each hash and id, so that growing never touches the contents.
    members: Flat<[[u32; 2]]>,
}

impl Default for IdTable {
    fn default() -> Self {
        const GROUPS: usize = 128;
        let (tags, ids) = (Flat::new(vec![0; GROUPS]), Flat::new(vec![0; GROUPS * GROUP]));
        IdTable { tags, ids, members: Flat::default() }
    }
}

#[inline]
fn tag(hash: u32) -> u64 {
    u64::from(hash >> 25 | 0x80)
}

#[inline]
fn first_marked(group: usize, marks: u64) -> usize {
    group * GROUP + marks.trailing_zeros() as usize / 8
}

#[inline(always)]
fn fill(tags: &mut [u64], ids: &mut [u32], vacancy: usize, hash: u32, id: u32) {
    tags[vacancy / GROUP] |= tag(hash) << (vacancy % GROUP * 8);
    ids[vacancy] = id;
}

impl IdTable {
    /// The hash for the `position`th of a series. The series lies together in memory.
    #[inline]
    pub fn in_series(hash: u32, position: u8) -> u32 {
        hash.wrapping_add(u32::from(position).wrapping_mul(1 << 25 | 1))
    }

    /// The id that `matches`, or the vacancy to pass to [`insert`](Self::insert).
    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut group = hash as usize & (self.tags.len() - 1);
        // Starts to fetch the ids while the tags are on their way.
        std::hint::black_box(self.ids[group * GROUP]);
        loop {
            let tags = self.tags[group];
            // Marks each byte that has the tag, and rarely the filled one after it too.
            let difference = tags ^ (tag(hash) * ONES);
            let mut candidates = difference.wrapping_sub(ONES) & !difference & HIGH_BITS;
            while candidates != 0 {
                let id = self.ids[first_marked(group, candidates)];
                if matches(id) {
                    return Ok(id);
                }
                candidates &= candidates - 1;
            }
            if !tags & HIGH_BITS != 0 {
                return Err(first_marked(group, !tags & HIGH_BITS));
            }
            group = (group + STRIDE) & (self.tags.len() - 1);
        }
    }

    #[inline]
    pub fn insert(&mut self, vacancy: usize, hash: u32, id: u32) {
        fill(self.tags.to_mut(), self.ids.to_mut(), vacancy, hash, id);
        self.members.to_mut().push([hash, id]);
        if self.members.len() * 8 > self.ids.len() * 5 {
            self.grow();
        }
    }

    /// Nothing may be inserted afterwards.
    pub fn freeze(&mut self) {
        self.members = Flat::default();
    }

    #[cold]
    fn grow(&mut self) {
        // While the table is small, filling it again costs more than the memory.
        let groups = self.tags.len() * if self.ids.len() < 1 << 18 { 4 } else { 2 };
        (self.tags, self.ids) = Default::default();
        let (mut tags, mut ids) = (vec![0_u64; groups], vec![0; groups * GROUP]);
        for &[hash, id] in &*self.members {
            let mut group = hash as usize & (groups - 1);
            while !tags[group] & HIGH_BITS == 0 {
                group = (group + STRIDE) & (groups - 1);
            }
            let vacancy = first_marked(group, !tags[group] & HIGH_BITS);
            fill(&mut tags, &mut ids, vacancy, hash, id);
        }
        (self.tags, self.ids) = (Flat::new(tags), Flat::new(ids));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_found_after_growing_even_when_hashes_clash() {
        for hash in [|id: u32| id.wrapping_mul(0x9E37_79B9), |id| u32::MAX - id % 3] {
            let mut table = IdTable::default();
            for id in 0..2000 {
                let vacancy = table.find(hash(id), |its| its == id).unwrap_err();
                table.insert(vacancy, hash(id), id);
            }
            assert!((0..2000).all(|id| table.find(hash(id), |its| its == id) == Ok(id)));
        }
    }
}
