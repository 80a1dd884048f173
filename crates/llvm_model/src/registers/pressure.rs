//! Pressure sets: the groups of units whose use the scheduler counts.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use td_source::{Diagnostic, Result, bail};

use super::weights::{Weights, balance};
use super::{RegisterClass, RegisterId, RegisterUnits};
use crate::Models;

#[doc(alias = "RegUnitSet")]
pub struct PressureSet {
    pub name: String,
    /// The weight of all its units.
    pub limit: u32,
}

pub struct Pressure {
    /// From fewest units to most.
    pub sets: Vec<PressureSet>,
    /// By class: the weight of one register, and of all together.
    pub class_weights: Vec<(u32, u32)>,
    /// By class: the sets that it counts against, ascending.
    pub class_sets: Vec<Vec<usize>>,
    pub unit_weights: Vec<u32>,
    /// By unit: the sets that it is in, ascending.
    pub unit_sets: Vec<Vec<usize>>,
}

/// Distinct sets of units, each with the first name that it was given.
type Candidates = IndexMap<FixedBitSet, String, FxBuildHasher>;

impl Pressure {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let (registers, classes, units) =
            (models.registers()?, models.register_classes()?, models.register_units()?);
        let weights = balance(registers, models.sub_registers()?, units, classes).map_err(|culprit| {
            let register = &registers[culprit];
            let message = format!(
                "`{}` cannot be given the weight of the registers that share a class with it",
                register.name
            );
            register
                .source()
                .error(message)
                .note(None, "an allocatable class may hold both a register and one of its parts")
        })?;
        let class_units: Vec<_> =
            classes.all().iter().map(|class| units_of_class(class, &weights, units)).collect();

        let mut candidates = Candidates::default();
        for (class, units) in classes.all().iter().zip(&class_units) {
            if class.traits.allocatable && class.traits.generates_pressure_set && !class.artificial {
                candidates.entry(units.clone()).or_insert_with(|| class.name.to_string());
            }
        }
        if candidates.is_empty() {
            bail!(
                models.records(),
                "there is no pressure set: some class must be allocatable and have `GeneratePressureSet`"
            );
        }
        let candidates = drop_near_copies(add_unions(drop_near_copies(candidates, &weights)), &weights);
        let mut sets: Vec<_> = candidates.into_iter().collect();
        sets.sort_by_cached_key(|set| set.0.count_ones(..));

        let total =
            |units: &FixedBitSet| units.ones().fold(0, |sum, unit| weights.of_unit[unit].saturating_add(sum));
        let sets_where =
            |test: &dyn Fn(&FixedBitSet) -> bool| (0..sets.len()).filter(|&at| test(&sets[at].0)).collect();
        let mut pressure = Pressure {
            sets: sets
                .iter()
                .map(|(units, name)| PressureSet { name: name.clone(), limit: total(units) })
                .collect(),
            class_weights: Vec::new(),
            class_sets: Vec::new(),
            unit_weights: weights.of_unit[..units.units.len()].to_vec(),
            unit_sets: (0..units.units.len()).map(|unit| sets_where(&|set| set.contains(unit))).collect(),
        };
        for (class, units) in classes.all().iter().zip(&class_units) {
            let declared = class.def.map(|def| def.optional_int("Weight")).transpose()?.flatten();
            // An artificial register is never allocated, so it does not stand for those that are.
            let always = models.release().ignores_artificial_members();
            let weighs = |member: &&RegisterId| {
                !((always || class.traits.allocatable) && registers[**member].artificial)
            };
            let first = class.members.iter().find(weighs).filter(|_| !class.artificial);
            let (one, all) = first.map_or((0, 0), |first| (weights.of_register[first.index()], total(units)));
            if let Some(def) = class
                .def
                .filter(|_| !always && first.is_some() && !class.members.iter().all(|its| weighs(&its)))
            {
                models.warn(Diagnostic::correction("artificial-weight", def.span()));
            }
            pressure.class_weights.push((declared.map_or(one, |weight| weight as u32), all));
            let counts = class.traits.allocatable && !units.is_clear();
            pressure.class_sets.push(sets_where(&|set| counts && units.is_subset(set)));
        }
        Ok(pressure)
    }
}

fn units_of_class(class: &RegisterClass, weights: &Weights, native: &RegisterUnits) -> FixedBitSet {
    let mut units = FixedBitSet::with_capacity(weights.of_unit.len());
    for member in &class.members {
        weights.units_of[member.index()].iter().for_each(|&unit| units.insert(unit as usize));
    }
    let artificial: Vec<_> =
        units.ones().filter(|&unit| native.units.get(unit).is_some_and(|unit| unit.artificial)).collect();
    artificial.into_iter().for_each(|unit| units.remove(unit));
    units
}

/// Drops each set that lacks only a unit or two of another. The survivor takes the shorter name.
fn drop_near_copies(mut sets: Candidates, weights: &Weights) -> Candidates {
    let weight = |unit: Option<usize>| unit.map(|unit| weights.of_unit[unit]);
    let facts: Vec<_> =
        sets.keys().map(|set| (set.count_ones(..), weight(set.minimum()), weight(set.maximum()))).collect();
    let mut dropped = Vec::with_capacity(sets.len());
    for (small, &(count, first_weight, _)) in facts.iter().enumerate() {
        let absorber = facts.iter().enumerate().position(|(large, &(large_count, first, last))| {
            (count + 1..count + 3).contains(&large_count)
                && (first, last) == (first_weight, first_weight)
                && sets.keys()[small].is_subset(&sets.keys()[large])
        });
        if let Some(large) = absorber.filter(|&large| sets[small].len() < sets[large].len()) {
            sets[large] = sets[small].clone();
        }
        dropped.push(absorber.is_some());
    }
    sets.into_iter().zip(dropped).filter(|entry| !entry.1).map(|entry| entry.0).collect()
}

/// Adds the union of each two sets that overlap.
fn add_unions(mut sets: Candidates) -> Candidates {
    let count = sets.len();
    for first in 0..count {
        for second in first + 1..count {
            let (a, b) = (&sets.keys()[first], &sets.keys()[second]);
            if !a.is_disjoint(b) {
                let (union, name) = (a | b, format!("{}_with_{}", sets[first], sets[second]));
                sets.entry(union).or_insert(name);
            }
        }
    }
    sets
}
