//! Disjoint sets of small numbers.

pub(super) struct Partition {
    parents: Vec<u32>,
}

impl Partition {
    pub fn new(len: usize) -> Self {
        Partition { parents: (0..len as u32).collect() }
    }

    pub fn root(&mut self, mut item: usize) -> usize {
        while self.parents[item] as usize != item {
            self.parents[item] = self.parents[self.parents[item] as usize];
            item = self.parents[item] as usize;
        }
        item
    }

    pub fn join_all(&mut self, mut items: impl Iterator<Item = usize>) {
        let Some(first) = items.next() else { return };
        let root = self.root(first);
        for item in items {
            let other = self.root(item);
            self.parents[other] = root as u32;
        }
    }
}
