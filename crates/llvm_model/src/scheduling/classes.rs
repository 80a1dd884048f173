//! Scheduling classes: groups of instructions that every processor treats alike.

use std::borrow::Cow;
use std::ops::Index;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{Dag, Record, RecordSet, Sets, Value};
use td_source::{Error, Result, bail, collect_all, id_type};

use super::instregex::NameIndex;
use super::{Kinds, ModelId, Operands, Processors};
use crate::Models;
use crate::instructions::{Instructions, OpcodeId};

id_type! {
    /// 0 is for instructions that say nothing about scheduling.
    pub SchedClassId
}

const KINDS_FIELD: &str = "OperandReadWrites";

/// One model's kinds for some instructions (an `InstRW`) or for some itinerary classes (an `ItinRW`).
pub struct InstRw<'r> {
    pub def: Record<'r>,
    pub model: ModelId,
    pub operands: Operands,
}

#[doc(alias = "CodeGenSchedClass")]
pub struct SchedClass<'r> {
    pub name: String,
    pub itinerary: Record<'r>,
    /// As the instructions themselves give them.
    pub operands: Operands,
    /// Positions in [`SchedClasses::overrides`].
    overrides: Vec<u32>,
    population: usize,
}

pub struct SchedClasses<'r> {
    pub processors: Processors<'r>,
    pub(super) kinds: Kinds<'r>,
    all: Vec<SchedClass<'r>>,
    by_opcode: Vec<SchedClassId>,
    overrides: Vec<InstRw<'r>>,
    /// The `ItinRW`s of each itinerary class, by ascending model.
    by_itinerary: FxHashMap<Record<'r>, Vec<InstRw<'r>>>,
    /// By model: whether it has any `ItinRW`.
    pub(super) maps_itineraries: Vec<bool>,
}

