//! Lane masks: one bit for each sub-register index that has no parts, so that overlap is a bitwise and.

use rustc_hash::{FxHashMap, FxHashSet};
use td_source::{Diagnostic, Result};

use super::{Compositions, RegisterId, RegisterUnits, Registers, SubRegIndexId, SubRegisters};
use crate::Models;

pub type LaneMask = u64;

/// One step in mapping a part's lanes to the whole's: keep `mask`, then rotate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaneStep {
    pub mask: LaneMask,
    pub rotate_left: u8,
}

pub struct Lanes {
    /// Every composition that some register shows.
    pub compositions: Compositions,
    /// By index.
    pub masks: Vec<LaneMask>,
    /// By index; none is empty.
    pub steps: Vec<Vec<LaneStep>>,
    /// The lanes that occur only in registers wholly made up of their parts.
    pub covering: LaneMask,
}

impl Lanes {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let (registers, subs, units) =
            (models.registers()?, models.sub_registers()?, models.register_units()?);
        let compositions = compose_all(registers, subs, units, |warning| models.warn(warning));
        let leaves: Vec<_> = subs.index_ids().filter(|&index| compositions.is_leaf(index)).collect();
        if let Some(&extra) = leaves.get(LaneMask::BITS as usize) {
            let index = subs.index(extra);
            let message = format!(
                "`{}` needs a lane of its own, but a lane mask has only {} bits",
                index.name,
                LaneMask::BITS
            );
            return Err(index
                .def
                .map_or_else(|| models.records().error(&message), |def| def.error(&message))
                .into());
        }
        let mut masks = vec![0; subs.indices().len()];
        for (lane, leaf) in leaves.iter().enumerate() {
            masks[leaf.index()] = 1 << lane;
        }
        let steps = subs.index_ids().map(|index| lane_steps(index, &leaves, &masks, &compositions)).collect();
        let mut covering = LaneMask::MAX;
        for index in subs.index_ids() {
            fill_mask(index, &mut masks, &compositions);
            if !subs.index(index).wholes_are_covered {
                covering &= !masks[index.index()];
            }
        }
        Ok(Lanes { compositions, masks, steps, covering })
    }

    /// For each unit of a register, the lanes that it stands for.
    pub fn of_units(
        &self,
        register: RegisterId,
        subs: &SubRegisters,
        units: &RegisterUnits,
    ) -> Vec<LaneMask> {
        let ours = units.of(register);
        let mut masks = vec![LaneMask::MAX; ours.len()];
        for (index, leaf) in subs.sub_regs(register).filter(|&(_, part)| subs.shape(part) == 0) {
            for at in units.of(leaf).iter().filter_map(|unit| ours.binary_search(unit).ok()) {
                masks[at] &= self.masks[index.index()];
            }
        }
        masks
    }
}

fn fill_mask(index: SubRegIndexId, masks: &mut [LaneMask], compositions: &Compositions) {
    let enter = |index: SubRegIndexId, masks: &mut [LaneMask]| {
        // An index that is composed of itself meets this value, and so gets every lane.
        masks[index.index()] = LaneMask::MAX;
        (index, compositions.of(index), 0)
    };
    let mut path = if masks[index.index()] == 0 { vec![enter(index, masks)] } else { Vec::new() };
    while let Some((current, rest, sum)) = path.last_mut() {
        match rest.next() {
            Some((_, inner)) if masks[inner.index()] == 0 => path.push(enter(inner, masks)),
            Some((_, inner)) => *sum |= masks[inner.index()],
            None => {
                let mask = *sum;
                masks[current.index()] = mask;
                path.pop();
                path.last_mut().into_iter().for_each(|outer| outer.2 |= mask);
            }
        }
    }
}

/// Only the leaves have their `masks` yet.
fn lane_steps(
    index: SubRegIndexId,
    leaves: &[SubRegIndexId],
    masks: &[LaneMask],
    compositions: &Compositions,
) -> Vec<LaneStep> {
    let lane = |index: SubRegIndexId| 63u8.wrapping_sub(masks[index.index()].leading_zeros() as u8);
    if compositions.is_leaf(index) {
        return vec![LaneStep { mask: LaneMask::MAX, rotate_left: lane(index) }];
    }
    let mut steps: Vec<LaneStep> = Vec::new();
    for &leaf in leaves {
        let Some(composed) = compositions.get(index, leaf) else { continue };
        let (mask, rotate_left) = (masks[leaf.index()], lane(composed).wrapping_sub(lane(leaf)) % 64);
        match steps.iter_mut().find(|step| step.rotate_left == rotate_left) {
            Some(step) => step.mask |= mask,
            None => steps.push(LaneStep { mask, rotate_left }),
        }
    }
    if steps.len() > 1 {
        return steps;
    }
    // A lone step keeps all lanes, so that more indices share it.
    vec![LaneStep { mask: LaneMask::MAX, rotate_left: steps.first().map_or(0, |step| step.rotate_left) }]
}

/// The first register of each structure, that is, of each distinct tree of indices.
fn distinct_structures(registers: &Registers, subs: &SubRegisters, units: &RegisterUnits) -> Vec<RegisterId> {
    let mut structures = vec![u32::MAX; registers.len()];
    let mut known: FxHashMap<Vec<u32>, u32> = FxHashMap::default();
    let mut key = Vec::new();
    for &register in &units.inside_out {
        key.clear();
        key.push(subs.shape(register));
        key.extend(subs.sub_regs(register).map(|(_, part)| structures[part.index()]));
        let next = known.len() as u32;
        structures[register.index()] =
            known.get(&key).copied().unwrap_or_else(|| *known.entry(key.clone()).or_insert(next));
    }
    let mut seen = FxHashSet::default();
    registers.ids().filter(|register| seen.insert(structures[register.index()])).collect()
}

fn compose_all(
    registers: &Registers,
    subs: &SubRegisters,
    units: &RegisterUnits,
    warn: impl Fn(Diagnostic),
) -> Compositions {
    let mut compositions = subs.compositions().clone();
    let mut index_of = vec![None; registers.len()];
    let mut reported = FxHashSet::default();
    for whole in distinct_structures(registers, subs, units) {
        subs.sub_regs(whole).for_each(|(index, part)| index_of[part.index()] = Some(index));
        for (outer, part) in subs.sub_regs(whole) {
            for (inner, piece) in subs.sub_regs(part) {
                let Some(composed) = index_of[piece.index()] else { continue };
                let Some(first) = compositions.add(outer, inner, composed) else { continue };
                // A declared composition may differ from one register's, as long as some register tells them apart.
                let declared = subs.compositions().get(outer, inner).is_some();
                if reported.insert((outer, inner, composed))
                    && (!declared || always_same(registers, subs, [outer, inner, composed]))
                {
                    let [outer, inner, first, second] =
                        [outer, inner, first, composed].map(|index| &subs.index(index).name);
                    let whole = &registers[whole];
                    let message = format!(
                        "`{inner}` of `{outer}` is ambiguous: it is `{first}`, but in `{}` it is `{second}`",
                        whole.name
                    );
                    warn(whole.source().warning(message));
                }
            }
        }
        subs.sub_regs(whole).for_each(|(_, part)| index_of[part.index()] = None);
    }
    compositions
}

fn always_same(
    registers: &Registers,
    subs: &SubRegisters,
    [outer, inner, direct]: [SubRegIndexId; 3],
) -> bool {
    registers.ids().all(|register| {
        let by_steps = subs.sub_reg(register, outer).and_then(|part| subs.sub_reg(part, inner));
        by_steps.is_none() || by_steps == subs.sub_reg(register, direct)
    })
}
