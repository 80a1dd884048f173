//! The order of names in LLVM's tables.

use std::cmp::Ordering;

use crate::Record;

/// Byte order, except that of two runs of digits at the same place the longer comes later: `R9 < R10`.
pub fn compare_numeric(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let whole_words =
        a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count() * 8;
    let same =
        whole_words + a[whole_words..].iter().zip(&b[whole_words..]).take_while(|(a, b)| a == b).count();
    let (rest_a, rest_b) = (&a[same..], &b[same..]);
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (digits_a, digits_b) = (digits(rest_a), digits(rest_b));
    let within_numbers = (digits_a > 0 && digits_b > 0) || a[..same].last().is_some_and(u8::is_ascii_digit);
    let by_length = if within_numbers { digits_a.cmp(&digits_b) } else { Ordering::Equal };
    by_length.then_with(|| rest_a.first().cmp(&rest_b.first()))
}

/// Sorts by name, with [`compare_numeric`].
pub fn sort_by_name(records: &mut [Record]) {
    records.sort_by(|a, b| compare_numeric(a.name(), b.name()));
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_count_by_length_first() {
        let sorted = ["A", "A1", "A1_B", "A2", "A01", "A10", "A10B", "AB", "B"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|a, b| super::compare_numeric(a, b));
        assert_eq!(names, sorted);
    }
}
