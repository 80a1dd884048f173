//! Turns a tree into the list of constraints on its types.

use td_source::Symbol;

use super::forest::{Forest, NodeId, Nodes, Op};
use super::solver::{CONSTANT, Narrowing, Origin, Reason};
use super::types::{Rule, TypeSet};
use super::view::NodeRef;
use super::vocabulary::{InstructionShape, IntrinsicInfo, LeafKind, NodeInfo, Special, Vocabulary};
use crate::hw_modes::HwModeId;
use crate::sd_nodes::ConstraintKind;

pub(super) enum Misuse {
    /// The node has the wrong operands.
    Operands(NodeId, String),
    /// The constraint at this position in the node's profile names an operand that the node lacks.
    Constraint { node: NodeId, position: usize, number: usize },
}

type Lowered<T = ()> = Result<T, Box<Misuse>>;

fn misuse<T>(node: NodeId, message: String) -> Lowered<T> {
    Err(Box::new(Misuse::Operands(node, message)))
}

pub(super) fn operands(count: usize) -> String {
    format!("{count} operand{}", if count == 1 { "" } else { "s" })
}

#[derive(Default)]
pub(super) struct Constraints {
    /// Children's come before their parent's. With stand-in types the outcome can depend on this order.
    pub steps: Vec<Narrowing>,
    pub literals: Vec<NodeId>,
    pub has_bitconvert: bool,
}

/// The constraints of a set of trees that share their `$name`s.
#[derive(Default)]
pub(super) struct Inference {
    pub roots: Nodes,
    /// Those of each root; there may be more, left from earlier use.
    pub trees: Vec<Constraints>,
    /// Sorted by name, and otherwise in the order of the trees.
    pub named: Vec<(Symbol, NodeId)>,
    pub name_steps: Vec<Narrowing>,
}

