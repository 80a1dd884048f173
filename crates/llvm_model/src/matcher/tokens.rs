//! Splits an assembly string into the pieces that the target's parser will hand to the matcher.

use td_records::Record;
use td_source::Result;

use crate::instructions::variant_of;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    /// Starts a new token, and is part of it.
    Break,
    /// A token by itself.
    Single,
    Separator,
}

/// A def of class `AsmParserVariant`.
pub struct Syntax<'r> {
    pub number: usize,
    pub name: &'r str,
    pub register_prefix: &'r str,
    pub comment_start: &'r str,
    /// By ASCII code.
    roles: [Role; 128],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Whether nothing is glued to it, so that it may name a register.
    pub isolated: bool,
}

impl<'a> Token<'a> {
    /// The name in `$name` or `${name}`. `$1` is plain text.
    pub fn operand_name(self) -> Option<&'a str> {
        let name = self
            .text
            .strip_prefix('$')
            .filter(|name| !name.starts_with(|first: char| first.is_ascii_digit()))?;
        Some(name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name))
    }
}

impl<'r> Syntax<'r> {
    pub fn read(def: Record<'r>) -> Result<Self> {
        let mut roles = [Role::Plain; 128];
        let fields = [
            ("SeparatorCharacters", Role::Separator),
            ("TokenizingCharacters", Role::Single),
            ("BreakCharacters", Role::Break),
        ];
        for (field, role) in fields {
            def.string(field)?.bytes().filter(u8::is_ascii).for_each(|byte| roles[usize::from(byte)] = role);
        }
        Ok(Syntax {
            number: variant_of(def)?,
            name: def.string("Name")?,
            register_prefix: def.string("RegisterPrefix")?,
            comment_start: def.string("CommentDelimiter")?,
            roles,
        })
    }

    /// The error completes "the assembly string ...".
    pub fn split<'a>(&self, text: &'a str) -> Result<Vec<Token<'a>>, &'static str> {
        let mut splitter =
            Splitter { text, tokens: Vec::with_capacity(16), start: 0, open: false, isolated: true };
        let mut at = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            let mut next = at + 1;
            match (self.roles.get(usize::from(byte)).unwrap_or(&Role::Plain), byte) {
                (Role::Break, _) => {
                    splitter.close(at, false);
                    splitter.open = true;
                }
                (Role::Single, _) => {
                    splitter.close(at, true);
                    splitter.add(at, next);
                    splitter.isolated = true;
                }
                (Role::Separator, _) => {
                    splitter.close(at, true);
                    (splitter.start, splitter.isolated) = (next, true);
                }
                (Role::Plain, b'\\') => {
                    splitter.close(at, false);
                    next += text[next..].chars().next().ok_or("ends with a backslash")?.len_utf8();
                    splitter.add(at + 1, next);
                }
                (Role::Plain, b'$') => {
                    splitter.close(at, true);
                    splitter.start = at;
                    if text[next..].starts_with('{') {
                        next += text[next..].find('}').ok_or("has a `${` without a `}`")? + 1;
                        splitter.add(at, next);
                    }
                }
                (Role::Plain, _) => splitter.open = true,
            }
            at = next;
        }
        splitter.close(text.len(), true);
        Ok(splitter.tokens)
    }
}

struct Splitter<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// Where the next token starts.
    start: usize,
    /// Whether a token is under way.
    open: bool,
    isolated: bool,
}

impl Splitter<'_> {
    fn add(&mut self, start: usize, end: usize) {
        self.tokens.push(Token { text: &self.text[start..end], isolated: self.isolated });
        (self.start, self.open, self.isolated) = (end, false, false);
    }

    /// Ends the token under way. `cleanly` is false if what follows is glued to it.
    fn close(&mut self, end: usize, cleanly: bool) {
        if self.open {
            self.isolated &= cleanly;
            self.add(self.start, end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_at_each_kind_of_character() {
        let mut roles = [Role::Plain; 128];
        for (character, role) in
            [(' ', Role::Separator), ('[', Role::Single), (']', Role::Single), ('.', Role::Break)]
        {
            roles[character as usize] = role;
        }
        let syntax = Syntax { number: 0, name: "", register_prefix: "", comment_start: "", roles };
        let tokens = syntax.split(r"ld.w ${d}x [sp] \{$$a").unwrap();
        let shown: Vec<_> =
            tokens.iter().map(|its| format!("{}{}", its.text, if its.isolated { "!" } else { "" })).collect();
        assert_eq!(shown, ["ld", ".w", "${d}!", "x", "[!", "sp!", "]", "{!", "$a"]);
    }
}
