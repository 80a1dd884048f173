//! Assembly strings that hold several syntaxes: `mov{l|} {$a, $b|$b, $a}`.

use std::borrow::Cow;

use records::Record;
use source::Result;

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
        result.push_str(rest[open + 1..close].split('|').nth(variant).unwrap_or(""));
        rest = &rest[close + 1..];
        next = find_group(rest);
    }
    result.push_str(rest);
    Some(Cow::Owned(result))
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
