//! What each machine model has: its resources, and the cost that it gives each kind of write and read.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::{Record, Records, sort_by_name};
use td_source::{Result, bail, collect_all};

use super::{KindId, Kinds, ModelId, Operands, Processors, SchedClasses, VariantClass};

#[derive(Default)]
pub struct Resources<'r> {
    /// Units and groups, in name order. The generated tables number them from 1.
    pub all: Vec<Record<'r>>,
    /// Whether it gives instructions costs at all.
    pub has_costs: bool,
    pub register_files: Vec<Record<'r>>,
    pub retire_unit: Option<Record<'r>>,
    pub load_queue: Option<Record<'r>>,
    pub store_queue: Option<Record<'r>>,
    /// Positions in `all`, of its members and of the abstract kinds that they implement.
    positions: FxHashMap<Record<'r>, usize>,
    /// For each resource, the positions of its members if it is a group.
    members: Vec<Option<FixedBitSet>>,
    /// The `WriteRes` or `ReadAdvance` of each kind.
    costs: FxHashMap<Record<'r>, Record<'r>>,
    forwarded: FxHashSet<KindId>,
}

impl<'r> Resources<'r> {
    /// Where a resource is in `all`. `user` is for the error.
    pub fn position(&self, resource: Record<'r>, user: Record<'r>) -> Result<usize> {
        match self.positions.get(&resource) {
            Some(&at) => Ok(at),
            None => {
                bail!(user, "`{user}` uses `{resource}`, which is not a resource of the same machine model")
            }
        }
    }

    pub fn is_group(&self, at: usize) -> bool {
        self.members[at].is_some()
    }

    /// The resource that this one is a part of.
    pub fn super_of(&self, at: usize) -> Result<Option<usize>> {
        let resource = self.all[at];
        let parent = if self.is_group(at) { None } else { resource.optional_def("Super")? };
        parent.map(|parent| self.position(parent, resource)).transpose()
    }

    /// The resources that are busy whenever this one is: itself, those it is a part of, and the groups around it.
    pub fn occupied_with(&self, at: usize) -> Result<Vec<usize>> {
        let mut occupied = vec![at];
        while let Some(parent) = self.super_of(occupied[occupied.len() - 1])? {
            if occupied.contains(&parent) || self.is_group(parent) {
                bail!(
                    self.all[at],
                    "the `Super` chain of `{}` leads to a group or round in a circle",
                    self.all[at]
                );
            }
            occupied.push(parent);
        }
        let encloses = |group: &FixedBitSet| {
            self.members[at].as_ref().map_or(group.contains(at), |own| own.is_subset(group))
        };
        occupied.extend(
            (0..self.all.len())
                .filter(|&other| other != at && self.members[other].as_ref().is_some_and(encloses)),
        );
        Ok(occupied)
    }

    /// Whether some read is ready earlier if its value comes from this write.
    pub fn is_forwarded(&self, write: KindId) -> bool {
        self.forwarded.contains(&write)
    }

    /// The def that holds a kind's cost in `model`, whose resources these are. `ReadDefault` need not have one.
    pub fn cost_of(
        &self,
        id: KindId,
        kinds: &Kinds<'r>,
        processors: &Processors<'r>,
        model: ModelId,
    ) -> Result<Option<Record<'r>>> {
        let kind = &kinds[id];
        let has_own_cost =
            |def: &Record| def.is_a(if kind.is_read { "SchedReadAdvance" } else { "SchedWriteRes" });
        if let Some(def) = kind.def.filter(has_own_cost) {
            return Ok(Some(def));
        }
        // Here it is the replacement's model that counts, not the alias's.
        let alias = kinds.only_alias(id, |alias| {
            let scope =
                kinds[alias.replacement].def.map(|def| processors.optional_model_of(def)).transpose()?;
            Ok(scope.flatten().is_none_or(|its| its == model))
        })?;
        let alias = alias.and_then(|alias| kinds[alias].def);
        if let Some(def) = alias.filter(has_own_cost) {
            return Ok(Some(def));
        }
        let (name, model) = (&kind.name, processors[model].def);
        match [kind.def, alias].map(|def| self.costs.get(&def?).copied()) {
            [Some(_), Some(second)] => {
                bail!(second, "`{model}` gives a cost both to `{name}` and to its alias")
            }
            [None, None] if name != "ReadDefault" => {
                let needed = if kind.is_read { "ReadAdvance" } else { "WriteRes" };
                let error = model.error(format!(
                    "`{model}` gives `{name}` no cost: add a `{needed}` or a `SchedAlias` for it"
                ));
                Err(error.note(kind.def.map(Record::span), format!("`{name}` is defined here")).into())
            }
            [own, aliased] => Ok(own.or(aliased)),
        }
    }
}

