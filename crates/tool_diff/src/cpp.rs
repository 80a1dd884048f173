//! C++ without its comments and layout.

/// `None` unless the text looks like statements, and has nothing whose lines count.
pub fn plain(code: &str) -> Option<String> {
    if ["#", "\\\n", "\\\r", "R\"", "://"].iter().any(|it| code.contains(it)) {
        return None;
    }
    let (mut rest, mut out, mut is_apart) = (code, String::new(), false);
    while let Some(first) = rest.chars().next() {
        let (length, is_kept) = match first {
            '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            '/' if rest.starts_with("/*") => (rest[2..].find("*/")? + 4, false),
            '"' | '\'' => (literal_length(rest, first)?, true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if is_kept {
            let needs_blank = is_apart && !out.is_empty() && !out.ends_with('(') && first != ')';
            out += if needs_blank { " " } else { "" };
            out += &rest[..length];
        }
        (rest, is_apart) = (&rest[length..], !is_kept);
    }
    out.ends_with([';', '}']).then_some(out)
}

fn literal_length(text: &str, quote: char) -> Option<usize> {
    let mut rest = text.char_indices().skip(1);
    loop {
        match rest.next()? {
            (_, '\\') => _ = rest.next(),
            (_, '\n') => return None,
            (at, found) if found == quote => return Some(at + 1),
            _ => {}
        }
    }
}
