//! What a rule is given: the models, and facts that are worked out once for all rules.

use std::cell::OnceCell;

use llvm_model::Models;
use td_records::Records;
use td_source::{Diagnostic, Result};

use crate::facts::encoded::{self, Encoded};
use crate::facts::logic::Logic;
use crate::facts::ranges::Ranges;
use crate::facts::shadows::{self, Shadowed};

pub struct Context<'a, 'r> {
    pub models: &'a Models<'r>,
    pub records: &'r Records,
    /// The warnings and corrections of the evaluation and the generators.
    pub remarks: &'a [Diagnostic],
    pub ranges: Ranges,
    logic: OnceCell<Logic<'r>>,
    encoded: OnceCell<Result<Vec<Encoded<'a, 'r>>>>,
    shadowed: OnceCell<Result<Vec<Shadowed<'a, 'r>>>>,
}

impl<'a, 'r> Context<'a, 'r> {
    pub fn new(models: &'a Models<'r>, remarks: &'a [Diagnostic]) -> Self {
        let (ranges, logic, encoded, shadowed) = Default::default();
        Context { models, records: models.records(), remarks, ranges, logic, encoded, shadowed }
    }

    pub fn has_target(&self) -> bool {
        !self.records.defs_of_optional("Target").is_empty()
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
