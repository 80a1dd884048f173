//! Gives each part of each register an index, making up indices where none is declared.
//!
//! The first pass follows the written tree of parts. The second finds the registers that straddle it: a quad
//! written as `{{a, b}, {c, d}}` also contains the pair `{b, c}`.

use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Flat, Result, bail, image};

use super::list::MAX_INDICES;
use super::sub_registers::PartList;
use super::{Compositions, RegisterId, Registers, SubRegIndex, SubRegIndexId, SubRegRange, SubRegisters};
use crate::Models;
use crate::bounded::{ANY_16_BITS, ANY_32_BITS, int_within};
use crate::hw_modes::{ByHwMode, HwModes};

const MAX_NESTING: usize = 256;
/// A bound on the leaves of a concatenation, which could otherwise double with each index.
const MAX_LEAVES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Started,
    Done,
}

/// The parts of the register in hand, both ways round. Between registers it is empty.
struct Scratch {
    by_index: Vec<Option<RegisterId>>,
    by_register: Vec<Option<SubRegIndexId>>,
    used: Vec<SubRegIndexId>,
    /// Inherited parts whose index was taken by an earlier one.
    unnamed: Vec<bool>,
}

impl Scratch {
    /// Returns false, and changes nothing, if the index is taken.
    #[inline]
    fn claim(&mut self, index: SubRegIndexId, part: RegisterId) -> bool {
        let slot = &mut self.by_index[index.index()];
        let free = slot.is_none();
        if free {
            *slot = Some(part);
            self.used.push(index);
        }
        free
    }
}

struct Namer<'a, 'r> {
    registers: &'a Registers<'r>,
    modes: usize,
    model: SubRegisters<'r>,
    /// For each index, those that it joins side by side, if any.
    joins: Vec<Vec<SubRegIndexId>>,
    by_join: FxHashMap<Vec<SubRegIndexId>, SubRegIndexId>,
    by_shape: FxHashMap<Box<[SubRegIndexId]>, u32>,
    /// For an index and the shape of the part that it selects: the ranges' revision when it was last composed.
    composed_at: FxHashMap<(SubRegIndexId, u32), u32>,
    progress: Vec<Progress>,
    heights: Vec<usize>,
    scratch: Scratch,
}

fn name_all_parts<'r>(
    registers: &Registers<'r>,
    modes: &HwModes<'r>,
    wide_ranges: bool,
) -> Result<SubRegisters<'r>> {
    let (allowed, unknown) =
        if wide_ranges { (ANY_32_BITS, u32::MAX) } else { (ANY_16_BITS, u16::MAX.into()) };
    let read_range = |def: Record| {
        let field = |name: &str| int_within(def, name, allowed.clone()).map(|value| value as u32 & unknown);
        Ok(SubRegRange { offset: field("Offset")?, size: field("Size")? })
    };
    let mut namer = Namer::new(registers, modes.count(), unknown);
    namer.read_indices(modes, &read_range)?;
    for register in registers.ids() {
        namer.name_written_parts(register, 0)?;
    }
    namer.flatten_joins()?;

    let mut led_by = vec![Vec::new(); registers.len()];
    let covered = || registers.ids().filter(|&register| registers[register].covered_by_parts);
    for register in covered() {
        if let [(_, first), _, ..] = registers[register].parts[..] {
            led_by[first.index()].push(register);
        }
    }
    for register in covered() {
        namer.name_straddling_parts(register, &led_by)?;
    }

    let mut model = namer.model;
    for register in registers.ids().filter(|&register| !registers[register].artificial) {
        let list = &model.parts[register.index()];
        for (index, &part) in model.shapes[list.shape as usize].iter().zip(&*list.registers) {
            let artificial = &mut model.indices[index.index()].artificial;
            *artificial = *artificial && registers[part].artificial;
        }
    }
    model.outermost_first = model.compositions.outermost_first();
    Ok(model)
}

