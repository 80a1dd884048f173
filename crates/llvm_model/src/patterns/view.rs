//! How backends read a pattern's nodes.

use std::fmt;

use cpp_writer::{CppWriter, put};
use td_records::{Record, RecordId};
use td_source::Symbol;

use super::forest::{Forest, FragmentId, Mark, NodeId, Op, Scope};
use super::fragments::Fragment;
use super::types::{ALL_MODES, TypeSet};
use super::vocabulary::{ComplexPattern, InstructionShape, IntrinsicInfo, Leaf, LeafKind, Vocabulary};
use crate::NodeProperties;
use crate::hw_modes::HwModeId;
use crate::intrinsics::FunctionAttribute;
use crate::sd_nodes::SdNode;
use crate::value_types::{ValueType, ValueTypeId};

/// A node, with its types as they are in one hardware mode, or in all.
#[derive(Clone, Copy)]
#[doc(alias = "TreePatternNode")]
pub struct NodeRef<'a, 'r> {
    pub(super) vocabulary: &'a Vocabulary<'r>,
    pub(super) forest: &'a Forest,
    pub(super) id: NodeId,
    pub(super) mode: HwModeId,
}

/// A fragment's predicate, applied to a node.
#[derive(Clone, Copy)]
#[doc(alias = "TreePredicateCall")]
pub struct PredicateCall<'a, 'r> {
    pub id: FragmentId,
    pub fragment: &'a Fragment<'r>,
    /// Set if it reads the fragment's operands.
    pub scope: Option<Scope>,
}

impl<'r> Vocabulary<'r> {
    /// A fragment's alternatives, with the fragments in them expanded.
    pub fn alternatives(&self, id: FragmentId) -> impl Iterator<Item = NodeRef<'_, 'r>> {
        self.fragment(id).roots.iter().map(|&root| NodeRef::new(self, &self.forest, root))
    }

    /// The values that an `OperandWithDefaultOps` gives.
    pub fn defaults(&self, operand: RecordId) -> impl Iterator<Item = NodeRef<'_, 'r>> {
        self.defaults.get(&operand).into_iter().flatten().map(|&root| NodeRef::new(self, &self.forest, root))
    }
}

impl<'a, 'r> NodeRef<'a, 'r> {
    #[inline]
    pub(super) fn new(vocabulary: &'a Vocabulary<'r>, forest: &'a Forest, id: NodeId) -> Self {
        NodeRef { vocabulary, forest, id, mode: HwModeId::DEFAULT }
    }

