//! Register units: two registers overlap exactly if they share one.

use td_source::{Diagnostic, Result};

use super::{RegisterId, Registers, SubRegisters, intervals};
use crate::Models;

pub type UnitId = u32;

#[doc(alias = "RegUnit")]
pub struct RegisterUnit {
    /// A register without parts, or two that are declared aliases.
    pub roots: (RegisterId, Option<RegisterId>),
    pub artificial: bool,
}

/// How registers overlap.
pub struct RegisterUnits {
    pub units: Vec<RegisterUnit>,
    /// Whether the target asks that each register's units be consecutive.
    pub are_intervals: bool,
    of_register: Vec<Vec<UnitId>>,
    supers: Vec<Vec<RegisterId>>,
    /// Every register, after its parts.
    pub(super) inside_out: Vec<RegisterId>,
}

impl RegisterUnits {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let (registers, subs) = (models.registers()?, models.sub_registers()?);
        let are_intervals = models.release().has_unit_intervals()
            && models.target()?.def.optional_int("RegistersAreIntervals")?.is_some_and(|flag| flag != 0);
        let mut built = RegisterUnits {
            are_intervals,
            units: Vec::new(),
            of_register: vec![Vec::new(); registers.len()],
            supers: vec![Vec::new(); registers.len()],
            inside_out: Vec::with_capacity(registers.len()),
        };
        let mut started = vec![false; registers.len()];
        for register in registers.ids() {
            built.assign_units(register, registers, &mut started);
        }
        if are_intervals && intervals::renumber(&mut built.units, &mut built.of_register, registers)? {
            models.warn(Diagnostic::correction("interval-units", models.target()?.def.span()));
        }
        started.fill(false);
        for register in registers.ids() {
            subs.walk_inside_out(register, &mut started, |register| built.inside_out.push(register));
        }
        for &register in &built.inside_out {
            for (_, sub) in subs.sub_regs(register) {
                built.supers[sub.index()].push(register);
            }
        }
        Ok(built)
    }

    /// In ascending order; never empty.
    pub fn of(&self, register: RegisterId) -> &[UnitId] {
        &self.of_register[register.index()]
    }

    /// The registers that contain this one, each after its own parts.
    pub fn super_regs(&self, register: RegisterId) -> &[RegisterId] {
        &self.supers[register.index()]
    }

    // Building the sub-register model has already bounded the depth.
    fn assign_units(&mut self, id: RegisterId, registers: &Registers, started: &mut [bool]) {
        if std::mem::replace(&mut started[id.index()], true) {
            return;
        }
        let register = &registers[id];
        for &(_, part) in &register.parts {
            self.assign_units(part, registers, started);
        }
        let mut units = std::mem::take(&mut self.of_register[id.index()]);
        if register.parts.is_empty() {
            units.push(self.add_unit((id, None), register.artificial));
        }
        for &(_, part) in &register.parts {
            units.extend_from_slice(self.of(part));
        }
        for &alias in register.aliases.iter().filter(|alias| !started[alias.index()]) {
            let shared = self.add_unit((id, Some(alias)), register.artificial || registers[alias].artificial);
            units.push(shared);
            self.of_register[alias.index()].push(shared);
        }
        units.sort_unstable();
        units.dedup();
        self.of_register[id.index()] = units;
    }

    fn add_unit(&mut self, roots: (RegisterId, Option<RegisterId>), artificial: bool) -> UnitId {
        self.units.push(RegisterUnit { roots, artificial });
        self.units.len() as UnitId - 1
    }

    /// `seeds`, their parts, and every register that those parts make up in full.
    pub fn covered_by(
        &self,
        seeds: impl IntoIterator<Item = RegisterId>,
        registers: &Registers,
        subs: &SubRegisters,
    ) -> Vec<RegisterId> {
        let mut inside = vec![false; registers.len()];
        let mut covered = Vec::new();
        for seed in seeds {
            if !std::mem::replace(&mut inside[seed.index()], true) {
                covered.push(seed);
                subs.append_parts(seed, registers, &mut inside, &mut covered);
            }
        }
        let mut parts_inside = vec![0; registers.len()];
        let mut next = 0;
        while let Some(&part) = covered.get(next) {
            next += 1;
            for &whole in self.super_regs(part) {
                parts_inside[whole.index()] += 1;
                let complete = parts_inside[whole.index()] == subs.sub_regs(whole).len();
                if complete
                    && registers[whole].covered_by_parts
                    && !std::mem::replace(&mut inside[whole.index()], true)
                {
                    covered.push(whole);
                }
            }
        }
        covered
    }
}