impl<'a, 'r> Namer<'a, 'r> {
    fn new(registers: &'a Registers<'r>, modes: usize, unknown: u32) -> Self {
        let count = registers.len();
        Namer {
            registers,
            modes,
            model: SubRegisters {
                indices: Vec::new(),
                compositions: Compositions::new(modes, unknown),
                shapes: vec![Box::default()],
                parts: std::iter::repeat_with(PartList::default).take(count).collect(),
                branching: vec![false; count],
                outermost_first: Vec::new(),
            },
            joins: Vec::new(),
            by_join: FxHashMap::default(),
            by_shape: FxHashMap::from_iter([(Box::default(), 0)]),
            composed_at: FxHashMap::default(),
            progress: vec![Progress::Waiting; count],
            heights: vec![0; count],
            scratch: Scratch {
                by_index: Vec::new(),
                by_register: vec![None; count],
                used: Vec::new(),
                unnamed: vec![false; count],
            },
        }
    }

    fn push_index(&mut self, index: SubRegIndex<'r>, ranges: Vec<SubRegRange>) -> SubRegIndexId {
        self.model.indices.push(index);
        self.model.compositions.push_index(ranges.into_iter());
        self.joins.push(Vec::new());
        self.scratch.by_index.push(None);
        SubRegIndexId::new(self.joins.len() - 1)
    }

    /// A new index named after `pieces`, for a part of `user`.
    fn invent_index(
        &mut self,
        pieces: &[SubRegIndexId],
        separator: &str,
        ranges: Vec<SubRegRange>,
        user: RegisterId,
    ) -> Result<SubRegIndexId> {
        if self.joins.len() == MAX_INDICES {
            let user = &self.registers[user];
            bail!(
                user.source(),
                "naming the parts of `{}` takes more than {MAX_INDICES} sub-register indices",
                user.name
            );
        }
        let names: Vec<&str> = pieces.iter().map(|&piece| &*self.model.index(piece).name).collect();
        let (name, namespace) = (names.join(separator).into(), self.model.index(pieces[0]).namespace.clone());
        Ok(self.push_index(
            SubRegIndex { name, namespace, def: None, artificial: true, wholes_are_covered: true },
            ranges,
        ))
    }

    fn read_indices(
        &mut self,
        modes: &HwModes<'r>,
        read_range: &impl Fn(Record) -> Result<SubRegRange>,
    ) -> Result<()> {
        let registers = self.registers;
        for &def in &registers.index_defs {
            let by_mode = match def.optional_def("SubRegRanges")? {
                Some(select) => modes.read(select, read_range)?,
                None => ByHwMode::default(),
            };
            let ranges =
                modes.ids().map(|mode| by_mode.get(mode).map_or_else(|| read_range(def), |&range| Ok(range)));
            let namespace = def.optional_string("Namespace")?.unwrap_or("").into();
            let name = def.name().into();
            let index =
                SubRegIndex { name, namespace, def: Some(def), artificial: true, wholes_are_covered: true };
            self.push_index(index, ranges.collect::<Result<_>>()?);
        }
        for (id, &def) in self.model.index_ids().zip(&registers.index_defs) {
            let listed =
                |field: &str| def.defs(field)?.into_iter().map(|def| registers.require_index(def)).collect();
            let (composed_of, joins): (Result<Vec<_>>, Result<Vec<_>>) =
                (listed("ComposedOf"), listed("CoveringSubRegIndices"));
            match composed_of?[..] {
                [] => {}
                [outer, inner] => {
                    if let Some(first) = self.model.compositions.add(outer, inner, id) {
                        let first = &self.model.index(first).name;
                        bail!(def, "`{def}` is composed of the same two indices as `{first}`");
                    }
                }
                ref all => bail!(def, "`ComposedOf` of `{def}` must list two indices, not {}", all.len()),
            }
            self.joins[id.index()] = joins?;
            if self.joins[id.index()].len() == 1 {
                bail!(def, "`CoveringSubRegIndices` of `{def}` must list at least two indices");
            }
        }
        Ok(())
    }

