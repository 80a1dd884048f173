//! A hash set of ids whose contents live elsewhere.

use serde::{Deserialize, Serialize};

/// Open addressing over one flat array. Each entry keeps its hash, so that growing never touches the
/// contents and a probe reads them only on a likely match.
#[derive(Serialize, Deserialize)]
pub struct IdTable {
    /// The hash in the high half and the id plus one in the low half; zero is empty.
    #[serde(with = "crate::flat")]
    entries: Vec<u64>,
    len: usize,
}

impl Default for IdTable {
    fn default() -> Self {
        IdTable { entries: vec![0; 1024], len: 0 }
    }
}

impl IdTable {
    /// The high bits choose the place, so entries keep their order when the table doubles.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.entries.len() as u64) >> 32) as usize
    }

    /// The id that `matches`, or the vacancy to pass to [`insert`](Self::insert).
    #[inline]
    pub fn find(&self, hash: u32, matches: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut at = self.home(hash);
        loop {
            let entry = self.entries[at];
            if entry == 0 {
                return Err(at);
            }
            if (entry >> 32) as u32 == hash && matches(entry as u32 - 1) {
                return Ok(entry as u32 - 1);
            }
            at = (at + 1) & (self.entries.len() - 1);
        }
    }

    #[inline]
    pub fn insert(&mut self, vacancy: usize, hash: u32, id: u32) {
        self.entries[vacancy] = u64::from(hash) << 32 | u64::from(id + 1);
        self.len += 1;
        if self.len * 8 > self.entries.len() * 5 {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![0; self.entries.len() * 2];
        let mut old = std::mem::replace(&mut self.entries, doubled);
        // Packing first spares a branch on each entry that no processor could predict.
        let mut count = 0;
        for at in 0..old.len() {
            old[count] = old[at];
            count += usize::from(old[at] != 0);
        }
        for &entry in &old[..count] {
            if let Err(vacancy) = self.find((entry >> 32) as u32, |_| false) {
                self.entries[vacancy] = entry;
            }
        }
    }
}
