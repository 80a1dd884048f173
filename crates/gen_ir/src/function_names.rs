//! The names of library functions.

use cpp_writer::StringPool;
use td_records::Record;
use td_source::{Result, bail};

/// Adds a function's name to a pool whose lengths are stored in bytes. Returns its offset and length.
pub fn add_function_name(pool: &mut StringPool, def: Record, name: &str) -> Result<(usize, u8)> {
    let bytes = td_source::text::to_bytes(name);
    let Ok(length) = u8::try_from(bytes.len()) else {
        bail!(def, "the function name of `{def}` has {} bytes, but the table holds at most 255", bytes.len());
    };
    Ok((pool.add_bytes(&bytes), length))
}
