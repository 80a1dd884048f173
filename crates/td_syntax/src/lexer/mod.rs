//! Text to tokens.

mod pieces;
mod position;
mod preprocess;
mod scan;
mod token;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Error, FileSystem, Result, SourceMap, Span, bail};
use typed_arena::Arena;

use crate::Consumer;
pub use pieces::{Piece, PieceKind, pieces};
use position::Crossing;
pub use position::{Boundary, EmptyFiles, Position, leading_includes};
use preprocess::Conditional;
pub use token::{KEYWORDS, Kind, Token};

/// A place in one file.
#[derive(Default)]
struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// The file's offset in the source map.
    base: u32,
    conditionals: Vec<Conditional>,
}

pub struct Lexer<'a> {
    files: &'a dyn FileSystem,
    /// Lends the text of each file, since the source map grows meanwhile.
    texts: &'a Arena<Arc<String>>,
    pub sources: &'a mut SourceMap,
    pub consumer: &'a mut dyn Consumer,
    pub token: Token,
    /// What is wrong, if the token is a [`Kind::Error`].
    pub error: Option<Error>,
    /// Whether that error has left text unread.
    hides_text: bool,
    /// Whether the tokens end early, because a limit was passed.
    pub is_halted: bool,
    cursor: Cursor<'a>,
    includers: Vec<Cursor<'a>>,
    /// Each with the number of those that were defined before it.
    pub macros: FxHashMap<&'a str, usize>,
    /// Those that the consumer has yet to get.
    pub warnings: Vec<Diagnostic>,
    /// The latest.
    pub crossing: Option<Crossing>,
    first_directive: Option<u32>,
}

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn continues_name(byte: u8) -> bool {
    starts_name(byte) || byte.is_ascii_digit()
}

impl<'a> Lexer<'a> {
    pub fn new(
        files: &'a dyn FileSystem,
        texts: &'a Arena<Arc<String>>,
        sources: &'a mut SourceMap,
        consumer: &'a mut dyn Consumer,
    ) -> Self {
        Lexer {
            files,
            texts,
            sources,
            consumer,
            token: Token { kind: Kind::End, span: Span::default(), value: 0 },
            error: None,
            hides_text: false,
            is_halted: false,
            cursor: Cursor::default(),
            includers: Vec::new(),
            macros: FxHashMap::default(),
            warnings: Vec::new(),
            crossing: None,
            first_directive: None,
        }
    }

    /// The byte `ahead` of the cursor, or zero past the end.
    #[inline]
    fn peek(&self, ahead: usize) -> u8 {
        self.cursor.text.as_bytes().get(self.cursor.at + ahead).copied().unwrap_or(0)
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.cursor.text.as_bytes()[self.cursor.at..]
    }

