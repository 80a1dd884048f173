//! Conditions, macros and includes, for headers and for the `.def` files that list calls of a macro.

use std::collections::{BTreeSet, HashMap};

use td_source::{Error, FileSystem, Found, Result, text};
use typed_arena::Arena;

use super::expression::evaluate;
use super::tokens::{
    Kind, Token, directive_length, group_length, included_name, spells, split_at_commas, tokenize,
};

/// How deep macros or includes may nest.
const MOST_NESTING: usize = 32;
/// How many tokens the macros and includes of one file may add.
const MOST_TOKENS: usize = 1 << 20;

enum Macro<'a> {
    /// The one whose calls are being listed.
    Listed,
    /// One with parameters that expands to nothing.
    Ignored,
    /// Any other with parameters.
    Function,
    Object(Vec<Token<'a>>),
}

pub struct Call<'a> {
    pub name: Token<'a>,
    pub arguments: Vec<Vec<Token<'a>>>,
}

impl<'a> Call<'a> {
    /// The call that `tokens` starts with, and its length.
    pub fn parse(tokens: &[Token<'a>]) -> Result<(Self, usize)> {
        let name = tokens[0];
        let length = group_length(&tokens[1..]).filter(|_| tokens[1].text == "(");
        let length = length.ok_or_else(|| name.unreadable(format!("`{}` needs `(` and `)`", name.text)))?;
        let inner = &tokens[2..length];
        if let Some(directive) = inner.iter().find(|token| token.kind == Kind::Directive) {
            return Err(directive.unreadable(format!("a directive stands inside `{}`", name.text)));
        }
        Ok((Call { name, arguments: split_at_commas(inner).map(<[_]>::to_vec).collect() }, length + 1))
    }

    /// The first `N` arguments, which must be names, of a call that must have `count`.
    pub fn names<const N: usize>(&self, count: usize) -> Result<[String; N]> {
        if self.arguments.len() != count {
            return Err(self.name.unreadable(format!("`{}` takes {count} argument(s)", self.name.text)));
        }
        let is_name = |argument: &Vec<Token>| matches!(argument[..], [Token { kind: Kind::Word, .. }]);
        match self.arguments[..N].iter().position(|argument| !is_name(argument)) {
            Some(at) => Err(self.name.unreadable(format!("argument {} is not a name", at + 1))),
            None => Ok(std::array::from_fn(|at| self.arguments[at][0].text.to_owned())),
        }
    }
}

struct Conditional<'a> {
    start: Token<'a>,
    is_active: bool,
    /// Whether no later branch can be taken.
    is_decided: bool,
}

