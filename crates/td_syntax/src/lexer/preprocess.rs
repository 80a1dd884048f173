//! Includes, `#define` and conditional regions.

use serde::{Deserialize, Serialize};
use td_source::{Diagnostic, Found, MAX_SOURCE_BYTES, Result, Span, bail, text};

use super::{Cursor, Lexer, continues_name, starts_name};
use crate::{MAX_INCLUDE_DEPTH, MAX_INCLUDES};

#[derive(Clone, Serialize, Deserialize)]
pub struct Conditional {
    /// The `#ifdef`, or its `#else` once that is passed.
    span: Span,
    taken: bool,
    seen_else: bool,
    /// Whether the text around it is read.
    outer_live: bool,
}

impl<'a> Lexer<'a> {
    pub fn start(&mut self, main: Found, defines: &'a [String]) -> Result<()> {
        self.cursor = self.open(main, None)?;
        for name in defines {
            if !name.bytes().next().is_some_and(starts_name) || !name.bytes().all(continues_name) {
                let why =
                    if name.contains('=') { "macros have no values" } else { "it must be an identifier" };
                return Err(
                    Diagnostic::error(None, format!("`-D{name}` does not name a macro: {why}")).into()
                );
            }
            self.define(name);
        }
        Ok(())
    }

    /// Whether the macro is new.
    fn define(&mut self, name: &'a str) -> bool {
        let earlier = self.macros.len();
        *self.macros.entry(name).or_insert(earlier) == earlier
    }

