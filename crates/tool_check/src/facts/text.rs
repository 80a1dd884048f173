//! A file's text as comments and code, whatever `#ifdef` leaves out.

use td_source::{File, Span};

fn block_comment_length(text: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < text.len() {
        let change = i32::from(text[at..].starts_with(b"/*")) - i32::from(text[at..].starts_with(b"*/"));
        (at, depth) = (at + 1 + usize::from(change != 0), depth + change);
    }
    at
}

fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && !matches!(text[at], b'"' | b'\n' | b'\r') {
        at += if text[at] == b'\\' && matches!(text.get(at + 1), Some(b'"' | b'\\')) { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

/// Each comment, word, string and mark, with whether it is a comment.
pub fn pieces(mut text: &str) -> impl Iterator<Item = (bool, &str)> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let bytes = text.as_bytes();
        let word = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let (is_comment, length) = match bytes {
            [b'/', b'/', ..] => (true, text.find(['\n', '\r']).unwrap_or(text.len())),
            [b'/', b'*', ..] => (true, block_comment_length(bytes)),
            [b'[', b'{', ..] => (false, text.find("}]").map_or(text.len(), |at| at + 2)),
            [b'"', ..] => (false, string_length(bytes)),
            _ => (false, word.max(text.chars().next()?.len_utf8())),
        };
        let piece;
        (piece, text) = text.split_at(length);
        Some((is_comment, piece))
    })
}

/// `part` is a slice of the file's text.
pub fn span_of(file: &File, part: &str) -> Span {
    let start = file.start + (part.as_ptr().addr() - file.text.as_ptr().addr()) as u32;
    Span { start, end: start + part.len() as u32 }
}
