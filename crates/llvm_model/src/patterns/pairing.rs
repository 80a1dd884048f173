//! Infers the types of a source and its result together, and checks that they make a pattern.

use smallvec::SmallVec;
use td_source::{Diagnostic, Severity};

use super::constraints::Inference;
use super::explain::diagnostic_at_word;
use super::forest::{Mark, NodeId, Nodes, Op, Rescued};
use super::inference::Bound;
use super::session::{Outcome, Session};
use super::solver::{CONSTANT, Narrowing, Origin, Reason};
use super::types::{Rule, TypeSet};
use super::vocabulary::Special;
use crate::NodeProperties;

/// The alternatives of a source that can match, and the result that they share.
pub(super) struct Paired {
    pub sources: Nodes,
    pub result: NodeId,
    pub warnings: Vec<Diagnostic>,
    /// A node without a type, if that is why no source is left.
    pub untyped: Option<NodeId>,
}

impl Session<'_, '_> {
    /// `order` says which result of `result` gives each of `source`, as far as that is not the one in its place.
    pub fn pair(&mut self, source: NodeId, result: NodeId, order: &[usize]) -> Outcome<Paired> {
        let (sources, results) = (self.expand(source)?, self.expand(result)?);
        if results.len() != 1 {
            let message = format!(
                "a result must be one tree, but its fragments give it {} alternatives",
                results.len()
            );
            return Err(self.record.error(message).into());
        }
        self.check_complex_operands(source)?;
        let mut of_sources = self.prepare(&sources, Bound::Here)?;
        let mut of_result = self.prepare(&results, Bound::In(&of_sources))?;
        self.solve_together(&mut of_sources, &mut of_result, order)?;
        let (mut sources, mut result) = (std::mem::take(&mut of_sources.roots), of_result.roots[0]);
        self.retire(of_result);
        self.retire(of_sources);
        if self.lift_transforms(&mut result) {
            result = self.infer_alone(&[result])?[0];
        }

        // A node that nothing constrains has no type, and such a pattern is left out.
        let untyped = self.find_untyped(result);
        let mut paired = Paired { sources: Nodes::new(), result, warnings: Vec::new(), untyped };
        if untyped.is_none() {
            self.check_marks(result)?;
            let first = sources.first().copied();
            sources.retain(|source| self.find_untyped(*source).is_none());
            paired.untyped = first.filter(|_| sources.is_empty()).and_then(|first| self.find_untyped(first));
            for source in sources {
                match self.forest().find(source, &mut |id| self.view(id).has_constant_on_the_left()) {
                    Some(id) => paired.warnings.push(self.never_matches(id)),
                    None => {
                        self.check_root_and_names(source, result)?;
                        self.check_marks(source)?;
                        paired.sources.push(source);
                    }
                }
            }
        }
        Ok(paired)
    }

    fn solve_together(
        &mut self,
        of_sources: &mut Inference,
        of_result: &mut Inference,
        order: &[usize],
    ) -> Outcome {
        let mut sources_changed = true;
        loop {
            if sources_changed {
                self.solve(of_sources)?;
            }
            self.solve(of_result)?;
            let result = of_result.roots[0];
            let mut result_changed = false;
            sources_changed = false;
            for &source in &of_sources.roots {
                let origin = Origin { node: result, reason: Reason::Replacement };
                for (at, old) in self.forest()[source].slots().enumerate() {
                    if let Some(new) = self.forest()[result].slots().nth(*order.get(at).unwrap_or(&at)) {
                        sources_changed |=
                            self.apply(&[Narrowing::within(old as u32, new as u32, origin)])?;
                        result_changed |= self.apply(&[Narrowing::within(new as u32, old as u32, origin)])?;
                    }
                }
            }
            if sources_changed || result_changed {
                continue;
            } else if let Some(id) = self.find_ambiguous(&of_sources.roots) {
                return Err(self.ambiguous(id).into());
            }
            match self.find_ambiguous(&of_result.roots) {
                None if self.type_inner_copy(result)? => {}
                None => return Ok(()),
                Some(id) if !self.choose_instruction_type(result)? => return Err(self.ambiguous(id).into()),
                Some(_) => {}
            }
        }
    }