    fn name_written_parts(&mut self, id: RegisterId, depth: usize) -> Result<()> {
        let registers = self.registers;
        let register = &registers[id];
        match std::mem::replace(&mut self.progress[id.index()], Progress::Started) {
            Progress::Waiting => {}
            Progress::Started => {
                bail!(register.source(), "the register `{}` is a part of itself", register.name)
            }
            Progress::Done => {
                self.progress[id.index()] = Progress::Done;
                return Ok(());
            }
        }
        for &(index, part) in &register.parts {
            self.model.indices[index.index()].artificial &= registers[part].artificial;
        }
        self.model.branching[id.index()] = register.parts.len() > 1;
        for &(_, part) in &register.parts {
            if depth < MAX_NESTING {
                self.name_written_parts(part, depth + 1)?;
            }
            self.model.branching[id.index()] |= self.model.branching[part.index()];
            self.heights[id.index()] = self.heights[id.index()].max(self.heights[part.index()] + 1);
            if depth.max(self.heights[id.index()]) >= MAX_NESTING {
                bail!(
                    register.source(),
                    "sub-registers are nested more than {MAX_NESTING} deep at `{}`",
                    register.name
                );
            }
        }
        if !register.parts.is_empty() {
            let unnamed = self.inherit_parts(id)?;
            self.name_by_composition(id, unnamed)?;
            self.invert(id)?;
            self.note_joins(id);
            self.store(id);
        }
        self.progress[id.index()] = Progress::Done;
        Ok(())
    }

    /// Takes over the written parts and their parts. Returns how many of those found their index taken.
    fn inherit_parts(&mut self, id: RegisterId) -> Result<usize> {
        let register = &self.registers[id];
        for &(index, part) in &register.parts {
            if !self.scratch.claim(index, part) {
                let index = &self.model.index(index).name;
                bail!(register.source(), "`{}` uses the index `{index}` for two of its parts", register.name);
            }
        }
        let mut unnamed = 0;
        for &(_, part) in &register.parts {
            for (index, inner) in self.model.sub_regs(part) {
                if !self.scratch.claim(index, inner)
                    && !std::mem::replace(&mut self.scratch.unnamed[inner.index()], true)
                {
                    unnamed += 1;
                }
            }
        }
        Ok(unnamed)
    }

    fn name_by_composition(&mut self, id: RegisterId, mut unnamed: usize) -> Result<()> {
        // Known compositions first; each part that they name can lead to more.
        let mut routes = self.registers[id].parts.clone();
        let mut next = 0;
        while let (1.., Some(&(outer, part))) = (unnamed, routes.get(next)) {
            next += 1;
            for (inner, candidate) in self.model.sub_regs(part) {
                if let Some(composed) = self.model.compositions.get(outer, inner)
                    && self.scratch.unnamed[candidate.index()]
                    && self.scratch.claim(composed, candidate)
                {
                    self.scratch.unnamed[candidate.index()] = false;
                    unnamed -= 1;
                    routes.push((composed, candidate));
                }
            }
        }
        // Then new ones, innermost route first: those are the likeliest to suit other registers too.
        while let (1.., Some((outer, _))) = (unnamed, routes.pop()) {
            let Some(part) = self.scratch.by_index[outer.index()] else { continue };
            for (inner, candidate) in self.model.sub_regs(part).collect::<Vec<_>>() {
                if std::mem::take(&mut self.scratch.unnamed[candidate.index()]) {
                    unnamed -= 1;
                    let composed = self.compose(outer, inner, id)?;
                    if !self.scratch.claim(composed, candidate) {
                        self.scratch.by_index[composed.index()] = Some(candidate);
                    }
                }
            }
        }
        if unnamed > 0 {
            self.scratch.unnamed.fill(false);
        }
        Ok(())
    }

