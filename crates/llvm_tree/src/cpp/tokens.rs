//! C++ text as tokens, without its comments and white space.

use td_source::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character.
    Literal,
    Punctuation,
    /// The `#` that starts one.
    Directive,
    EndOfDirective,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub path: &'a str,
    pub line: u32,
    /// Whether it touches the token before it, which tells `#define F(x)` from `#define F (x)`.
    pub is_joined: bool,
}

impl Token<'_> {
    pub fn unreadable(&self, problem: impl std::fmt::Display) -> Error {
        Error::unplaced(format!(
            "cannot read line {} of `{}` with certainty: {problem}",
            self.line, self.path
        ))
    }
}

const PAIRS: [&[u8]; 12] =
    [b"::", b"<<", b">>", b"<=", b">=", b"==", b"!=", b"&&", b"||", b"++", b"--", b"->"];

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of the backslash and line end that `rest` starts with, if it does.
fn splice(rest: &[u8]) -> Option<usize> {
    let after = rest.strip_prefix(b"\\")?;
    let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    (after.get(blanks) == Some(&b'\n')).then_some(blanks + 2)
}

/// The length of the comment or white space that `rest` starts with. A line end is neither.
fn gap(rest: &[u8]) -> Option<usize> {
    match rest {
        [b' ' | b'\t' | 0x0B | 0x0C, ..] => Some(1),
        [b'/', b'*', body @ ..] => Some(memchr::memmem::find(body, b"*/").map_or(rest.len(), |at| at + 4)),
        [b'/', b'/', ..] => {
            let is_spliced =
                |end: usize| rest[..end].iter().rfind(|byte| !b" \t".contains(byte)) == Some(&b'\\');
            Some(memchr::memchr_iter(b'\n', rest).find(|&end| !is_spliced(end)).unwrap_or(rest.len()))
        }
        _ => splice(rest),
    }
}

/// One that is not closed ends with its line, as after `#error it's wrong`.
fn literal(rest: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.get(at).filter(|byte| **byte != b'\n') {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == rest[0] {
            break;
        }
    }
    at.min(rest.len())
}

/// `rest` starts at the quote of `R"tag(...)tag"`.
fn raw_literal(rest: &[u8]) -> usize {
    let Some(open) = memchr::memchr(b'(', rest) else { return rest.len() };
    let close = [b")", &rest[1..open], b"\""].concat();
    memchr::memmem::find(&rest[open..], &close).map_or(rest.len(), |at| open + at + close.len())
}

fn token(rest: &[u8]) -> (Kind, usize) {
    let run = |is_part: fn(u8) -> bool| rest.iter().position(|byte| !is_part(*byte)).unwrap_or(rest.len());
    match rest[0] {
        b'"' | b'\'' => (Kind::Literal, literal(rest)),
        b'0'..=b'9' => (Kind::Number, run(|byte| is_in_word(byte) || matches!(byte, b'.' | b'\''))),
        first if is_in_word(first) => match rest.split_at(run(is_in_word)) {
            (prefix @ (b"R" | b"LR" | b"uR" | b"UR" | b"u8R"), after @ [b'"', ..]) => {
                (Kind::Literal, prefix.len() + raw_literal(after))
            }
            (word, _) => (Kind::Word, word.len()),
        },
        _ => (Kind::Punctuation, 1 + usize::from(PAIRS.iter().any(|pair| rest.starts_with(pair)))),
    }
}

/// The lines of `text` end with LF.
pub fn tokenize<'a>(path: &'a str, text: &'a str) -> Vec<Token<'a>> {
    let mut tokens = Vec::with_capacity(text.len() / 8);
    let (mut at, mut line, mut end_of_last) = (0, 1, usize::MAX);
    let (mut starts_line, mut in_directive) = (true, false);
    loop {
        let rest = &text.as_bytes()[at..];
        let length = if matches!(rest, [] | [b'\n', ..]) {
            if std::mem::take(&mut in_directive) {
                tokens.push(Token { kind: Kind::EndOfDirective, text: "\n", path, line, is_joined: false });
            }
            if rest.is_empty() {
                return tokens;
            }
            starts_line = true;
            1
        } else if let Some(length) = gap(rest) {
            length
        } else {
            let (mut kind, length) = token(rest);
            if std::mem::take(&mut starts_line) && rest[0] == b'#' {
                (kind, in_directive) = (Kind::Directive, true);
            }
            tokens.push(Token {
                kind,
                text: &text[at..at + length],
                path,
                line,
                is_joined: at == end_of_last,
            });
            end_of_last = at + length;
            length
        };
        line += rest[..length].iter().filter(|byte| **byte == b'\n').count() as u32;
        at += length;
    }
}

/// The number of tokens in the directive that `tokens` starts with, both its ends included.
pub fn directive_length(tokens: &[Token]) -> usize {
    tokens.iter().position(|token| token.kind == Kind::EndOfDirective).map_or(tokens.len(), |at| at + 1)
}

fn nesting(token: &Token) -> isize {
    match token.text {
        "(" | "{" | "[" => 1,
        ")" | "}" | "]" => -1,
        _ => 0,
    }
}

/// The number of tokens in the brackets that `tokens` starts with, both included. `None` if they stay open.
pub fn group_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    });
    close.filter(|at| *at > 0).map(|at| at + 1)
}

/// The parts between the commas that are in no bracket.
pub fn split_at_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && token.text == ","
    })
}

/// Whether `tokens` starts with these texts.
pub fn spells(tokens: &[Token], texts: &[&str]) -> bool {
    tokens.iter().map(|token| token.text).take(texts.len()).eq(texts.iter().copied())
}

/// The file that an `#include "..."` at the start of `tokens` names.
pub fn included_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let name = tokens.get(2).filter(|_| tokens[0].kind == Kind::Directive && tokens[1].text == "include")?;
    name.text.strip_prefix('"')?.strip_suffix('"')
}

#[cfg(test)]
mod tests {
    fn texts(text: &str) -> Vec<&str> {
        super::tokenize("", text).iter().map(|token| token.text).collect()
    }

    #[test]
    fn comments_hide_code_but_literals_hide_comments() {
        assert_eq!(texts("a /* b\n*/ c // d \\\n e\nf"), ["a", "c", "f"]);
        assert_eq!(texts(r#""// \" " '"' 1'000"#), [r#""// \" ""#, "'\"'", "1'000"]);
        assert_eq!(texts("R\"x(\n#if )\" /*)x\" y"), ["R\"x(\n#if )\" /*)x\"", "y"]);
    }

    #[test]
    fn a_directive_ends_with_its_line() {
        assert_eq!(texts("#if a \\\n b\nc\n # é"), ["#", "if", "a", "b", "\n", "c", "#", "é", "\n"]);
    }

    #[test]
    fn what_is_not_closed_ends_with_the_text() {
        for text in ["\"\\", "'\\é", "/*", "R\"", "R\"(", "\\", "//\\\n"] {
            assert!(texts(text).len() <= 1, "{text}");
        }
    }
}
