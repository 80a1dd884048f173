//! Constant expressions over whole numbers. One that goes below zero is refused, since its type would matter.

use td_source::Result;

use super::tokens::{Kind, Token};

/// Gives the value of a name.
pub type Names<'n, 'a> = &'n mut dyn FnMut(&Token<'a>) -> Result<u64>;

/// The loosest first.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

const MOST_NESTING: usize = 32;

fn apply(operator: &str, a: u64, b: u64) -> Option<u64> {
    Some(match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.checked_mul(1u64.checked_shl(b.try_into().ok()?)?)?,
        ">>" => a.checked_shr(b.try_into().ok()?)?,
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    })
}

fn number(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase().replace('\'', "");
    let text = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok()
}

struct Parser<'p, 'a> {
    rest: &'p [Token<'a>],
    place: &'p Token<'a>,
    names: Names<'p, 'a>,
    nesting: usize,
}

impl<'a> Parser<'_, 'a> {
    fn take(&mut self, texts: &[&str]) -> Option<Token<'a>> {
        self.rest.first().filter(|next| texts.contains(&next.text))?;
        self.rest.split_off_first().copied()
    }

    fn binary(&mut self, level: usize) -> Result<u64> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut value = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            let out_of_range = || operator.unreadable(format!("this `{}` is out of range", operator.text));
            value = apply(operator.text, value, self.binary(level + 1)?).ok_or_else(out_of_range)?;
        }
        Ok(value)
    }

    fn operand(&mut self) -> Result<u64> {
        let token = self.rest.split_off_first().ok_or_else(|| self.place.unreadable("a value is missing"))?;
        self.nesting += 1;
        let value = match (token.kind, token.text) {
            _ if self.nesting > MOST_NESTING => return Err(token.unreadable("it is nested too deeply")),
            (_, "!") => (self.operand()? == 0).into(),
            (_, "(") => {
                let value = self.binary(0)?;
                self.take(&[")"]).ok_or_else(|| self.unexpected())?;
                value
            }
            (_, "true" | "false") => (token.text == "true").into(),
            (Kind::Word, _) => (self.names)(token)?,
            (_, text) => {
                number(text).ok_or_else(|| token.unreadable(format!("`{text}` is no whole number")))?
            }
        };
        self.nesting -= 1;
        Ok(value)
    }

    fn unexpected(&self) -> td_source::Error {
        match self.rest.first() {
            Some(token) => token.unreadable(format!("`{}` is not plain arithmetic", token.text)),
            None => self.place.unreadable("a `)` is missing"),
        }
    }
}

/// `place` takes the error where something is missing.
pub fn evaluate<'a>(tokens: &[Token<'a>], place: &Token<'a>, names: Names<'_, 'a>) -> Result<u64> {
    let mut parser = Parser { rest: tokens, place, names, nesting: 0 };
    let value = parser.binary(0)?;
    if parser.rest.is_empty() { Ok(value) } else { Err(parser.unexpected()) }
}

#[cfg(test)]
mod tests {
    fn value(text: &str) -> Option<u64> {
        let tokens = crate::cpp::tokens::tokenize("", text);
        super::evaluate(&tokens, &tokens[0], &mut |_| Ok(5)).ok()
    }

    #[test]
    fn it_has_the_precedence_and_the_numbers_of_c() {
        assert_eq!(value("1 + 2 * X << 1 | 1"), Some(23));
        assert_eq!(value("0x1Fu + 010 + 0b11 + 1'000ULL + 0"), Some(1042));
        assert_eq!(value("!(X == 5) || 9 - 3 - 2 != 4"), Some(0));
    }

    #[test]
    fn it_refuses_what_it_cannot_be_sure_of() {
        for text in ["1 - 2", "-1", "~1", "1 / 0", "1 << 64", "f(1)", "1.5", "1 +", "(1", "1 ? 2 : 3", "'a'"]
        {
            assert_eq!(value(text), None, "{text}");
        }
        assert_eq!(value(&"(".repeat(100_000)), None);
    }
}
