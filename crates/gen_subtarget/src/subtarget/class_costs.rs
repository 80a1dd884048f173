//! Works out what each scheduling class costs in each machine model.

use std::borrow::Cow;
use std::hash::Hash;
use std::rc::Rc;

use llvm_model::bounded::{ANY_16_BITS, ANY_32_BITS, int_within, ints_within};
use llvm_model::scheduling::{KindId, ModelId, Operands, Resources, SchedClassId};
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::Record;
use td_source::{Diagnostic, Error, Result, bail};

use super::Plan;

/// The count of micro-ops has 13 bits. Its two highest values mark a class as unsupported or as having variants.
pub const UNSUPPORTED: u16 = (1 << 13) - 1;
const VARIANT: u16 = UNSUPPORTED - 1;

/// Resource, release cycle, acquire cycle.
pub type Occupancy = [u16; 3];
/// Cycles, kind of write.
pub type Latency = (i16, u16);
/// Operand, kind of write, cycles.
pub type Advance = (usize, u32, i32);

/// A table in which a list is stored only if it does not occur already, even across two others.
pub struct SharedTable<T> {
    /// Starts with one default entry.
    pub entries: Vec<T>,
    positions: FxHashMap<T, Vec<usize>>,
    found: FxHashMap<Vec<T>, usize>,
}

impl<T: Copy + Default + Eq + Hash> SharedTable<T> {
    fn new() -> Self {
        let positions = FxHashMap::from_iter([(T::default(), vec![0])]);
        SharedTable { entries: vec![T::default()], positions, found: FxHashMap::default() }
    }

    /// The list's start and length.
    fn place(&mut self, list: &[T]) -> (usize, usize) {
        let known = if list.is_empty() { Some(0) } else { self.found.get(list).copied() };
        let start = known.or_else(|| self.search(list)).unwrap_or_else(|| {
            for &entry in list {
                self.positions.entry(entry).or_default().push(self.entries.len());
                self.entries.push(entry);
            }
            self.entries.len() - list.len()
        });
        (start, list.len())
    }

    /// The first occurrence, looked for where the list's rarest entry is.
    fn search(&mut self, list: &[T]) -> Option<usize> {
        let places = list.iter().map(|entry| self.positions.get(entry).map_or(&[][..], Vec::as_slice));
        let (offset, places) = places.enumerate().min_by_key(|(_, places)| places.len())?;
        let start = places
            .iter()
            .filter_map(|at| at.checked_sub(offset))
            .find(|&at| self.entries[at..].starts_with(list))?;
        self.found.insert(list.to_vec(), start);
        Some(start)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Issue {
    pub micro_ops: u16,
    pub begins_group: bool,
    pub ends_group: bool,
    pub retires_out_of_order: bool,
}

#[derive(Clone, Copy, Default)]
pub struct ClassRow {
    pub issue: Issue,
    /// Start and length in each of the three tables.
    pub ranges: [(usize, usize); 3],
}

pub struct CostTables {
    pub occupancies: SharedTable<Occupancy>,
    pub latencies: SharedTable<Latency>,
    pub advances: SharedTable<Advance>,
    /// For each model that gives costs, a row for each class.
    pub rows: Vec<(ModelId, Vec<ClassRow>)>,
}

impl CostTables {
    pub fn new(plan: &Plan) -> Result<Self> {
        let mut tables = CostTables {
            occupancies: SharedTable::new(),
            latencies: SharedTable::new(),
            advances: SharedTable::new(),
            rows: Vec::new(),
        };
        let (mut errors, mut reported) = (Vec::new(), FxHashSet::default());
        for model in plan.processors.model_ids() {
            let resources = &plan.schedule.resources[model.index()];
            if !resources.has_costs {
                continue;
            }
            let mut pricer = Pricer {
                plan,
                model,
                resources,
                writes: FxHashMap::default(),
                classes: FxHashMap::default(),
            };
            let mut rows = Vec::with_capacity(plan.class_count());
            for class in (0..plan.class_count()).map(SchedClassId::new) {
                match pricer.row(class, &mut tables) {
                    Ok(row) => rows.push(row),
                    Err(error) => errors.extend(
                        error
                            .into_diagnostics()
                            .into_iter()
                            .filter(|each| reported.insert(each.message.clone())),
                    ),
                }
            }
            let longest = tables
                .occupancies
                .entries
                .len()
                .max(tables.latencies.entries.len())
                .max(tables.advances.entries.len());
            if longest > 1 << 16 {
                let def = plan.processors[model].def;
                bail!(def, "with `{def}`, the tables of costs have more entries than 16 bits can number");
            }
            tables.rows.push((model, rows));
        }
        Error::if_any(errors).map(|()| tables)
    }
}

struct WriteCost {
    latency: i16,
    issue: Issue,
    occupancies: Vec<Occupancy>,
}

#[derive(Default)]
struct ClassCost {
    issue: Issue,
    occupancies: Vec<Occupancy>,
    latencies: Vec<Latency>,
    advances: Vec<Advance>,
}

struct Pricer<'p, 'a, 'r> {
    plan: &'p Plan<'a, 'r>,
    model: ModelId,
    resources: &'a Resources<'r>,
    /// `None` for one that is unsupported.
    writes: FxHashMap<KindId, Option<Rc<WriteCost>>>,
    classes: FxHashMap<Cow<'a, Operands>, ClassCost>,
}

impl<'r> Pricer<'_, '_, 'r> {
    fn row(&mut self, class: SchedClassId, tables: &mut CostTables) -> Result<ClassRow> {
        let Plan { classes, schedule, .. } = *self.plan;
        if schedule.transitions[class.index()].iter().any(|transition| transition.model == self.model) {
            return Ok(ClassRow {
                issue: Issue { micro_ops: VARIANT, ..Issue::default() },
                ..ClassRow::default()
            });
        }
        let operands =
            match class.index().checked_sub(classes.all().len()).map(|at| &schedule.variant_classes[at]) {
                None => classes.operands_in(class, self.model),
                Some(variant) if variant.models.contains(&self.model) => Cow::Borrowed(&variant.operands),
                Some(_) => return Ok(ClassRow::default()),
            };
        let cost = match self.classes.get(&operands) {
            Some(known) => known,
            None => {
                let cost = self.class_cost(&operands)?;
                &*self.classes.entry(operands).or_insert(cost)
            }
        };
        let ranges = [
            tables.occupancies.place(&cost.occupancies),
            tables.latencies.place(&cost.latencies),
            tables.advances.place(&cost.advances),
        ];
        Ok(ClassRow { issue: cost.issue, ranges })
    }

