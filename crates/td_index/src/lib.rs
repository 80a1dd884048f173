//! Where each name is defined and used, and how each record came about: `xref` and `why`.
//! It must not know any of LLVM's classes, files or flags.

pub mod chain;
pub mod diagram;
pub mod entities;
pub mod place;
pub mod why;
pub mod xref;

pub use entities::Index;
use td_records::{Record, Records};
use td_source::{Diagnostic, Error, Result};

/// An error for a name that means nothing, with the names most like it.
pub fn unknown<'a>(message: String, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    const SHOWN: usize = 5;
    let nearest: Vec<String> =
        td_source::nearest(name, known, SHOWN).iter().map(|(_, name)| format!("`{name}`")).collect();
    let hint = if nearest.is_empty() { String::new() } else { format!("; nearest: {}", nearest.join(", ")) };
    Diagnostic::error(None, message + &hint).into()
}

fn def_named<'r>(records: &'r Records, name: &str) -> Result<Record<'r>> {
    records.def(name).ok_or_else(|| {
        let hint =
            if records.class(name).is_some() { ", only a class, which `tdforge xref` can show" } else { "" };
        unknown(format!("there is no def `{name}`{hint}"), name, records.unsorted_defs().map(Record::name))
    })
}

/// Text on one line, safe for a terminal.
pub fn one_line(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    td_source::text::lossy(text).chars().map(escape).collect()
}
