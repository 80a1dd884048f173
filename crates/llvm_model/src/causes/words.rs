//! Finding words in messages and in the description. Values keep no places, so this is a search.

use td_records::{Record, Records};
use td_source::{SourceMap, Span};

/// What a message has in backticks.
pub(super) fn quoted(message: &str) -> impl Iterator<Item = &str> {
    message.split('`').skip(1).step_by(2)
}

/// The defs that a message names.
pub(super) fn named_defs<'r>(message: &str, records: &'r Records) -> impl Iterator<Item = Record<'r>> {
    quoted(message).filter_map(|name| records.def(name))
}

/// The text from `start` to the end of its statement.
pub(crate) fn statement(start: Span, sources: &SourceMap) -> &str {
    let file = sources.file_of(start);
    let rest = file.text.get((start.start - file.start) as usize..).unwrap_or_default();
    let mut depth = 0;
    let end = rest.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth <= 0 && byte == b';' || depth < 0 || depth == 0 && byte == b'}'
    });
    &rest[..end.unwrap_or(rest.len())]
}

/// The offsets at which `word` stands in `text`, not as a part of a longer one.
pub(crate) fn occurrences(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    text.match_indices(word).map(|(at, _)| at).filter(move |&at| {
        !word.is_empty() && !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word)
    })
}
