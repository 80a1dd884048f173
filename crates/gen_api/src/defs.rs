//! Choosing and ordering defs.

use td_records::{Record, Records};
use td_source::{Diagnostic, Result, bail, collect_all};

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
    cpp_writer::std_sort(&mut keyed, |a, b| a.0 < b.0);
    Ok(keyed)
}