struct Collector<'a, 'r> {
    processors: &'a Processors<'r>,
    kinds: &'a Kinds<'r>,
    /// The units that implement each abstract kind of resource in each model.
    implementations: FxHashMap<(Record<'r>, ModelId), Vec<Record<'r>>>,
    visited: FxHashSet<(KindId, ModelId)>,
    models: Vec<Resources<'r>>,
}

pub(super) fn collect<'r>(
    records: &'r Records,
    classes: &SchedClasses<'r>,
    kinds: &Kinds<'r>,
    variant_classes: &[VariantClass],
) -> Result<Vec<Resources<'r>>> {
    let processors = &classes.processors;
    let models = classes
        .maps_itineraries
        .iter()
        .map(|&has_costs| Resources { has_costs, ..Resources::default() })
        .collect();
    let mut collector = Collector {
        processors,
        kinds,
        implementations: FxHashMap::default(),
        visited: FxHashSet::default(),
        models,
    };
    for resource in
        ["ProcResourceUnits", "ProcResGroup"].into_iter().flat_map(|class| records.defs_of_optional(class))
    {
        if let Some(model) = processors.optional_model_of(resource)? {
            let kind = resource.optional_def("Kind")?.unwrap_or(resource);
            collector.implementations.entry((kind, model)).or_default().push(resource);
            collector.models[model.index()].all.push(resource);
        }
    }
    // These can bring in costs, and so resources, that were written for another model.
    for mapping in classes.ids().flat_map(|class| classes.itinerary_mappings_of(class)) {
        collector.add_operands(&mapping.operands, mapping.model)?;
    }
    for class in variant_classes {
        class.models.iter().try_for_each(|&model| collector.add_operands(&class.operands, model))?;
    }
    let mut outcomes = Vec::new();
    for (class, key) in [("WriteRes", Some("WriteType")), ("SchedWriteRes", None)] {
        let add = |def| collector.add_cost(def, key).and_then(|model| collector.add_write(def, model));
        outcomes.extend(records.defs_of_optional(class).into_iter().map(add));
    }
    for def in records.defs_of_optional("ReadAdvance") {
        outcomes
            .push(collector.add_cost(def, Some("ReadType")).and_then(|model| collector.add_read(def, model)));
    }
    for def in records.defs_of_optional("SchedReadAdvance") {
        outcomes.extend(processors.optional_model_of(def)?.map(|model| collector.add_read(def, model)));
    }
    collect_all(outcomes)?;
    collector.add_pipeline_parts(records)?;
    collect_all(collector.models.iter_mut().map(number_and_check))?;
    Ok(collector.models)
}