    fn compose(
        &mut self,
        outer: SubRegIndexId,
        inner: SubRegIndexId,
        user: RegisterId,
    ) -> Result<SubRegIndexId> {
        if let Some(known) = self.model.compositions.get(outer, inner) {
            return Ok(known);
        }
        let unknown = self.model.compositions.unknown;
        let unknown = SubRegRange { offset: unknown, size: unknown };
        let composed = self.invent_index(&[outer, inner], "_then_", vec![unknown; self.modes], user)?;
        self.model.compositions.add(outer, inner, composed);
        Ok(composed)
    }

    /// Fills `by_register`, and checks that no part has two indices.
    fn invert(&mut self, id: RegisterId) -> Result<()> {
        let register = &self.registers[id];
        for &index in &self.scratch.used {
            let Some(part) = self.scratch.by_index[index.index()] else { continue };
            self.model.indices[index.index()].wholes_are_covered &= register.covered_by_parts;
            if let Some(first) = self.scratch.by_register[part.index()].replace(index) {
                let (part, first, second) =
                    (&self.registers[part].name, self.model.index(first), self.model.index(index));
                let (whole, first, second) = (&register.name, &first.name, &second.name);
                bail!(
                    register.source(),
                    "`{part}` is part of `{whole}` under two indices, `{first}` and `{second}`"
                );
            }
        }
        Ok(())
    }

    /// A written part that is made up of its own parts shows what its index joins.
    fn note_joins(&mut self, id: RegisterId) {
        for &(index, part) in &self.registers[id].parts {
            let part = &self.registers[part];
            if self.joins[index.index()].is_empty() && part.covered_by_parts && !part.artificial {
                let pieces = part.parts.iter().map(|&(inner, piece)| {
                    self.scratch.by_register[piece.index()].filter(|_| !self.model.index(inner).artificial)
                });
                self.joins[index.index()] = pieces.collect::<Option<_>>().unwrap_or_default();
            }
        }
    }

    /// Moves the scratch into the model.
    fn store(&mut self, id: RegisterId) {
        let Scratch { by_index, by_register, used, .. } = &mut self.scratch;
        if used.len() * 8 > by_index.len() {
            used.clear();
            used.extend((0..by_index.len()).filter(|&at| by_index[at].is_some()).map(SubRegIndexId::new));
        } else {
            used.sort_unstable();
        }
        let shape = self.by_shape.get(&used[..]).copied().unwrap_or_else(|| {
            let shape = self.model.shapes.len() as u32;
            self.model.shapes.push(used[..].into());
            self.by_shape.insert(used[..].into(), shape);
            shape
        });
        let registers: Vec<RegisterId> =
            used.drain(..).map(|index| by_index[index.index()].take().unwrap_or(id)).collect();
        registers.iter().for_each(|part| by_register[part.index()] = None);
        self.model.parts[id.index()] = PartList { shape, registers: Flat::new(registers) };
    }

    /// Spells each join with indices that join nothing, so that equal joins look equal.
    fn flatten_joins(&mut self) -> Result<()> {
        let mut flat = vec![false; self.joins.len()];
        for index in self.model.index_ids() {
            if self.flatten(index, &mut flat, 0).is_none() {
                let culprit = self.model.index(index);
                let message = format!(
                    "the sub-register index `{}` is made up of itself, or of too many others",
                    culprit.name
                );
                return Err(td_source::Diagnostic::error(culprit.def.map(Record::span), message).into());
            }
            if !self.joins[index.index()].is_empty() {
                self.by_join.entry(self.joins[index.index()].clone()).or_insert(index);
            }
        }
        Ok(())
    }

    fn flatten(&mut self, index: SubRegIndexId, flat: &mut [bool], depth: usize) -> Option<()> {
        if !flat[index.index()] {
            let mut leaves = Vec::new();
            for piece in self.joins[index.index()].clone() {
                (depth < MAX_NESTING && leaves.len() < MAX_LEAVES).then_some(())?;
                self.flatten(piece, flat, depth + 1)?;
                self.append_leaves(piece, &mut leaves);
            }
            self.joins[index.index()] = leaves;
            flat[index.index()] = true;
        }
        Some(())
    }

