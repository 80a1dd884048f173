//! Replaces each use of a fragment by the fragment's alternatives.

use smallvec::SmallVec;

use super::constraints::operands;
use super::forest::{FragmentId, Mark, NodeId, Nodes, Op, Rescued, Scope};
use super::fragments::Fragment;
use super::session::{Outcome, Session, Stop};
use super::solver::{Narrowing, Origin, Reason};
use super::vocabulary::LeafKind;

/// Moves to the next choice of one item from each list, the last list fastest. False after the last choice.
pub(super) fn advance(choice: &mut [usize], len: impl Fn(usize) -> usize) -> bool {
    for (list, item) in choice.iter_mut().enumerate().rev() {
        *item += 1;
        if *item < len(list) {
            return true;
        }
        *item = 0;
    }
    false
}

impl Session<'_, '_> {
    /// The trees that a tree stands for. They share its leaves, so inferring their types tells on it too.
    pub fn expand(&mut self, root: NodeId) -> Outcome<Nodes> {
        let start = self.scratch.stack.len();
        self.push_alternatives(root, 0)?;
        Ok(self.scratch.stack.drain(start..).collect())
    }

    #[inline]
    fn push_alternatives(&mut self, id: NodeId, depth: usize) -> Outcome {
        let node = self.forest()[id];
        match node.op {
            Op::Fragment(fragment) => self.push_fragment(id, fragment, depth),
            _ if node.links().is_empty() => {
                self.scratch.stack.push(id);
                Ok(())
            }
            _ => self.push_combinations(id, depth),
        }
    }

    fn push_combinations(&mut self, id: NodeId, depth: usize) -> Outcome {
        self.check_size(depth)?;
        let (links, start) = (self.forest()[id].links(), self.scratch.stack.len());
        let mut bounds: SmallVec<[usize; 16]> = SmallVec::new();
        bounds.push(start);
        for link in links.clone() {
            let before = self.scratch.stack.len();
            self.push_alternatives(self.forest().links[link], depth + 1)?;
            if self.scratch.stack.len() == before {
                self.scratch.stack.truncate(start);
                return Ok(());
            }
            bounds.push(self.scratch.stack.len());
        }
        let end = self.scratch.stack.len();
        if end - start == links.len() {
            let copy = self.duplicate(id);
            let links = self.forest()[copy].links();
            self.scratch.forest.links[links].copy_from_slice(&self.scratch.stack[start..]);
            self.scratch.stack.truncate(start);
            self.scratch.stack.push(copy);
            return Ok(());
        }
        let mut choice = vec![0; links.len()];
        loop {
            self.check_size(depth)?;
            let copy = self.duplicate(id);
            for (index, chosen) in choice.iter().enumerate() {
                self.scratch.forest.set_child(copy, index, self.scratch.stack[bounds[index] + chosen]);
            }
            self.scratch.stack.push(copy);
            if !advance(&mut choice, |index| bounds[index + 1] - bounds[index]) {
                self.scratch.stack.drain(start..end);
                return Ok(());
            }
        }
    }

    fn push_fragment(&mut self, call: NodeId, id: FragmentId, depth: usize) -> Outcome {
        self.check_size(depth)?;
        let fragment = self.vocabulary.fragment(id);
        if fragment.is_faulty {
            // Its users need not repeat its error.
            return Err(Stop::Disabled);
        }
        let mut arguments = Nodes::from_slice(self.forest().children(call));
        if arguments.len() != fragment.parameters.len() {
            let (name, wanted) = (fragment.def, operands(fragment.parameters.len()));
            let error = self
                .node_error(call, format!("`{name}` takes {wanted}, but it is given {}", arguments.len()));
            return Err(error.note(name.span(), format!("`{name}` is defined here")).into());
        }
        fragment.check_tests()?;
        let scope = fragment.uses_operands.then(|| {
            self.scopes += 1;
            Scope { owner: self.record.id(), number: self.scopes }
        });
        if let Some(scope) = scope {
            for (argument, &name) in arguments.iter_mut().zip(&fragment.parameters) {
                *argument = self.duplicate_tree(*argument);
                self.scratch.forest.add_mark(*argument, Mark::Argument(scope, name));
            }
        }
        // Two uses of the fragment in one pattern must not share the operands of the predicates inside it.
        let last = Scope { owner: self.record.id(), number: self.scopes };
        self.scopes += fragment.scope_count;
        for &alternative in &fragment.roots {
            let root = match self.parameter(fragment, alternative) {
                Some(position) => {
                    let root = self.marked_argument(alternative, arguments[position], last);
                    self.argument_as_root(fragment, alternative, root, call)?
                }
                None => {
                    let root = self.instantiate(id, alternative, &arguments, call, last);
                    self.scratch.forest[root].name = self.forest()[call].name;
                    root
                }
            };
            let forest = &mut self.scratch.forest;
            if fragment.has_predicate() {
                forest.add_mark(root, Mark::Predicate(id, scope));
            }
            if fragment.scope_count > 0 {
                forest.add_mark(root, Mark::Rescued(Rescued::Scopes(id)));
            }
            if fragment.has_gisel_flags {
                forest.add_mark(root, Mark::GiselFlags(fragment.def.id()));
            }
            for index in 0..forest.marks(call).len() {
                match forest.marks(call)[index] {
                    Mark::GiselFlags(_) => {}
                    mark @ Mark::Argument(..) => {
                        forest.add_mark(root, mark);
                        forest.add_mark(root, Mark::Rescued(Rescued::Argument));
                    }
                    mark => forest.inherit(root, mark),
                }
            }
            let origin = Origin { node: call, reason: Reason::Cast };
            for (slot, cast) in forest[root].slots().zip(forest[call].slots()) {
                self.apply(&[Narrowing::within(slot as u32, cast as u32, origin)])?;
            }
            self.push_alternatives(root, depth)?;
        }
        Ok(())
    }