    pub(super) fn open(
        &mut self,
        Found { path, bytes }: Found,
        included_at: Option<Span>,
    ) -> Result<Cursor<'a>> {
        if self.sources.bytes() + bytes.len() > MAX_SOURCE_BYTES {
            let message =
                format!("with `{path}`, the description passes the limit of {} MB", MAX_SOURCE_BYTES >> 20);
            self.halt();
            return Err(Diagnostic::error(included_at, message).into());
        }
        let file = match text::of_file(bytes) {
            Ok(text) => self.sources.add(path, text, included_at),
            Err(why) => {
                let start = self.sources.add(path, String::new(), included_at).start;
                bail!(Span { start, end: start }, "{why}");
            }
        };
        let (text, base) = (self.texts.alloc(file.text.clone()), file.start);
        Ok(Cursor { text, at: 0, base, conditionals: Vec::new() })
    }

    /// After the keyword `include`: enters the file.
    #[cold]
    pub(super) fn include(&mut self, keyword_start: usize) -> Result<()> {
        self.note_crossing(keyword_start);
        let (keyword, before) = (self.span_from(keyword_start), self.token);
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if self.peek(0) != b'/' || !self.skip_comment()? {
                break;
            }
        }
        if self.peek(0) != b'"' {
            bail!(keyword, "`include` must be followed by a file name in double quotes");
        }
        self.string()?;
        let (span, name) = (keyword.to(self.token.span), self.consumer.symbols().get(self.token.symbol()));
        let found = match self.files.find(name) {
            Ok(Some(found)) => found,
            Ok(None) => match self.files.other_spelling(name) {
                Some(other) if name.contains('\\') => {
                    bail!(span, "cannot find `{name}`; write `{other}`, since only `/` parts folders here")
                }
                Some(other) => {
                    bail!(span, "cannot find `{name}`; did you mean `{other}`, which differs only in case?")
                }
                None => {
                    bail!(span, "cannot find `{name}` in the working folder or on the include path (`-I`)")
                }
            },
            Err(error) => bail!(span, "cannot read `{name}`: {error}"),
        };
        if self.includers.len() >= MAX_INCLUDE_DEPTH {
            let file_at =
                |cursor: &Cursor| self.sources.file_of(Span { start: cursor.base, end: cursor.base });
            let is_cycle = self.includers.iter().any(|cursor| file_at(cursor).path() == found.path);
            let name = name.to_owned();
            self.halt();
            if is_cycle {
                bail!(span, "`{name}` includes itself without end; guard it with `#ifndef`");
            }
            bail!(span, "includes are nested more than {MAX_INCLUDE_DEPTH} deep");
        }
        if self.sources.files().len() > MAX_INCLUDES {
            self.halt();
            bail!(span, "the description runs more than {MAX_INCLUDES} includes");
        }
        let inner = self.open(found, Some(span))?;
        self.token = before;
        self.includers.push(std::mem::replace(&mut self.cursor, inner));
        Ok(())
    }

    /// At the end of a file: returns to the one that included it, if there is one.
    #[cold]
    pub(super) fn leave_file(&mut self) -> Result<bool> {
        if let Some(open) = self.cursor.conditionals.pop() {
            self.cursor.conditionals.clear();
            self.hides_text = true;
            bail!(open.span, "this conditional has no `#endif` in its file");
        }
        self.note_crossing(self.cursor.at);
        Ok(self.includers.pop().map(|outer| self.cursor = outer).is_some())
    }

    fn is_live(&self) -> bool {
        self.cursor.conditionals.last().is_none_or(|open| open.outer_live && open.taken)
    }

    /// At a `#` that starts a line: obeys the directive, if it is one, and skips any text that it disables.
    #[cold]
    pub(super) fn directive(&mut self) -> Result<bool> {
        let mut result = self.obey_directive();
        if result.is_err() {
            self.skip_line();
        }
        while !self.is_live() && !self.rest().is_empty() {
            if let Err(error) = self.skip_disabled_line() {
                result = result.and(Err(error));
                self.skip_line();
            }
        }
        result.inspect_err(|_| self.hides_text = true)
    }

    /// Then obeys any directive on the next.
    fn skip_disabled_line(&mut self) -> Result<bool> {
        self.skip_line();
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if !self.rest().starts_with(b"/*") {
                break;
            }
            self.skip_block_comment()?;
        }
        Ok(self.peek(0) == b'#' && self.obey_directive()?)
    }

    /// At a `#`: the directive's word, if one follows.
    pub(super) fn directive_here(&self) -> Option<&'static str> {
        let is_here = |word: &&str| {
            let after = self.rest()[1..].strip_prefix(word.as_bytes());
            matches!(after, Some([] | [b' ' | b'\t' | b'\n' | b'\r', ..] | [b'/', b'/' | b'*', ..]))
        };
        ["ifdef", "ifndef", "else", "endif", "define"].into_iter().find(is_here)
    }

    fn obey_directive(&mut self) -> Result<bool> {
        let (start, live) = (self.cursor.at, self.is_live());
        let Some(word) = self.directive_here().filter(|word| live || *word != "define") else {
            return Ok(false);
        };
        self.cursor.at += 1 + word.len();
        let span = self.span_from(start);
        self.first_directive.get_or_insert(span.start);
        match (word, self.cursor.conditionals.last_mut()) {
            ("else" | "endif", None) => {
                bail!(span, "this `#{word}` has no `#ifdef` or `#ifndef` in its file")
            }
            ("else", Some(open)) if open.seen_else => {
                return Err(span
                    .error("this is a second `#else`")
                    .note(open.span, "the first is here")
                    .into());
            }
            ("else", Some(open)) => {
                *open = Conditional { span, taken: !open.taken, seen_else: true, ..*open }
            }
            ("endif", _) => _ = self.cursor.conditionals.pop(),
            _ => self.directive_with_macro(word, span)?,
        }
        loop {
            self.take_while(|byte| matches!(byte, b' ' | b'\t'));
            match self.peek(0) {
                b'/' if self.skip_comment()? => {}
                b'\n' | b'\r' => return Ok(true),
                _ if self.rest().is_empty() => return Ok(true),
                _ => bail!(
                    self.span_from(self.cursor.at),
                    "only a comment may follow on the line of `#{word}`"
                ),
            }
        }
    }

    fn directive_with_macro(&mut self, word: &str, span: Span) -> Result<()> {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
        if !starts_name(self.peek(0)) {
            bail!(span, "`#{word}` must be followed by a macro's name");
        }
        let name = self.take_name();
        if word != "define" {
            let taken = self.macros.contains_key(name) == (word == "ifdef");
            let outer_live = self.is_live();
            self.cursor.conditionals.push(Conditional { span, taken, seen_else: false, outer_live });
        } else if !self.define(name) {
            self.warnings.push(Diagnostic::warning(span, format!("the macro `{name}` is already defined")));
        }
        Ok(())
    }
}