    fn cost_def(&self, kind: KindId) -> Result<Option<Record<'r>>> {
        self.resources.cost_of(kind, &self.plan.schedule.kinds, self.plan.processors, self.model)
    }

    fn class_cost(&mut self, operands: &Operands) -> Result<ClassCost> {
        let mut cost = ClassCost::default();
        if operands.writes.is_empty() {
            cost.issue.micro_ops = UNSUPPORTED;
        }
        for &write in &operands.writes {
            self.add_write(write, &mut cost)?;
        }
        for (operand, &read) in operands.reads.iter().enumerate() {
            let Some(def) = self.cost_def(read)? else { continue };
            if def.bit("Unsupported")? {
                cost.issue.micro_ops = UNSUPPORTED;
                break;
            }
            let (cycles, tunings) =
                (int_within(def, "Cycles", ANY_32_BITS)?, ints_within(def, "CycleTunables", ANY_32_BITS)?);
            let producers = def
                .defs("ValidWrites")?
                .into_iter()
                .map(|write| self.plan.schedule.kinds.id(write).map_or(0, |id| id.0));
            let tuned = producers.zip(tunings.into_iter().chain(std::iter::repeat(0)));
            let mut advances: Vec<_> =
                tuned.map(|(write, tuning)| (operand, write, cycles.wrapping_add(tuning) as i32)).collect();
            if advances.is_empty() {
                advances.push((operand, 0, cycles as i32));
            }
            advances.sort_unstable();
            cost.advances.append(&mut advances);
        }
        cost.occupancies.sort_unstable();
        Ok(if cost.issue.micro_ops == UNSUPPORTED {
            ClassCost { issue: cost.issue, ..ClassCost::default() }
        } else {
            cost
        })
    }

