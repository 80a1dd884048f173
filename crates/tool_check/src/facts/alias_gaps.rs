//! Aliases that lack a feature of their instruction.

use std::cell::OnceCell;

use itertools::Itertools;
use llvm_model::aliases::{Alias, AliasValue};
use llvm_model::instructions::{Flag, Instruction};
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::logic::{Formula, Logic, Reader};
use super::{syntax, words};
use crate::Context;
use crate::finding::chain;

pub struct Gap<'r> {
    pub alias: Record<'r>,
    instruction: Record<'r>,
    lacking: Vec<Record<'r>>,
    /// Whether it is unlikely to show in an assembler.
    pub is_doubtful: bool,
}

pub fn find<'r>(context: &Context<'_, 'r>) -> Result<Vec<Gap<'r>>> {
    let (instructions, logic, mut found) = (context.models.instructions()?, context.logic(), Vec::new());
    let by_stem = OnceCell::new();
    let namesakes = |alias: &Alias<'r>| {
        let assembled = instructions.real().iter().filter(|it| !it.is(Flag::CodeGenOnly));
        let all = by_stem.get_or_init(|| assembled.into_group_map_by(|it| syntax::stem(it.asm_string)));
        let stem = syntax::stem(alias.asm_string);
        all.get(stem).filter(|_| !stem.is_empty()).into_iter().flatten()
    };
    let aliases = context.models.aliases()?.iter().filter_map(|(_, alias)| alias.as_ref().ok());
    let conditions = OnceCell::<Vec<Formula>>::new();
    let forms = instructions.real().iter().map(|it| it.def).chain(aliases.clone().map(|it| it.def));
    // No processor starts in a mode, and some of the syntax is only for outside it.
    let is_mode = |needed| {
        let all = || forms.clone().map(|def| logic.required_by(def, Reader::Assembler)).unique().collect();
        !logic.holds_without_features(needed)
            && logic.processors_imply(Formula::TRUE, logic.not(needed))
            && conditions
                .get_or_init(all)
                .iter()
                .any(|&it| logic.can_hold(it) && logic.implies(it, logic.not(needed)))
    };
    for alias in aliases.sorted_by_key(|alias| alias.def.serial()) {
        let (def, instruction) = (alias.def, instructions[alias.opcode].def);
        let given = logic.required_by(def, Reader::Assembler);
        let is_doubtful = |predicate: &Record<'r>| {
            let needed = logic.of(predicate.to_value(), Reader::Assembler);
            let stands_in = |other: &Instruction<'r>| {
                let enabled = logic.required_by(other.def, Reader::Assembler);
                logic.never_holds(logic.all([enabled, needed]))
                    && logic.implies(logic.all([given, logic.not(needed)]), enabled)
                    && takes_operands_of(other, alias)
            };
            is_mode(needed)
                || given != Formula::TRUE && logic.comes_with(given, needed)
                || namesakes(alias).any(|it| stands_in(it))
        };
        let lacking = logic.predicates_of(instruction).unique().filter(|&it| is_lacking(logic, def, it));
        let (doubtful, sure): (Vec<_>, Vec<_>) = lacking.partition(is_doubtful);
        let is_doubtful = sure.is_empty();
        let lacking = if is_doubtful { doubtful } else { sure };
        if !lacking.is_empty() {
            found.push(Gap { alias: def, instruction, lacking, is_doubtful });
        }
    }
    Ok(found)
}

/// Whether it has an operand of each type that the alias has, apart from those with defaults.
fn takes_operands_of<'r>(instruction: &Instruction<'r>, alias: &Alias<'r>) -> bool {
    alias.arguments.iter().all(|argument| match argument.value {
        AliasValue::Named { def, .. } => {
            def.is_a("OperandWithDefaultOps") || instruction.operands.iter().any(|it| it.def == def)
        }
        _ => true,
    })
}

fn is_lacking<'r>(logic: &Logic<'r>, alias: Record<'r>, predicate: Record<'r>) -> bool {
    let (given, needed) =
        (logic.required_by(alias, Reader::Assembler), logic.of(predicate.to_value(), Reader::Assembler));
    let is_ruled_out = || logic.never_holds(logic.all([logic.required_by(alias, Reader::Both), needed]));
    let is_absence_of_mode =
        || logic.holds_without_features(needed) && logic.processors_imply(Formula::TRUE, needed);
    logic.can_lack(given, needed) && !is_ruled_out() && (given == Formula::TRUE || !is_absence_of_mode())
}

impl Gap<'_> {
    pub fn warning(&self) -> Diagnostic {
        let (alias, instruction) = (words::subject(self.alias), self.instruction);
        let lacking = words::list(self.lacking.iter().map(|&it| words::predicate(it)));
        let advice =
            format!("the assembler accepts the alias without that; add {lacking} to its `Predicates`");
        Diagnostic::warning(
            self.alias.span(),
            format!("{alias} does not require {lacking}, as `{instruction}` does"),
        )
        .note(chain(instruction).pop(), format!("`{instruction}` is defined here"))
        .note(None, advice)
    }
}