    /// Gives a `COPY` that nothing constrains the type of its operand. Returns whether there was one.
    fn type_inner_copy(&mut self, root: NodeId) -> Outcome<bool> {
        let forest = self.forest();
        let operand_type = |id: NodeId| {
            let (Op::Instruction(def), &[own], &[operand]) =
                (forest[id].op, forest.types_of(id), forest.children(id))
            else {
                return None;
            };
            let is_open = own.is_unknown() && self.vocabulary.instruction(def).special == Some(Special::Copy);
            forest.types_of(operand).first().copied().filter(|set| is_open && id != root && !set.is_unknown())
        };
        let found = forest.find(root, &mut |id| operand_type(id).is_some());
        let Some((copy, set)) = found.zip(found.and_then(operand_type)) else { return Ok(false) };
        self.corrections.push(Diagnostic::correction("inner-copy-type", self.record.span()));
        self.limit(copy, set, Reason::Cast).map(|()| true)
    }

    /// Looks at what simplifying has moved from one node to another.
    fn check_marks(&mut self, root: NodeId) -> Outcome {
        let forest = &self.scratch.forest;
        let (mut on_cast, mut has_rescued_operand) = (None, false);
        let (mut has_rescued_argument, mut scoped, mut spaces) = (false, Vec::new(), Vec::new());
        forest.walk(root, &mut |id| {
            let mut is_cast = false;
            for &mark in forest.marks(id) {
                match mark {
                    Mark::Cast => is_cast = true,
                    Mark::Predicate(fragment, _) if is_cast => _ = on_cast.get_or_insert(fragment),
                    Mark::Predicate(fragment, _)
                        if self.vocabulary.fragment(fragment).has_only_address_spaces() =>
                    {
                        let has_memory = self.view(id).properties().has(NodeProperties::MEMORY_OPERAND);
                        spaces.push((self.vocabulary.fragment(fragment).def, has_memory));
                    }
                    Mark::Rescued(Rescued::Operand) => has_rescued_operand = true,
                    Mark::Rescued(Rescued::Argument) => has_rescued_argument = true,
                    Mark::Rescued(Rescued::Scopes(fragment)) => {
                        has_rescued_argument |= scoped.contains(&fragment);
                        scoped.push(fragment);
                    }
                    _ => {}
                }
            }
        });
        for (def, has_memory) in spaces {
            if !has_memory {
                let message = format!("`{def}` sets `AddressSpaces`, but its root has no `SDNPMemOperand`");
                return Err(def.field_error("AddressSpaces", message).into());
            }
            self.corrections.push(Diagnostic::correction("address-spaces-alone", def.span()));
        }
        if has_rescued_argument {
            self.corrections.push(Diagnostic::correction("operand-through-fragment", self.record.span()));
        }
        if has_rescued_operand {
            self.corrections.push(Diagnostic::correction("bare-fragment-operand", self.record.span()));
        }
        let Some(def) = on_cast.map(|id| self.vocabulary.fragment(id).def) else { return Ok(()) };
        let message = format!(
            "the predicate of `{def}` has no node to test: a DAG holds no `bitconvert` from a type to itself"
        );
        let advice = format!("`{def}` is defined here; put the predicate on the operand of the `bitconvert`");
        Err(self.error_at(def.name(), message).note(def.span(), advice).into())
    }

    /// Between instructions any type of the register will do, so this picks one. Returns whether it could.
    fn choose_instruction_type(&mut self, root: NodeId) -> Outcome<bool> {
        let forest = self.forest();
        let open_slot = |id: NodeId| forest[id].slots().find(|&slot| forest.types[slot].is_ambiguous());
        let found = forest
            .find(root, &mut |id| matches!(forest[id].op, Op::Instruction(_)) && open_slot(id).is_some());
        let Some((node, slot)) = found.zip(found.and_then(open_slot)) else { return Ok(false) };
        let origin = Origin { node, reason: Reason::Cast };
        self.apply(&[Narrowing {
            rule: Rule::Arbitrary,
            first: slot as u32,
            second: CONSTANT,
            constant: TypeSet::UNKNOWN,
            origin,
        }])
    }

