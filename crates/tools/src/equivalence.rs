//! Whether two generated files are equivalent. docs/verify.md states the rules.

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a [u8],
    line: usize,
}

/// The white space that ends a directive, and the white space after a macro's name.
const DIRECTIVE_END: &[u8] = b"\n";
const MACRO_GAP: &[u8] = b" ";

const CHECKS: [&[u8]; 4] = [b"assert", b"static_assert", b"LLVM_DEBUG", b"DEBUG_WITH_TYPE"];
const OWN_FUNCTIONS: [&[u8]; 8] = [
    b"MatchInstructionImpl",
    b"MatchOperandParserImpl",
    b"checkAsmTiedOperandConstraints",
    b"MnemonicSpellCheck",
    b"CheckMnemonic",
    b"decodeInstruction",
    b"printAliasInstr",
    b"verifyInstructionPredicates",
];

/// Words, literals and single punctuation marks, without comments.
#[derive(Clone, Default)]
struct Lexer<'a> {
    rest: &'a [u8],
    /// Counted from 0.
    line: usize,
    /// How many tokens the line has had, and the first two.
    count: usize,
    start: [&'a [u8]; 2],
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Lexer<'_> {
    /// The length of the string or character literal here, if it ends on this line.
    fn literal(&self) -> Option<usize> {
        let (quote, mut at) = (self.rest[0], 1);
        loop {
            at += match *self.rest.get(at)? {
                b'\n' => return None,
                b'\\' => 2,
                byte if byte == quote => return Some(at + 1),
                _ => 1,
            };
        }
    }

    fn line_length(&self) -> usize {
        let is_end = |at: &usize| !self.rest[..*at].ends_with(b"\\");
        memchr::memchr_iter(b'\n', self.rest).find(is_end).unwrap_or(self.rest.len())
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut follows_gap = false;
        loop {
            let (line, in_directive) = (self.line + 1, self.count > 0 && self.start[0] == b"#");
            let directive = if in_directive && self.count > 1 { self.start[1] } else { b"" };
            let (length, is_token) = match self.rest {
                [] | [b'\n', ..] if in_directive => {
                    self.count = 0;
                    return Some(Token { text: DIRECTIVE_END, line });
                }
                [] => return None,
                [b'\n', ..] => {
                    self.count = 0;
                    (1, false)
                }
                _ if directive == b"error" => (self.line_length(), false),
                [b'/', b'/', ..] => (self.line_length(), false),
                [b'/', b'*', body @ ..] => {
                    (memchr::memmem::find(body, b"*/").map_or(self.rest.len(), |at| at + 4), false)
                }
                [b'\\', b'\n', ..] => (2, false),
                [byte, ..] if byte.is_ascii_whitespace() => (1, false),
                _ if directive == b"define" && self.count == 3 && follows_gap => {
                    self.count += 1;
                    return Some(Token { text: MACRO_GAP, line });
                }
                [b'"' | b'\'', ..] => (self.literal().unwrap_or(1), true),
                rest => (rest.iter().take_while(|byte| is_word(**byte)).count().max(1), true),
            };
            let text;
            (text, self.rest) = self.rest.split_at(length);
            self.line += text.iter().filter(|byte| **byte == b'\n').count();
            if is_token {
                self.start.get_mut(self.count).into_iter().for_each(|slot| *slot = text);
                self.count += 1;
                return Some(Token { text, line });
            }
            follows_gap |= !text.starts_with(b"\\");
        }
    }
}

/// The tokens that must be equal.
struct Essence<'a> {
    lexer: Lexer<'a>,
    /// Tokens to give before any more are read, last first.
    pending: Vec<Token<'a>>,
    previous: &'a [u8],
}

impl<'a> Essence<'a> {
    fn eat(&mut self, text: &[u8]) -> bool {
        let mut ahead = self.lexer.clone();
        ahead.next().is_some_and(|token| token.text == text).then(|| self.lexer = ahead).is_some()
    }

