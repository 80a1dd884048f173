//! The C++ for a register that an alias, an expansion or a compression pattern fixes.

use llvm_model::registers::RegisterByHwMode;
use llvm_model::{Models, qualified_name};
use td_records::Record;
use td_source::Result;

/// The call that gives a `RegisterByHwMode`'s register in the mode that the expression `mode` has.
/// `None` for a plain register.
pub fn by_mode<'r>(def: Record<'r>, mode: &str, models: &Models<'r>) -> Result<Option<String>> {
    if !RegisterByHwMode::is(def, models) {
        return Ok(None);
    }
    Ok(Some(format!("{}({mode})", RegisterByHwMode::read(def, models)?.resolver(models)?)))
}

/// For a method of a class with the pointer `STI`. `None` is `zero_reg`.
pub fn or_zero<'r>(register: Option<Record<'r>>, models: &Models<'r>) -> Result<String> {
    let Some(def) = register else { return Ok("0".into()) };
    let call = by_mode(def, "STI->getHwMode(MCSubtargetInfo::HwMode_RegInfo)", models)?;
    Ok(call.unwrap_or_else(|| qualified_name(def)))
}
