//! Interned identifiers and strings.

use std::hash::Hasher;

use crate::{Flat, IdTable};
use serde::{Deserialize, Serialize};

crate::stored_id_type! {
    /// An interned string. Equal strings have equal symbols.
    pub Symbol
}

#[derive(Serialize, Deserialize)]
pub struct Symbols {
    text: Flat<str>,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Flat<[u32]>,
    table: IdTable,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols =
            Symbols { text: Flat::default(), bounds: Flat::new(vec![0]), table: IdTable::default() };
        symbols.intern("");
        symbols.intern("NAME");
        symbols
    }
}

impl Symbol {
    pub const EMPTY: Symbol = Symbol(0);
    pub const NAME: Symbol = Symbol(1);
}

/// Names are often made in a numbered series.
#[inline]
fn hash(text: &str) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    let (stem, offset) = match text.as_bytes() {
        [stem @ .., tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => (stem, 1 + (tens - b'0') * 10 + (ones - b'0')),
        whole => (whole, 0),
    };
    hasher.write(stem);
    IdTable::in_series(hasher.finish() as u32, offset)
}

impl Symbols {
    #[inline]
    pub fn get(&self, symbol: Symbol) -> &str {
        &self.text[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    #[inline]
    pub fn lookup(&self, text: &str) -> Option<Symbol> {
        self.table.find(hash(text), |id| self.holds(id, text)).ok().map(Symbol)
    }

    /// Compares bytes, which spares the checks for character boundaries.
    #[inline]
    fn holds(&self, id: u32, text: &str) -> bool {
        let bounds = &self.bounds[id as usize..][..2];
        &self.text.as_bytes()[bounds[0] as usize..bounds[1] as usize] == text.as_bytes()
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        let hash = hash(text);
        Symbol(self.table.find(hash, |id| self.holds(id, text)).unwrap_or_else(|vacancy| {
            let id = self.count() as u32;
            self.text.to_mut().push_str(text);
            self.bounds.to_mut().push(self.text.len() as u32);
            self.table.insert(vacancy, hash, id);
            id
        }))
    }

    /// Nothing may be interned afterwards.
    pub fn freeze(&mut self) {
        self.table.freeze();
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The total length of all strings.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }
}
