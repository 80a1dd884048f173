//! A source file as lines of HTML.

use std::fmt::Write;

use td_source::File;
use td_source::text::lossy;

/// A name that leads to a subject. Its offsets are within the file.
pub struct Link {
    pub start: usize,
    pub end: usize,
    pub subject: usize,
    pub class: &'static str,
}

const KEYWORDS: &str = "assert bit bits class code dag def defm defset deftype defvar dump else false \
    field foreach if in \
                        include int let list multiclass string then true";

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

/// The length and the style of the piece that `text` starts with. Unlike the lexer, this takes any text.
fn piece(text: &str) -> (usize, &'static str) {
    let bytes = text.as_bytes();
    let word =
        || 1 + bytes[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    match bytes {
        [b'/', b'/', ..] => (text.find(['\n', '\r']).unwrap_or(text.len()), "comment"),
        [b'/', b'*', ..] => (block_comment_length(bytes), "comment"),
        [b'[', b'{', ..] => (text.find("}]").map_or(text.len(), |at| at + 2), "string"),
        [b'"', ..] => (string_length(bytes), "string"),
        [b'!' | b'$', ..] => (word(), "operator"),
        [b'0'..=b'9', ..] => (word(), "number"),
        [b'a'..=b'z', ..] if KEYWORDS.split(' ').any(|keyword| keyword == &text[..word()]) => {
            (word(), "keyword")
        }
        [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..] => (word(), ""),
        _ => (text.chars().next().map_or(1, char::len_utf8), ""),
    }
}

pub fn lines(file: &File, mut links: Vec<Link>) -> Vec<String> {
    // Where a pasted name starts with a variable, the variable's link comes first and wins.
    links.sort_by_key(|link| link.start);
    let mut links = links.into_iter().peekable();
    let (text, mut at, mut lines) = (&file.text, 0, vec![String::new()]);
    while at < text.len() {
        let (length, style) = if text[at..].starts_with("\r\n") { (2, "") } else { piece(&text[at..]) };
        while links.next_if(|link| link.start < at).is_some() {}
        let link = links.next_if(|link| link.start == at && link.end <= at + length);
        for (index, part) in
            lossy(&text[at..at + length]).replace("\r\n", "\n").split(['\n', '\r']).enumerate()
        {
            if index > 0 {
                lines.push(String::new());
            }
            let (line, part) = (lines.len() - 1, part.replace('&', "&amp;").replace('<', "&lt;"));
            let _ = match &link {
                Some(Link { subject, class, .. }) => {
                    write!(lines[line], "<a class='{class} {style}' href='#{subject}'>{part}</a>")
                }
                None if style.is_empty() => lines[line].write_str(&part),
                None => write!(lines[line], "<span class={style}>{part}</span>"),
            };
        }
        at += length;
    }
    lines
}