    /// Whether the two are one node of one tree.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        self.id == other.id && std::ptr::eq(self.forest, other.forest)
    }

    #[inline]
    pub fn op(self) -> Op {
        self.forest[self.id].op
    }

    #[inline]
    pub fn is_leaf(self) -> bool {
        self.op().is_leaf()
    }

    /// Its `$name`; [`Symbol::EMPTY`] if it has none.
    #[inline]
    pub fn symbol(self) -> Symbol {
        self.forest[self.id].name
    }

    #[inline]
    pub fn is_named(self) -> bool {
        self.forest[self.id].is_named()
    }

    #[inline]
    pub fn name(self) -> &'r str {
        self.vocabulary.records.store().symbols.get(self.symbol())
    }

    #[inline]
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        self.forest.children(self.id).iter().map(move |&id| NodeRef { id, ..self })
    }

    #[inline]
    pub fn child(self, index: usize) -> Option<Self> {
        self.forest.children(self.id).get(index).map(|&id| NodeRef { id, ..self })
    }

    #[inline]
    pub fn child_count(self) -> usize {
        self.forest[self.id].links().len()
    }

    /// Visits the tree, each node before its children.
    #[inline]
    pub fn walk(self, mut visit: impl FnMut(Self)) {
        self.forest.walk(self.id, &mut |id| visit(NodeRef { id, ..self }));
    }

    #[inline]
    pub(super) fn type_sets(self) -> &'a [TypeSet] {
        self.forest.types_of(self.id)
    }

    /// The type sets of a whole finished tree, which stand together.
    pub(super) fn tree_type_sets(self) -> &'a [TypeSet] {
        let mut last = self.id;
        while let Some(&child) = self.forest.children(last).last() {
            last = child;
        }
        &self.forest.types[self.forest[self.id].slots().start..self.forest[last].slots().end]
    }

    #[inline]
    pub fn types(self) -> impl ExactSizeIterator<Item = ValueTypeId> + Clone {
        self.type_sets().iter().map(move |&set| self.vocabulary.universe.sets.first_in_mode(set, self.mode))
    }

    #[inline]
    pub fn type_count(self) -> usize {
        self.type_sets().len()
    }

    /// The type of the first result; invalid if there is none.
    #[inline]
    pub fn ty(self) -> ValueTypeId {
        self.types().next().unwrap_or(ValueTypeId::INVALID)
    }

    /// Whether its types are still open to the hardware mode. If so, [`ty`](Self::ty) gives that of one mode.
    #[inline]
    pub(super) fn has_all_modes(self) -> bool {
        self.mode == ALL_MODES
    }

    /// Whether two nodes of a pattern have the same types, in each mode that it serves.
    pub fn has_types_of(self, other: NodeRef) -> bool {
        let mut pairs = self.type_sets().iter().zip(other.type_sets());
        self.types().eq(other.types()) && (!self.has_all_modes() || pairs.all(|(a, &b)| a.means(b)))
    }

    /// Whether the first result's type passes a test, in some mode that the pattern serves.
    #[inline]
    pub fn may_be(self, test: impl Fn(&ValueType) -> bool) -> bool {
        let passes = |ty| test(self.vocabulary.value_type(ty));
        match self.type_sets().first() {
            Some(&set) if self.has_all_modes() && !set.is_uniform() => {
                self.vocabulary.universe.sets[set].first_types().any(|entry| passes(entry.1))
            }
            Some(_) => passes(self.ty()),
            None => false,
        }
    }

    /// Set if the result's type came from a `PtrValueType`.
    pub fn address_space(self, result: usize) -> Option<u32> {
        self.vocabulary.universe.sets[*self.type_sets().get(result)?].address_space
    }

    /// The operator or leaf; for an intrinsic, its node.
    #[inline]
    pub fn def_id(self) -> Option<RecordId> {
        match self.op() {
            Op::Leaf(id) | Op::Node(id) | Op::Complex(id) | Op::Instruction(id) | Op::Transform(id) => {
                Some(id)
            }
            Op::Intrinsic { node, .. } => Some(node),
            Op::Fragment(id) => Some(self.vocabulary.fragment(id).def.id()),
            Op::Int(_) | Op::Unset | Op::Set => None,
        }
    }

    #[inline]
    pub fn def(self) -> Option<Record<'r>> {
        self.def_id().map(|id| self.vocabulary.records.record(id))
    }

    /// The name of the operator; empty for a leaf.
    #[inline]
    pub fn operator_name(self) -> &'r str {
        self.def().filter(|_| !self.is_leaf()).map_or("", Record::name)
    }

    /// The def that the description has in this place.
    pub fn spelling(self) -> &'r str {
        match self.op() {
            Op::Intrinsic { intrinsic, .. } => self.vocabulary.records.record(intrinsic).name(),
            Op::Set => "set",
            Op::Int(_) => "a constant",
            _ => self.def().map_or("?", Record::name),
        }
    }

    /// What a message calls it.
    pub fn word(self) -> String {
        match self.int() {
            Some(value) => value.to_string(),
            None if self.is_named() && self.child_count() == 0 => format!("${}", self.name()),
            None => self.spelling().into(),
        }
    }

    #[inline]
    pub fn int(self) -> Option<i64> {
        if let Op::Int(value) = self.op() { Some(value) } else { None }
    }

    /// A literal as a selector reads the constant that it stands for: sign-extended from its type.
    /// Those of `i1` and `i8` stay as written: LLVM's targets have such patterns, tested only as dead ones.
    #[inline]
    pub fn signed_int(self) -> Option<i64> {
        let value = self.int()?;
        let ty = self.vocabulary.value_type(self.ty());
        let spare =
            if ty.is_integer && !ty.is_vector && (9..64).contains(&ty.size) { 64 - ty.size } else { 0 };
        Some(value << spare >> spare)
    }

    /// The constant of an `and` or `or` that the DAG selector tests loosely, since the DAG combiner drops the
    /// bits that it knows.
    #[inline]
    pub fn mask(self) -> Option<i64> {
        let constant = self.child(1)?;
        let mask = constant.int().filter(|&mask| !(mask as u32).is_power_of_two())?;
        let is_plain = !self.has_predicates() && !constant.has_predicates();
        (is_plain && matches!(self.operator_name(), "and" | "or")).then_some(mask)
    }

    #[inline]
    pub fn leaf(self) -> Option<&'a Leaf<'r>> {
        if let Op::Leaf(id) = self.op() { Some(self.vocabulary.leaf(id)) } else { None }
    }

    #[inline]
    pub fn leaf_kind(self) -> Option<LeafKind> {
        self.leaf().map(|leaf| leaf.kind)
    }

    /// Also set for an intrinsic.
    #[inline]
    pub fn sd_node(self) -> Option<&'a SdNode<'r>> {
        match self.op() {
            Op::Node(node) | Op::Intrinsic { node, .. } => Some(&self.vocabulary.node(node).node),
            _ => None,
        }
    }

    #[inline]
    pub fn intrinsic(self) -> Option<&'a IntrinsicInfo<'r>> {
        if let Op::Intrinsic { intrinsic, .. } = self.op() {
            Some(self.vocabulary.intrinsic(intrinsic))
        } else {
            None
        }
    }

    /// As a leaf or as an operator.
    #[inline]
    pub fn complex(self) -> Option<&'a ComplexPattern<'r>> {
        match self.op() {
            Op::Leaf(id) | Op::Complex(id) => self.vocabulary.leaf(id).complex.as_ref(),
            _ => None,
        }
    }

    #[inline]
    pub fn instruction(self) -> Option<&'a InstructionShape<'r>> {
        if let Op::Instruction(id) = self.op() { Some(self.vocabulary.instruction(id)) } else { None }
    }

    /// How many operands of a machine instruction it gives.
    #[inline]
    pub fn operand_count(self) -> usize {
        match self.op() {
            Op::Leaf(id) | Op::Complex(id) => self.vocabulary.leaf(id).operand_count,
            _ => 1,
        }
    }

    /// Innermost fragment first.
    #[inline]
    pub fn predicates(self) -> impl Iterator<Item = PredicateCall<'a, 'r>> + Clone {
        self.forest.marks(self.id).iter().filter_map(move |&mark| match mark {
            Mark::Predicate(id, scope) => {
                Some(PredicateCall { id, fragment: self.vocabulary.fragment(id), scope })
            }
            _ => None,
        })
    }

    #[inline]
    pub fn has_predicates(self) -> bool {
        self.predicates().next().is_some()
    }

    /// The operands of predicates that this node is.
    #[inline]
    pub fn predicate_arguments(self) -> impl Iterator<Item = (Scope, Symbol)> + Clone {
        let marks = self.forest.marks(self.id).iter();
        marks.filter_map(
            |&mark| if let Mark::Argument(scope, name) = mark { Some((scope, name)) } else { None },
        )
    }

    /// The outermost `GISelFlags` fragment that it came from.
    pub fn gisel_flags(self) -> Option<Record<'r>> {
        self.forest.marks(self.id).iter().rev().find_map(|&mark| match mark {
            Mark::GiselFlags(id) => Some(self.vocabulary.records.record(id)),
            _ => None,
        })
    }

    #[inline]
    pub fn properties(self) -> NodeProperties {
        match self.op() {
            Op::Leaf(_) => self.complex().map(|complex| complex.properties).unwrap_or_default(),
            Op::Node(node) => self.vocabulary.node(node).node.properties,
            Op::Intrinsic { node, intrinsic } => {
                self.vocabulary.node(node).node.properties.only(NodeProperties::HAS_CHAIN)
                    | self
                        .vocabulary
                        .intrinsic(intrinsic)
                        .details
                        .node_properties
                        .without(NodeProperties::HAS_CHAIN)
            }
            _ => NodeProperties::default(),
        }
    }

    /// Those of any node of the tree.
    pub fn tree_properties(self) -> NodeProperties {
        let mut all = NodeProperties::default();
        self.walk(|node| all |= node.properties());
        all
    }

    /// If two adjacent operands commute, the position of the first.
    #[inline]
    pub(super) fn commuting_pair(self) -> Option<usize> {
        let first = match self.intrinsic() {
            Some(intrinsic) => intrinsic.details.has(FunctionAttribute::Commutative).then_some(1)?,
            None => self.sd_node()?.properties.has(NodeProperties::COMMUTATIVE).then_some(0)?,
        };
        (first + 1 < self.child_count()).then_some(first)
    }

    #[inline]
    fn is_constant(self) -> bool {
        match self.op() {
            Op::Int(_) => true,
            Op::Node(node) => self.vocabulary.node(node).is_immediate,
            _ => matches!(self.leaf_kind(), Some(LeafKind::AllOnes | LeafKind::AllZeros)),
        }
    }

    /// Whether it has a constant on the left of a commutative operator, where the DAG never leaves one.
    pub(super) fn has_constant_on_the_left(self) -> bool {
        self.commuting_pair().is_some_and(|first| {
            let mut operands = self.children().skip(first);
            !operands.next_back().is_some_and(Self::is_constant) && operands.any(Self::is_constant)
        })
    }

    /// How much of a DAG the tree covers. Larger patterns are tried first.
    pub fn size(self) -> i64 {
        let own = if self.int().is_some() { 5 } else { 3 };
        if let Some(complex) = self.complex() {
            return complex.complexity.saturating_add(own);
        }
        let sizes = self.children().map(|child| match child.op() {
            Op::Int(_) => 5,
            Op::Leaf(_) if child.complex().is_some() => child.size(),
            Op::Leaf(_) if child.is_constant() => 4,
            Op::Leaf(_) | Op::Unset => child.has_predicates().into(),
            _ if !child.may_be(|ty| ty.name != "Other") => 0,
            _ => child.size(),
        });
        sizes.fold(own + i64::from(self.has_predicates()), i64::saturating_add)
    }

    /// Writes the tree as a description would spell it, with each node's types after a colon.
    pub fn write(self, out: &mut CppWriter) {
        match self.op() {
            Op::Int(value) => put!(out, value),
            Op::Unset => put!(out, '?'),
            Op::Leaf(id) => put!(out, self.vocabulary.records.record(id).name()),
            Op::Intrinsic { intrinsic, .. } => {
                put!(out, '(', self.vocabulary.records.record(intrinsic).name())
            }
            _ => put!(out, '(', self.operator_name()),
        }
        if !self.is_leaf() {
            self.write_types(out);
            let mut separator = " ";
            for child in self.children().skip(self.intrinsic().is_some().into()) {
                put!(out, std::mem::replace(&mut separator, ", "));
                child.write(out);
            }
            put!(out, ')');
        }
        self.predicates().for_each(|call| put!(out, '<', call.fragment.def.name(), '>'));
        if self.is_named() {
            put!(out, ":$", self.name());
        }
    }

    /// Those of several modes have a bar between them.
    fn write_types(self, out: &mut CppWriter) {
        let name = |ty| self.vocabulary.value_type(ty).name;
        for (&set, ty) in self.type_sets().iter().zip(self.types()) {
            put!(out, ':', name(ty));
            if self.has_all_modes() && !set.is_uniform() {
                let others = self.vocabulary.universe.sets[set].first_types().skip(1);
                others.filter(|other| other.1 != ty).for_each(|other| put!(out, '|', name(other.1)));
            }
        }
    }

    fn write_types_for_coverage(self, out: &mut CppWriter) {
        let name = |ty| self.vocabulary.value_type(ty).name;
        if !self.has_all_modes() {
            return self.types().for_each(|ty| put!(out, ":{ *:[", name(ty), "] }"));
        }
        for &set in self.type_sets() {
            put!(out, ":{");
            for &(mode, bits) in &self.vocabulary.universe.sets[set].entries {
                if mode == HwModeId::DEFAULT {
                    put!(out, " *")
                } else {
                    put!(out, " m", mode.0)
                }
                put!(out, ":[", bits.iter().next().map_or("", name), ']');
            }
            put!(out, " }");
        }
    }

    /// Writes the tree in the notation that LLVM's coverage tools read.
    pub fn write_for_coverage(self, out: &mut CppWriter) {
        let vocabulary = self.vocabulary;
        match self.op() {
            Op::Int(value) => put!(out, value),
            Op::Unset => put!(out, '?'),
            Op::Leaf(id) => put!(out, vocabulary.records.record(id).name()),
            _ => put!(out, '(', self.operator_name()),
        }
        self.write_types_for_coverage(out);
        for (index, child) in self.children().enumerate() {
            put!(out, if index == 0 { " " } else { ", " });
            child.write_for_coverage(out);
        }
        put!(out, if self.is_leaf() { "" } else { ")" });
        for call in self.predicates() {
            put!(out, "<<P:");
            call.scope.into_iter().for_each(|scope| put!(out, vocabulary.scope_number(scope), ':'));
            put!(out, "Predicate_", call.fragment.def.name(), ">>");
        }
        if let Some(transform) = self.forest.transform(self.id) {
            put!(out, "<<X:", vocabulary.records.record(transform).name(), ">>");
        }
        if self.is_named() {
            put!(out, ":$", self.name());
        }
        for (scope, name) in self.predicate_arguments() {
            put!(
                out,
                ":$pred:",
                vocabulary.scope_number(scope),
                ':',
                vocabulary.records.store().symbols.get(name)
            );
        }
    }
}

impl fmt::Display for NodeRef<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = CppWriter::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}