    /// Which of a fragment's operands a node of its trees stands for.
    #[inline]
    fn parameter(&self, fragment: &Fragment, template: NodeId) -> Option<usize> {
        let node = &self.vocabulary.forest[template];
        let is_parameter = match node.op {
            Op::Leaf(def) => self.vocabulary.leaf(def).kind == LeafKind::Parameter,
            op => op == Op::Unset,
        };
        is_parameter.then(|| fragment.parameters.iter().position(|&name| name == node.name)).flatten()
    }

    /// A copy of an argument, with what other fragments have left on its parameter.
    fn marked_argument(&mut self, parameter: NodeId, argument: NodeId, last: Scope) -> NodeId {
        let copy = self.duplicate_tree(argument);
        for &mark in self.vocabulary.forest.marks(parameter) {
            let rescued = match mark {
                Mark::Argument(..) | Mark::Rescued(Rescued::Argument) => Rescued::Argument,
                _ => Rescued::Operand,
            };
            self.scratch.forest.inherit(copy, mark.after(last));
            self.scratch.forest.add_mark(copy, Mark::Rescued(rescued));
        }
        copy
    }

    /// Expands an alternative that is nothing but a parameter, for which `root` is a copy of the argument.
    #[cold]
    fn argument_as_root(
        &mut self,
        fragment: &Fragment,
        parameter: NodeId,
        root: NodeId,
        call: NodeId,
    ) -> Outcome<NodeId> {
        self.scratch.forest.add_mark(root, Mark::Rescued(Rescued::Operand));
        let (inner, outer) = (self.forest()[root], self.forest()[call]);
        if inner.slots().is_empty() {
            let word = self.word(root);
            return Err(self
                .node_error(root, format!("`{word}` gives no value, but one is needed here"))
                .into());
        } else if inner.is_named() && outer.is_named() && inner.name != outer.name {
            let (def, inner, outer) =
                (fragment.def, self.dollar_name(inner.name), self.dollar_name(outer.name));
            let message = format!("`{def}` is just its operand, so `{outer}` and `{inner}` name one value");
            return Err(self.error_at(&outer, message).note(None, "use one of the two names").into());
        } else if outer.is_named() {
            self.scratch.forest[root].name = outer.name;
        }
        self.limit(root, self.vocabulary.forest.types_of(parameter)[0], Reason::Cast)?;
        Ok(root)
    }

    /// Copies a tree of a fragment, with the arguments in place of its parameters.
    fn instantiate(
        &mut self,
        id: FragmentId,
        template: NodeId,
        arguments: &[NodeId],
        call: NodeId,
        last: Scope,
    ) -> NodeId {
        let vocabulary = self.vocabulary;
        let copy = self.scratch.forest.adopt(&vocabulary.forest, template);
        if vocabulary.fragment(id).scope_count > 0 {
            self.scratch.forest.rescope(copy, last);
        }
        if let Some(origins) = &mut self.scratch.solver.origins {
            let origin = Origin { node: call, reason: Reason::Fragment(id) };
            origins.extend(self.scratch.forest[copy].slots().map(|slot| (slot as u32, origin)));
        }
        for (index, &child) in vocabulary.forest.children(template).iter().enumerate() {
            let is_marked = || !vocabulary.forest.marks(child).is_empty();
            let child = match self.parameter(vocabulary.fragment(id), child) {
                Some(position) if is_marked() => self.marked_argument(child, arguments[position], last),
                Some(position) => arguments[position],
                None => self.instantiate(id, child, arguments, call, last),
            };
            self.scratch.forest.set_child(copy, index, child);
        }
        copy
    }
}
