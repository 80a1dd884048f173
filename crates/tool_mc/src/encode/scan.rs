//! The words and numbers of a line of assembly. Each function takes the rest of the line, and returns what it leaves.

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether `rest`, which is an end of `line`, does not start in the middle of a word.
pub fn is_between_words(line: &str, rest: &str) -> bool {
    !(line[..line.len() - rest.len()].ends_with(is_word) && rest.starts_with(is_word))
}

pub fn after_comma(rest: &str) -> &str {
    let rest = rest.trim_start();
    rest.strip_prefix(',').map_or(rest, str::trim_start)
}

/// Case does not matter, and white space only keeps words apart.
pub fn literal<'t>(mut rest: &'t str, text: &str) -> Option<&'t str> {
    let mut in_word = false;
    for wanted in text.chars() {
        if !(in_word && is_word(wanted)) {
            rest = rest.trim_start();
        }
        in_word = is_word(wanted);
        if !wanted.is_whitespace() {
            rest = rest.strip_prefix(|found: char| found.eq_ignore_ascii_case(&wanted))?;
        }
    }
    Some(rest)
}

/// With a sign or without. As in LLVM's assemblers, a leading zero means octal, and numbers wrap at 64 bits.
pub fn number(rest: &str) -> Option<(&str, i64)> {
    let rest = rest.trim_start();
    let digits = rest.strip_prefix(['-', '+']).map_or(rest, str::trim_start);
    let radix = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'b' | b'B', b'0' | b'1', ..] => 2,
        [b'0', b'0'..=b'9', ..] => 8,
        _ => 10,
    };
    let digits = if matches!(radix, 2 | 16) { &digits[2..] } else { digits };
    let (word, after) =
        digits.split_at(digits.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(digits.len()));
    let magnitude = u64::from_str_radix(word, radix).ok()? as i64;
    Some((after, if rest.starts_with('-') { magnitude.wrapping_neg() } else { magnitude }))
}

/// The ways to split off a name, the longest first. A dot may belong to it or end it.
pub fn names(rest: &str) -> impl Iterator<Item = (&str, &str)> {
    const LONGEST: usize = 256;
    let end = rest.find(|c| !is_word(c) && c != '.').unwrap_or(rest.len());
    let dots = rest[..end].rmatch_indices('.').map(|(at, _)| at);
    [end].into_iter().chain(dots).filter(|at| (1..LONGEST).contains(at)).map(|at| rest.split_at(at))
}

/// The next operand, to show in a message.
pub fn excerpt(rest: &str) -> String {
    const LONGEST: usize = 40;
    let (rest, mut depth) = (after_comma(rest), 0);
    let inside = rest.chars().enumerate().take_while(|&(at, character)| {
        depth +=
            i32::from(matches!(character, '(' | '[' | '{')) - i32::from(matches!(character, ')' | ']' | '}'));
        at == 0 || depth > 0 || depth == 0 && character != ','
    });
    inside
        .map(|its| its.1)
        .take(LONGEST)
        .filter(|character| !character.is_control())
        .collect::<String>()
        .trim_end()
        .into()
}
