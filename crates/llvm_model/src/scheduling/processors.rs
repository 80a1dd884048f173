//! Processors, and the machine models that they share.

use std::ops::Index;

use rustc_hash::FxHashMap;
use td_records::{Record, Records};
use td_source::{Result, bail, id_type};

id_type! {
    /// The processor ID of the generated tables. 0 is `NoSchedModel`.
    pub ModelId
}

impl ModelId {
    pub const NONE: ModelId = ModelId(0);
}

#[doc(alias = "CodeGenProcModel")]
pub struct MachineModel<'r> {
    pub name: String,
    /// A `SchedMachineModel`.
    pub def: Record<'r>,
    /// A `ProcessorItineraries`.
    pub itineraries: Record<'r>,
    pub has_itineraries: bool,
}

pub struct Processors<'r> {
    /// Sorted by `Name`.
    pub all: Vec<(Record<'r>, ModelId)>,
    /// In the order of first use by a processor.
    pub models: Vec<MachineModel<'r>>,
    by_def: FxHashMap<Record<'r>, ModelId>,
}

/// Sorts by the field `Name`, which must differ between the defs. `what` they are is for the error.
pub fn sorted_by_unique_name<'r>(defs: Vec<Record<'r>>, what: &str) -> Result<Vec<Record<'r>>> {
    let mut named = defs.into_iter().map(|def| Ok((def.string("Name")?, def))).collect::<Result<Vec<_>>>()?;
    named.sort_unstable_by_key(|&(name, def)| (name, def.serial()));
    let sorted: Vec<_> = named.into_iter().map(|entry| entry.1).collect();
    super::require_distinct(&sorted, "Name", what)?;
    Ok(sorted)
}

impl<'r> Processors<'r> {
    pub(super) fn read(records: &'r Records) -> Result<Self> {
        let mut processors = Processors { all: Vec::new(), models: Vec::new(), by_def: FxHashMap::default() };
        let none = records.require_def("NoSchedModel")?;
        processors.add(none, none.name().into(), none, records.require_def("NoItineraries")?)?;
        for processor in sorted_by_unique_name(records.defs_of_optional("Processor"), "processor")? {
            let (model, own_itineraries) = (processor.def("SchedModel")?, processor.def("ProcItin")?);
            // Itineraries given straight to a processor make a model of their own.
            let id = if own_itineraries.list("IID")?.is_empty() {
                processors.add(model, model.name().into(), model, model.def("Itineraries")?)?
            } else {
                processors.add(own_itineraries, format!("{own_itineraries}Model"), model, own_itineraries)?
            };
            processors.all.push((processor, id));
        }
        Ok(processors)
    }

    fn add(
        &mut self,
        key: Record<'r>,
        name: String,
        def: Record<'r>,
        itineraries: Record<'r>,
    ) -> Result<ModelId> {
        let next = ModelId::new(self.models.len());
        let id = *self.by_def.entry(key).or_insert(next);
        if id == next {
            let has_itineraries = !itineraries.list("IID")?.is_empty();
            self.models.push(MachineModel { name, def, itineraries, has_itineraries });
        }
        Ok(id)
    }

    pub fn model_ids(&self) -> impl ExactSizeIterator<Item = ModelId> + Clone + use<> {
        (0..self.models.len()).map(ModelId::new)
    }

    /// The model that `part` names in its `SchedModel` field, if that is set.
    pub fn optional_model_of(&self, part: Record<'r>) -> Result<Option<ModelId>> {
        let Some(model) = part.optional_def("SchedModel")? else { return Ok(None) };
        match self.by_def.get(&model) {
            Some(&id) => Ok(Some(id)),
            None => {
                let message =
                    format!("`{part}` belongs to the machine model `{model}`, which no processor uses");
                Err(part.field_error("SchedModel", message).into())
            }
        }
    }

    pub fn model_of(&self, part: Record<'r>) -> Result<ModelId> {
        match self.optional_model_of(part)? {
            Some(id) => Ok(id),
            None => bail!(part, "`{part}` belongs to no machine model: set its `SchedModel`"),
        }
    }
}

impl<'r> Index<ModelId> for Processors<'r> {
    type Output = MachineModel<'r>;

    fn index(&self, id: ModelId) -> &MachineModel<'r> {
        &self.models[id.index()]
    }
}
