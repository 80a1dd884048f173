//! Users' text that is meant as the inside of a C++ string.

use std::fmt::{self, Write};

/// A string literal. Escapes that the user wrote stay as they are; only what would end the literal is escaped.
#[derive(Clone, Copy)]
pub struct Literal<'a>(pub &'a str);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        let mut rest = self.0.chars().peekable();
        while let Some(next) = rest.next() {
            match next {
                '\\' => write!(f, "\\{}", rest.next_if(|&escaped| escaped >= ' ').unwrap_or('\\'))?,
                '"' => f.write_str("\\\"")?,
                '\n' => f.write_str("\\n")?,
                '\r' => f.write_str("\\r")?,
                _ => f.write_char(next)?,
            }
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn cannot_end_early() {
        assert_eq!(super::Literal("a\\tb \\\" \"c\"\n\\").to_string(), r#""a\tb \" \"c\"\n\\""#);
    }
}
