//! Internal to tdforge: listings of records.

pub mod detailed;
pub mod json;
pub mod plain;

use records::Records;
use source::Span;

/// `file.td:12`, without the folder.
fn short_place(records: &Records, span: Span) -> String {
    let at = records.sources().locate(span);
    format!("{}:{}", at.file.name(), at.line)
}
