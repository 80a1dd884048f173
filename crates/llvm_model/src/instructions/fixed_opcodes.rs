//! The opcodes that precede a target's own. Forks of LLVM add to them, so the list is an input.

use llvm_release::Release;
use llvm_tree::data::FixedOpcodes;
use td_source::{Diagnostic, Result};

use crate::Models;

pub const PATH: &str = "llvm/Support/TargetOpcodes.def";

pub fn load(models: &Models) -> Result<FixedOpcodes> {
    let unreadable = |error| models.records().error(format!("cannot read {PATH}: {error}"));
    if let Some(file) = models.files().find(PATH).map_err(unreadable)? {
        return FixedOpcodes::read(file, models.files());
    }
    let lines = built_in(models.release()).lines().filter(|line| !line.starts_with('#'));
    let names = lines.flat_map(str::split_whitespace).map(str::to_owned).collect();
    Ok(FixedOpcodes { names, ..FixedOpcodes::default() })
}

fn built_in(release: Release) -> &'static str {
    match release {
        Release::Llvm22 => include_str!("fixed_opcodes/22.txt"),
        Release::Llvm23 => include_str!("fixed_opcodes/23.txt"),
    }
}

pub fn missing(models: &Models, name: &str) -> Diagnostic {
    let version = models.release().reference_version();
    models
        .records()
        .error(format!("every target has the instruction `{name}`, but the description does not define it"))
        .note(None, format!("the list comes from {PATH} on the include path, or else is LLVM {version}'s"))
}
