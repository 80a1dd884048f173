//! Stores many sequences in one array. One that ends another takes no room of its own.

use std::cmp::Ordering;
use std::hash::Hash;

use llvm_release::Release;
use rustc_hash::FxHashMap;

use crate::escape::put_escaped_bytes;
use crate::{CppWriter, put, wln};

/// The array is ordered by the sequences read backwards.
#[doc(alias = "SequenceToOffsetTable")]
pub struct SequenceTable<'a, T> {
    /// The sequences that take room, each with its offset.
    rows: Vec<(usize, &'a [T])>,
    /// The offset of each sequence that was given.
    offsets: Vec<usize>,
    terminator: Option<T>,
    len: usize,
}

impl<'a, T: Ord + Hash> SequenceTable<'a, T> {
    pub fn new(sequences: impl IntoIterator<Item = &'a [T]>, terminator: Option<T>) -> Self {
        Self::with_order(sequences, terminator, |a, b| a.iter().rev().cmp(b.iter().rev()))
    }

    fn with_order(
        sequences: impl IntoIterator<Item = &'a [T]>,
        terminator: Option<T>,
        backwards: impl Fn(&[T], &[T]) -> Ordering,
    ) -> Self {
        let mut numbers = FxHashMap::default();
        let mut distinct = Vec::new();
        let number = |sequence| {
            *numbers.entry(sequence).or_insert_with(|| {
                distinct.push((sequence, distinct.len()));
                distinct.len() - 1
            })
        };
        let given: Vec<usize> = sequences.into_iter().map(number).collect();
        distinct.sort_unstable_by(|a, b| backwards(a.0, b.0));

        let mut table = SequenceTable { rows: Vec::new(), offsets: Vec::new(), terminator, len: 0 };
        let mut offsets = vec![0; distinct.len()];
        for nested in distinct.chunk_by(|shorter, longer| longer.0.ends_with(shorter.0)) {
            let longest = nested[nested.len() - 1].0;
            for &(sequence, number) in nested {
                offsets[number] = table.len + longest.len() - sequence.len();
            }
            table.rows.push((table.len, longest));
            table.len += longest.len() + usize::from(table.terminator.is_some());
        }
        table.offsets = given.into_iter().map(|number| offsets[number]).collect();
        table
    }
}

impl<T> SequenceTable<'_, T> {
    /// Where the sequence that was given at `position` starts.
    #[inline]
    pub fn offset(&self, position: usize) -> usize {
        self.offsets[position]
    }

    /// The number of elements, terminators included.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Writes what goes between the array's braces. C++ has no empty arrays, so `filler` stands in for nothing.
    pub fn write(&self, out: &mut CppWriter, filler: &str, mut write: impl FnMut(&mut CppWriter, &T)) {
        for &(offset, row) in &self.rows {
            put!(out, "  /* ", offset, " */");
            for element in row.iter().chain(&self.terminator) {
                out.push(' ');
                write(out, element);
                out.push(',');
            }
            out.push('\n');
        }
        if self.is_empty() {
            wln!(out, "  {filler} // Unused.");
        }
    }
}

impl<'a> SequenceTable<'a, u8> {
    /// Strings, each followed by a zero. For text that may not be ASCII, pass `td_source::text::to_bytes` of it.
    pub fn of_strings(strings: impl IntoIterator<Item = &'a [u8]>) -> Self {
        // LLVM orders them by `char`, which is signed.
        let signed = |text: &[u8], back: usize| text.len().checked_sub(back + 1).map(|at| text[at] as i8);
        Self::with_order(strings, Some(0), |a, b| {
            let common = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
            signed(a, common).cmp(&signed(b, common))
        })
    }

    /// Defines the array, given a declaration such as `extern const char Names[]`.
    pub fn write_strings(
        &self,
        out: &mut CppWriter,
        declaration: &str,
        long_literals: bool,
        release: Release,
    ) {
        let is_padded = !release.omits_padding_of_characters();
        if !long_literals || self.is_empty() && !is_padded {
            wln!(out, "{declaration} = {{");
            self.write(out, "0", |out, &byte| match byte {
                b'\\' | b'\'' => put!(out, "'\\", char::from(byte), '\''),
                b'!'..=b'~' => put!(out, '\'', char::from(byte), '\''),
                _ => put!(out, byte),
            });
            out.push_str(if is_padded { "  0\n};\n\n" } else { "};\n\n" });
            return;
        }
        crate::string_pool::allowing_long_literals(out, |out| {
            wln!(out, "{declaration} = {{");
            for &(offset, row) in &self.rows {
                put!(out, "  /* ", offset, " */ \"");
                put_escaped_bytes(out, row);
                out.push_str("\\000\"\n");
            }
            out.push_str("};\n");
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endings_are_shared() {
        let table = SequenceTable::of_strings(["SP", "ESP", "", "AX", "RSP", "SP"].map(str::as_bytes));
        assert_eq!((0..6).map(|at| table.offset(at)).collect::<Vec<_>>(), [1, 0, 3, 8, 4, 1]);
        let mut out = CppWriter::new();
        table.write_strings(&mut out, "char Names[]", false, Release::Llvm22);
        assert!(out.contains("/* 4 */ 'R', 'S', 'P', 0,\n  /* 8 */ 'A', 'X', 0,\n  0\n};"), "{out:?}");
        table.write_strings(&mut out, "char Names[]", false, Release::Llvm23);
        assert!(out.ends_with("'A', 'X', 0,\n};\n\n"), "{out:?}");
    }
}
