//! Gives units weights so that registers which compete for allocation weigh the same.

use fixedbitset::FixedBitSet;

use super::partition::Partition;
use super::{RegisterClasses, RegisterId, RegisterUnits, Registers, SubRegisters, UnitId};

pub(super) struct Weights {
    /// The real units, then the ballast that was added to light registers.
    pub of_unit: Vec<u32>,
    /// Each register's units in ascending order, ballast included.
    pub units_of: Vec<Vec<UnitId>>,
    pub of_register: Vec<u32>,
}

/// Registers linked by overlapping allocatable classes.
#[derive(Clone, Default)]
struct Pool {
    weight: u32,
    /// Units that alone give some register the pool's weight. Making one heavier would move the goal.
    pinned: FixedBitSet,
}

struct Balancer<'a> {
    subs: &'a SubRegisters<'a>,
    native: &'a RegisterUnits,
    weights: Weights,
    pool_of: Vec<Option<usize>>,
    pools: Vec<Pool>,
    /// Registers whose weight or units have changed since their pool last looked.
    changed: Vec<RegisterId>,
    /// Registers that may lack a unit of one of their parts.
    stale: Vec<bool>,
}

/// Returns a register that stays too light if the weights do not settle.
pub(super) fn balance(
    registers: &Registers,
    subs: &SubRegisters,
    native: &RegisterUnits,
    classes: &RegisterClasses,
) -> Result<Weights, RegisterId> {
    let mut balancer = Balancer::new(registers, subs, native, classes);
    balancer.update_pools();
    let mut visited = vec![false; registers.len()];
    let mut order = Vec::new();
    let mut rounds = 0;
    loop {
        let mut adjusted = None;
        for register in registers.ids() {
            if !balancer.needs_work(register)
                && !subs.sub_regs(register).any(|(_, sub)| balancer.needs_work(sub))
            {
                continue;
            }
            subs.walk_inside_out(register, &mut visited, |part| order.push(part));
            let mut settled = FixedBitSet::new();
            for part in order.drain(..) {
                visited[part.index()] = false;
                if balancer.level(part, &mut settled) {
                    adjusted = Some(part);
                }
            }
        }
        let Some(culprit) = adjusted else { return Ok(balancer.weights) };
        rounds += 1;
        let runaway = balancer.weights.of_register[culprit.index()] > u16::MAX.into();
        if runaway || rounds > native.units.len().clamp(16, 256) {
            return Err(culprit);
        }
    }
}

impl<'a> Balancer<'a> {
    fn new(
        registers: &Registers,
        subs: &'a SubRegisters<'a>,
        native: &'a RegisterUnits,
        classes: &RegisterClasses,
    ) -> Self {
        let mut overlap = Partition::new(registers.len());
        let mut allocatable = FixedBitSet::with_capacity(registers.len());
        for class in classes.all().iter().filter(|class| class.traits.allocatable) {
            // An artificial register is never allocated, so it competes with none.
            let real = class.members.iter().filter(|&&its| !registers[its].artificial).map(|its| its.index());
            overlap.join_all(real.clone());
            allocatable.extend(real);
        }
        let pool_of =
            (0..registers.len()).map(|at| allocatable.contains(at).then(|| overlap.root(at))).collect();

        let mut of_unit = vec![0; native.units.len()];
        for &unit in allocatable.ones().flat_map(|at| native.of(RegisterId::new(at))) {
            of_unit[unit as usize] = u32::from(!native.units[unit as usize].artificial);
        }
        let units_of: Vec<_> = registers.ids().map(|register| native.of(register).to_vec()).collect();
        let of_register =
            units_of.iter().map(|units| units.iter().map(|&unit| of_unit[unit as usize]).sum()).collect();

        // A part that was inferred, not declared, brings in a new unit only if it has an alias.
        let mut stale = vec![false; registers.len()];
        for aliased in registers.ids().filter(|&register| !registers[register].aliases.is_empty()) {
            native.super_regs(aliased).iter().for_each(|whole| stale[whole.index()] = true);
        }
        Balancer {
            subs,
            native,
            weights: Weights { of_unit, units_of, of_register },
            pool_of,
            pools: vec![Pool::default(); registers.len()],
            changed: registers.ids().collect(),
            stale,
        }
    }

