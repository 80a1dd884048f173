//! The values of named constants and of enumerators.

use std::collections::HashMap;
use std::ops::Range;

use td_source::{Error, Result};

use super::expression::evaluate;
use super::tokens::{Kind, Token, group_length, spells, split_at_commas};

pub type Enumerators = HashMap<String, u64>;

pub fn lacks(path: &str, name: &str) -> Error {
    Error::unplaced(format!("cannot read `{path}` with certainty: it does not define `{name}` as plain data"))
}

/// Where the enumerators of the first `enum` that starts with the texts `head` stand.
pub fn enum_body(code: &[Token], head: &[&str]) -> Option<Range<usize>> {
    let bodies = (0..code.len()).filter(|&at| spells(&code[at..], head)).filter_map(|at| {
        let open = at + code[at..].iter().position(|token| matches!(token.text, "{" | ";"))?;
        Some(open + 1..open + group_length(&code[open..])? - 1)
    });
    bodies.into_iter().next()
}

pub fn enumerator(known: &Enumerators, name: &Token) -> Result<u64> {
    known
        .get(name.text)
        .copied()
        .ok_or_else(|| name.unreadable(format!("`{}` has no known value", name.text)))
}

pub fn enumerators(body: &[Token]) -> Result<Enumerators> {
    let (mut known, mut next) = (Enumerators::new(), 0);
    for entry in split_at_commas(body) {
        let (name, value) = match entry {
            [] => continue,
            [name] if name.kind == Kind::Word => (name, next),
            [name, equals, value @ ..] if equals.text == "=" => {
                (name, evaluate(value, equals, &mut |name| enumerator(&known, name))?)
            }
            [first, ..] => return Err(first.unreadable(format!("`{}` is no plain enumerator", first.text))),
        };
        known.insert(name.text.into(), value);
        next = value.saturating_add(1);
    }
    Ok(known)
}

/// The value of the constant that `code` declares once, from numbers and constants before it.
pub fn constant(code: &[Token], name: &str) -> Option<Result<u64>> {
    let mut values: HashMap<&str, Result<u64>> = HashMap::new();
    for at in (1..code.len()).filter(|&at| code[at].text == "=" && code[at - 1].kind == Kind::Word) {
        let (declared, rest) = (&code[at - 1], &code[at + 1..]);
        let end =
            rest.iter().position(|token| matches!(token.text, ";" | "," | "}" | "=")).unwrap_or(rest.len());
        let value = evaluate(&rest[..end], declared, &mut |used| {
            let unknown = || Err(used.unreadable(format!("`{}` has no known value", used.text)));
            values.get(used.text).cloned().unwrap_or_else(unknown)
        });
        let twice = || Err(declared.unreadable(format!("`{}` gets a second value", declared.text)));
        values.entry(declared.text).and_modify(|earlier| *earlier = twice()).or_insert(value);
    }
    values.remove(name)
}
