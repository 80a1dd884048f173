//! What each def means in a pattern. A meaning is worked out when a pattern first uses the def.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use td_records::{Record, RecordId, Records};
use td_source::Result;

use super::forest::{Forest, FragmentId, NodeId, Scope};
use super::fragments::Fragment;
use super::types::{TypeSet, Universe};
use crate::NodeProperties;
use crate::intrinsics::{IntrinsicDetails, IntrinsicId};
use crate::sd_nodes::SdNode;
use crate::value_types::{ValueType, ValueTypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeafKind {
    RegisterOperand,
    RegisterClass,
    RegisterClassByMode,
    Register,
    SubRegisterIndex,
    /// Invalid for one that chooses by mode.
    ValueType(ValueTypeId),
    ConditionCode,
    Complex,
    /// `node`: an operand of a fragment.
    Parameter,
    SourceValue,
    ZeroRegister,
    AllOnes,
    AllZeros,
    UndefinedTiedInput,
    Operand,
}

impl LeafKind {
    /// A register class of any kind, or a register operand.
    pub fn is_class(self) -> bool {
        matches!(self, Self::RegisterOperand | Self::RegisterClass | Self::RegisterClassByMode)
    }
}

pub struct Leaf<'r> {
    pub def: Record<'r>,
    pub kind: LeafKind,
    pub complex: Option<ComplexPattern<'r>>,
    /// How many operands of a machine instruction it gives.
    pub operand_count: usize,
    /// Its type with a `$name`, and without one.
    pub(super) named: TypeSet,
    pub(super) bare: TypeSet,
}

pub struct ComplexPattern<'r> {
    pub def: Record<'r>,
    pub function: &'r str,
    pub operand_count: usize,
    pub root_nodes: Vec<SdNode<'r>>,
    pub complexity: i64,
    pub properties: NodeProperties,
    pub wants_root: bool,
    pub wants_parent: bool,
}

pub(super) struct NodeInfo<'r> {
    pub node: SdNode<'r>,
    /// For each constraint, the type that it names.
    pub constants: Vec<TypeSet>,
    pub is_immediate: bool,
    pub is_bitconvert: bool,
    pub calls_intrinsic: bool,
    pub allowed_in_result: bool,
}

pub struct IntrinsicInfo<'r> {
    pub def: Record<'r>,
    pub id: IntrinsicId,
    pub details: IntrinsicDetails<'r>,
    pub(super) node: RecordId,
    pub(super) results: Vec<TypeSet>,
    pub(super) parameters: Vec<TypeSet>,
}

/// An operand's def, as it constrains the patterns that fill it.
pub struct OperandType {
    pub def: RecordId,
    /// Whether it is an `OperandWithDefaultOps` that lists some.
    pub has_default: bool,
    pub(super) whole: TypeSet,
    /// One for each entry of `MIOperandInfo`.
    pub(super) parts: Vec<TypeSet>,
}

impl OperandType {
    /// How many operands of a machine instruction it takes.
    pub fn width(&self) -> usize {
        self.parts.len().max(1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Special {
    Copy,
    InsertSubregister,
    RegisterSequence,
}

/// An instruction, as result patterns see it.
#[doc(alias = "DAGInstruction")]
pub struct InstructionShape<'r> {
    pub def: Record<'r>,
    pub operands: Vec<Arc<OperandType>>,
    pub def_count: usize,
    pub is_variadic: bool,
    /// The first implicit def, if it has one type only. It counts as a last result.
    pub implicit_result: Option<(RecordId, ValueTypeId)>,
    /// The number of types that its node has.
    pub(super) type_count: usize,
    pub(super) special: Option<Special>,
}

impl InstructionShape<'_> {
    /// The position from which all operands have defaults. A pattern may give values for those, and for no
    /// earlier one that has a default.
    pub fn first_optional(&self, result_count: usize) -> usize {
        let optional =
            self.operands.iter().skip(result_count).rev().take_while(|operand| operand.has_default);
        self.operands.len() - optional.count()
    }
}

pub(super) enum Role<'r> {
    Leaf(Leaf<'r>),
    Node(NodeInfo<'r>),
    Fragment(FragmentId),
    Intrinsic(IntrinsicInfo<'r>),
    Instruction(InstructionShape<'r>),
    Transform,
    Set,
    /// `null_frag`, which switches a pattern off.
    Disabled,
    Nothing,
}

pub struct Vocabulary<'r> {
    pub records: &'r Records,
    pub(super) universe: Universe<'r>,
    /// By record id.
    pub(super) roles: Vec<OnceLock<Box<Result<Role<'r>>>>>,
    pub(super) fragments: Vec<Fragment<'r>>,
    /// The trees of the fragments and of the default operands.
    pub(super) forest: Forest,
    pub(super) defaults: FxHashMap<RecordId, Vec<NodeId>>,
    /// For the instructions whose own pattern sets fewer or more results than they have outputs.
    pub(super) result_counts: FxHashMap<RecordId, usize>,
    /// How many scopes were opened before each record's first.
    pub(super) scope_bases: FxHashMap<RecordId, u32>,
    pub(super) scope_count: u32,
}

/// Declares a reader for one role. Every def in a tree has had its role worked out.
macro_rules! role_reader {
    ($vis:vis $name:ident, $role:ident, $info:ident) => {
        #[inline]
        $vis fn $name(&self, id: RecordId) -> &$info<'r> {
            match self.roles[id.index()].get().map(|role| &**role) {
                Some(Ok(Role::$role(info))) => info,
                _ => unreachable!("a node's kind follows from its def's role"),
            }
        }
    };
}

impl<'r> Vocabulary<'r> {
    role_reader!(pub(super) leaf, Leaf, Leaf);
    role_reader!(pub(super) node, Node, NodeInfo);
    role_reader!(pub(super) intrinsic, Intrinsic, IntrinsicInfo);
    role_reader!(pub(super) instruction, Instruction, InstructionShape);

    pub fn fragments(&self) -> &[Fragment<'r>] {
        &self.fragments
    }

    #[inline]
    pub fn fragment(&self, id: FragmentId) -> &Fragment<'r> {
        &self.fragments[id.index()]
    }

    /// How many of an instruction's operands a result pattern takes as results.
    #[inline]
    pub fn result_count(&self, shape: &InstructionShape) -> usize {
        self.result_counts.get(&shape.def.id()).copied().unwrap_or(shape.def_count)
    }

    #[inline]
    pub fn value_type(&self, id: ValueTypeId) -> &ValueType<'r> {
        &self.universe.facts[id.index()]
    }

    pub(super) fn scope_number(&self, scope: Scope) -> u32 {
        self.scope_bases.get(&scope.owner).map_or(0, |base| base + scope.number)
    }

    pub(super) fn count_scopes(&mut self, owner: RecordId, count: u32) {
        if count > 0 {
            self.scope_bases.insert(owner, self.scope_count);
            self.scope_count += count;
        }
    }
}
