//! Arbitrary bytes held as `str`, without loss.
//!
//! TableGen strings are bytes: a Latin-1 name or half of a UTF-8 character must reach the output as it
//! came. Each byte that is not valid UTF-8 is held as a stand-in from the end of Unicode's last private
//! plane, and turned back when the text is measured, escaped or written.

use std::borrow::Cow;

const STAND_IN_BASE: u32 = 0x10_FE00;
const STAND_IN_LEAD_BYTE: u8 = 0xF4;

fn stand_in(byte: u8) -> char {
    char::from_u32(STAND_IN_BASE + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The byte that `c` stands in for, if it is a stand-in.
pub fn stood_for(c: char) -> Option<u8> {
    u32::from(c)
        .checked_sub(STAND_IN_BASE)
        .and_then(|byte| u8::try_from(byte).ok())
        .filter(|byte| *byte >= 0x80)
}

#[inline]
fn may_hold_stand_ins(bytes: &[u8]) -> bool {
    !bytes.is_ascii() && memchr::memchr(STAND_IN_LEAD_BYTE, bytes).is_some()
}

/// Bytes as text. [`to_bytes`] undoes it.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes)
        && !may_hold_stand_ins(bytes)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match stood_for(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    Cow::Owned(text)
}

/// A file is in UTF-16.
#[derive(Debug)]
pub struct Utf16;

impl std::fmt::Display for Utf16 {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("this file is saved as UTF-16; save it as UTF-8")
    }
}

impl std::error::Error for Utf16 {}

/// As [`of_file`], for a file that is read by lines: each ends with LF.
pub fn of_listing(bytes: Vec<u8>) -> Result<String, Utf16> {
    Ok(of_file(bytes)?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The text of a source file, without its byte-order mark.
pub fn of_file(mut bytes: Vec<u8>) -> Result<String, Utf16> {
    if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        return Err(Utf16);
    }
    if bytes.starts_with("\u{FEFF}".as_bytes()) {
        bytes.drain(..3);
    }
    Ok(match String::from_utf8(bytes) {
        Ok(text) if !may_hold_stand_ins(text.as_bytes()) => text,
        Ok(text) => from_bytes(text.as_bytes()).into_owned(),
        Err(error) => from_bytes(error.as_bytes()).into_owned(),
    })
}

/// The bytes that `text` holds. Use it wherever a string's length or bytes reach a table.
pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if !may_hold_stand_ins(text.as_bytes()) {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stood_for(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

/// `text` for a reader who needs valid UTF-8: stray bytes become U+FFFD.
pub fn lossy(text: &str) -> Cow<'_, str> {
    match to_bytes(text) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive() {
        for bytes in [&b"plain"[..], b"caf\xE9", b"\xC3", "é\u{10FEE9}\u{10FFFF}".as_bytes()] {
            assert_eq!(&*to_bytes(&from_bytes(bytes)), bytes);
        }
    }
}
