//! The conditions of `--where`.

use std::cmp::Ordering;

use num_bigint::BigInt;
use td_records::{Pattern, Value};
use td_source::{Diagnostic, Result};

use super::found::Found;
use super::path::Path;

pub enum Test {
    /// Holds for these outcomes of comparing the field with the text.
    Compare(&'static [Ordering], Wanted),
    Differs(Wanted),
    Matches(Pattern),
}

/// What a field is compared with.
pub struct Wanted {
    text: String,
    number: Option<BigInt>,
}

impl Wanted {
    fn new(text: String) -> Wanted {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
        let (digits, radix) = match unsigned.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0b", digits)) => (digits, 2),
            _ => (unsigned, 10),
        };
        let size = BigInt::parse_bytes(digits.as_bytes(), radix)
            .filter(|_| digits.chars().all(|c| c.is_digit(radix)));
        let truth = ["false", "true"].iter().position(|word| *word == text).map(BigInt::from);
        Wanted { number: truth.or(size.map(|size| if text.starts_with('-') { -size } else { size })), text }
    }

    /// How a value that is not a list compares with this, if it does.
    fn compare(&self, found: &Found) -> Option<Ordering> {
        let value = found.value();
        match (found.number(), &self.number) {
            // As in a description, `0xFFFFFFFFFFFFFFFF` is a way to write the `int` -1.
            (_, Some(wanted))
                if (self.text.starts_with("0x") || self.text.starts_with("0b"))
                    && value
                        .and_then(Value::as_int)
                        .is_some_and(|int| BigInt::from(int as u64) == *wanted) =>
            {
                Some(Ordering::Equal)
            }
            (Some(number), Some(wanted)) => Some(number.cmp(wanted)),
            _ if self.text == "?" && value.and_then(Value::as_str) != Some("?") => {
                found.is_unset().then_some(Ordering::Equal)
            }
            _ if value.is_some_and(Value::is_unset) => None,
            // Bits that are not all known have no order, and nor has a value that did not resolve.
            (None, _) if value.is_none_or(|value| value.as_bits().is_some() || !value.is_concrete()) => {
                (found.cell() == self.text).then_some(Ordering::Equal)
            }
            _ => Some(td_records::compare_numeric(&found.cell(), &self.text)),
        }
    }

    /// For a list: whether an element has one of these `outcomes`, or the whole is equal and that is one.
    fn has_outcome(&self, found: &Found, outcomes: &[Ordering]) -> bool {
        match found.items() {
            Some(items) => {
                items.iter().any(|item| self.has_outcome(item, outcomes))
                    || outcomes.contains(&Ordering::Equal) && found.to_string() == self.text
            }
            None => self.compare(found).is_some_and(|order| outcomes.contains(&order)),
        }
    }
}

pub fn parse(text: &str) -> Result<(Path<'_>, Test)> {
    use Ordering::{Equal, Greater, Less};
    let fault = |why: &str| Diagnostic::error(None, format!("`--where {text}` {why}"));
    let (path, rest) = text.split_at(text.find(['=', '!', '<', '>', '~']).unwrap_or(text.len()));
    let operator =
        ["==", "!=", "<=", ">=", "=", "<", ">", "~"].into_iter().find(|operator| rest.starts_with(operator));
    let operator = operator.ok_or_else(|| fault("needs a field, one of = != < <= > >= ~, and a value"))?;
    let value = rest[operator.len()..].trim();
    let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
    let value = Wanted::new(value.to_owned());
    let test = match operator {
        "~" => Test::Matches(
            Pattern::new(if value.text.is_empty() { "^" } else { &value.text })
                .map_err(|why| fault(&format!("has a faulty regular expression: {why}")))?,
        ),
        "!=" => Test::Differs(value),
        "<" => Test::Compare(&[Less], value),
        "<=" => Test::Compare(&[Less, Equal], value),
        ">" => Test::Compare(&[Greater], value),
        ">=" => Test::Compare(&[Greater, Equal], value),
        _ => Test::Compare(&[Equal], value),
    };
    Ok((Path::parse(path.trim())?, test))
}

impl Test {
    pub fn holds(&self, value: &Found) -> bool {
        match self {
            Test::Compare(outcomes, wanted) => wanted.has_outcome(value, outcomes),
            Test::Differs(wanted) => !wanted.has_outcome(value, &[Ordering::Equal]),
            Test::Matches(pattern) => match value.items() {
                Some(items) => items.iter().any(|item| self.holds(item)),
                None => pattern.is_match(&value.cell()),
            },
        }
    }
}
