//! Names of C++ types.

/// The narrowest unsigned type that holds `largest`.
pub fn unsigned_type_for(largest: usize) -> &'static str {
    match largest as u64 {
        0..=0xFF => "uint8_t",
        0x100..=0xFFFF => "uint16_t",
        0x1_0000..=0xFFFF_FFFF => "uint32_t",
        _ => "uint64_t",
    }
}
