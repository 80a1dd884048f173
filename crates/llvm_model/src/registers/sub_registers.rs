//! Every part of every register, direct or not, each under its own index.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use td_records::Record;
use td_source::Flat;

use super::{Compositions, Qualified, RegisterId, Registers, SubRegIndexId};

#[derive(Serialize, Deserialize)]
#[doc(alias = "CodeGenSubRegIndex")]
pub struct SubRegIndex<'r> {
    pub name: Cow<'r, str>,
    pub namespace: Cow<'r, str>,
    /// `None` if it is inferred.
    #[serde(skip)]
    pub def: Option<Record<'r>>,
    /// Whether it only ever selects artificial registers.
    pub artificial: bool,
    /// Whether every register that has it is wholly made up of its parts.
    pub wholes_are_covered: bool,
}

impl SubRegIndex<'_> {
    pub fn qualified(&self) -> Qualified<'_> {
        Qualified(&self.namespace, &self.name)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PartList {
    /// Registers with the same indices share a shape.
    pub shape: u32,
    /// One for each index of the shape.
    pub registers: Flat<[RegisterId]>,
}

#[derive(Serialize, Deserialize)]
pub struct SubRegisters<'r> {
    pub(super) indices: Vec<SubRegIndex<'r>>,
    pub(super) compositions: Compositions,
    /// Each in ascending order. The first is empty.
    pub(super) shapes: Vec<Box<[SubRegIndexId]>>,
    pub(super) parts: Vec<PartList>,
    pub(super) branching: Vec<bool>,
    pub(super) outermost_first: Vec<SubRegIndexId>,
}

impl<'r> SubRegisters<'r> {
    pub fn indices(&self) -> &[SubRegIndex<'r>] {
        &self.indices
    }

    pub fn index_ids(&self) -> impl ExactSizeIterator<Item = SubRegIndexId> + Clone + use<> {
        (0..self.indices.len()).map(SubRegIndexId::new)
    }

    #[inline]
    #[expect(clippy::should_implement_trait, reason = "an index here is a sub-register index")]
    pub fn index(&self, id: SubRegIndexId) -> &SubRegIndex<'r> {
        &self.indices[id.index()]
    }

    /// Those that are declared or were needed to name a part. [`Lanes`](super::Lanes) has the rest.
    pub fn compositions(&self) -> &Compositions {
        &self.compositions
    }

    pub(super) fn outermost_first(&self) -> &[SubRegIndexId] {
        &self.outermost_first
    }

    pub(super) fn shape(&self, register: RegisterId) -> u32 {
        self.parts[register.index()].shape
    }

    /// By ascending index.
    #[inline]
    pub fn sub_regs(
        &self,
        register: RegisterId,
    ) -> impl ExactSizeIterator<Item = (SubRegIndexId, RegisterId)> + Clone {
        let list = &self.parts[register.index()];
        self.shapes[list.shape as usize].iter().copied().zip(list.registers.iter().copied())
    }

    #[inline]
    pub fn sub_reg(&self, register: RegisterId, index: SubRegIndexId) -> Option<RegisterId> {
        let list = &self.parts[register.index()];
        self.shapes[list.shape as usize].binary_search(&index).ok().map(|at| list.registers[at])
    }

    /// Whether it has two parts that do not overlap.
    pub fn has_disjoint_parts(&self, register: RegisterId) -> bool {
        self.branching[register.index()]
    }

    /// Appends the parts that are not `seen` yet: the written ones depth first, and after each its inferred ones.
    pub fn append_parts(
        &self,
        register: RegisterId,
        registers: &Registers,
        seen: &mut [bool],
        out: &mut Vec<RegisterId>,
    ) {
        for &(_, part) in &registers[register].parts {
            if !std::mem::replace(&mut seen[part.index()], true) {
                out.push(part);
                self.append_parts(part, registers, seen, out);
            }
        }
        let all = self.parts[register.index()].registers.iter();
        out.extend(all.filter(|part| !std::mem::replace(&mut seen[part.index()], true)));
    }

    /// Visits a register and its parts, each after its own parts, skipping those already `started`.
    pub(super) fn walk_inside_out(
        &self,
        register: RegisterId,
        started: &mut [bool],
        mut visit: impl FnMut(RegisterId),
    ) {
        if std::mem::replace(&mut started[register.index()], true) {
            return;
        }
        let start = |register: RegisterId| (register, self.parts[register.index()].registers.iter());
        let mut path = vec![start(register)];
        while let Some((current, rest)) = path.last_mut() {
            match rest.find(|part| !started[part.index()]) {
                Some(&part) => {
                    started[part.index()] = true;
                    path.push(start(part));
                }
                None => {
                    visit(*current);
                    path.pop();
                }
            }
        }
    }
}
