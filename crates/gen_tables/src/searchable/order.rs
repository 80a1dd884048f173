//! The order in which a lookup function compares the values of a key.
//!
//! A column's own `keys` give the order in which llvm-tblgen lists rows. That is not always the order of the generated
//! comparison, and a binary search needs the latter.

use cpp_writer::put_escaped_bytes;
use gen_api::ranks;
use llvm_model::Models;
use llvm_model::instructions::SHARED_NAMESPACE;
use td_records::Record;
use td_source::{Diagnostic, Result, collect_all, text};

use super::column::{Column, ColumnKind};

/// For each record, a number that sorts as the generated code compares. `None` if the column's `keys` do.
pub fn compared_keys<'r>(
    models: &Models<'r>,
    column: &Column,
    rows: &[Record<'r>],
) -> Result<Option<Vec<i64>>> {
    let is_signed = || column.keys.iter().any(|&key| key < 0);
    Ok(match column.kind {
        ColumnKind::Bits(_) if is_signed() => Some(column.keys.iter().map(|key| key ^ i64::MIN).collect()),
        ColumnKind::Enumerator => {
            let unsigned = |(&key, row): (&i64, &Record)| {
                if i32::try_from(key).is_ok() || u32::try_from(key).is_ok() {
                    return Ok(i64::from(key as u32));
                }
                Err(unusable(*row, column, &format!("its enumerator, {key}, does not fit in 32 bits")).into())
            };
            Some(collect_all(column.keys.iter().zip(rows).map(unsigned))?).filter(|_| is_signed())
        }
        ColumnKind::Instruction => opcodes(models, column, rows)?,
        ColumnKind::Text if !column.cells.iter().all(|cell| is_plain(cell)) => {
            let folded = |(cell, row): (&str, &Record)| {
                let problem = "it is C++ other than a string literal, so its order is unknown";
                folded_text(cell).ok_or_else(|| unusable(*row, column, problem).into())
            };
            Some(ranks(
                collect_all(column.cells.iter().map(|cell| &**cell).zip(rows).map(folded))?.into_iter(),
            ))
        }
        _ => None,
    })
}

fn unusable(row: Record, column: &Column, problem: &str) -> Diagnostic {
    row.field_error(column.name, format!("`{}` of `{row}` is a key, but {problem}", column.name))
}

/// Only the opcodes that all targets share are numbered out of name order.
fn opcodes<'r>(models: &Models<'r>, column: &Column, rows: &[Record<'r>]) -> Result<Option<Vec<i64>>> {
    let (defs, namespace) =
        (collect_all(rows.iter().map(|row| row.def(column.name)))?, models.records().field("Namespace"));
    if !defs.iter().any(|def| def.get(namespace).and_then(|its| its.as_str()) == Some(SHARED_NAMESPACE)) {
        return Ok(None);
    }
    let instructions = models.instructions()?;
    Ok(defs.iter().map(|&def| Some(instructions.get(def)?.opcode.index() as i64)).collect())
}

/// Whether a cell is a literal that sorts as its text does: without escapes, and with nothing below its closing quote.
fn is_plain(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'"', inside @ .., b'"'] if inside.iter().all(|&byte| byte > b'"' && byte != b'\\'))
}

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
fn folded_text(cell: &str) -> Option<Vec<u8>> {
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
