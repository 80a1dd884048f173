//! The operands of new nodes, in an array beside the matcher table.

use cpp_writer::{CppWriter, SequenceTable, put};
use rustc_hash::{FxHashMap, FxHashSet};

use super::step::{Slot, Slots};

pub struct OperandLists {
    offsets: FxHashMap<Slots, usize>,
    /// The array's definition.
    pub text: String,
}

impl OperandLists {
    pub fn new(lists: FxHashSet<&Slots>) -> Self {
        let encoded: Vec<Vec<u8>> = lists.iter().map(|slots| encode(slots)).collect();
        let table = SequenceTable::new(encoded.iter().map(Vec::as_slice), None);
        let mut text = CppWriter::new();
        put!(text, "  static const uint8_t OperandLists[] = {\n");
        table.write(&mut text, "0", |out, &byte| put!(out, byte));
        put!(text, "  };\n");
        let offsets = lists.iter().enumerate().map(|(at, &slots)| (slots.clone(), table.offset(at)));
        OperandLists { offsets: offsets.collect(), text: text.into_string() }
    }

    #[inline]
    pub fn offset(&self, slots: &Slots) -> usize {
        self.offsets[slots]
    }
}

/// Seven bits a byte, lowest first.
fn encode(slots: &[Slot]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(slots.len());
    for mut slot in slots.iter().copied() {
        while slot >= 128 {
            bytes.push(slot as u8 | 128);
            slot >>= 7;
        }
        bytes.push(slot as u8);
    }
    bytes
}
