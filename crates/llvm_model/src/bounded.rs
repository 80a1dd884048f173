//! Numbers that go into table cells of a fixed width.

use std::ops::RangeInclusive;

use td_records::Record;
use td_source::Result;

/// What a 32-bit cell can take, if it matters little whether the cell is signed.
pub const ANY_32_BITS: RangeInclusive<i64> = i32::MIN as i64..=u32::MAX as i64;

/// As [`ANY_32_BITS`], for 16 bits.
pub const ANY_16_BITS: RangeInclusive<i64> = i16::MIN as i64..=u16::MAX as i64;

/// The integer in `field`, which would be cut short outside `range`.
pub fn int_within(def: Record, field: &str, range: RangeInclusive<i64>) -> Result<i64> {
    within(def, field, def.int(field)?, &range)
}

/// As [`int_within`], for a list.
pub fn ints_within(def: Record, field: &str, range: RangeInclusive<i64>) -> Result<Vec<i64>> {
    def.ints(field)?.into_iter().map(|value| within(def, field, value, &range)).collect()
}

/// As [`int_within`], for a `value` that has been read from `field`.
pub fn within(def: Record, field: &str, value: i64, range: &RangeInclusive<i64>) -> Result<i64> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (lowest, highest) = (range.start(), range.end());
    let message = format!("`{field}` of `{def}` is {value}, outside the range {lowest} to {highest}");
    Err(def.field_error(field, message).into())
}
