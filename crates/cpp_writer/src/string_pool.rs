//! Distinct strings laid end to end, in the order of their first use.

use rustc_hash::FxHashMap;

use crate::escape::put_escaped_bytes;
use crate::{CppWriter, put, wln};

/// Some compilers refuse a longer string literal.
const LONGEST_PORTABLE_LITERAL: usize = 64 * 1024;

/// Starts with the empty string, at offset 0.
#[doc(alias = "StringToOffsetTable")]
pub struct StringPool {
    bytes: Vec<u8>,
    offsets: FxHashMap<Box<[u8]>, usize>,
    terminated: bool,
}

impl Default for StringPool {
    fn default() -> Self {
        Self::new()
    }
}

impl StringPool {
    /// A zero follows each string.
    pub fn new() -> Self {
        Self::starting_empty(true)
    }

    /// Nothing parts the strings.
    pub fn unterminated() -> Self {
        Self::starting_empty(false)
    }

    fn starting_empty(terminated: bool) -> Self {
        let mut pool = StringPool { bytes: Vec::new(), offsets: FxHashMap::default(), terminated };
        pool.add("");
        pool
    }

    /// The string's offset. It is added if it is new.
    pub fn add(&mut self, text: &str) -> usize {
        self.add_bytes(&td_source::text::to_bytes(text))
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> usize {
        if let Some(&offset) = self.offsets.get(bytes) {
            return offset;
        }
        let offset = self.bytes.len();
        self.offsets.insert(bytes.into(), offset);
        self.bytes.extend_from_slice(bytes);
        self.bytes.extend(self.terminated.then_some(0));
        offset
    }

    pub fn offset(&self, text: &str) -> Option<usize> {
        self.offsets.get(&*td_source::text::to_bytes(text)).copied()
    }

    /// In bytes, terminators included.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Defines `NAMEStorage` and the `llvm::StringTable` called `name`, both static.
    pub fn write_table(&self, out: &mut CppWriter, name: &str, long_literals: bool) {
        self.write_storage(out, &format!("static constexpr char {name}Storage[]"), long_literals);
        wln!(out, "static constexpr llvm::StringTable {name} = {name}Storage;");
    }

    /// As [`write_table`](Self::write_table), for a static member of the class that `prefix` (`Class::`) names.
    pub fn write_member_table(
        &self,
        out: &mut CppWriter,
        prefix: &str,
        name: &str,
        storage_is_member: bool,
        long_literals: bool,
    ) {
        let storage_prefix = if storage_is_member { prefix } else { "" };
        self.write_storage(out, &format!("constexpr char {storage_prefix}{name}Storage[]"), long_literals);
        wln!(out, "const llvm::StringTable {prefix}{name} = {name}Storage;");
    }

    fn write_storage(&self, out: &mut CppWriter, declaration: &str, long_literals: bool) {
        let strings =
            self.bytes.split_inclusive(|&byte| byte == 0).map(|row| row.strip_suffix(&[0]).unwrap_or(row));
        allowing_long_literals(out, |out| {
            if long_literals || self.size() <= LONGEST_PORTABLE_LITERAL {
                wln!(out, "{declaration} =");
                for string in strings {
                    out.push_str("  \"");
                    put_escaped_bytes(out, string);
                    out.push_str("\\0\"\n");
                }
                out.push_str("  ;\n");
                return;
            }
            wln!(out, "{declaration} = {{");
            for string in strings {
                out.push_str("  ");
                for &byte in string {
                    put!(out, if byte == b'\'' { "'\\" } else { "'" });
                    put_escaped_bytes(out, &[byte]);
                    out.push_str("', ");
                }
                out.push_str("'\\0',\n");
            }
            out.push_str("};\n");
        });
    }

    /// Writes the whole pool as adjacent string literals of about one line each.
    pub fn write_literals(&self, out: &mut CppWriter, release: llvm_release::Release) {
        out.push_str("    \"");
        let mut line_start = out.len();
        for (at, &byte) in self.bytes.iter().enumerate() {
            if out.len() - line_start > 70 {
                out.push_str("\"\n    \"");
                line_start = out.len();
            }
            let start = out.len();
            put_escaped_bytes(out, &[byte]);
            let is_octal = out.len() - start == 4;
            if is_octal
                && release.splits_literals_after_octal()
                && self.bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
            {
                out.push_str("\" \"");
            }
        }
        out.push('"');
    }
}

pub(crate) fn allowing_long_literals(out: &mut CppWriter, body: impl FnOnce(&mut CppWriter)) {
    out.push_str("\n#ifdef __GNUC__\n#pragma GCC diagnostic push\n");
    out.push_str("#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n#endif\n");
    body(out);
    out.push_str("#ifdef __GNUC__\n#pragma GCC diagnostic pop\n#endif\n\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_stored_once() {
        let mut pool = StringPool::new();
        assert_eq!(["add", "a\"b", "add", ""].map(|text| pool.add(text)), [1, 5, 1, 0]);
        let mut out = CppWriter::new();
        pool.write_literals(&mut out, llvm_release::Release::Llvm22);
        assert_eq!(out.trim(), r#""\000add\000a\"b\000""#);
    }
}
