//! Infers the types of a set of trees that share their `$name`s.

use td_source::Symbol;

use super::constraints::{Constraints, Inference, Lowering};
use super::forest::{Mark, NodeId, Nodes, Op, Rescued};
use super::session::{Outcome, Session};
use super::solver::{Narrowing, Origin, Reason};
use super::vocabulary::LeafKind;

/// Where the names of the trees get their meaning.
#[derive(Clone, Copy)]
pub(super) enum Bound<'a> {
    Nowhere,
    Here,
    In(&'a Inference),
}

impl Session<'_, '_> {
    /// Give the result to [`retire`](Self::retire) when it has served.
    pub fn prepare(&mut self, roots: &[NodeId], bound: Bound) -> Outcome<Inference> {
        let mut inference = self.scratch.spare.pop().unwrap_or_default();
        inference.roots = Nodes::from_slice(roots);
        inference.trees.resize_with(roots.len().max(inference.trees.len()), Constraints::default);
        inference.named.clear();
        inference.name_steps.clear();
        for (&root, constraints) in roots.iter().zip(&mut inference.trees) {
            self.lower(root, constraints)?;
            let forest = self.forest();
            forest.walk(root, &mut |id| {
                if forest[id].is_named() {
                    inference.named.push((forest[id].name, id));
                }
            });
        }
        inference.named.sort_by_key(|entry| entry.0);
        for uses in inference.named.chunk_by(|a, b| a.0 == b.0) {
            let (name, first) = uses[0];
            let binding = match bound {
                Bound::Nowhere => None,
                Bound::Here => Some(first),
                Bound::In(source) => {
                    Some(source.first_named(name).ok_or_else(|| self.unbound(first, &source.named))?)
                }
            };
            self.tie_names(uses, binding, roots[0], &mut inference.name_steps);
        }
        Ok(inference)
    }

    pub fn retire(&mut self, inference: Inference) {
        self.scratch.spare.push(inference);
    }

    fn lower(&self, root: NodeId, out: &mut Constraints) -> Outcome {
        out.steps.clear();
        out.literals.clear();
        out.has_bitconvert = false;
        let (vocabulary, forest, own_results) = (self.vocabulary, self.forest(), self.own_results);
        let lowered = Lowering { vocabulary, forest, out, dag_only: false, own_results }.node(root);
        lowered.map_err(|misuse| self.misused(*misuse).into())
    }

    fn tie_names(
        &self,
        uses: &[(Symbol, NodeId)],
        binding: Option<NodeId>,
        root: NodeId,
        steps: &mut Vec<Narrowing>,
    ) {
        let slot = |id: NodeId| self.forest()[id].slots().next().map(|slot| slot as u32);
        let origin = |node| Origin { node, reason: Reason::SameName };
        for &(_, id) in uses {
            // A result that is only `CLASS:$x` reinterprets the register, so its type may differ.
            let reinterprets = id == root
                && matches!(
                    self.view(id).leaf_kind(),
                    Some(LeafKind::RegisterClass | LeafKind::RegisterOperand)
                );
            if let (Some(here), Some(there)) = (slot(id), binding.and_then(slot))
                && here != there
                && !reinterprets
            {
                steps.push(Narrowing::within(here, there, origin(id)));
            }
        }
        for pair in uses.windows(2) {
            if let (Some(first), Some(second)) = (slot(pair[0].1), slot(pair[1].1))
                && first != second
            {
                steps.extend(Narrowing::equate(first, second, origin(pair[1].1)));
            }
        }
    }

    /// Applies the constraints until nothing changes.
    pub fn solve(&mut self, inference: &mut Inference) -> Outcome {
        loop {
            let mut changed = false;
            for (root, constraints) in inference.roots.iter_mut().zip(&mut inference.trees) {
                changed |= self.apply(&constraints.steps)?;
                if constraints.has_bitconvert && self.drop_idle_bitconverts(root) {
                    self.lower(*root, constraints)?;
                    changed = true;
                }
            }
            if !(self.apply(&inference.name_steps)? || changed) {
                break;
            }
        }
        let trees = &inference.trees[..inference.roots.len()];
        trees.iter().flat_map(|tree| &tree.literals).try_for_each(|&literal| self.check_literal(literal))
    }

