//! Scheduling, in two layers.
//!
//! [`SchedClasses`] groups the instructions that every processor treats alike; instruction descriptions and the
//! packetizer need no more. [`Schedule`] adds the classes that variants lead to and each model's resources, and
//! checks the whole.

mod classes;
mod completeness;
mod instregex;
mod kinds;
mod opcode_functions;
mod predicates;
mod processors;
mod resources;
mod variants;

pub use classes::{InstRw, SchedClass, SchedClassId, SchedClasses};
pub use kinds::{Kind, KindId, Kinds, Operands};
pub use opcode_functions::{OpcodeAnswer, OpcodeFunction, OpcodeGroup};
pub use predicates::{PredicateWriter, helper_functions};
pub use processors::{MachineModel, ModelId, Processors, sorted_by_unique_name};
pub use resources::Resources;
pub use variants::{Transition, VariantClass, always_holds};

use td_source::Result;

use crate::Models;

#[doc(alias = "CodeGenSchedModels")]
pub struct Schedule<'r> {
    /// Those of [`SchedClasses`], then the sequences that variants put together.
    pub kinds: Kinds<'r>,
    /// Numbered after the classes of [`SchedClasses`].
    pub variant_classes: Vec<VariantClass>,
    /// For each class of either sort: the classes that it turns into.
    pub transitions: Vec<Vec<Transition<'r>>>,
    /// By machine model.
    pub resources: Vec<Resources<'r>>,
    pub opcode_functions: Vec<OpcodeFunction<'r>>,
}

impl<'r> Schedule<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let (records, classes) = (models.records(), models.sched_classes()?);
        let (kinds, variant_classes, transitions) = variants::expand(classes)?;
        let resources = resources::collect(records, classes, &kinds, &variant_classes)?;
        helper_functions(records)?;
        let opcode_functions = opcode_functions::collect(records, &classes.processors)?;
        completeness::check(classes, models.instructions()?)?;
        Ok(Schedule { kinds, variant_classes, transitions, resources, opcode_functions })
    }
}

/// Fails at the second of two defs that have the same string in `field`.
fn require_distinct(defs: &[td_records::Record], field: &str, what: &str) -> Result<()> {
    let mut seen = rustc_hash::FxHashMap::default();
    let mut errors = Vec::new();
    for &def in defs {
        let name = def.string(field)?;
        if let Some(first) = seen.insert(name, def) {
            let (first, def) = crate::in_written_order(first, def);
            let error = def.error(format!("there is already a {what} called `{name}`"));
            errors.push(error.note(first.span(), "the other one is here"));
        }
    }
    td_source::Error::if_any(errors)
}
