//! The text of an operand, with holes for its values: `{x1}({x})`.

use serde::Deserialize;

use super::expression::Expression;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// A register by its name, and a number in decimal.
    Plain,
    Hexadecimal,
    /// With its sign, also if that is `+`.
    Signed,
    Character,
}

#[derive(Clone, Debug)]
pub enum Hole {
    Text(String),
    Value(Style, Expression),
    /// The entry of a list of names.
    Name(String, Expression),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(pub Vec<Hole>);

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (mut holes, mut plain, mut rest) = (Vec::new(), String::new(), text.as_str());
        while let Some(first) = rest.chars().next() {
            rest = &rest[first.len_utf8()..];
            if !matches!(first, '{' | '}') {
                plain.push(first);
            } else if let Some(after) = rest.strip_prefix(first) {
                plain.push(first);
                rest = after;
            } else if let Some((inside, after)) = rest.split_once('}').filter(|_| first == '{') {
                holes.extend((!plain.is_empty()).then(|| Hole::Text(std::mem::take(&mut plain))));
                holes.push(hole(inside.trim())?);
                rest = after;
            } else {
                return Err(format!("`{text}` has a lone `{first}`; write `{first}{first}` to print one"));
            }
        }
        holes.extend((!plain.is_empty()).then_some(Hole::Text(plain)));
        Ok(Template(holes))
    }
}

fn hole(inside: &str) -> Result<Hole, String> {
    if let Some((list, index)) = inside.strip_suffix(']').and_then(|rest| rest.split_once('[')) {
        return Ok(Hole::Name(list.trim().into(), index.to_owned().try_into()?));
    }
    let styles = [("hex(", Style::Hexadecimal), ("plus(", Style::Signed), ("char(", Style::Character)];
    let styled = styles
        .iter()
        .find_map(|&(start, style)| Some((style, inside.strip_prefix(start)?.strip_suffix(')')?)));
    let (style, value) = styled.unwrap_or((Style::Plain, inside));
    Ok(Hole::Value(style, value.to_owned().try_into()?))
}