    #[inline]
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let start = self.cursor.at;
        self.cursor.at += self.rest().iter().take_while(|byte| wanted(**byte)).count();
        &self.cursor.text[start..self.cursor.at]
    }

    #[inline(always)]
    fn take_name(&mut self) -> &'a str {
        let start = self.cursor.at;
        self.cursor.at += scan::name(self.rest());
        &self.cursor.text[start..self.cursor.at]
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span { start: self.cursor.base + start as u32, end: self.cursor.base + end as u32 }
    }

    fn span_from(&self, start: usize) -> Span {
        self.span(start, self.cursor.at)
    }

    #[inline]
    fn token(&mut self, kind: Kind, start: usize, value: u64) -> Result<()> {
        self.token = Token { kind, span: self.span_from(start), value };
        Ok(())
    }

    fn text_token(&mut self, kind: Kind, start: usize, text: &str) -> Result<()> {
        let symbol = self.consumer.symbols().intern(text);
        self.token(kind, start, symbol.0.into())
    }

    /// Moves [`token`](Self::token) on.
    #[inline(never)]
    pub fn next(&mut self) {
        // Half of all tokens are punctuation right after the one before.
        if let Some(kind) = token::punctuation(self.peek(0)) {
            self.cursor.at += 1;
            self.token = Token { kind, span: self.span_from(self.cursor.at - 1), value: 0 };
        } else {
            self.search_or_fail();
        }
    }

    #[inline(never)]
    fn search_or_fail(&mut self) {
        if let Err(error) = self.search() {
            self.fail(error);
        }
    }

    /// Whatever failed has left the cursor where tokens can go on.
    #[cold]
    fn fail(&mut self, error: Error) {
        let value = std::mem::take(&mut self.hides_text).into();
        self.token = Token { kind: Kind::Error, span: self.span_from(self.cursor.at), value };
        self.error = Some(error);
    }

    /// There are no tokens after the current one.
    #[cold]
    pub fn halt(&mut self) {
        self.includers.clear();
        self.cursor.conditionals.clear();
        (self.cursor.at, self.is_halted) = (self.cursor.text.len(), true);
    }

    #[inline]
    fn search(&mut self) -> Result<()> {
        let mut at_line_start = self.cursor.at == 0;
        loop {
            self.cursor.at += scan::blanks(self.rest());
            let start = self.cursor.at;
            let kind = match self.peek(0) {
                b'\t' | b'\x0B' | b'\x0C' => {
                    self.cursor.at += 1;
                    continue;
                }
                b'\n' | b'\r' => {
                    self.cursor.at += 1;
                    at_line_start = true;
                    continue;
                }
                b'/' if self.skip_comment()? => continue,
                b'#' if at_line_start && self.directive()? => continue,
                0 if self.rest().is_empty() => {
                    if !self.leave_file()? {
                        return self.token(Kind::End, start, 0);
                    }
                    at_line_start = false;
                    continue;
                }
                b'0'..=b'9' if !self.digits_start_name() => return self.number(),
                b'-' | b'+' if self.peek(1).is_ascii_digit() => return self.number(),
                b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' => {
                    let word = self.take_name();
                    match token::keyword(word.as_bytes()) {
                        None => return self.text_token(Kind::Name, start, word),
                        Some(Kind::Include) => self.include(start).inspect_err(|_| self.hides_text = true)?,
                        Some(keyword) => return self.token(keyword, start, 0),
                    }
                    at_line_start = true;
                    continue;
                }
                b'"' => return self.string(),
                b'[' if self.peek(1) == b'{' => return self.code(),
                sigil @ (b'$' | b'!') if starts_name(self.peek(1)) => {
                    self.cursor.at += 1;
                    let word = self.take_name();
                    return self.text_token(
                        if sigil == b'$' { Kind::DagName } else { Kind::Operator },
                        start,
                        word,
                    );
                }
                b'.' if self.rest().starts_with(b"...") => {
                    self.cursor.at += 2;
                    Kind::Ellipsis
                }
                b'.' if self.peek(1) != b'.' => Kind::Dot,
                b'#' => Kind::Paste,
                b'-' => Kind::Minus,
                b'[' => Kind::OpenBracket,
                byte => token::punctuation(byte).ok_or_else(|| self.stray_character())?,
            };
            self.cursor.at += 1;
            return self.token(kind, start, 0);
        }
    }

    #[cold]
    fn stray_character(&mut self) -> Error {
        let at = self.cursor.at;
        let c = self.cursor.text[at..].chars().next().unwrap_or_default();
        // A stray byte is most likely Windows-1252 or Latin-1.
        let message = match td_source::text::stood_for(c).map_or(c, char::from) {
            '\u{201C}' | '\u{201D}' | '\u{201E}' | '\u{2018}' | '\u{2019}' | '\u{91}'..='\u{94}' => {
                "this is a curly quote; write strings with the straight quote `\"`".into()
            }
            '\u{A0}' | '\u{202F}' | '\u{2007}' => {
                "this is a no-break space; replace it with an ordinary space".into()
            }
            '\u{200B}'..='\u{200F}' | '\u{FEFF}' => "there is an invisible character here; delete it".into(),
            '\u{2010}'..='\u{2015}' | '\u{2212}' => "this is a typographic dash; write the plain `-`".into(),
            '\0' => "there is a NUL byte here; save the file as UTF-8 text".into(),
            '\'' => "strings take double quotes, not `'`".into(),
            '.' => "a range takes three dots, `...`".into(),
            '$' => "`$` must be followed by a name".into(),
            '!' => "`!` must be followed by an operator's name, as in `!not(x)`".into(),
            '+' | '*' | '/' | '&' | '|' => {
                format!("`{c}` is not an operator here; write `!add(a, b)` and the like")
            }
            c if c.is_ascii_graphic() => format!("`{c}` cannot appear outside strings and comments"),
            c => format!("the character U+{:04X} cannot appear outside strings and comments", u32::from(c)),
        };
        self.cursor.at += c.len_utf8();
        self.span_from(at).error(message).into()
    }

    fn skip_line(&mut self) {
        self.cursor.at += memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
    }

    /// At a `/`: skips the comment, if one starts here.
    #[inline(never)]
    fn skip_comment(&mut self) -> Result<bool> {
        match self.peek(1) {
            b'/' => self.skip_line(),
            b'*' => self.skip_block_comment()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        let start = self.cursor.at;
        let mut depth = 0;
        while let Some(ahead) = memchr::memchr2(b'/', b'*', self.rest()) {
            self.cursor.at += ahead;
            let change = match [self.peek(0), self.peek(1)] {
                [b'/', b'*'] => 1,
                [b'*', b'/'] => -1,
                _ => 0,
            };
            self.cursor.at += if change == 0 { 1 } else { 2 };
            depth += change;
            if depth == 0 {
                return Ok(());
            }
        }
        (self.cursor.at, self.hides_text) = (self.cursor.text.len(), true);
        bail!(
            self.span(start, start + 2),
            "this comment is never closed; each `/*` inside it needs a `*/` too"
        )
    }

    /// Whether the digits here begin a name such as `64bit`.
    fn digits_start_name(&self) -> bool {
        match self.rest() {
            [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit() => false,
            [b'0', b'b', b'0' | b'1', ..] => false,
            rest => rest.iter().find(|byte| !byte.is_ascii_digit()).is_some_and(|byte| starts_name(*byte)),
        }
    }

    #[inline(never)]
    fn number(&mut self) -> Result<()> {
        let start = self.cursor.at;
        let (kind, radix, prefix) = match self.rest() {
            [b'0', b'x', ..] => (Kind::Number, 16, 2),
            [b'0', b'b', ..] => (Kind::Binary, 2, 2),
            [b'-', ..] => (Kind::Negative, 10, 1),
            [b'+', ..] => (Kind::Number, 10, 1),
            _ => (Kind::Number, 10, 0),
        };
        self.cursor.at += prefix;
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        match u64::from_str_radix(digits, radix) {
            Ok(value) if kind != Kind::Negative => self.token(kind, start, value),
            Ok(value) if value <= 1 << 63 => self.token(kind, start, value.wrapping_neg()),
            _ => bail!(self.span_from(start), "this number does not fit in 64 bits"),
        }
    }

    #[inline(never)]
    fn string(&mut self) -> Result<()> {
        let start = self.cursor.at;
        self.cursor.at += 1;
        let mut unescaped = String::new();
        loop {
            let plain = self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
            let at = self.cursor.at;
            let escaped = match [self.peek(0), self.peek(1)] {
                [b'"', _] => {
                    self.cursor.at += 1;
                    if unescaped.is_empty() {
                        return self.text_token(Kind::Text, start, plain);
                    }
                    return self.text_token(Kind::Text, start, &(unescaped + plain));
                }
                [b'\\', quoted @ (b'\\' | b'\'' | b'"')] => quoted.into(),
                [b'\\', b'n'] => '\n',
                [b'\\', b't'] => '\t',
                [b'\\', _] => return Err(self.wrong_escape(at)),
                _ if plain.contains(['\u{201C}', '\u{201D}']) => {
                    bail!(self.span_from(start), "this string is not closed; a curly quote does not end it")
                }
                _ => bail!(self.span_from(start), "this string is not closed before the end of its line"),
            };
            unescaped.push_str(plain);
            unescaped.push(escaped);
            self.cursor.at += 2;
        }
    }

    /// Passes over the rest of the string.
    #[cold]
    fn wrong_escape(&mut self, at: usize) -> Error {
        while self.peek(0) == b'\\' {
            self.cursor.at += if matches!(self.peek(1), b'\\' | b'"') { 2 } else { 1 };
            self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
        }
        self.cursor.at += usize::from(self.peek(0) == b'"');
        let message = r#"a backslash in a string must start one of `\\`, `\"`, `\'`, `\n` and `\t`"#;
        self.span(at, at + 1).error(message).into()
    }

    #[inline(never)]
    fn code(&mut self) -> Result<()> {
        let start = self.cursor.at;
        self.cursor.at += 2;
        let rest = self.rest();
        let Some(length) = memchr::memchr_iter(b'}', rest).find(|at| rest.get(at + 1) == Some(&b']')) else {
            bail!(self.span(start, start + 2), "this code block is never closed by `}}]`");
        };
        let code = &self.cursor.text[self.cursor.at..][..length];
        self.cursor.at += length + 2;
        // llvm-tblgen takes braces two at a time, and so reads past this end.
        if (code.len() - code.trim_end_matches('}').len()) % 2 == 1 {
            self.warnings.push(Diagnostic::correction("code-block-end", self.span_from(self.cursor.at - 2)));
        }
        self.text_token(Kind::CodeText, start, code)
    }
}