impl<'r> SchedClasses<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let (records, instructions) = (models.records(), models.instructions()?);
        let processors = Processors::read(records)?;
        let (inst_rws, itin_rws) = (records.defs_of_optional("InstRW"), records.defs_of_optional("ItinRW"));
        let (itinerary_field, kinds_field) = (records.field("Itinerary"), records.field("SchedRW"));

        // Most instructions repeat the very values of another.
        let mut written: IndexMap<(Record, Option<Value>), (), FxBuildHasher> = IndexMap::default();
        let mut written_by_opcode = Vec::with_capacity(instructions.all().len());
        for instruction in instructions.all() {
            let key = (instruction.def.def(itinerary_field)?, instruction.def.get_set(kinds_field));
            let (position, earlier) = written.insert_full(key, ());
            if earlier.is_none() && key.1.is_some() {
                // Reports a `?` in the list.
                instruction.def.defs(kinds_field)?;
            }
            written_by_opcode.push(position);
        }
        let overriding = inst_rws.iter().chain(&itin_rws).filter_map(|def| def.get(KINDS_FIELD));
        let kinds =
            Kinds::read(records, written.keys().filter_map(|key| key.1).chain(overriding), &processors)?;

        let mut classes = SchedClasses {
            maps_itineraries: vec![false; processors.models.len()],
            processors,
            kinds,
            all: Vec::new(),
            by_opcode: Vec::new(),
            overrides: Vec::new(),
            by_itinerary: FxHashMap::default(),
        };
        let ids = classes.add_written(records.require_def("NoItinerary")?, written.into_keys());
        classes.by_opcode = written_by_opcode.into_iter().map(|at| ids[at]).collect();
        classes.by_opcode.iter().for_each(|class| classes.all[class.index()].population += 1);
        classes.apply_overrides(&inst_rws, instructions)?;
        classes.map_itineraries(&itin_rws)?;
        Ok(classes)
    }

    fn add_written(
        &mut self,
        none: Record<'r>,
        written: impl Iterator<Item = (Record<'r>, Option<Value<'r>>)>,
    ) -> Vec<SchedClassId> {
        let mut known = FxHashMap::default();
        let class_for = |(itinerary, list): (Record<'r>, Option<Value<'r>>)| {
            let operands = list.map(|list| self.kinds.operands(list)).unwrap_or_default();
            *known.entry((itinerary, operands.clone())).or_insert_with(|| {
                let name = match self.all.len() {
                    0 => "NoInstrModel".into(),
                    _ => class_name(
                        if itinerary == none { "" } else { itinerary.name() },
                        &operands,
                        &self.kinds,
                    ),
                };
                self.all.push(SchedClass { name, itinerary, operands, overrides: Vec::new(), population: 0 });
                SchedClassId::new(self.all.len() - 1)
            })
        };
        let mut ids: Vec<_> = [(none, None)].into_iter().chain(written).map(class_for).collect();
        ids.remove(0);
        ids
    }

    fn read_override(&self, def: Record<'r>) -> Result<InstRw<'r>> {
        // Reports a `?` in the list.
        def.defs(KINDS_FIELD)?;
        let operands = self.kinds.operands(def.value(KINDS_FIELD)?);
        Ok(InstRw { def, model: self.processors.model_of(def)?, operands })
    }

    fn apply_overrides(&mut self, defs: &[Record<'r>], instructions: &Instructions<'r>) -> Result<()> {
        let Some(first) = defs.first() else { return Ok(()) };
        let (mut names, mut matched) = (None, FxHashMap::default());
        let instregex = move |dag: Dag<'r>, owner: Record<'r>, set: &mut RecordSet<'r>| {
            for argument in dag.args() {
                let Some(expression) = argument.as_str() else {
                    bail!(owner, "`instregex` takes strings, and `{}` is not one", argument.brief());
                };
                let search = || names.get_or_insert_with(|| NameIndex::new(instructions)).matches(expression);
                match matched.entry(expression).or_insert_with(search) {
                    Err(reason) => bail!(owner, "`{expression}` is not a regular expression: {reason}"),
                    Ok(opcodes) if opcodes.is_empty() => {
                        bail!(owner, "no instruction's name starts with a match of `{expression}`")
                    }
                    Ok(opcodes) => set.extend(opcodes.iter().map(|&opcode| instructions[opcode].def)),
                }
            }
            Ok(())
        };
        let sets = Sets::new(first.records()).with_expander("InstRW", "Instrs").with_union("instrs");
        let mut sets = sets.with_operator("instregex", Box::new(instregex));
        let apply = |&def: &Record<'r>| {
            let members = sets.evaluate(def.value("Instrs")?, def)?;
            if members.is_empty() {
                bail!(def, "this `InstRW` applies to no instruction");
            }
            let mut by_class: IndexMap<SchedClassId, Vec<OpcodeId>, FxBuildHasher> = IndexMap::default();
            for member in members {
                let Some(instruction) =
                    instructions.get(member).filter(|found| instructions[found.opcode].def == member)
                else {
                    bail!(def, "this `InstRW` names `{member}`, which is not an instruction with an opcode");
                };
                by_class
                    .entry(self.by_opcode[instruction.opcode.index()])
                    .or_default()
                    .push(instruction.opcode);
            }
            self.overrides.push(self.read_override(def)?);
            by_class.iter().try_for_each(|(&class, opcodes)| self.split(class, opcodes, instructions))
        };
        collect_all(defs.iter().map(apply)).map(drop)
    }

    /// Gives the latest override to some instructions of a class.
    fn split(
        &mut self,
        id: SchedClassId,
        opcodes: &[OpcodeId],
        instructions: &Instructions<'r>,
    ) -> Result<()> {
        let (latest, class) = (self.overrides.len() - 1, &self[id]);
        let InstRw { def, model, .. } = self.overrides[latest];
        let takes_whole = !class.overrides.is_empty() && class.population == opcodes.len();
        if let Some(earlier) = self.overrides_of(id).find(|earlier| earlier.model == model)
            && (!takes_whole || self.processors[model].def.bit("FullInstRWOverlapCheck")?)
        {
            let (instruction, model) = (instructions[opcodes[0]].name, &self.processors[model].name);
            let (first, second) = crate::in_written_order(earlier.def, def);
            let error = second.error(format!("`{instruction}` already has an `InstRW` in `{model}`"));
            return Err(error.note(first.span(), format!("this one also covers `{instruction}`")).into());
        }
        let overrides = [&class.overrides[..], &[latest as u32]].concat();
        if takes_whole {
            self.all[id.index()].overrides = overrides;
            return Ok(());
        }
        let name = opcodes.iter().map(|&opcode| instructions[opcode].name).collect::<Vec<_>>().join("_");
        let (itinerary, operands) = (class.itinerary, class.operands.clone());
        opcodes.iter().for_each(|opcode| self.by_opcode[opcode.index()] = SchedClassId::new(self.all.len()));
        self.all[id.index()].population -= opcodes.len();
        self.all.push(SchedClass { name, itinerary, operands, overrides, population: opcodes.len() });
        Ok(())
    }

    fn map_itineraries(&mut self, defs: &[Record<'r>]) -> Result<()> {
        for &def in defs {
            let model = self.processors.model_of(def)?;
            self.maps_itineraries[model.index()] = true;
            for itinerary in def.defs("MatchedItinClasses")? {
                let mapping = self.read_override(def)?;
                let mappings = self.by_itinerary.entry(itinerary).or_default();
                if mappings.iter().all(|known| known.def != def) {
                    mappings.insert(mappings.partition_point(|known| known.model <= model), mapping);
                }
            }
        }
        let mut errors = Vec::new();
        for class in &self.all {
            let mappings = self.by_itinerary.get_mut(&class.itinerary).into_iter();
            for mappings in mappings {
                mappings.dedup_by(|second, first| {
                    if first.model == second.model {
                        let (itinerary, model) = (class.itinerary, &self.processors[first.model].name);
                        let error =
                            second.def.error(format!("`{itinerary}` already has an `ItinRW` in `{model}`"));
                        errors.push(error.note(first.def.span(), "the other one is here"));
                    }
                    first.model == second.model
                });
            }
        }
        Error::if_any(errors)
    }

    pub fn all(&self) -> &[SchedClass<'r>] {
        &self.all
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = SchedClassId> + Clone + use<> {
        (0..self.all.len()).map(SchedClassId::new)
    }

    pub fn of(&self, opcode: OpcodeId) -> SchedClassId {
        self.by_opcode[opcode.index()]
    }

    /// The `InstRW`s that cover a class.
    pub fn overrides_of(&self, class: SchedClassId) -> impl Iterator<Item = &InstRw<'r>> {
        self[class].overrides.iter().map(|&at| &self.overrides[at as usize])
    }

    /// The `ItinRW`s that cover a class, at most one for each model.
    pub fn itinerary_mappings_of(&self, class: SchedClassId) -> &[InstRw<'r>] {
        self.by_itinerary.get(&self[class].itinerary).map_or(&[], Vec::as_slice)
    }

    /// The kinds of a class in a model, before variants. If it has no writes, an `ItinRW` adds to them.
    pub fn operands_in(&self, class: SchedClassId, model: ModelId) -> Cow<'_, Operands> {
        let in_model = |candidate: &&InstRw| candidate.model == model;
        let given =
            self.overrides_of(class).find(in_model).map_or(&self[class].operands, |found| &found.operands);
        let mapped = given.writes.is_empty().then(|| self.itinerary_mappings_of(class).iter().find(in_model));
        match mapped.flatten().map(|found| &found.operands) {
            None => Cow::Borrowed(given),
            Some(mapped) if given.reads.is_empty() => Cow::Borrowed(mapped),
            Some(Operands { writes, reads }) => {
                Cow::Owned(Operands { writes: writes.clone(), reads: [&given.reads[..], reads].concat() })
            }
        }
    }

    /// Each class's `InstrItinData` in a model.
    pub fn itineraries_in(&self, model: ModelId) -> Result<Vec<Option<Record<'r>>>> {
        let rows = self.processors[model]
            .itineraries
            .defs("IID")?
            .into_iter()
            .map(|row| Ok((row.def("TheClass")?, row)));
        let rows: FxHashMap<Record, Record> = rows.collect::<Result<_>>()?;
        Ok(self.all.iter().map(|class| rows.get(&class.itinerary).copied()).collect())
    }
}

impl<'r> Index<SchedClassId> for SchedClasses<'r> {
    type Output = SchedClass<'r>;

    #[inline]
    fn index(&self, id: SchedClassId) -> &SchedClass<'r> {
        &self.all[id.index()]
    }
}

pub(super) fn class_name(itinerary: &str, operands: &Operands, kinds: &Kinds) -> String {
    let mut name = itinerary.to_owned();
    for &kind in operands.writes.iter().chain(&operands.reads) {
        if !name.is_empty() || kinds[kind].is_read {
            name.push('_');
        }
        name.push_str(&kinds[kind].name);
    }
    name
}