    fn shortfall(&self, register: RegisterId) -> u32 {
        let goal = self.pool_of[register.index()].map_or(0, |pool| self.pools[pool].weight);
        goal.saturating_sub(self.weights.of_register[register.index()])
    }

    fn needs_work(&self, register: RegisterId) -> bool {
        self.stale[register.index()] || self.shortfall(register) > 0
    }

    /// Brings a register, whose parts are done, up to its pool's weight. Returns whether it was too light.
    fn level(&mut self, register: RegisterId, settled: &mut FixedBitSet) -> bool {
        if std::mem::take(&mut self.stale[register.index()]) {
            let mut units = self.weights.units_of[register.index()].clone();
            for (_, sub) in self.subs.sub_regs(register) {
                units.extend_from_slice(&self.weights.units_of[sub.index()]);
            }
            units.sort_unstable();
            units.dedup();
            if units.len() > self.weights.units_of[register.index()].len() {
                self.set_units(register, units);
                self.update_pools();
            }
        }
        let shortfall = self.shortfall(register);
        if let (1.., Some(pool)) = (shortfall, self.pool_of[register.index()]) {
            match self.weights.units_of[register.index()][..] {
                [unit]
                    if !settled.contains(unit as usize)
                        && !self.pools[pool].pinned.contains(unit as usize) =>
                {
                    self.add_weight(unit, shortfall);
                    self.update_pools();
                }
                ref units => {
                    let units = [units, &[self.weights.of_unit.len() as UnitId]].concat();
                    self.weights.of_unit.push(shortfall);
                    self.set_units(register, units);
                }
            }
        }
        settled.extend(self.weights.units_of[register.index()].iter().map(|&unit| unit as usize));
        shortfall > 0
    }

    fn set_units(&mut self, register: RegisterId, units: Vec<UnitId>) {
        self.weights.units_of[register.index()] = units;
        self.reweigh(register);
        self.native.super_regs(register).iter().for_each(|whole| self.stale[whole.index()] = true);
    }

    fn reweigh(&mut self, register: RegisterId) {
        let Weights { of_unit, units_of, of_register } = &mut self.weights;
        let units = units_of[register.index()].iter();
        of_register[register.index()] =
            units.fold(0, |sum, &unit| sum.saturating_add(of_unit[unit as usize]));
        self.changed.push(register);
    }

    fn add_weight(&mut self, unit: UnitId, extra: u32) {
        let native = self.native;
        let description = &native.units[unit as usize];
        if description.artificial {
            return;
        }
        self.weights.of_unit[unit as usize] += extra;
        for root in [Some(description.roots.0), description.roots.1].into_iter().flatten() {
            self.reweigh(root);
            native.super_regs(root).iter().for_each(|&whole| self.reweigh(whole));
        }
    }

    fn update_pools(&mut self) {
        let mut next = 0;
        while let Some(&register) = self.changed.get(next) {
            next += 1;
            let Some(pool) = self.pool_of[register.index()] else { continue };
            for at in 0..self.weights.units_of[register.index()].len() {
                let unit = self.weights.units_of[register.index()][at];
                if self.weights.of_unit[unit as usize] == 0 {
                    self.add_weight(unit, 1);
                }
            }
            self.pools[pool].weight = self.pools[pool].weight.max(self.weights.of_register[register.index()]);
        }
        for register in self.changed.drain(..) {
            if let (Some(pool), &[unit]) =
                (self.pool_of[register.index()], &self.weights.units_of[register.index()][..])
                && self.weights.of_register[register.index()] == self.pools[pool].weight
            {
                self.pools[pool].pinned.grow_and_insert(unit as usize);
            }
        }
    }
}
