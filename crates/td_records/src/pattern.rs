//! POSIX extended regular expressions, as `!match`, `!instances` and `instregex` take them.

use std::fmt::Write;

use regex::bytes::{Regex, RegexBuilder};
use td_source::text::to_bytes;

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

/// The most that `{n,m}` may ask for: `RE_DUP_MAX`.
const MAX_REPEAT: u32 = 255;

const CLASSES: [&str; 12] = [
    "alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper",
    "xdigit",
];

/// POSIX's names for `[.name.]`: rows of consecutive characters, with `/` between the names of one.
const CHARACTER_NAMES: [(u8, &str); 4] = [
    (
        0,
        "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab FF/form-feed \
         CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US \
         space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe \
         left-parenthesis right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop \
         slash/solidus zero one two three four five six seven eight nine colon semicolon less-than-sign \
         equals-sign greater-than-sign question-mark commercial-at",
    ),
    (b'[', "left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent"),
    (b'_', "underscore/low-line grave-accent"),
    (b'{', "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL"),
];

/// What the expression so far ends with.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Parenthesis,
    Bar,
    Caret,
    Atom,
    Repetition,
}

/// The same expression for the `regex` crate, whose own dialect allows more. In POSIX a backslash only quotes:
/// `\d` is `d`.
fn translate(mut rest: &[u8]) -> Result<String, String> {
    const EMPTY: &str = "an alternative is empty; write `(a)?` for `(a|)`";
    let (mut out, mut last, mut depth) = (String::new(), Last::Nothing, 0usize);
    while let [byte, after @ ..] = rest {
        rest = after;
        let before = std::mem::replace(&mut last, Last::Atom);
        match (byte, after) {
            (b'\\', []) => return Err("it ends with a backslash".into()),
            (b'\\', [b'1'..=b'9', ..]) => return Err("POSIX's extended syntax has no back-references".into()),
            (b'\\', [quoted, after @ ..]) => {
                push_literal(&mut out, *quoted);
                rest = after;
            }
            (b'[', _) => rest = translate_bracket(after, &mut out)?,
            (b'*' | b'+' | b'?', _) | (b'{', [b'0'..=b'9', ..]) => {
                let sign = char::from(*byte);
                match before {
                    Last::Atom => out.push(sign),
                    Last::Repetition => return Err(format!("`{sign}` cannot follow another repetition")),
                    _ => return Err(format!("`{sign}` has nothing to repeat")),
                }
                if sign == '{' {
                    rest = translate_bounds(after, &mut out)?;
                }
                last = Last::Repetition;
            }
            (b'|', _) if matches!(before, Last::Nothing | Last::Parenthesis | Last::Bar) => {
                return Err(EMPTY.into());
            }
            (b')', _) if before == Last::Bar => return Err(EMPTY.into()),
            (b'(' | b')' | b'|' | b'.' | b'^' | b'$', _) => {
                out.push((*byte).into());
                match byte {
                    b'(' => (last, depth) = (Last::Parenthesis, depth + 1),
                    b')' => depth = depth.checked_sub(1).ok_or("a `)` closes nothing")?,
                    b'|' => last = Last::Bar,
                    b'^' => last = Last::Caret,
                    _ => {}
                }
            }
            _ => push_literal(&mut out, *byte),
        }
    }
    match last {
        _ if depth > 0 => Err("a `(` is not closed".into()),
        Last::Nothing => Err("it is empty; `.*` matches any text".into()),
        Last::Bar => Err(EMPTY.into()),
        _ => Ok(out),
    }
}

