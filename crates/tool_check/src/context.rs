//! What a rule is given: the models, and facts that are worked out once for all rules.

use std::cell::OnceCell;

use llvm_model::Models;
use llvm_model::instructions::Flag;
use rustc_hash::FxHashSet;
use td_records::{Record, Records, Value};
use td_source::{Diagnostic, Result};

use crate::Generator;
use crate::facts::encoded::{self, Encoded};
use crate::facts::logic::Logic;
use crate::facts::losses::{self, Loss};
use crate::facts::ranges::Ranges;
use crate::facts::selections;
use crate::facts::shadows::{self, Shadowed};

pub struct Context<'a, 'r> {
    pub models: &'a Models<'r>,
    pub records: &'r Records,
    /// The warnings and corrections of the evaluation and the generators.
    pub remarks: &'a [Diagnostic],
    generators: &'a [Generator],
    pub ranges: Ranges,
    logic: OnceCell<Logic<'r>>,
    encoded: OnceCell<Result<Vec<Encoded<'a, 'r>>>>,
    losses: OnceCell<Result<Vec<Loss<'r>>>>,
    selected: OnceCell<Result<FxHashSet<Record<'r>>>>,
    shadowed: OnceCell<Result<Vec<Shadowed<'a, 'r>>>>,
}

impl<'a, 'r> Context<'a, 'r> {
    pub fn new(models: &'a Models<'r>, generators: &'a [Generator], remarks: &'a [Diagnostic]) -> Self {
        let (ranges, logic, encoded, losses, selected, shadowed) = Default::default();
        Context {
            models,
            records: models.records(),
            remarks,
            generators,
            ranges,
            logic,
            encoded,
            losses,
            selected,
            shadowed,
        }
    }

    pub fn has_target(&self) -> bool {
        !self.records.defs_of_optional("Target").is_empty()
    }

    /// Whether the build runs this action, as far as anything says otherwise.
    pub fn may_build(&self, action: &str) -> bool {
        self.generators.is_empty() || self.generators.iter().any(|generator| generator.action == action)
    }

    /// Whether the build says that some operands are meant to have no field.
    pub fn expects_operands_without_fields(&self) -> bool {
        self.generators.iter().any(|generator| generator.options.ignore_non_decodable_operands)
    }

    /// Whether the assembler or a pattern chooses its operands. If not, only C++ does.
    pub fn can_make(&self, encoded: &Encoded<'a, 'r>) -> Result<bool> {
        let is_assembled = !encoded.instruction.is(Flag::CodeGenOnly) && self.may_build("gen-asm-matcher");
        Ok(is_assembled || self.is_selected(encoded.instruction.def)?)
    }

    /// Whether an instruction has a pattern, or is in the result of one.
    pub fn is_selected(&self, def: Record<'r>) -> Result<bool> {
        if def.get("Pattern").and_then(Value::as_list).is_some_and(|list| !list.is_empty()) {
            return Ok(true);
        }
        let selected = self
            .selected
            .get_or_init(|| Ok(selections::all(self)?.into_iter().map(|(_, its)| its).collect()));
        selected.as_ref().map(|all| all.contains(&def)).map_err(Clone::clone)
    }

    pub fn losses(&self) -> Result<&[Loss<'r>]> {
        self.losses.get_or_init(|| losses::find(self)).as_deref().map_err(Clone::clone)
    }

    pub fn logic(&self) -> &Logic<'r> {
        self.logic.get_or_init(|| Logic::new(self.records))
    }

    pub fn encoded(&self) -> Result<&[Encoded<'a, 'r>]> {
        self.encoded.get_or_init(|| encoded::read_all(self.models)).as_deref().map_err(Clone::clone)
    }

    pub fn shadowed(&self) -> Result<&[Shadowed<'a, 'r>]> {
        self.shadowed.get_or_init(|| shadows::find(self)).as_deref().map_err(Clone::clone)
    }
}