    /// After an opening bracket: the tokens up to and with its closing one.
    fn inside(&mut self, open: &[u8], close: &[u8]) -> Vec<Token<'a>> {
        let mut depth = 1;
        let step = |lexer: &mut Lexer<'a>, depth: &mut i32| {
            lexer
                .next()
                .inspect(|token| *depth += i32::from(token.text == open) - i32::from(token.text == close))
        };
        std::iter::from_fn(|| if depth == 0 { None } else { step(&mut self.lexer, &mut depth) }).collect()
    }

    /// After a function's name: if its definition follows, queues the signature and the body's arrays.
    fn reduce_definition(&mut self) {
        let mut ahead = self.lexer.clone();
        let mut kept: Vec<Token> = Vec::new();
        let Some(end) = ahead.find(|token| {
            kept.push(*token);
            matches!(token.text, b";" | b"{" | b"}")
        }) else {
            return;
        };
        if !matches!(kept[..], [Token { text: b"(", .. }, .., Token { text: b")", .. }, _])
            || end.text != b"{"
        {
            return;
        }
        self.lexer = ahead;
        let body = self.inside(b"{", b"}");
        for statement in body.split_inclusive(|token| token.text == b";") {
            let position = |texts: &[&[u8]]| {
                statement
                    .windows(texts.len())
                    .position(|its| its.iter().map(|t| t.text).eq(texts.iter().copied()))
            };
            if let Some((start, _)) =
                position(&[b"static", b"const"]).zip(position(&[b"[", b"]", b"="])).filter(|(a, b)| a < b)
            {
                kept.extend(&statement[start..]);
            }
        }
        self.pending = kept.into_iter().chain(body.last().copied()).rev().collect();
    }

    fn next_with_commas(&mut self) -> Option<Token<'a>> {
        if let Some(token) = self.pending.pop() {
            return Some(token);
        }
        loop {
            let token = self.lexer.next()?;
            let word = token.text;
            if CHECKS.contains(&word) && self.eat(b"(") {
                self.inside(b"(", b")");
                self.eat(b";");
                continue;
            }
            let is_message = matches!(word, b"llvm_unreachable" | b"report_fatal_error")
                || word.starts_with(b"reportFatal") && word.ends_with(b"Error")
                || word == b"desc" && self.previous == b":";
            self.previous = word;
            if is_message && self.eat(b"(") {
                self.inside(b"(", b")");
            } else if OWN_FUNCTIONS.iter().any(|name| word.ends_with(name)) {
                self.reduce_definition();
            }
            return Some(token);
        }
    }
}

impl<'a> Iterator for Essence<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let token = self.next_with_commas()?;
        if token.text == b","
            && let Some(after) = self.next_with_commas()
        {
            if after.text == b"}" {
                return Some(after);
            }
            self.pending.push(after);
        }
        Some(token)
    }
}

/// The line in each file, counted from 1, where the two first part.
pub fn first_difference(files: [&[u8]; 2], is_cpp: bool) -> Option<[usize; 2]> {
    let tokens = |text| -> Box<dyn Iterator<Item = Token>> {
        if is_cpp {
            return Box::new(Essence {
                lexer: Lexer { rest: text, ..Lexer::default() },
                pending: Vec::new(),
                previous: b"",
            });
        }
        Box::new(
            text.split_inclusive(|byte| *byte == b'\n').zip(1..).map(|(text, line)| Token { text, line }),
        )
    };
    let [mut first, mut second] = files.map(tokens);
    let last_line = |text: &[u8]| memchr::memchr_iter(b'\n', text).count().max(1);
    loop {
        match [first.next(), second.next()] {
            [None, None] => return None,
            [Some(a), Some(b)] if a.text == b.text => {}
            pair => {
                return Some(
                    [0, 1].map(|side| pair[side].map_or_else(|| last_line(files[side]), |token| token.line)),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    fn difference(a: &str, b: &str) -> Option<[usize; 2]> {
        super::first_difference([a.as_bytes(), b.as_bytes()], true)
    }

    #[test]
    fn words_and_routines_may_differ() {
        for (a, b) in [
            ("int a[] = {1, 2, /* two */}; // x", "int a[]={1,\n2};"),
            ("#error one\nx", "#error \"two\"\nx"),
            ("#define A(x) \\\n  x\n", "#define A(x) x"),
            ("f(); assert(a && \")\"); g();", "f(); g();"),
            ("llvm_unreachable(\"a\"); cl::desc(\"b\")", "llvm_unreachable(x()); cl::desc()"),
            (
                "XCheckMnemonic(int a) { if (a) {} static const int T[] = {1,}; b; }",
                "XCheckMnemonic(int a) { static const int T[] = {1}; }",
            ),
        ] {
            assert_eq!(difference(a, b), None, "{a}");
        }
    }

    #[test]
    fn data_and_interfaces_may_not() {
        for (a, b) in [
            ("int a", "inta"),
            ("\"a // b\"", "\"a //b\""),
            ("#define A (x)", "#define A(x)"),
            ("#if A\nB", "#if A B"),
            ("decodeInstruction(a); f(1)", "decodeInstruction(a); f(2)"),
            ("decodeInstruction(int a) {}", "decodeInstruction(long a) {}"),
            (
                "printAliasInstr() { static const int T[] = {1}; }",
                "printAliasInstr() { static const int T[] = {2}; }",
            ),
            ("a", "a b"),
        ] {
            assert!(difference(a, b).is_some(), "{a}");
        }
        assert_eq!(difference("{1,\n2}", "/*\n\n*/{1,\n3}"), Some([2, 4]));
    }
}