    #[inline]
    fn append_leaves(&self, index: SubRegIndexId, leaves: &mut Vec<SubRegIndexId>) {
        match self.joins[index.index()][..] {
            [] => leaves.push(index),
            [low, high] => leaves.extend([low, high]),
            ref all => leaves.extend_from_slice(all),
        }
    }

    fn name_straddling_parts(&mut self, id: RegisterId, led_by: &[Vec<RegisterId>]) -> Result<()> {
        let registers = self.registers;
        let mut parts: Vec<_> = self.model.sub_regs(id).collect();
        for &(index, part) in &parts {
            self.scratch.claim(index, part);
            self.scratch.by_register[part.index()] = Some(index);
        }
        let written = parts.len();
        let mut leaves = Vec::new();
        let mut next = 0;
        while let Some(&(_, leader)) = parts.get(next) {
            next += 1;
            'candidates: for &candidate in &led_by[leader.index()] {
                let inside = |part: RegisterId| self.scratch.by_register[part.index()];
                let pieces = &registers[candidate].parts;
                if candidate == id
                    || inside(candidate).is_some()
                    || inside(pieces[pieces.len() - 1].1).is_none()
                {
                    continue;
                }
                leaves.clear();
                for &(_, piece) in pieces {
                    let Some(index) = inside(piece) else { continue 'candidates };
                    self.append_leaves(index, &mut leaves);
                }
                let joined = self.join(&leaves, id)?;
                if self.scratch.claim(joined, candidate) {
                    self.scratch.by_register[candidate.index()] = Some(joined);
                    parts.push((joined, candidate));
                }
            }
        }
        for &(index, part) in &parts[written..] {
            self.compose_through(id, index, part)?;
        }
        self.store(id);
        Ok(())
    }

    fn join(&mut self, leaves: &[SubRegIndexId], user: RegisterId) -> Result<SubRegIndexId> {
        if let Some(&known) = self.by_join.get(leaves) {
            return Ok(known);
        }
        let joined = self.invent_index(leaves, "_", self.model.compositions.joined_ranges(leaves), user)?;
        self.joins[joined.index()] = leaves.to_vec();
        self.by_join.insert(leaves.to_vec(), joined);
        Ok(joined)
    }

    /// Records what `outer`, which selects `part` of `whole`, composes to.
    fn compose_through(&mut self, whole: RegisterId, outer: SubRegIndexId, part: RegisterId) -> Result<()> {
        // The first composition of two indices stays, so a repeat can only add ranges, and only if some have changed.
        let list = &self.model.parts[part.index()];
        let revision = self.model.compositions.revision;
        if self.composed_at.insert((outer, list.shape), revision) == Some(revision) {
            return Ok(());
        }
        for (&inner, &piece) in self.model.shapes[list.shape as usize].iter().zip(&*list.registers) {
            match self.scratch.by_register[piece.index()] {
                Some(composed) => _ = self.model.compositions.add(outer, inner, composed),
                None => {
                    let [whole, part, piece] = [whole, part, piece].map(|id| &self.registers[id]);
                    let (outside, middle, inside) = (&whole.name, &part.name, &piece.name);
                    bail!(
                        whole.source(),
                        "`{outside}` contains `{middle}`, but has no index for its part `{inside}`"
                    );
                }
            }
        }
        Ok(())
    }
}

impl<'r> SubRegisters<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let registers = models.registers()?;
        let build =
            || name_all_parts(registers, models.hw_modes()?, models.release().has_wide_sub_register_ranges());
        let restore = |mut model: Self| {
            model
                .indices
                .iter_mut()
                .zip(&registers.index_defs)
                .for_each(|(index, def)| index.def = Some(*def));
            Ok(model)
        };
        models.remembered_as(("sub-registers", ()), build, |model, out| image::write(model, out), restore)
    }
}
