//! Bytes and numbers as people type them.

/// Decimal, or after `0x` or `0b`.
pub fn number(word: &str) -> Option<u64> {
    let (digits, radix) = match word.get(..2) {
        Some("0x" | "0X") => (&word[2..], 16),
        Some("0b" | "0B") => (&word[2..], 2),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// Appends the bytes of `1305`, `13 05`, `\x13\x05` or `[0x13,0x05]`. A `#` or `//` starts a comment.
pub fn read(line: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
    let start = bytes.len();
    read_usual(line.as_bytes(), bytes).map_or_else(
        || {
            bytes.truncate(start);
            read_any(line, bytes)
        },
        Ok,
    )
}

/// The quick way, for pairs of digits with nothing but blanks and `0x` between them.
fn read_usual(mut rest: &[u8], bytes: &mut Vec<u8>) -> Option<()> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    loop {
        let (high, low, after) = match *rest {
            [] => return Some(()),
            [b'0', b'x', high, low] => (high, low, &[][..]),
            [b'0', b'x', high, low, b' ', ref after @ ..]
            | [high, low, b' ', ref after @ ..]
            | [high, low, ref after @ ..] => (high, low, after),
            _ => return None,
        };
        bytes.push((digit(high)? << 4 | digit(low)?) as u8);
        rest = after;
    }
}

fn read_any(line: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
    let line = &line[..line.bytes().position(|byte| byte == b'#').unwrap_or(line.len())];
    let words = line.split(|c: char| c.is_whitespace() || matches!(c, ',' | '[' | ']' | '\\' | '\u{feff}'));
    for word in words.filter(|word| !word.is_empty()).take_while(|word| !word.starts_with("//")) {
        let prefixed = ["0x", "0X", "x"].iter().find_map(|prefix| word.strip_prefix(prefix));
        let digits = prefixed.unwrap_or(word).as_bytes();
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_hexdigit) {
            return Err(format!("`{}` is not hexadecimal", word.escape_debug()));
        } else if prefixed.is_some() && digits.len() > 2 {
            return Err(format!(
                "`{word}` is a number, not a byte; give bytes in the order of memory, as in `13 05` or `1305`"
            ));
        } else if prefixed.is_none() && digits.len() % 2 == 1 {
            return Err(format!("`{word}` has an odd number of digits; a byte has two"));
        }
        let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
        bytes.extend(digits.chunks(2).map(|pair| pair.iter().fold(0, |byte, next| byte << 4 | digit(next))));
    }
    Ok(())
}

pub fn write(out: &mut String, bytes: &[u8]) {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    out.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
}