    /// Infers what can be known of some trees on their own.
    pub fn infer_alone(&mut self, roots: &[NodeId]) -> Outcome<Nodes> {
        let mut inference = self.prepare(roots, Bound::Nowhere)?;
        self.solve(&mut inference)?;
        let roots = std::mem::take(&mut inference.roots);
        self.retire(inference);
        Ok(roots)
    }

    /// Removes each unnamed `bitconvert` from a type to itself. Returns whether there was one.
    fn drop_idle_bitconverts(&mut self, id: &mut NodeId) -> bool {
        let mut dropped = false;
        while let Some(operand) = self.idle_bitconvert_operand(*id) {
            *id = self.in_place_of_cast(*id, operand);
            dropped = true;
        }
        for link in self.forest()[*id].links() {
            let mut child = self.forest().links[link];
            dropped |= self.drop_idle_bitconverts(&mut child);
            self.scratch.forest.links[link] = child;
        }
        dropped
    }

    /// The operand of a `bitconvert`, with the marks that fragments have left on that.
    fn in_place_of_cast(&mut self, cast: NodeId, operand: NodeId) -> NodeId {
        let is_kept = |mark: &Mark| !matches!(mark, Mark::GiselFlags(_) | Mark::Cast);
        let marks: Vec<Mark> = self.forest().marks(cast).iter().copied().filter(is_kept).collect();
        if marks.is_empty() {
            return operand;
        }
        // Other trees may share the operand.
        let copy = self.duplicate_tree(operand);
        let forest = &mut self.scratch.forest;
        forest.add_mark(copy, Mark::Cast);
        for mark in marks {
            forest.inherit(copy, mark);
            if matches!(mark, Mark::Argument(..)) {
                forest.add_mark(copy, Mark::Rescued(Rescued::Operand));
            }
        }
        copy
    }

    #[inline]
    fn idle_bitconvert_operand(&self, id: NodeId) -> Option<NodeId> {
        let forest = self.forest();
        let (Op::Node(def), &[operand]) = (forest[id].op, forest.children(id)) else { return None };
        let (to, from) = (forest.types_of(id).first()?, forest.types_of(operand).first()?);
        let is_idle = self.vocabulary.node(def).is_bitconvert && to.is_single() && to.means(*from);
        (is_idle && !forest[id].is_named()).then_some(operand)
    }

    fn check_literal(&self, id: NodeId) -> Outcome {
        let (Op::Int(value), &[set]) = (self.forest()[id].op, self.forest().types_of(id)) else {
            return Ok(());
        };
        let universe = &self.vocabulary.universe;
        let mut types =
            universe.sets[set].entries.iter().map(|entry| universe.sets.first_in_mode(set, entry.0));
        match types.find(|&ty| set.is_single() && !universe.fits(value, ty)) {
            None => Ok(()),
            Some(ty) => {
                let ty = self.vocabulary.value_type(ty).name;
                let spellings = [format!("{value:#x}"), format!("{value:#X}")];
                let written =
                    spellings.into_iter().find(|word| super::explain::find_word(self.record, word).is_some());
                let word = written.unwrap_or_else(|| value.to_string());
                Err(self
                    .error_at(&word, format!("the constant {word} does not fit in its type, {ty}"))
                    .into())
            }
        }
    }

    /// A node that could still have several types.
    pub fn find_ambiguous(&self, roots: &[NodeId]) -> Option<NodeId> {
        let forest = self.forest();
        roots.iter().find_map(|&root| {
            forest.find(root, &mut |id| forest.types_of(id).iter().any(|set| set.is_ambiguous()))
        })
    }
}
