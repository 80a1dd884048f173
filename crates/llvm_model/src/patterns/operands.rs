//! Finds what a pattern reads and sets, and derives the result of an instruction's own pattern.

use smallvec::SmallVec;
use td_records::{List, RecordId};
use td_source::{Diagnostic, Symbol};

use super::forest::{Mark, NodeId, Nodes, Op, Rescued};
use super::outputs::Outputs;
use super::session::{Outcome, Session, Side};
use super::solver::{Narrowing, Origin, Reason};
use super::vocabulary::{LeafKind, Role};
use crate::instructions::{Instruction, Operand};

#[derive(Default)]
pub(super) struct Uses {
    inputs: SmallVec<[NodeId; 16]>,
    /// The named destinations of `set`, in order.
    outputs: Nodes,
    /// The registers that are destinations of `set`.
    registers: Vec<RecordId>,
}

impl<'r> Session<'_, 'r> {
    /// Each named node is expanded and given what type it has on its own.
    pub fn find_uses(&mut self, mut id: NodeId, uses: &mut Uses) -> Outcome {
        if self.forest()[id].is_named() {
            id = self.settle(id)?;
        }
        let links = self.forest()[id].links();
        if self.forest()[id].op == Op::Set {
            return self.find_uses_in_set(id, uses);
        }
        for link in links {
            let child = self.forest().links[link];
            if self.forest()[child].slots().is_empty() {
                let (name, parent) = (self.word(child), self.word(id));
                return Err(self
                    .node_error(
                        child,
                        format!("`{name}` gives no value, so it cannot be an operand of `{parent}`"),
                    )
                    .into());
            }
            self.find_uses(child, uses)?;
        }
        self.add_input(id, uses)
    }

    fn settle(&mut self, id: NodeId) -> Outcome<NodeId> {
        if let Op::Leaf(def) = self.forest()[id].op {
            let leaf = self.vocabulary.leaf(def);
            let constant = if self.forest()[id].is_named() { leaf.named } else { leaf.bare };
            self.limit(id, constant, Reason::Leaf)?;
            return Ok(id);
        }
        let alternatives = self.expand(id)?;
        let first = self.infer_alone(&alternatives)?.first().copied();
        first.ok_or_else(|| {
            self.node_error(id, format!("`{}` has no alternative to match", self.word(id))).into()
        })
    }

    fn add_input(&mut self, id: NodeId, uses: &mut Uses) -> Outcome {
        let node = self.view(id);
        if !node.is_named() {
            if !matches!(node.leaf_kind(), Some(LeafKind::RegisterClass | LeafKind::RegisterOperand)) {
                return Ok(());
            }
            let class = node.spelling();
            return Err(self
                .node_error(id, format!("the input `{class}` needs a name, as in `{class}:$x`"))
                .into());
        } else if node.op() == Op::Unset {
            let name = self.word(id);
            let message =
                format!("`{name}` needs a register class or a type in the DAG to match, as in `i32:{name}`");
            return Err(self.node_error(id, message).into());
        } else if node.leaf_kind() == Some(LeafKind::SourceValue) {
            return Ok(());
        }
        let Some(&earlier) = uses.inputs.iter().find(|&&input| self.forest()[input].name == node.symbol())
        else {
            uses.inputs.push(id);
            return Ok(());
        };
        if self.view(earlier).def_id() != node.def_id() {
            let (name, first, second) =
                (self.dollar_name(node.symbol()), self.view(earlier).spelling(), node.spelling());
            return Err(self
                .error_at(&name, format!("`{name}` is `{first}` in one place and `{second}` in another"))
                .into());
        }
        self.equate(earlier, id, Origin { node: id, reason: Reason::SameName }).map(drop)
    }

    fn find_uses_in_set(&mut self, set: NodeId, uses: &mut Uses) -> Outcome {
        let children = Nodes::from_slice(self.forest().children(set));
        let Some((&value, destinations)) = children.split_last() else {
            return Err(self.error_at("set", "`set` needs destinations and then a value").into());
        };
        for &destination in destinations {
            let id = self.settle(destination)?;
            let (node, word) = (self.view(id), || self.word(id));
            let problem = match node.leaf().map(|leaf| (leaf.kind, leaf.def)) {
                Some((LeafKind::Register, register)) => {
                    uses.registers.push(register.id());
                    continue;
                }
                Some((kind, _)) if kind.is_class() || matches!(kind, LeafKind::ValueType(_)) => {
                    if !node.is_named() {
                        format!("the destination `{}` needs a `$name`", word())
                    } else if uses.outputs.iter().any(|&output| self.forest()[output].name == node.symbol()) {
                        format!("`{}` is set twice", word())
                    } else {
                        uses.outputs.push(id);
                        continue;
                    }
                }
                _ => format!("`{}` is not a register, so it cannot be a destination of `set`", word()),
            };
            return Err(self.node_error(id, problem).into());
        }
        self.find_uses(value, uses)
    }

    /// The DAG that an instruction's `Pattern` matches, and the instruction with its operands as the result.
    pub fn own_pattern(
        &mut self,
        instruction: &Instruction<'r>,
        list: List<'r>,
    ) -> Outcome<(NodeId, NodeId, Outputs)> {
        let roots: Nodes = list.iter().map(|dag| self.parse(dag, Side::Source)).collect::<Outcome<_>>()?;
        let mut uses = Uses::default();
        for &root in &roots {
            if !self.forest()[root].slots().is_empty() {
                let word = self.word(root);
                let message =
                    format!("the value of `{word}` goes nowhere; write `(set CLASS:$output, ({word} ...))`");
                return Err(self.node_error(root, message).into());
            }
            self.find_uses(root, &mut uses)?;
        }
        let Role::Instruction(shape) = self.sources.role(self.vocabulary, self.record)? else {
            unreachable!("an instruction's role is `Instruction`")
        };
        let result_count = uses.outputs.len();
        let positions = self.match_outputs(instruction, &uses.outputs)?;
        self.own_results = Some(result_count);

        let mut children = SmallVec::<[NodeId; 16]>::new();
        for (operand, ty) in instruction.operands.iter().zip(&shape.operands).skip(result_count) {
            match uses.inputs.iter().position(|&input| self.view(input).name() == operand.name) {
                Some(position) => {
                    children.push(self.input_as_operand(uses.inputs.remove(position), operand)?)
                }
                None if ty.has_default => {}
                None => return Err(self.unused_operand(operand, &uses.inputs).into()),
            }
        }
        if let Some(&stray) = uses.inputs.first() {
            return Err(self.not_an_operand(stray, "reads", "inputs").into());
        }

        let result = self.scratch.forest.add(
            Op::Instruction(self.record.id()),
            Symbol::EMPTY,
            children.len(),
            shape.type_count,
        );
        let links = self.forest()[result].links();
        self.scratch.forest.links[links].copy_from_slice(&children);
        for (slot, &position) in self.forest()[result].slots().zip(&positions) {
            let output = uses.outputs[position];
            let from = self.forest()[output].slots().start as u32;
            self.apply(&[Narrowing::within(
                slot as u32,
                from,
                Origin { node: output, reason: Reason::Leaf },
            )])?;
        }
        let (value, destinations) = match (self.forest()[roots[0]].op, self.forest().children(roots[0])) {
            (Op::Set, [destinations @ .., value]) => (Some(*value), Nodes::from_slice(destinations)),
            _ => (None, Nodes::new()),
        };
        let views = destinations.iter().map(|&id| self.view(id));
        let outputs = Outputs::new(instruction, shape, views, uses.registers, &positions)?;
        let source = value.map_or(roots[0], |value| self.duplicate_tree(value));
        // The result's node has no type for most registers, so one that is out of order passes on its own.
        for (slot, &node) in
            self.forest()[source].slots().zip(&destinations).filter(|_| outputs.corrects_order)
        {
            let from = self.forest()[node].slots().start;
            if self.forest().types[from].is_single() {
                self.apply(&[Narrowing::within(
                    slot as u32,
                    from as u32,
                    Origin { node, reason: Reason::Leaf },
                )])?;
            }
        }
        Ok((source, result, outputs))
    }

    /// For each of the instruction's first operands, its position among the destinations.
    fn match_outputs(
        &self,
        instruction: &Instruction<'r>,
        outputs: &[NodeId],
    ) -> Outcome<SmallVec<[usize; 4]>> {
        let operands = &instruction.operands[..outputs.len().min(instruction.operands.len())];
        let is_listed =
            |output: NodeId| operands.iter().any(|operand| operand.name == self.view(output).name());
        if let Some(&stray) = outputs.iter().find(|&&output| !is_listed(output)) {
            return Err(self.not_an_operand(stray, "sets", "first outputs").into());
        }
        let position = |operand: &Operand<'r>| {
            let position =
                outputs.iter().position(|&output| self.view(output).name() == operand.name).unwrap_or(0);
            self.check_class(outputs[position], operand).map(|()| position)
        };
        operands.iter().map(position).collect()
    }

    fn check_class(&self, id: NodeId, operand: &Operand<'r>) -> Outcome {
        match self.view(id).leaf() {
            Some(leaf)
                if leaf.def != operand.def
                    && !matches!(leaf.kind, LeafKind::ValueType(_) | LeafKind::Complex) =>
            {
                let (name, declared, used) = (operand.name, operand.def, leaf.def);
                let message = format!(
                    "`{}` declares `${name}` as `{declared}`, but its pattern has `{used}:${name}`",
                    self.record
                );
                Err(self.node_error(id, message).into())
            }
            _ => Ok(()),
        }
    }

    fn input_as_operand(&mut self, input: NodeId, operand: &Operand<'r>) -> Outcome<NodeId> {
        self.check_class(input, operand)?;
        let copy = self.duplicate_tree(input);
        if self.forest().marks(copy).is_empty() {
            return Ok(copy);
        }
        self.scratch.forest.remark(copy, |mark| !matches!(mark, Mark::Predicate(..)), None);
        Ok(self.lift_transform(copy).unwrap_or(copy))
    }

    /// If a fragment has left a transform on a node, makes that the node's parent.
    pub fn lift_transform(&mut self, id: NodeId) -> Option<NodeId> {
        let forest = &mut self.scratch.forest;
        let transform = forest.transform(id)?;
        if forest.marks(id).contains(&Mark::Rescued(Rescued::Transform)) {
            self.corrections.push(Diagnostic::correction("outer-fragment-transform", self.record.span()));
        }
        forest.remark(id, |mark| !matches!(mark, Mark::Transform(_)), None);
        let parent = forest.add(Op::Transform(transform), Symbol::EMPTY, 1, forest[id].slots().len());
        forest.set_child(parent, 0, id);
        Some(parent)
    }

    #[cold]
    fn unused_operand(&self, operand: &Operand, inputs: &[NodeId]) -> Diagnostic {
        let name = format!("${}", operand.name);
        let candidates: Vec<String> =
            inputs.iter().map(|&input| self.dollar_name(self.forest()[input].name)).collect();
        let message = format!("the pattern of `{}` gives no value for its operand `{name}`", self.record);
        self.record.field_error("Pattern", message).suggest(&name, candidates.iter().map(String::as_str))
    }

    #[cold]
    fn not_an_operand(&self, id: NodeId, verb: &str, list: &str) -> Diagnostic {
        let name = self.dollar_name(self.forest()[id].name);
        self.error_at(
            &name,
            format!("the pattern of `{}` {verb} `{name}`, which is not among its {list}", self.record),
        )
    }
}