    /// Narrows a node's first type.
    #[inline]
    pub fn limit(&mut self, node: NodeId, constant: TypeSet, reason: Reason) -> Outcome {
        let first = self.forest()[node].slots().start as u32;
        self.apply(&[Narrowing {
            rule: Rule::Within,
            first,
            second: CONSTANT,
            constant,
            origin: Origin { node, reason },
        }])
        .map(drop)
    }

    fn lift_transforms(&mut self, id: &mut NodeId) -> bool {
        let node = *id;
        let parent = self.lift_transform(node);
        *id = parent.unwrap_or(node);
        let mut lifted = parent.is_some();
        for link in self.forest()[node].links() {
            let mut child = self.forest().links[link];
            lifted |= self.lift_transforms(&mut child);
            self.scratch.forest.links[link] = child;
        }
        lifted
    }

    fn find_untyped(&self, root: NodeId) -> Option<NodeId> {
        let forest = self.forest();
        forest.find(root, &mut |id| forest.types_of(id).iter().any(|set| !set.is_viable()))
    }

    #[cold]
    fn never_matches(&self, id: NodeId) -> Diagnostic {
        let word = self.word(id);
        let message = format!(
            "this pattern can never match: `{word}` is commutative, so a DAG has its constant on the right"
        );
        diagnostic_at_word(Severity::Warning, self.record, &word, message)
    }

    /// The names in `(complex $a, $b)` stand for what it computes, so each must have one place in one complex pattern.
    fn check_complex_operands(&self, root: NodeId) -> Outcome {
        let forest = self.forest();
        let mut places = Vec::new();
        forest.walk(root, &mut |id| {
            if let Op::Complex(def) = forest[id].op {
                places.extend(
                    forest.children(id).iter().enumerate().map(|(index, &child)| (child, (def, index))),
                );
            }
        });
        for &(child, place) in &places {
            let (name, complex) = (forest[child].name, self.vocabulary.records.record(place.0));
            if !forest[child].is_named() {
                return Err(self
                    .node_error(
                        child,
                        format!("each operand of the complex pattern `{complex}` needs a `$name`"),
                    )
                    .into());
            } else if places.iter().any(|other| forest[other.0].name == name && other.1 != place) {
                let name = self.dollar_name(name);
                return Err(self
                    .error_at(&name, format!("`{name}` names two different results of complex patterns"))
                    .into());
            }
        }
        Ok(())
    }

    fn check_root_and_names(&self, source: NodeId, result: NodeId) -> Outcome {
        if let Some(complex) = self.view(source).complex().filter(|complex| complex.root_nodes.is_empty()) {
            let def = complex.def;
            let error = self.error_at(
                def.name(),
                format!("`{def}` is the root of this pattern, so it must list its `RootNodes`"),
            );
            return Err(error.note(def.span(), format!("`{def}` is defined here")).into());
        }
        let forest = self.forest();
        let [matched, used] = [source, result].map(|root| {
            let mut named = SmallVec::<[_; 16]>::new();
            forest.walk(root, &mut |id| named.extend(forest[id].is_named().then_some((forest[id].name, id))));
            named
        });
        if let Some(&(_, id)) = used.iter().find(|entry| matched.iter().all(|other| other.0 != entry.0)) {
            return Err(self.unbound(id, &matched).into());
        }
        for &(name, _) in &matched {
            if used.iter().chain(&matched).filter(|entry| entry.0 == name).nth(1).is_none() {
                let name = self.dollar_name(name);
                return Err(self
                    .error_at(&name, format!("`{name}` is matched, but the result does not use it"))
                    .into());
            }
        }
        Ok(())
    }
}
