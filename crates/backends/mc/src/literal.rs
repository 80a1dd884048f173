//! Text that descriptions write with C++ escapes already in it.

/// The inside of a string literal: escapes stay, and nothing can end the literal.
pub fn keeping_escapes(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => result.extend(['\\', characters.next_if(|next| !next.is_control()).unwrap_or('\\')]),
            '"' => result.push_str("\\\""),
            '\n' => result.push_str("\\n"),
            '\r' => result.push_str("\\r"),
            _ => result.push(character),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_literal_stays_open() {
        assert_eq!(super::keeping_escapes("a\\\" \"b\"\n\\"), r#"a\" \"b\"\n\\"#);
    }
}
