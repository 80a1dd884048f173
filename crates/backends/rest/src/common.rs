//! Small pieces that several of these backends use.

use std::fmt::{self, Write};

use cpp::{CppWriter, StringPool, wln};
use records::{Record, Records};
use source::{Diagnostic, Result, bail, collect_all};

/// `#ifdef NAME`, the body, `#endif`. The macro stays defined.
pub fn ifdef<T>(out: &mut CppWriter, name: &str, body: impl FnOnce(&mut CppWriter) -> T) -> T {
    wln!(out, "#ifdef {name}");
    let result = body(out);
    wln!(out, "#endif // {name}\n");
    result
}

/// Defines a macro, unless the including file has.
pub fn default_macro(out: &mut CppWriter, name: &str, definition: &str) {
    wln!(out, "#ifndef {name}\n#define {name}{definition}\n#endif");
}

pub fn defs_in_written_order<'r>(records: &'r Records, class: &str) -> Result<Vec<Record<'r>>> {
    let mut defs = records.defs_of(class)?;
    defs.sort_by_key(|def| def.serial());
    Ok(defs)
}

/// The def of a class that must have exactly one.
pub fn only_def<'r>(records: &'r Records, class: &str) -> Result<Record<'r>> {
    match defs_in_written_order(records, class)?[..] {
        [only] => Ok(only),
        [] => bail!(records, "this action needs a def of class `{class}`, and the description has none"),
        [first, second, ..] => {
            Err(clash(first, second, format!("a description can have only one def of class `{class}`"))
                .into())
        }
    }
}

/// An error at the later of two defs, with a note at the earlier.
pub fn clash(a: Record, b: Record, message: String) -> Diagnostic {
    let (earlier, later) = if a.serial() <= b.serial() { (a, b) } else { (b, a) };
    later.error(message).note(earlier.span(), format!("`{earlier}` is defined here"))
}

/// Each def with its `key`, in the order that `std::sort` gives.
pub fn sorted_by<'r, K: Ord>(
    defs: Vec<Record<'r>>,
    key: impl Fn(Record<'r>) -> Result<K>,
) -> Result<Vec<(K, Record<'r>)>> {
    let mut keyed = collect_all(defs.into_iter().map(|def| Ok((key(def)?, def))))?;
    cpp::std_sort(&mut keyed, |a, b| a.0 < b.0);
    Ok(keyed)
}

/// Adds a function's name to a pool whose lengths are stored in bytes. Returns its offset and length.
pub fn add_function_name(pool: &mut StringPool, def: Record, name: &str) -> Result<(usize, u8)> {
    let bytes = source::text::to_bytes(name);
    let Ok(length) = u8::try_from(bytes.len()) else {
        bail!(def, "the function name of `{def}` has {} bytes, but the table holds at most 255", bytes.len());
    };
    Ok((pool.add_bytes(&bytes), length))
}

/// The inside of a string literal, for fields that may hold C++ escapes. Those stay as written, and whatever
/// would end the literal is escaped.
#[derive(Clone, Copy)]
pub struct Literal<'a>(pub &'a str);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.0.contains(['"', '\\', '\n', '\r']) {
            return f.write_str(self.0);
        }
        let mut chars = self.0.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '"' => f.write_str("\\\"")?,
                '\n' => f.write_str("\\n")?,
                '\r' => f.write_str("\\r")?,
                '\\' => write!(
                    f,
                    "\\{}",
                    chars.next_if(|&c| "\"'?\\abfnrtvx01234567".contains(c)).unwrap_or('\\')
                )?,
                _ => f.write_char(c)?,
            }
        }
        Ok(())
    }
}
