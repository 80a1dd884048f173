//! Writes the table's bytes as C++, or only counts them.

use cpp_writer::{CppWriter, put, w};
use indexmap::IndexSet;
use llvm_release::Release;
use td_records::Records;

/// Where a table's ids find their text, and for which release it is written.
#[derive(Clone, Copy)]
pub struct Names<'a, 'r> {
    pub records: &'r Records,
    pub release: Release,
    /// Made up by the front end.
    pub texts: &'a IndexSet<String>,
}

/// A value of `$size` bytes, spelt by the pieces.
macro_rules! named {
    ($bytes:expr, $size:expr; $($piece:expr),+) => {{
        let bytes = &mut *$bytes;
        bytes.size += $size;
        if bytes.writes() {
            if $size == 1 {
                cpp_writer::put!(bytes.out, ' ', $($piece),+, ',');
            } else {
                cpp_writer::put!(bytes.out, " GIMT_Encode", (b'0' + $size as u8) as char, '(', $($piece),+, "),");
            }
        }
    }};
}
pub(super) use named;

pub struct Bytes<'o, 'a, 'r, const WRITES: bool> {
    pub names: Names<'a, 'r>,
    pub out: &'o mut CppWriter,
    /// The count so far.
    pub size: usize,
}

impl<const WRITES: bool> Bytes<'_, '_, '_, WRITES> {
    #[inline]
    pub const fn writes(&self) -> bool {
        WRITES
    }

    /// Starts a line with an opcode.
    #[inline]
    pub fn op(&mut self, name: &str) -> &mut Self {
        self.size += 1;
        if WRITES {
            put!(self.out, "\n  ", name, ',');
        }
        self
    }

    /// ULEB128, after a comment that says what it is.
    #[inline]
    pub fn number(&mut self, label: &str, value: impl Into<u64>) -> &mut Self {
        let mut value = value.into();
        self.size += 1;
        if WRITES {
            put!(self.out, label);
        }
        if value < 10 {
            if WRITES {
                put!(self.out, (b'0' + value as u8) as char, ',');
            }
        } else if value < 128 {
            if WRITES {
                put!(self.out, value, ',');
            }
        } else {
            self.size += value.ilog2() as usize / 7;
            while WRITES && value > 0 {
                w!(self.out, "0x{:02X},", value & 127 | if value > 127 { 128 } else { 0 });
                value >>= 7;
            }
        }
        self
    }

    /// The number of a matched instruction.
    #[inline]
    pub fn matched(&mut self, instruction: impl Into<u64>) -> &mut Self {
        self.number(" /*MI*/", instruction)
    }

    #[inline]
    pub fn operand(&mut self, index: impl Into<u64>) -> &mut Self {
        self.number(" /*Op*/", index)
    }

    /// The number of a new instruction.
    #[inline]
    pub fn built(&mut self, instruction: impl Into<u64>) -> &mut Self {
        self.number(" /*New*/", instruction)
    }

    #[inline]
    pub fn temporary(&mut self, register: impl Into<u64>) -> &mut Self {
        self.number(" /*Temp*/", register)
    }

    /// Two's complement in `SIZE` bytes.
    #[inline]
    pub fn int<const SIZE: usize>(&mut self, value: i64) -> &mut Self {
        let unsigned = value as u64 & u64::MAX >> (64 - 8 * SIZE);
        named!(self, SIZE; unsigned, if unsigned > i64::MAX as u64 { "u" } else { "" });
        self
    }

    /// With the opcode for one byte if the value fits, or else that for eight.
    pub fn sized_int(
        &mut self,
        [narrow, wide]: [&str; 2],
        value: i64,
        between: impl FnOnce(&mut Self) -> &mut Self,
    ) {
        if i8::try_from(value).is_ok() {
            between(self.op(narrow)).int::<1>(value);
        } else {
            between(self.op(wide)).int::<8>(value);
        }
    }
}
