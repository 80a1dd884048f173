//! Assembly strings, as text and operands.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    Text(&'a str),
    /// `$name`, `${name}` or `${name:modifier}`.
    Operand(&'a str),
}

pub fn parts(mut text: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        let (part, length) = match text.as_bytes() {
            [] => return None,
            [b'\\' | b'$', b'$', ..] => (Part::Text("$"), 2),
            [b'$', b'{', ..] => {
                let end = text.find('}').unwrap_or(text.len());
                (Part::Operand(text[2..end].split(':').next()?), text.len().min(end + 1))
            }
            [b'$', rest @ ..] => {
                let end = 1 + rest.iter().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_').count();
                (Part::Operand(&text[1..end]), end)
            }
            _ => {
                let next = text.char_indices().skip(1).find(|it| matches!(it.1, '$' | '\\'));
                let end = next.map_or(text.len(), |it| it.0);
                (Part::Text(&text[..end]), end)
            }
        };
        text = &text[length..];
        Some(part)
    })
}

pub fn operand_names(text: &str) -> impl Iterator<Item = &str> {
    parts(text).filter_map(|part| if let Part::Operand(name) = part { Some(name) } else { None })
}

/// The text with each operand replaced, and one blank for any run of them.
pub fn normalized(text: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let whole: String = parts(text)
        .map(|part| match part {
            Part::Text(text) => text.replace(',', " , "),
            Part::Operand(name) => format!("${{{}}}", replace(name)),
        })
        .collect();
    itertools::join(whole.split_whitespace(), " ")
}

/// The first word.
pub fn mnemonic(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

/// The first word, up to any operand or variant in it.
pub fn stem(text: &str) -> &str {
    mnemonic(text).split(['$', '{']).next().unwrap_or_default()
}