impl<'r> Collector<'_, 'r> {
    fn add_operands(&mut self, operands: &Operands, model: ModelId) -> Result<()> {
        let kinds = self.kinds;
        let mut pending: Vec<_> =
            operands.writes.iter().chain(&operands.reads).map(|&kind| (kind, model)).collect();
        while let Some((id, model)) = pending.pop() {
            if !self.visited.insert((id, model)) {
                continue;
            }
            match kinds[id].def {
                Some(def) if def.is_a("SchedWriteRes") => self.add_write(def, model)?,
                Some(def) if def.is_a("SchedReadAdvance") => self.add_read(def, model)?,
                _ => {}
            }
            for alias in &kinds[id].aliases {
                let mut steps = Vec::new();
                kinds.flatten(alias.replacement, None, &mut steps)?;
                pending.extend(steps.into_iter().map(|step| (step, alias.model.unwrap_or(model))));
            }
        }
        Ok(())
    }

    /// Files `def` under the kind in its field `key`, and returns its model.
    fn add_cost(&mut self, def: Record<'r>, key: Option<&str>) -> Result<ModelId> {
        let model = self.processors.model_of(def)?;
        if let Some(kind) = key.map(|key| def.def(key)).transpose()?
            && let Some(first) = self.models[model.index()].costs.insert(kind, def)
        {
            let (first, def) = crate::in_written_order(first, def);
            let error = def.error(format!("`{}` already gives `{kind}` a cost", self.processors[model].name));
            return Err(error.note(first.span(), "the other one is here").into());
        }
        Ok(model)
    }

    fn add_write(&mut self, def: Record<'r>, model: ModelId) -> Result<()> {
        let resources = &mut self.models[model.index()];
        resources.has_costs = true;
        let mut pending = def.defs("ProcResources")?;
        while let Some(named) = pending.pop() {
            if resources.positions.contains_key(&named) {
                continue;
            }
            let model_name = &self.processors[model].name;
            let resource = match self.implementations.get(&(named, model)).map_or(&[][..], Vec::as_slice) {
                _ if named.is_a("ProcResourceUnits") => named,
                [only] => *only,
                [] => bail!(def, "`{named}` is not a resource of `{model_name}`"),
                [first, second, ..] => {
                    bail!(def, "`{named}` stands for both `{first}` and `{second}` in `{model_name}`")
                }
            };
            resources.positions.insert(named, resources.all.len());
            resources.all.push(resource);
            pending.extend(resource.optional_def("Super")?);
        }
        Ok(())
    }

    fn add_read(&mut self, def: Record<'r>, model: ModelId) -> Result<()> {
        for write in def.defs("ValidWrites")? {
            let Some(id) = self.kinds.id(write) else {
                bail!(def, "this read is early after `{write}`, but no instruction has that kind of write");
            };
            self.models[model.index()].forwarded.insert(id);
        }
        Ok(())
    }

    fn add_pipeline_parts(&mut self, records: &'r Records) -> Result<()> {
        for file in records.defs_of_optional("RegisterFile") {
            if file.int("NumPhysRegs")? == 0 {
                bail!(file, "the register file `{file}` has no registers");
            }
            self.models[self.processors.model_of(file)?.index()].register_files.push(file);
        }
        for (slot, class) in ["RetireControlUnit", "LoadQueue", "StoreQueue"].into_iter().enumerate() {
            for def in records.defs_of_optional(class) {
                let model = self.processors.model_of(def)?;
                let Resources { retire_unit, load_queue, store_queue, .. } = &mut self.models[model.index()];
                if let Some(first) = [retire_unit, load_queue, store_queue][slot].replace(def) {
                    let error =
                        def.error(format!("`{}` already has a `{class}`", self.processors[model].name));
                    return Err(error.note(first.span(), "the other one is here").into());
                }
            }
        }
        Ok(())
    }
}

fn number_and_check(resources: &mut Resources) -> Result<()> {
    let implemented: Vec<_> =
        resources.positions.iter().map(|(&named, &at)| (named, resources.all[at])).collect();
    sort_by_name(&mut resources.all);
    resources.all.dedup();
    resources.positions = resources.all.iter().copied().zip(0..).collect();
    for (named, resource) in implemented {
        resources.positions.insert(named, resources.positions[&resource]);
    }
    let members = |&resource: &Record<'_>| {
        let listed = resource.is_a("ProcResGroup").then(|| resource.defs("Resources")).transpose()?;
        listed
            .map(|listed| listed.into_iter().map(|member| resources.position(member, resource)).collect())
            .transpose()
    };
    resources.members = resources.all.iter().map(members).collect::<Result<_>>()?;

    let groups: Vec<_> = resources
        .all
        .iter()
        .zip(&resources.members)
        .filter_map(|(&def, set)| Some((def, set.as_ref()?)))
        .collect();
    for (at, &(first, ours)) in groups.iter().enumerate() {
        for &(second, theirs) in groups[at + 1..].iter().filter(|other| !ours.is_disjoint(other.1)) {
            if !groups.iter().any(|outer| ours.is_subset(outer.1) && theirs.is_subset(outer.1)) {
                bail!(first, "the groups `{first}` and `{second}` overlap, so some group must contain both");
            }
        }
    }
    Ok(())
}
