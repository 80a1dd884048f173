//! A hash set of ids whose contents live elsewhere.

use serde::{Deserialize, Serialize};

use crate::Flat;

const GROUP: usize = 8;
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
        loop {
            let tags = self.tags[group];
            let first_of = |marks: u64| group * GROUP + marks.trailing_zeros() as usize / 8;
            // Marks each byte that has the tag, and rarely the filled one after it too.
            let difference = tags ^ (tag(hash) * ONES);
            let mut candidates = difference.wrapping_sub(ONES) & !difference & HIGH_BITS;
            while candidates != 0 {
                let id = self.ids[first_of(candidates)];
                if matches(id) {
                    return Ok(id);
                }
                candidates &= candidates - 1;
            }
            if !tags & HIGH_BITS != 0 {
                return Err(first_of(!tags & HIGH_BITS));
            }
            // Far enough to leave a series, which fills the next groups too.
            group = (group + 131) & (self.tags.len() - 1);
        }
    }

    #[inline]
    fn fill(&mut self, vacancy: usize, hash: u32, id: u32) {
        self.tags.to_mut()[vacancy / GROUP] |= tag(hash) << (vacancy % GROUP * 8);
        self.ids.to_mut()[vacancy] = id;
    }

    #[inline]
    pub fn insert(&mut self, vacancy: usize, hash: u32, id: u32) {
        self.fill(vacancy, hash, id);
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
        let groups = self.tags.len() * 2;
        (self.tags, self.ids) = Default::default();
        (self.tags, self.ids) = (Flat::new(vec![0; groups]), Flat::new(vec![0; groups * GROUP]));
        for at in 0..self.members.len() {
            let [hash, id] = self.members[at];
            if let Err(vacancy) = self.find(hash, |_| false) {
                self.fill(vacancy, hash, id);
            }
        }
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
