//! `TargetOpcodes.def`: the opcodes that precede a target's own.

use std::collections::BTreeSet;

use td_source::{FileSystem, Found, Result};
use typed_arena::Arena;

use crate::cpp::preprocess::Preprocessor;
use crate::cpp::tokens::Token;

#[derive(Debug, Default)]
pub struct FixedOpcodes {
    pub names: Vec<String>,
    /// The words in the branches of `#if` that are not taken.
    pub inactive: BTreeSet<String>,
}

impl FixedOpcodes {
    pub fn read(found: Found, includes: &dyn FileSystem) -> Result<Self> {
        let texts = Arena::new();
        let mut reader = Preprocessor::new(&texts, Some(includes));
        let tokens = reader.tokenize(found)?;
        list(&mut reader, &tokens)
    }
}

pub(super) fn list<'a>(reader: &mut Preprocessor<'a>, tokens: &[Token<'a>]) -> Result<FixedOpcodes> {
    reader.ignore("HANDLE_TARGET_OPCODE_MARKER");
    let (mut names, mut seen) = (Vec::new(), BTreeSet::new());
    for call in reader.list(tokens, "HANDLE_TARGET_OPCODE")? {
        let [name] = call.names(1)?;
        if !seen.insert(call.arguments[0][0].text) {
            return Err(call.name.unreadable(format!("it lists `{name}` a second time")));
        }
        names.push(name);
    }
    Ok(FixedOpcodes { names, inactive: reader.inactive.iter().map(|word| word.to_string()).collect() })
}
