//! Listings of records: as text, as JSON and as tags.
//! It must not know another generator, the command line or the file system.

pub mod ctags;
pub mod detailed;
pub mod json;
pub mod plain;

use td_records::Records;
use td_source::Span;

/// `file.td:12`, without the folder.
fn short_place(records: &Records, span: Span) -> String {
    let at = records.sources().locate(span);
    format!("{}:{}", at.file.name(), at.line)
}
