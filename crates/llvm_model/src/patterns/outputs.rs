//! Which of an instruction's results takes the place of each result of the DAG in its own pattern.

use serde::{Deserialize, Serialize};
use td_records::RecordId;
use td_source::Result;

use super::view::NodeRef;
use super::vocabulary::{InstructionShape, LeafKind};
use crate::instructions::Instruction;

/// A machine node's results are its outputs and then its `Defs`, in the order of each list.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Outputs {
    /// The physical registers that the pattern sets.
    pub registers: Vec<RecordId>,
    /// The registers whose values the node gives after those that the instruction's shape counts.
    pub extra_results: Vec<RecordId>,
    /// For each result of the DAG, the instruction's result that gives it. Empty if they are in order.
    pub order: Vec<usize>,
    /// llvm-tblgen uses the inverse of `order`, and counts no register in it.
    pub corrects_order: bool,
}

impl Outputs {
    /// `destinations` are those of the `set` that is matched. `positions` has each output's place among the
    /// named ones.
    pub fn new<'a, 'r: 'a>(
        instruction: &Instruction<'r>,
        shape: &InstructionShape<'r>,
        destinations: impl Iterator<Item = NodeRef<'a, 'r>> + Clone,
        registers: Vec<RecordId>,
        positions: &[usize],
    ) -> Result<Self> {
        let register = |node: NodeRef| node.def_id().filter(|_| node.leaf_kind() == Some(LeafKind::Register));
        let counted = shape.implicit_result.map(|it| it.0);
        let others = registers.iter().copied().filter(|&id| Some(id) != counted);
        let mut implicit: Vec<RecordId> = counted.into_iter().chain(others).collect();
        let mut corrects_order = false;
        if !registers.is_empty() {
            let defs: Vec<RecordId> = instruction.implicit_defs()?.iter().map(|def| def.id()).collect();
            let places =
                destinations.clone().filter_map(register).map(|id| defs.iter().position(|&def| def == id));
            let places: Vec<usize> = places.collect::<Option<_>>().unwrap_or_default();
            corrects_order = places.iter().any(|&at| implicit.get(at) != Some(&defs[at]));
            if let Some(&last) = places.iter().max().filter(|_| corrects_order) {
                implicit = defs[..=last].to_vec();
            }
        }

        let explicit = shape.type_count - usize::from(counted.is_some());
        let place = |(at, node): (usize, NodeRef)| {
            let found = match register(node) {
                Some(id) => implicit.iter().position(|&it| it == id).map(|at| explicit + at),
                None => instruction.operands.iter().position(|operand| operand.name == node.name()),
            };
            found.unwrap_or(at)
        };
        let mut order: Vec<usize> = destinations.enumerate().map(place).collect();
        corrects_order |= order.iter().enumerate().any(|(at, &it)| it != *positions.get(at).unwrap_or(&at));
        if order.iter().copied().eq(0..order.len()) {
            order.clear();
        }
        let extra_results = implicit.split_off(usize::from(counted.is_some()));
        Ok(Outputs { registers, extra_results, order, corrects_order })
    }
}