    fn add_write(&mut self, write: KindId, cost: &mut ClassCost) -> Result<()> {
        let mut steps = Vec::new();
        self.plan.schedule.kinds.flatten(write, Some(self.model), &mut steps)?;
        let (mut latency, kinds) = (0i16, &self.plan.schedule.kinds);
        let too_many = |what: &str| {
            let message =
                format!("with `{}`, the {what} add up to more than the tables can hold", kinds[write].name);
            kinds.error(write, message)
        };
        for &step in &steps {
            let Some(step) = self.write_cost(step)? else {
                cost.issue.micro_ops = UNSUPPORTED;
                break;
            };
            latency = latency.checked_add(step.latency).ok_or_else(|| too_many("latencies"))?;
            let micro_ops = match (cost.issue.micro_ops, step.issue.micro_ops & UNSUPPORTED) {
                (UNSUPPORTED, other) | (other, UNSUPPORTED) => {
                    if other != 0 {
                        let place = kinds[write].def.map(Record::span);
                        self.plan.models.warn(Diagnostic::correction("unsupported-write", place));
                    }
                    UNSUPPORTED
                }
                (so_far, more) if so_far + more < VARIANT => so_far + more,
                _ => return Err(too_many("micro-ops").into()),
            };
            cost.issue = Issue {
                micro_ops,
                begins_group: cost.issue.begins_group | step.issue.begins_group,
                ends_group: cost.issue.ends_group | step.issue.ends_group,
                retires_out_of_order: cost.issue.retires_out_of_order | step.issue.retires_out_of_order,
            };
            for &occupancy in &step.occupancies {
                match cost.occupancies.iter_mut().find(|known| known[0] == occupancy[0]) {
                    Some(known) => {
                        known[1] = known[1]
                            .checked_add(occupancy[1])
                            .ok_or_else(|| too_many("cycles of a resource"))?
                    }
                    None => cost.occupancies.push(occupancy),
                }
            }
        }
        // The kind is left out unless some read asks about it, so that more entries are equal.
        let kind =
            steps.last().filter(|&&last| self.resources.is_forwarded(last)).map_or(0, |last| last.0 as u16);
        cost.latencies.push((latency, kind));
        Ok(())
    }

    fn write_cost(&mut self, kind: KindId) -> Result<Option<Rc<WriteCost>>> {
        if let Some(known) = self.writes.get(&kind) {
            return Ok(known.clone());
        }
        let cost = match self.cost_def(kind)? {
            Some(def) if !def.bit("Unsupported")? => {
                let alone = def.bit("SingleIssue")?;
                let issue = Issue {
                    micro_ops: int_within(def, "NumMicroOps", -1..=UNSUPPORTED.into())? as u16,
                    begins_group: alone | def.bit("BeginGroup")?,
                    ends_group: alone | def.bit("EndGroup")?,
                    retires_out_of_order: def.bit("RetireOOO")?,
                };
                Some(Rc::new(WriteCost {
                    latency: int_within(def, "Latency", i16::MIN.into()..=i16::MAX.into())? as i16,
                    issue,
                    occupancies: self.occupancies(def)?,
                }))
            }
            _ => None,
        };
        self.writes.insert(kind, cost.clone());
        Ok(cost)
    }

    /// The resources that `def` lists, then those that are busy with them.
    fn occupancies(&self, def: Record<'r>) -> Result<Vec<Occupancy>> {
        let listed = def.defs("ProcResources")?;
        let cycles = |field: &str, default: i64| -> Result<Vec<i64>> {
            match ints_within(def, field, ANY_16_BITS)? {
                given if given.is_empty() => Ok(vec![default; listed.len()]),
                given if given.len() == listed.len() => Ok(given),
                given => {
                    let (cycles, resources) = (given.len(), listed.len());
                    let message = format!(
                        "`{field}` of `{def}` has {cycles} entries, but it needs one for each of {resources} resources"
                    );
                    Err(def.field_error(field, message).into())
                }
            }
        };
        let (mut own, mut implied) = (Vec::new(), Vec::new());
        for (&resource, release, acquire) in
            itertools::izip!(&listed, cycles("ReleaseAtCycles", 1)?, cycles("AcquireAtCycles", 0)?)
        {
            if !(0..=release).contains(&acquire) {
                let message = format!(
                    "`{def}` acquires `{resource}` at cycle {acquire}, which is not between 0 and its \
                     release at {release}"
                );
                return Err(def.field_error("AcquireAtCycles", message).into());
            }
            let occupied = self.resources.occupied_with(self.resources.position(resource, def)?)?;
            let mut entries = occupied.into_iter().map(|at| [at as u16 + 1, release as u16, acquire as u16]);
            own.extend(entries.next());
            implied.extend(entries);
        }
        own.append(&mut implied);
        Ok(own)
    }
}