/// Translates what follows the `{` of a repetition, and returns what follows its `}`.
fn translate_bounds<'a>(rest: &'a [u8], out: &mut String) -> Result<&'a [u8], String> {
    let end = rest.iter().position(|byte| *byte == b'}').ok_or("a `{` is not closed")?;
    let text = String::from_utf8_lossy(&rest[..end]);
    let count = |digits: &str| {
        digits
            .parse()
            .ok()
            .filter(|count| *count <= MAX_REPEAT && digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let (least, most) = text.split_once(',').unwrap_or((&text, ""));
    match (count(least), if most.is_empty() { Some(MAX_REPEAT) } else { count(most) }) {
        (Some(least), Some(most)) if least <= most => _ = write!(out, "{text}}}"),
        _ => return Err(format!("`{{{text}}}` must be one count, or two in order, of at most {MAX_REPEAT}")),
    }
    Ok(&rest[end + 1..])
}

/// The name in `[:name:]`, `[.name.]` or `[=name=]`, and what follows.
fn bracketed_name(rest: &[u8]) -> Result<(&[u8], &[u8]), String> {
    let (mark, inside) = (rest[1], &rest[2..]);
    let end = inside.windows(2).position(|pair| pair == [mark, b']']);
    let end = end.ok_or_else(|| format!("a `[{}` is not closed", char::from(mark)))?;
    Ok((&inside[..end], &inside[end + 2..]))
}

/// The character that `rest` starts with inside brackets, and what follows it.
fn bracket_character(rest: &[u8]) -> Result<(u8, &[u8]), String> {
    let (name, after) = match rest {
        [] => return Err("a `[` is not closed".into()),
        [b'[', b'.' | b'=', ..] => bracketed_name(rest)?,
        _ => rest.split_at(1),
    };
    if let [byte] = name {
        return Ok((*byte, after));
    }
    let mut known = CHARACTER_NAMES.iter().flat_map(|(first, row)| row.split(' ').zip(*first..));
    let found = known.find(|(names, _)| names.split('/').any(|its| its.as_bytes() == name));
    let (_, byte) =
        found.ok_or_else(|| format!("no character is named `{}`", String::from_utf8_lossy(name)))?;
    Ok((byte, after))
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
    let start = out.len();
    loop {
        let is_first = out.len() == start;
        rest = match rest {
            [b']', after @ ..] if !is_first => {
                out.push(']');
                return Ok(after);
            }
            [b'-', next, ..] if !is_first && *next != b']' => {
                return Err("a `-` that makes no range must be first or last in its brackets".into());
            }
            [b'[', b':', ..] => {
                let (name, after) = bracketed_name(rest)?;
                let name = String::from_utf8_lossy(name);
                if !CLASSES.contains(&&*name) {
                    return Err(format!("there is no class `[:{name}:]`; there are {}", CLASSES.join(", ")));
                }
                let _ = write!(out, "[:{name}:]");
                after
            }
            _ => translate_range(rest, out)?,
        };
    }
}

/// Translates one character or range inside brackets, and returns what follows it.
fn translate_range<'a>(rest: &'a [u8], out: &mut String) -> Result<&'a [u8], String> {
    let (low, after) = bracket_character(rest)?;
    push_literal(out, low);
    let ([b'-', next, ..], false) = (after, rest.starts_with(b"[=")) else { return Ok(after) };
    if *next == b']' {
        return Ok(after);
    }
    if let [b'-', b'[', b':' | b'=', ..] = after {
        return Err("a range cannot end with a class".into());
    }
    let (high, after) = bracket_character(&after[1..])?;
    if low > high {
        return Err(format!("the range `{}-{}` runs backwards", low.escape_ascii(), high.escape_ascii()));
    }
    out.push('-');
    push_literal(out, high);
    Ok(after)
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn follows_posix() {
        let matches = |pattern: &str, text: &str| Pattern::new(pattern).unwrap().is_match(text);
        assert!(matches(r"^a\d$", "ad") && !matches(r"^a\d$", "a1"));
        assert!(matches(r"^[]\a-c[:digit:]-]+$", r"]\b7-"));
        assert!(matches("^x{2}{y$", "xx{y") && matches("^x{2,}()y{,1}$*", "xxxy{,1}"));
        assert!(matches("^[[.zero.]-[.nine.]][[.tilde.]][[=q=]][[.].]][[.commercial-at.]]$", "7~q]@"));
        assert!(matches("^[[.circumflex.]][[.grave-accent.]][[.space.]][+--]$", "^` ,"));
    }

    #[test]
    fn refuses_other_dialects() {
        let faulty = "ld| |st (ld|) a||b ld*? ld++ l{1}{2} ^* (?i)ld (+a) ld(32 ld) [a [[:word:]] [[:^alpha:]] [a-c-e] \
                      [c-a] [[.blank.]] [[:digit:]-z] [a-[:digit:]] l{256} l{2,1} l{1,+2} l{1 (l)\\1";
        for pattern in faulty.split(' ').chain([""]) {
            assert!(Pattern::new(pattern).is_err(), "{pattern}");
        }
    }
}
