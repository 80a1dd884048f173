//! The instruction printer's view of a target: assembly strings as pieces, and the aliases that are printed.

mod aliases;
mod pieces;

use td_records::{Record, Value};
use td_source::Result;

pub use aliases::{AliasPiece, Condition, PrintedAlias, PrintedAliases};
pub use pieces::{Piece, Printed, TextId, Writer};

use crate::Models;
use crate::instructions::variant_of;
use crate::registers::Register;

/// A def of class `AsmWriter`.
#[derive(Clone, Copy)]
pub struct WriterSettings<'r> {
    pub def: Record<'r>,
    pub variant: usize,
    /// Without the subtarget, an alias is printed whatever features it requires.
    pub passes_subtarget: bool,
}

impl<'r> WriterSettings<'r> {
    pub fn read(models: &Models<'r>, number: usize) -> Result<Self> {
        let def = models.target()?.asm_writer(number)?;
        Ok(WriterSettings {
            def,
            variant: variant_of(def)?,
            passes_subtarget: def.int("PassSubtarget")? != 0,
        })
    }
}

/// Empty if the register has no name in that spelling, which is a def of class `RegAltNameIndex`.
pub fn register_name<'a, 'r>(register: &'a Register<'r>, spelling: Option<Record<'r>>) -> Result<&'a str> {
    let Some(spelling) = spelling.filter(|spelling| spelling.name() != "NoRegAltName") else {
        return Ok(if register.asm_name.is_empty() { &register.name } else { register.asm_name });
    };
    let def = register.def;
    let Some(at) = def.list("RegAltNameIndices")?.iter().position(|its| its.as_def() == Some(spelling))
    else {
        return Ok("");
    };
    def.list("AltNames")?.get(at).and_then(Value::as_str).ok_or_else(|| {
        let message =
            format!("`{def}` lists `{spelling}` in `RegAltNameIndices`, but `AltNames` has no name for it");
        def.field_error("AltNames", message).into()
    })
}
