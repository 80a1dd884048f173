//! Assembly strings that hold several syntaxes: `mov{l|} {$a, $b|$b, $a}`.

use std::borrow::Cow;

use td_records::Record;
use td_source::{Diagnostic, Result};

use crate::Models;

/// Replaces each `{...|...}` by its `variant`th part, or by nothing if it has too few. `owner` is for errors.
pub fn select_variant<'a>(owner: Record, text: &'a str, variant: usize) -> Result<Cow<'a, str>> {
    select(text, variant).ok_or_else(|| {
        let message = format!("a `{{` is never closed in the assembly string \"{}\"", text.escape_debug());
        owner
            .field_error("AsmString", message)
            .note(None, "write `\\\\{` for a brace that is part of the syntax")
            .into()
    })
}

/// Which choice of a `{a|b}` an `AsmWriter` or an `AsmParserVariant` takes.
pub fn variant_of(syntax: Record) -> Result<usize> {
    Ok(crate::bounded::int_within(syntax, "Variant", 0..=i32::MAX.into())? as usize)
}

fn select(text: &str, variant: usize) -> Option<Cow<'_, str>> {
    let Some(first) = find_group(text) else { return Some(Cow::Borrowed(text)) };
    let mut result = String::with_capacity(text.len());
    let (mut rest, mut next) = (text, Some(first));
    while let Some(open) = next {
        let close = open + find_close(&rest.as_bytes()[open..])?;
        result.push_str(&rest[..open]);
        result.push_str(choices(&rest[open + 1..close]).nth(variant).unwrap_or(""));
        rest = &rest[close + 1..];
        next = find_group(rest);
    }
    result.push_str(rest);
    Some(Cow::Owned(result))
}

/// The parts of a group's inside. `\|` is a bar of the syntax.
fn choices(group: &str) -> impl Iterator<Item = &str> {
    let mut escaped = false;
    group.split(move |character| {
        let parts = character == '|' && !escaped;
        escaped = character == '\\' && !escaped;
        parts
    })
}

/// Reports an assembly string in which llvm-tblgen takes an escaped bar for the end of a choice.
pub fn note_escaped_bar(models: &Models, owner: Record, text: &str) {
    let mut rest = if text.contains('\\') { text } else { "" };
    while let Some((open, length)) =
        find_group(rest).and_then(|at| Some((at, find_close(&rest.as_bytes()[at..])?)))
    {
        let group = &rest[open + 1..open + length];
        if choices(group).any(|choice| choice.contains('|')) {
            return models.warn(Diagnostic::correction("escaped-bar", owner.span()));
        }
        rest = &rest[open + length + 1..];
    }
}

/// A `{` that is neither escaped nor part of `${name}`.
fn find_group(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    (0..bytes.len()).find(|&at| bytes[at] == b'{' && !matches!(bytes[..at], [.., b'$' | b'\\']))
}

fn find_close(group: &[u8]) -> Option<usize> {
    let mut depth = 1;
    (1..group.len()).find(|&at| {
        match group[at] {
            b'{' => depth += 1,
            b'}' if group[at - 1] != b'\\' => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::select;

    #[test]
    fn picks_one_part_of_each_group() {
        let text = r"mov{l} {${a}, $b|$b, ${a}} \{k\}";
        assert_eq!(select(text, 0).unwrap(), r"movl ${a}, $b \{k\}");
        assert_eq!(select(text, 1).unwrap(), r"mov $b, ${a} \{k\}");
        assert_eq!(select("mov{l", 0), None);
    }
}
