//! Branches and returns that are not terminators.

use llvm_model::instructions::{Flag, Instruction};
use td_records::Record;
use td_source::{Diagnostic, Result};

use crate::Context;
use crate::finding::Findings;

pub struct Unterminated<'r> {
    pub def: Record<'r>,
    /// `isBranch` or `isReturn`.
    field: &'static str,
    /// Whether nothing shows that it ever ends a block.
    pub is_doubtful: bool,
}

pub fn find<'r>(context: &Context<'_, 'r>) -> Result<Vec<Unterminated<'r>>> {
    let exempt = [Flag::Terminator, Flag::CustomInserter, Flag::Call, Flag::AsmParserOnly];
    let read = |instruction: &Instruction<'r>| {
        let flags = [(Flag::Branch, "isBranch"), (Flag::Return, "isReturn")];
        let (_, field) = flags.into_iter().find(|&(flag, _)| instruction.is(flag))?;
        let def = instruction.def;
        (!exempt.into_iter().any(|flag| instruction.is(flag))).then(|| {
            let is_doubtful = !instruction.is(Flag::Barrier) && matches!(context.is_selected(def), Ok(false));
            Unterminated { def, field, is_doubtful }
        })
    };
    let mut found: Vec<_> = context.models.instructions()?.own().iter().filter_map(read).collect();
    found.sort_by_key(|it| it.def.serial());
    Ok(found)
}

impl Unterminated<'_> {
    pub fn report(&self, findings: &mut Findings) {
        let Unterminated { def, field, .. } = *self;
        // The missing flag belongs beside the other, wherever that is set.
        let span = def.field_span(field).filter(|&span| findings.is_users(span)).unwrap_or(def.span());
        let warning = Diagnostic::warning(span, format!("`{def}` has `{field}`, but not `isTerminator`"));
        let outcome =
            "passes may put other instructions after it, and do not see it when they analyse branches";
        findings.add(def, warning.note(None, outcome));
    }
}
