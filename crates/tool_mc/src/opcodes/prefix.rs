//! The fixed bits that a map starts from, as people write them.

use llvm_model::encodings::BitRange;

use super::cube::{Cube, mask_of};

/// `14...12`, `14-12`, `14:12` or `12`, also inside `Inst{}`.
pub fn range(text: &str, width: usize) -> Result<BitRange, String> {
    let inside = text.trim().trim_start_matches("Inst").trim_matches(['{', '}']);
    let (high, low) =
        ["...", "..", "-", ":"].iter().find_map(|mark| inside.split_once(mark)).unwrap_or((inside, inside));
    let (Ok(a), Ok(b)) = (high.trim().parse::<usize>(), low.trim().parse::<usize>()) else {
        return Err(format!("`{text}` is not a range of bits, such as `14...12`"));
    };
    if a.max(b) >= width {
        return Err(format!(
            "`{text}` is outside an instruction of {width} bits; `--size` chooses another width"
        ));
    }
    Ok(BitRange { low: a.min(b), width: a.abs_diff(b) + 1 })
}

/// Adds `RANGE=VALUE`, or bits from the most significant on, with `.` or `x` for an open one.
pub fn add(prefix: &mut Cube, text: &str, width: usize) -> Result<(), String> {
    let more = match text.split_once('=') {
        Some((field, value)) => {
            let (field, digits) = (range(field, width)?, value.trim().replace('_', ""));
            // As the map prints it.
            let in_binary = u128::from_str_radix(&digits, 2).ok().filter(|_| digits.len() == field.width);
            let is_padded =
                digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|its| its.is_ascii_digit());
            let number = in_binary.or(crate::hex::number(&digits).filter(|_| !is_padded).map(u128::from));
            let number = number.filter(|number| number.checked_shr(field.width as u32).unwrap_or(0) == 0);
            let problem = || {
                format!(
                    "`{value}` is neither {0} binary digits nor a number that fits in {0} bits",
                    field.width
                )
            };
            Cube { known: mask_of(field), ones: number.ok_or_else(problem)? << field.low }
        }
        None => {
            let digits = text.trim_start_matches("0b").chars().filter(|&digit| digit != '_' && digit != ' ');
            let is_pattern =
                digits.clone().all(|digit| "01.x?".contains(digit)) && digits.clone().count() <= width;
            if !is_pattern {
                return Err(format!(
                    "`{text}` is neither `HIGH...LOW=VALUE` nor up to {width} of `0`, `1` and `.`"
                ));
            }
            let bits = |wanted: &str| {
                let places =
                    digits.clone().zip((0..width).rev()).filter(|(digit, _)| wanted.contains(*digit));
                places.fold(0, |mask, (_, bit)| mask | 1 << bit)
            };
            Cube { known: bits("01"), ones: bits("1") }
        }
    };
    if !prefix.meets(more) {
        return Err(format!("`{text}` contradicts the bits before it"));
    }
    *prefix = prefix.with(more);
    Ok(())
}
