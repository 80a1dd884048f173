//! What the C++ string literal in a cell holds.

use cpp_writer::put_escaped_bytes;
use td_source::text;

/// The literal that an index holds for a text cell, where putting the cell itself in upper case would not give it.
pub fn folded_literal(cell: &str) -> Option<String> {
    let folded = cell.contains('\\').then(|| folded_text(cell))??;
    if literal_bytes(&cell.to_ascii_uppercase()).as_ref() == Some(&folded) {
        return None;
    }
    let mut literal = String::from('"');
    put_escaped_bytes(&mut literal, &folded);
    Some(literal + "\"")
}

/// What `StringRef::upper` makes of a cell's value.
pub fn folded_text(cell: &str) -> Option<Vec<u8>> {
    literal_bytes(cell).map(|bytes| bytes.to_ascii_uppercase())
}

/// The bytes of a C++ string literal, up to the first zero.
fn literal_bytes(literal: &str) -> Option<Vec<u8>> {
    const LETTERS: &[u8] = b"abfnrtv\\'\"?";
    const MEANINGS: &[u8] = b"\x07\x08\x0c\n\r\t\x0b\\'\"?";
    let inside = text::to_bytes(literal.trim().strip_prefix('"')?.strip_suffix('"')?);
    let (mut bytes, mut rest) = (Vec::new(), &*inside);
    loop {
        rest = match rest {
            [] => return Some(bytes.into_iter().take_while(|&byte| byte != 0).collect()),
            [b'"', ..] | [b'\\'] => return None,
            [b'\\', b'0'..=b'7', ..] => {
                let (value, after) = number(&rest[1..], 8, 3)?;
                bytes.push(value.try_into().ok()?);
                after
            }
            [b'\\', b'x', digits @ ..] => {
                let (value, after) = number(digits, 16, usize::MAX)?;
                bytes.push(value.try_into().ok()?);
                after
            }
            [b'\\', letter @ (b'u' | b'U'), digits @ ..] => {
                let (value, after) = number(digits, 16, if *letter == b'u' { 4 } else { 8 })?;
                bytes.extend(char::from_u32(value)?.encode_utf8(&mut [0; 4]).bytes());
                after
            }
            [b'\\', letter, after @ ..] => {
                bytes.push(MEANINGS[LETTERS.iter().position(|known| known == letter)?]);
                after
            }
            [byte, after @ ..] => {
                bytes.push(*byte);
                after
            }
        };
    }
}

/// The value of up to `most` leading digits, and what follows them.
fn number(text: &[u8], radix: u32, most: usize) -> Option<(u32, &[u8])> {
    let (digits, after) =
        text.split_at(text.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count());
    Some((u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?, after))
}