pub struct Preprocessor<'a> {
    texts: &'a Arena<String>,
    /// `None` for a header, whose includes are too many to follow.
    includes: Option<&'a dyn FileSystem>,
    macros: HashMap<&'a str, Macro<'a>>,
    /// The names that a directive has defined or undefined, so that the compiler's flags no longer decide.
    known: BTreeSet<&'a str>,
    tokens_left: usize,
    calls: Vec<Call<'a>>,
    code: Vec<Token<'a>>,
    /// Each test of a macro that was taken to be undefined.
    pub assumptions: Vec<Token<'a>>,
    /// The words in the branches that were not taken.
    pub inactive: BTreeSet<&'a str>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(texts: &'a Arena<String>, includes: Option<&'a dyn FileSystem>) -> Self {
        let (macros, known, calls, code, assumptions, inactive) = Default::default();
        let tokens_left = MOST_TOKENS;
        Preprocessor { texts, includes, macros, known, tokens_left, calls, code, assumptions, inactive }
    }

    pub fn tokenize(&self, Found { path, bytes }: Found) -> Result<Vec<Token<'a>>> {
        let text =
            text::of_listing(bytes).map_err(|why| Error::unplaced(format!("cannot read `{path}`: {why}")))?;
        Ok(tokenize(self.texts.alloc(path), self.texts.alloc(text)))
    }

    /// A header's code, without its directives and with its plain macros expanded.
    pub fn header(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        if let [_, test, guard, ..] = tokens
            && test.text == "ifndef"
        {
            self.known.insert(guard.text);
        }
        self.run(tokens, 0)?;
        match self.assumptions.first() {
            Some(name) => Err(name.unreadable(format!("another header may define `{}`", name.text))),
            None => Ok(std::mem::take(&mut self.code)),
        }
    }

    pub fn ignore(&mut self, name: &'a str) {
        self.macros.insert(name, Macro::Ignored);
    }

    /// Includes a `.def` file once more, with `name` defined, and gives its calls. The file may hold nothing else.
    pub fn list(&mut self, tokens: &[Token<'a>], name: &'a str) -> Result<Vec<Call<'a>>> {
        self.macros.insert(name, Macro::Listed);
        self.run(tokens, 0)?;
        self.macros.entry(name).and_modify(|its| *its = Macro::Ignored);
        match self.code.first() {
            Some(stray) => {
                Err(stray.unreadable(format!("`{}` is none of the list's own macros", stray.text)))
            }
            None => Ok(std::mem::take(&mut self.calls)),
        }
    }

    /// What the macro without parameters stands for, if there is one.
    pub fn expansion(&mut self, name: &str) -> Result<Option<Vec<Token<'a>>>> {
        let Some(Macro::Object(body)) = self.macros.get(name) else { return Ok(None) };
        let mut expanded = Vec::new();
        body.clone().iter().try_for_each(|token| self.expand(token, 1, &mut expanded))?;
        Ok(Some(expanded))
    }

    fn spend(&mut self, tokens: usize, depth: usize, place: &Token) -> Result<()> {
        let left = self.tokens_left.checked_sub(tokens + 1).filter(|_| depth < MOST_NESTING);
        self.tokens_left = left.ok_or_else(|| place.unreadable("its macros or includes have no end"))?;
        Ok(())
    }

    fn expand(&mut self, token: &Token<'a>, depth: usize, out: &mut Vec<Token<'a>>) -> Result<()> {
        let Some(Macro::Object(body)) = self.macros.get(token.text) else {
            out.push(*token);
            return Ok(());
        };
        let body = body.clone();
        self.spend(body.len(), depth, token)?;
        body.iter().try_for_each(|token| self.expand(token, depth + 1, out))
    }

    fn run(&mut self, mut tokens: &[Token<'a>], depth: usize) -> Result<()> {
        let mut open: Vec<Conditional> = Vec::new();
        while let Some(first) = tokens.first() {
            let length = if first.kind == Kind::Directive {
                let length = directive_length(tokens);
                self.note_default(tokens, length);
                self.directive(&tokens[..length], &mut open, depth)?;
                length
            } else if open.last().is_some_and(|innermost| !innermost.is_active) {
                self.inactive.insert(first.text);
                1
            } else if let Some(its @ (Macro::Listed | Macro::Ignored)) = self.macros.get(first.text) {
                let (call, length) = Call::parse(tokens)?;
                self.calls.extend(matches!(its, Macro::Listed).then_some(call));
                length
            } else {
                let mut code = std::mem::take(&mut self.code);
                self.expand(first, 0, &mut code)?;
                self.code = code;
                1
            };
            tokens = &tokens[length..];
        }
        open.pop().map_or(Ok(()), |unclosed| Err(unclosed.start.unreadable("its `#endif` is missing")))
    }

    /// `#ifndef F` before `#define F(x)` gives a list's macro a default, and is no switch of the build.
    fn note_default(&mut self, tokens: &[Token<'a>], length: usize) {
        if let [_, test, name, _] = tokens[..length]
            && test.text == "ifndef"
            && spells(&tokens[length..], &["#", "define", name.text, "("])
            && tokens[length + 3].is_joined
        {
            self.known.insert(name.text);
        }
    }

    fn directive(&mut self, line: &[Token<'a>], open: &mut Vec<Conditional<'a>>, depth: usize) -> Result<()> {
        let [_, keyword, operands @ .., _] = line else { return Ok(()) };
        let is_active = open.last().is_none_or(|innermost| innermost.is_active);
        let unopened = || keyword.unreadable(format!("this `#{}` has no `#if`", keyword.text));
        match (keyword.text, operands) {
            ("if" | "ifdef" | "ifndef", _) => {
                let is_taken = is_active && self.holds(keyword, operands)?;
                open.push(Conditional {
                    start: *keyword,
                    is_active: is_taken,
                    is_decided: is_taken || !is_active,
                });
            }
            ("elif" | "elifdef" | "elifndef" | "else", _) => {
                let innermost = open.last_mut().ok_or_else(unopened)?;
                innermost.is_active = !innermost.is_decided && self.holds(keyword, operands)?;
                innermost.is_decided |= innermost.is_active;
            }
            ("endif", _) => _ = open.pop().ok_or_else(unopened)?,
            _ if !is_active => {}
            ("define", [name, body @ ..]) => {
                let defined = match body {
                    [open, ..] if open.text != "(" || !open.is_joined => Macro::Object(body.to_vec()),
                    [] => Macro::Object(Vec::new()),
                    _ if group_length(body) == Some(body.len()) => Macro::Ignored,
                    _ => Macro::Function,
                };
                if let Some(Macro::Listed) = self.macros.insert(name.text, defined) {
                    return Err(name.unreadable(format!("it redefines `{}`", name.text)));
                }
            }
            ("undef", [name]) => {
                self.macros.remove(name.text);
                self.known.insert(name.text);
            }
            ("include", _) => self.include(line, depth)?,
            ("pragma" | "warning", _) if self.includes.is_none() || keyword.text == "warning" => {}
            (other, _) => return Err(keyword.unreadable(format!("it reaches this `#{other}`"))),
        }
        Ok(())
    }

    fn include(&mut self, line: &[Token<'a>], depth: usize) -> Result<()> {
        let (Some(files), place) = (self.includes, &line[0]) else { return Ok(()) };
        let name =
            included_name(line).ok_or_else(|| place.unreadable("only `#include \"FILE\"` is followed"))?;
        let beside =
            place.path.rfind(std::path::is_separator).map(|at| format!("{}{name}", &place.path[..=at]));
        let found = beside.as_deref().into_iter().chain([name]).find_map(|name| files.find(name).transpose());
        let found = found.ok_or_else(|| place.unreadable(format!("`{name}` is not on the include path")))?;
        let tokens = self.tokenize(found.map_err(|error| place.unreadable(format!("`{name}`: {error}")))?)?;
        self.spend(tokens.len(), depth, place)?;
        self.run(&tokens, depth + 1)
    }

    fn is_defined(&mut self, name: &Token<'a>) -> bool {
        let is_defined = self.macros.contains_key(name.text);
        self.assumptions.extend((!is_defined && !self.known.contains(name.text)).then_some(*name));
        is_defined
    }

    fn holds(&mut self, keyword: &Token<'a>, mut operands: &[Token<'a>]) -> Result<bool> {
        match (keyword.text, operands) {
            ("else", _) => return Ok(true),
            ("ifdef" | "elifdef", [name]) => return Ok(self.is_defined(name)),
            ("ifndef" | "elifndef", [name]) => return Ok(!self.is_defined(name)),
            ("if" | "elif", _) => {}
            _ => return Err(keyword.unreadable(format!("`#{}` takes one name", keyword.text))),
        }
        let mut expanded = Vec::new();
        while let [first, rest @ ..] = operands {
            let tested = match rest {
                _ if first.text != "defined" => None,
                [open, name, close, rest @ ..] if open.text == "(" && close.text == ")" => Some((name, rest)),
                _ => rest.split_first(),
            };
            operands = tested.map_or(rest, |(_, rest)| rest);
            match tested {
                Some((name, _)) => {
                    let text = if self.is_defined(name) { "1" } else { "0" };
                    expanded.push(Token { kind: Kind::Number, text, ..*name });
                }
                None => self.expand(first, 0, &mut expanded)?,
            }
        }
        let mut undefined = |name: &Token<'a>| {
            self.is_defined(name);
            Ok(0)
        };
        Ok(evaluate(&expanded, keyword, &mut undefined)? != 0)
    }
}
