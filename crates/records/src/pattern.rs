//! POSIX extended regular expressions, as `!match`, `!instances` and `instregex` take them.

use std::fmt::Write;

use regex::bytes::{Regex, RegexBuilder};
use source::text::to_bytes;

#[derive(Clone)]
pub struct Pattern(Regex);

impl Pattern {
    /// The error says what is wrong with the expression.
    pub fn new(posix: &str) -> Result<Pattern, String> {
        let mut builder = RegexBuilder::new(&translate(&to_bytes(posix))?);
        builder.unicode(false).dot_matches_new_line(true).build().map(Pattern).map_err(|error| {
            let text = error.to_string();
            text.rsplit("error: ").next().unwrap_or(&text).to_owned()
        })
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(&to_bytes(text))
    }
}

fn push_literal(out: &mut String, byte: u8) {
    if byte.is_ascii_alphanumeric() {
        out.push(byte.into());
    } else {
        let _ = write!(out, "\\x{byte:02X}");
    }
}

/// The same expression for the `regex` crate. In POSIX a backslash only quotes: `\d` is `d`.
fn translate(mut rest: &[u8]) -> Result<String, String> {
    let mut out = String::new();
    while let [byte, after @ ..] = rest {
        rest = after;
        match (byte, after) {
            (b'\\', []) => return Err("it ends with a backslash".into()),
            (b'\\', [b'1'..=b'9', ..]) => return Err("back-references are not supported".into()),
            (b'\\', [quoted, after @ ..]) => {
                push_literal(&mut out, *quoted);
                rest = after;
            }
            (b'[', _) => rest = translate_bracket(after, &mut out)?,
            (b'(', [b'?', ..]) => return Err("`?` has nothing to repeat".into()),
            (b'{', [b'0'..=b'9', ..]) => {
                let end = after.iter().position(|byte| *byte == b'}').ok_or("a `{` is not closed")?;
                let _ = write!(out, "{{{}}}", String::from_utf8_lossy(&after[..end]));
                rest = &after[end + 1..];
            }
            (b'(' | b')' | b'|' | b'*' | b'+' | b'?' | b'.' | b'^' | b'$', _) => out.push((*byte).into()),
            _ => push_literal(&mut out, *byte),
        }
    }
    Ok(out)
}

/// Translates what follows a `[`, and returns what follows its `]`.
fn translate_bracket<'a>(mut rest: &'a [u8], out: &mut String) -> Result<&'a [u8], String> {
    for (posix, boundary) in [(b"[:<:]]", r"\b{start}"), (b"[:>:]]", r"\b{end}")] {
        if let Some(after) = rest.strip_prefix(posix) {
            out.push_str(boundary);
            return Ok(after);
        }
    }
    out.push('[');
    if let [b'^', after @ ..] = rest {
        out.push('^');
        rest = after;
    }
    let mut first = true;
    loop {
        rest = match rest {
            [] => return Err("a `[` is not closed".into()),
            [b']', after @ ..] if !first => {
                out.push(']');
                return Ok(after);
            }
            [b'[', b':', ..] => {
                let end = rest.windows(2).position(|pair| pair == b":]").ok_or("a `[:` is not closed")? + 2;
                out.push_str(&String::from_utf8_lossy(&rest[..end]));
                &rest[end..]
            }
            [low, b'-', high, after @ ..] if *high != b']' => {
                push_literal(out, *low);
                out.push('-');
                push_literal(out, *high);
                after
            }
            [b'[', b'.', byte, b'.', b']', after @ ..]
            | [b'[', b'=', byte, b'=', b']', after @ ..]
            | [byte, after @ ..] => {
                push_literal(out, *byte);
                after
            }
        };
        first = false;
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn follows_posix() {
        let matches = |pattern: &str, text: &str| Pattern::new(pattern).unwrap().is_match(text);
        assert!(matches(r"^a\d$", "ad") && !matches(r"^a\d$", "a1"));
        assert!(matches(r"^[]\a-c[:digit:]-]+$", r"]\b7-"));
        assert!(matches("^x{2}{y$", "xx{y"));
        assert!(Pattern::new("add(32").is_err() && Pattern::new("[a").is_err());
    }
}
