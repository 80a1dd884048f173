//! Checks that models which claim to be complete cover every instruction.

use itertools::Itertools;
use td_source::{Error, Result};

use super::{ModelId, SchedClassId, SchedClasses};
use crate::instructions::{Flag, Instructions};

const ADVICE: &str = "give it `Sched<[...]>` or an `InstRW`, set its `hasNoSchedulingInfo`, list one of \
    its predicates in the model's `UnsupportedFeatures`, or clear the model's `CompleteModel`";

pub(super) fn check<'r>(classes: &SchedClasses<'r>, instructions: &Instructions<'r>) -> Result<()> {
    let processors = &classes.processors;
    let mut complete = Vec::new();
    for model in processors.model_ids() {
        if processors[model].def.bit("CompleteModel")? {
            complete.push((model, processors[model].def.defs("UnsupportedFeatures")?));
        }
    }
    let no_itinerary = classes.all()[0].itinerary;
    let covers = |model: ModelId, class: SchedClassId| {
        !classes[class].operands.writes.is_empty()
            || processors[model].has_itineraries && classes[class].itinerary != no_itinerary
            || classes.overrides_of(class).any(|each| each.model == model)
    };
    let lacking: Vec<Vec<_>> = classes
        .ids()
        .map(|class| complete.iter().filter(|entry| !covers(entry.0, class)).collect())
        .collect();

    let mut errors = Vec::new();
    for instruction in instructions.all().iter().filter(|instruction| !instruction.is(Flag::NoSchedulingInfo))
    {
        let (def, class) = (instruction.def, classes.of(instruction.opcode));
        // An empty list says "nothing to schedule" on purpose.
        if lacking[class.index()].is_empty() || class.index() == 0 && def.get_set("SchedRW").is_some() {
            continue;
        }
        let predicates = def.defs("Predicates")?;
        let supporting = lacking[class.index()]
            .iter()
            .filter(|entry| !predicates.iter().any(|each| entry.1.contains(each)));
        let models = supporting.map(|entry| format!("`{}`", processors[entry.0].name)).join(", ");
        if !models.is_empty() {
            let error = def.error(format!("`{def}` has no scheduling information in {models}"));
            errors.push(error.note(None, ADVICE));
        }
    }
    Error::if_any(errors)
}
