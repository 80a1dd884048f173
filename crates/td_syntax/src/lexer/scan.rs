//! Runs of blanks and of name characters, measured eight bytes at a time. They are most of a description.

const ONES: u64 = u64::MAX / 0xFF;
const HIGH_BITS: u64 = ONES << 7;

/// How many bytes come before the first in which `stops` sets a bit. It must set one in a zero byte.
#[inline(always)]
fn run_length(bytes: &[u8], stops: impl Fn(u64) -> u64) -> usize {
    let mut length = 0;
    loop {
        let group = bytes[length..].first_chunk().copied().unwrap_or_else(|| padded(&bytes[length..]));
        match stops(u64::from_le_bytes(group)) {
            0 => length += 8,
            found => return length + found.trailing_zeros() as usize / 8,
        }
    }
}

#[cold]
fn padded(tail: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| tail.get(at).copied().unwrap_or(0))
}

#[inline(always)]
pub fn blanks(bytes: &[u8]) -> usize {
    run_length(bytes, |group| group ^ (ONES * u64::from(b' ')))
}

#[inline(always)]
pub fn name(bytes: &[u8]) -> usize {
    // On seven-bit bytes, sets the high bit of each that is in the range.
    let within = |group: u64, first: u8, last: u8| {
        (group + ONES * u64::from(0x80 - first)) & !(group + ONES * u64::from(0x7F - last))
    };
    run_length(bytes, |group| {
        let low = group & !HIGH_BITS;
        let letters = within(low | (ONES * 0x20), b'a', b'z');
        (group | !(letters | within(low, b'0', b'9') | within(low, b'_', b'_'))) & HIGH_BITS
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_byte_ends_a_run_or_continues_it_at_every_place() {
        for (byte, before) in (0..=u8::MAX).flat_map(|byte| (0..18).map(move |before| (byte, before))) {
            let text = |filler| [vec![filler; before], vec![byte, filler]].concat();
            let expected = |continues| if continues { before + 2 } else { before };
            assert_eq!(super::name(&text(b'z')), expected(byte.is_ascii_alphanumeric() || byte == b'_'));
            assert_eq!(super::blanks(&text(b' ')), expected(byte == b' '));
        }
    }
}
