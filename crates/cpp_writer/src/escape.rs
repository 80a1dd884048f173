//! Users' text inside C++ strings and comments.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Text for the inside of a string literal. Bytes that are not printable ASCII become octal escapes.
#[derive(Clone, Copy)]
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
            return f.write_str(self.0);
        }
        td_source::text::to_bytes(self.0).iter().try_for_each(|&byte| write_escaped_byte(f, byte))
    }
}

/// As [`Escaped`], for bytes.
pub fn put_escaped_bytes(out: &mut String, bytes: &[u8]) {
    let plain = bytes
        .iter()
        .fold(true, |plain, &byte| plain & matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\'));
    if let (true, Ok(text)) = (plain, std::str::from_utf8(bytes)) {
        return out.push_str(text);
    }
    for &byte in bytes {
        let _ = write_escaped_byte(out, byte);
    }
}

fn write_escaped_byte(out: &mut impl Write, byte: u8) -> fmt::Result {
    match byte {
        b'\\' => out.write_str("\\\\"),
        b'"' => out.write_str("\\\""),
        b'\t' => out.write_str("\\t"),
        b'\n' => out.write_str("\\n"),
        b' '..=b'~' => out.write_char(byte.into()),
        _ => write!(out, "\\{byte:03o}"),
    }
}

/// A string literal, with its quotes.
#[derive(Clone, Copy)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", Escaped(self.0))
    }
}

/// The inside of a string literal, for text that is written with C++ escapes in it: those stay, and only what would
/// end the literal is escaped.
pub fn keeping_escapes(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => result.extend(['\\', characters.next_if(|next| !next.is_control()).unwrap_or('\\')]),
            '"' => result.push_str("\\\""),
            '\n' => result.push_str("\\n"),
            '\r' => result.push_str("\\r"),
            _ => result.push(character),
        }
    }
    result
}

/// [`keeping_escapes`], with the quotes.
#[derive(Clone, Copy)]
pub struct Literal<'a>(pub &'a str);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", keeping_escapes(self.0))
    }
}

/// The inside of a string literal, for fields that may hold C++ escapes. Those stay as written, and whatever
/// would end the literal is escaped.
#[derive(Clone, Copy)]
pub struct LiteralBody<'a>(pub &'a str);

impl fmt::Display for LiteralBody<'_> {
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

/// Text for either kind of comment: on one line, and unable to end or to prolong the comment. See also
/// [`without_numbering`].
#[derive(Clone, Copy)]
pub struct Comment<'a>(pub &'a str);

/// `text` with `anonymous` for each `anonymous_N`. Those numbers shift whenever the description gains a record, so a
/// comment that had them would change its file, and have it recompiled, though no table changed.
pub fn without_numbering(text: &str) -> Cow<'_, str> {
    const STEM: &str = "anonymous_";
    if !text.contains(STEM) {
        return text.into();
    }
    let mut parts = text.split(STEM);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        result.extend([if rest.len() < part.len() { "anonymous" } else { STEM }, rest]);
    }
    result.into()
}

impl fmt::Display for Comment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = without_numbering(self.0);
        if !text.bytes().any(|byte| byte < b' ' || matches!(byte, b'/' | b'\\')) {
            return f.write_str(&text);
        }
        let line = text.replace(|c: char| c < ' ', " ").replace("*/", "* /").replace("/*", "/ *");
        let line = line.trim_end();
        let before = if line.starts_with('/') { " " } else { "" };
        let after = if line.ends_with(['\\', '/']) { "." } else { "" };
        write!(f, "{before}{line}{after}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(Literal("a\\tb \\\" \"c\"\n\\").to_string(), r#""a\tb \" \"c\"\n\\""#);
        assert_eq!(Quoted("a\"\\\n\té").to_string(), r#""a\"\\\n\t\303\251""#);
        assert_eq!(Comment("a */ b\nc\\ ").to_string(), r"a * / b c\.");
        assert_eq!(Comment("anonymous_12_op, anonymous_x").to_string(), "anonymous_op, anonymous_x");
    }
}