impl Inference {
    pub fn first_named(&self, name: Symbol) -> Option<NodeId> {
        let at = self.named.partition_point(|entry| entry.0 < name);
        self.named.get(at).filter(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

pub(super) struct Lowering<'a, 'r> {
    pub vocabulary: &'a Vocabulary<'r>,
    pub forest: &'a Forest,
    pub out: &'a mut Constraints,
    /// Leaves out what a selector cannot see in a DAG: the types of register classes and of complex patterns.
    pub dag_only: bool,
    /// How many results the instruction has, while its own pattern is being read.
    pub own_results: Option<usize>,
}

impl<'r> Lowering<'_, 'r> {
    pub fn node(&mut self, id: NodeId) -> Lowered {
        let vocabulary = self.vocabulary;
        match self.forest[id].op {
            Op::Unset => {}
            Op::Int(_) => {
                self.push(Rule::Integer, self.slot(id, 0)?, CONSTANT, TypeSet::UNKNOWN, id, Reason::Literal);
                self.out.literals.push(id);
            }
            Op::Leaf(def) => self.leaf(id, def)?,
            Op::Node(def) => self.sd_node(id, vocabulary.node(def))?,
            Op::Intrinsic { intrinsic, .. } => self.intrinsic(id, vocabulary.intrinsic(intrinsic))?,
            Op::Instruction(def) => self.instruction(id, vocabulary.instruction(def))?,
            Op::Complex(def) => {
                let ty = vocabulary.leaf(def).named;
                let first = vocabulary.universe.sets.first_in_mode(ty, HwModeId::DEFAULT);
                let is_untyped = ty.is_uniform() && vocabulary.value_type(first).name == "Untyped";
                if !self.dag_only && !is_untyped {
                    self.limit(self.slot(id, 0)?, ty, id, Reason::Leaf);
                }
                self.children(id)?;
            }
            Op::Transform(_) => {
                self.expect_operands(id, 1, 0)?;
                self.children(id)?;
            }
            Op::Fragment(_) => {
                return misuse(id, format!("a default operand cannot use the fragment `{}`", self.name(id)));
            }
            Op::Set => {
                return misuse(
                    id,
                    "`set` can stand only at the top of an instruction's own `Pattern`".into(),
                );
            }
        }
        Ok(())
    }

    fn view(&self, id: NodeId) -> NodeRef<'_, 'r> {
        NodeRef::new(self.vocabulary, self.forest, id)
    }

    fn name(&self, id: NodeId) -> &'r str {
        self.view(id).spelling()
    }

    fn children(&mut self, id: NodeId) -> Lowered {
        self.forest.children(id).iter().try_for_each(|&child| self.node(child))
    }

    #[inline]
    fn slot(&self, id: NodeId, result: usize) -> Lowered<u32> {
        match self.forest[id].slots().nth(result) {
            Some(slot) => Ok(slot as u32),
            None => self.no_value(id),
        }
    }

    #[cold]
    fn no_value(&self, id: NodeId) -> Lowered<u32> {
        misuse(id, format!("`{}` gives no value, but one is needed here", self.name(id)))
    }

    #[inline]
    fn push(&mut self, rule: Rule, first: u32, second: u32, constant: TypeSet, node: NodeId, reason: Reason) {
        self.out.steps.push(Narrowing { rule, first, second, constant, origin: Origin { node, reason } });
    }

    #[inline]
    fn limit(&mut self, slot: u32, to: TypeSet, node: NodeId, reason: Reason) {
        if !to.is_unknown() {
            self.push(Rule::Within, slot, CONSTANT, to, node, reason);
        }
    }

    #[inline]
    fn equate(&mut self, first: u32, second: u32, node: NodeId, reason: Reason) {
        self.out.steps.extend(Narrowing::equate(first, second, Origin { node, reason }));
    }

    /// `hidden` children do not show in the description.
    #[inline]
    fn expect_operands(&self, id: NodeId, wanted: usize, hidden: usize) -> Lowered {
        let given = self.forest.children(id).len() - hidden;
        if given == wanted {
            return Ok(());
        }
        misuse(id, format!("`{}` takes {}, but it is given {given}", self.name(id), operands(wanted)))
    }

    fn leaf(&mut self, id: NodeId, def: td_records::RecordId) -> Lowered {
        let (leaf, is_named) = (self.vocabulary.leaf(def), self.forest[id].is_named());
        let is_hidden = self.dag_only
            && match leaf.kind {
                LeafKind::RegisterClass | LeafKind::ValueType(_) => is_named,
                kind => kind.is_class() || matches!(kind, LeafKind::Register | LeafKind::Complex),
            };
        if !is_hidden {
            self.limit(self.slot(id, 0)?, if is_named { leaf.named } else { leaf.bare }, id, Reason::Leaf);
        }
        Ok(())
    }

    fn intrinsic(&mut self, id: NodeId, info: &IntrinsicInfo) -> Lowered {
        self.expect_operands(id, info.parameters.len(), 1)?;
        for (slot, (position, &ty)) in self.forest[id].slots().zip((0..).zip(&info.results)) {
            self.limit(slot as u32, ty, id, Reason::Signature(position));
        }
        let children = self.forest.children(id);
        self.limit(
            self.slot(children[0], 0)?,
            self.vocabulary.universe.pointer,
            children[0],
            Reason::Literal,
        );
        for (&child, (position, &ty)) in
            children[1..].iter().zip((info.results.len() as u16..).zip(&info.parameters))
        {
            self.node(child)?;
            self.limit(self.slot(child, 0)?, ty, id, Reason::Signature(position));
        }
        Ok(())
    }

    /// The node and result that a type profile means by an operand number.
    #[inline]
    fn numbered(&self, id: NodeId, info: &NodeInfo, position: usize, number: u32) -> Lowered<(NodeId, u32)> {
        let Some(index) = (number as usize).checked_sub(info.node.result_count) else {
            return Ok((id, self.slot(id, number as usize)?));
        };
        match self.forest.children(id).get(index) {
            Some(&child) => Ok((child, self.slot(child, 0)?)),
            None => Err(Box::new(Misuse::Constraint { node: id, position, number: number as usize })),
        }
    }

    fn sd_node(&mut self, id: NodeId, info: &NodeInfo) -> Lowered {
        if let Some(count) = info.node.operand_count {
            self.expect_operands(id, count, 0)?;
        }
        self.out.has_bitconvert |= info.is_bitconvert;
        self.children(id)?;
        for (index, (constraint, &constant)) in info.node.constraints.iter().zip(&info.constants).enumerate()
        {
            let (subject, slot) = self.numbered(id, info, index, constraint.operand)?;
            let other = || self.numbered(id, info, index, constraint.other).map(|(_, slot)| slot);
            let reason = Reason::Profile(index as u16);
            let (rule, first, second) = match constraint.kind {
                ConstraintKind::Is | ConstraintKind::Pointer => (Rule::Within, slot, CONSTANT),
                ConstraintKind::Integer => (Rule::Integer, slot, CONSTANT),
                ConstraintKind::Float => (Rule::Float, slot, CONSTANT),
                ConstraintKind::Vector => (Rule::Vector, slot, CONSTANT),
                ConstraintKind::SmallerThan => (Rule::Smaller, slot, other()?),
                ConstraintKind::ElementOf => (Rule::HasElement, other()?, slot),
                ConstraintKind::ElementsAre => (Rule::HasElement, slot, CONSTANT),
                ConstraintKind::SubVectorOf => (Rule::HasPart, other()?, slot),
                ConstraintKind::SameCountAs => (Rule::SameCount, other()?, slot),
                ConstraintKind::SameSizeAs => (Rule::SameSize, other()?, slot),
                ConstraintKind::SameAs => {
                    self.equate(slot, other()?, id, reason);
                    continue;
                }
                ConstraintKind::NamesSmallerType => {
                    let leaf =
                        self.view(subject).leaf().filter(|leaf| matches!(leaf.kind, LeafKind::ValueType(_)));
                    let Some(named) = leaf.map(|leaf| leaf.named) else {
                        let (name, found) = (info.node.def, self.name(subject));
                        return misuse(
                            subject,
                            format!("`{name}` needs a value type such as `i8` here, not `{found}`"),
                        );
                    };
                    self.push(Rule::Smaller, CONSTANT, other()?, named, id, reason);
                    continue;
                }
            };
            self.push(rule, first, second, constant, id, reason);
        }
        Ok(())
    }

    fn instruction(&mut self, id: NodeId, shape: &InstructionShape) -> Lowered {
        let result_count = self.own_results.unwrap_or_else(|| self.vocabulary.result_count(shape));
        let mut slots = self.forest[id].slots();
        for (position, operand) in (0..).zip(&shape.operands[..result_count.min(shape.def_count)]) {
            if let Some(slot) = slots.next() {
                self.limit(slot as u32, operand.whole, id, Reason::Operand(position));
            }
        }
        if let (Some((_, ty)), Some(slot)) = (shape.implicit_result, slots.next()) {
            self.limit(slot as u32, self.vocabulary.universe.single(ty), id, Reason::ImplicitResult);
        }
        match (shape.special, self.forest.children(id).first()) {
            (Some(Special::InsertSubregister), Some(&whole)) => {
                self.equate(self.slot(id, 0)?, self.slot(whole, 0)?, id, Reason::InsertSubregister);
            }
            (Some(Special::RegisterSequence), _) => self.check_register_sequence(id)?,
            _ => {}
        }
        self.inputs(id, shape, result_count)?;
        self.children(id)
    }

    fn inputs(&mut self, id: NodeId, shape: &InstructionShape, result_count: usize) -> Lowered {
        let children = self.forest.children(id);
        let first_optional = shape.first_optional(result_count);
        let mut taken = 0;
        for (position, operand) in shape.operands.iter().enumerate().skip(result_count) {
            if operand.has_default && (position < first_optional || taken >= children.len()) {
                continue;
            }
            // A compound operand is filled by one child that gives all its parts, or by a child for each.
            let given = children.get(taken).map_or(1, |&child| self.view(child).operand_count());
            let types = if given < operand.parts.len() {
                &operand.parts[..]
            } else {
                std::slice::from_ref(&operand.whole)
            };
            for &ty in types {
                if let Some(&child) = children.get(taken)
                    && !ty.is_unknown()
                {
                    self.limit(self.slot(child, 0)?, ty, id, Reason::Operand(position as u16));
                }
                taken += 1;
            }
        }
        if shape.is_variadic && taken <= children.len() { Ok(()) } else { self.expect_operands(id, taken, 0) }
    }

    fn check_register_sequence(&self, id: NodeId) -> Lowered {
        let children = self.forest.children(id);
        let expect = |child: NodeId, kind: LeafKind, what: &str| match self.view(child).leaf_kind() {
            Some(found) if found == kind => Ok(()),
            _ => misuse(id, format!("`REG_SEQUENCE` needs {what} in place of `{}`", self.view(child).word())),
        };
        if children.len() < 3 || children.len().is_multiple_of(2) {
            let message = format!(
                "`REG_SEQUENCE` takes a register class and then pairs of a value and a sub-register index, but it \
                 is given {}",
                operands(children.len())
            );
            return misuse(id, message);
        }
        expect(children[0], LeafKind::RegisterClass, "a register class")?;
        children[2..]
            .iter()
            .step_by(2)
            .try_for_each(|&index| expect(index, LeafKind::SubRegisterIndex, "a sub-register index"))
    }
}
