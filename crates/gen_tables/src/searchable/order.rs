//! The order in which a lookup function compares the values of a key.
//!
//! A column's own `keys` give the order in which llvm-tblgen lists rows. That is not always the order of the generated
//! comparison, and a binary search needs the latter.

use gen_api::ranks;
use llvm_model::Models;
use llvm_model::instructions::SHARED_NAMESPACE;
use td_records::Record;
use td_source::{Diagnostic, Result, collect_all, text};

use super::column::{Column, ColumnKind};
use super::literals::folded_text;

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
        ColumnKind::Text if models.release().pools_table_strings() => {
            let folded =
                || ranks(column.texts.iter().map(|(value, _)| text::to_bytes(value).to_ascii_uppercase()));
            (!column.cells.iter().all(|cell| is_plain(cell))).then(folded)
        }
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
