//! The steps of the byte code, and trees of them.

use gen_api::Same;
use llvm_model::instructions::Instruction;
use llvm_model::patterns::{ComplexPattern, ConditionId, FragmentId, ModalType, Pattern};
use llvm_model::registers::{RegClassId, RegisterId, SubRegIndexId};
use llvm_model::value_types::ValueTypeId;
use smallvec::SmallVec;
use td_records::RecordId;
use td_source::Symbol;

/// A position in the selector's list of recorded values.
pub type Slot = u32;

pub type Slots = SmallVec<[Slot; 4]>;

/// A part of a step that does not count when steps are compared. Of equal steps, the first's stays.
#[derive(Clone, Copy)]
pub struct Aside<T>(pub T);

impl<T> PartialEq for Aside<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Opcode {
    /// A position in the context's `opcode_names`.
    pub name: u32,
    pub result_count: Aside<u16>,
    /// Invalid if it varies.
    pub result_type: Aside<ValueTypeId>,
}

/// The slot that a value goes into, and its `$name`, for comments.
pub type Recorded = Aside<(Slot, Symbol)>;

#[derive(PartialEq)]
#[doc(alias = "Matcher")]
pub enum MatcherOp<'a, 'r> {
    Record(Recorded),
    RecordChild(u8, Recorded),
    RecordMemoryOperand,
    CaptureGlue,
    MoveChild(u32),
    MoveSibling(u32),
    MoveParent,
    CheckSame(Slot),
    CheckChildSame(u8, Slot),
    CheckCondition(ConditionId),
    CheckPredicate(FragmentId, Option<Box<Slots>>),
    CheckOpcode(Opcode),
    /// With the number of the result.
    CheckType(ModalType, u16),
    CheckChildType(u8, ModalType),
    CheckInteger(i64),
    CheckChildInteger(u8, i64),
    CheckConditionCode(RecordId),
    CheckChild2ConditionCode(RecordId),
    CheckValueType(ValueTypeId),
    CheckComplex(Slot, Same<'a, ComplexPattern<'r>>),
    CheckAnd(i64),
    CheckOr(i64),
    CheckAllOnes,
    CheckAllZeros,
    CheckFoldable,
    EmitInteger(ModalType, i64),
    EmitClass(RegClassId),
    EmitSubRegisterIndex(SubRegIndexId),
    EmitRegister(ModalType, Option<RegisterId>),
    ConvertToTarget(Slot),
    MergeChains(Box<Slots>),
    CopyToRegister(Slot, RegisterId),
    Transform(Slot, RecordId),
    EmitNode(Box<NewNode<'a, 'r>>),
    /// Turns the matched node into the new one, which ends the match.
    MorphNode(Box<NewNode<'a, 'r>>),
    Complete(Box<(Slots, Same<'a, Pattern<'r>>)>),
}

const _: () = assert!(size_of::<MatcherOp>() <= 16);

#[derive(Clone, Copy, Default, PartialEq)]
pub struct NodeFlags {
    pub chain: bool,
    pub glue_in: bool,
    pub glue_out: bool,
    pub memory: bool,
    /// How many operands are fixed, if the rest are copied from the matched node.
    pub variadic: Option<u16>,
}

#[derive(PartialEq)]
#[doc(alias = "EmitNodeMatcherCommon")]
pub struct NewNode<'a, 'r> {
    pub instruction: Same<'a, Instruction<'r>>,
    pub types: SmallVec<[ModalType; 4]>,
    pub operands: Slots,
    pub flags: NodeFlags,
    pub first_result: Aside<Slot>,
    pub pattern: Aside<&'a Pattern<'r>>,
}

impl MatcherOp<'_, '_> {
    /// Whether it only tests, cheaply, so that it may run earlier than written.
    #[inline]
    pub fn is_test(&self) -> bool {
        use MatcherOp::*;
        matches!(
            self,
            CheckSame(_)
                | CheckChildSame(..)
                | CheckCondition(_)
                | CheckPredicate(..)
                | CheckOpcode(_)
                | CheckType(..)
                | CheckChildType(..)
                | CheckInteger(_)
                | CheckChildInteger(..)
                | CheckConditionCode(_)
                | CheckChild2ConditionCode(_)
                | CheckValueType(_)
                | CheckAnd(_)
                | CheckOr(_)
                | CheckAllOnes
                | CheckAllZeros
                | CheckFoldable
        )
    }

    /// The recorded values that it reads.
    #[inline]
    pub fn inputs(&self) -> &[Slot] {
        use MatcherOp::*;
        match self {
            CheckSame(slot)
            | CheckChildSame(_, slot)
            | CheckComplex(slot, _)
            | ConvertToTarget(slot)
            | CopyToRegister(slot, _)
            | Transform(slot, _) => std::slice::from_ref(slot),
            CheckPredicate(_, Some(slots)) | MergeChains(slots) => slots,
            EmitNode(node) | MorphNode(node) => &node.operands,
            Complete(complete) => &complete.0,
            _ => &[],
        }
    }

    /// Those that it checks or gives.
    #[inline]
    pub fn types(&self) -> &[ModalType] {
        use MatcherOp::*;
        match self {
            CheckType(ty, _) | CheckChildType(_, ty) | EmitInteger(ty, _) | EmitRegister(ty, _) => {
                std::slice::from_ref(ty)
            }
            EmitNode(node) | MorphNode(node) => &node.types,
            _ => &[],
        }
    }

    /// Whether a test may move in front of it.
    #[inline]
    pub fn lets_tests_pass(&self) -> bool {
        self.is_test() || matches!(self, MatcherOp::Record(_) | MatcherOp::RecordChild(..))
    }
}

/// Some steps, and then perhaps a choice.
#[derive(Default)]
pub struct Matcher<'a, 'r> {
    /// Last step first, since factoring works at the front.
    pub reversed: Vec<MatcherOp<'a, 'r>>,
    pub choice: Option<Box<Choice<'a, 'r>>>,
}

#[doc(alias("ScopeMatcher", "SwitchOpcodeMatcher", "SwitchTypeMatcher"))]
pub struct Choice<'a, 'r> {
    pub kind: ChoiceKind,
    pub arms: Vec<Matcher<'a, 'r>>,
    /// Of each arm, in bytes, once it is measured.
    pub sizes: Vec<usize>,
}

pub enum ChoiceKind {
    /// Tries each arm in turn.
    Scope,
    /// With the opcode of each arm.
    Opcode(Vec<u32>),
    Type(Vec<ValueTypeId>),
}

impl<'a, 'r> Matcher<'a, 'r> {
    pub fn choose(kind: ChoiceKind, arms: Vec<Self>) -> Self {
        Matcher { reversed: Vec::new(), choice: Some(Box::new(Choice { kind, arms, sizes: Vec::new() })) }
    }

    #[inline]
    pub fn head(&self) -> Option<&MatcherOp<'a, 'r>> {
        self.reversed.last()
    }

    #[inline]
    pub fn steps(&self) -> impl Iterator<Item = &MatcherOp<'a, 'r>> {
        self.reversed.iter().rev()
    }

    #[inline]
    pub fn ends_in_scope(&self) -> bool {
        self.choice.as_ref().is_some_and(|choice| matches!(choice.kind, ChoiceKind::Scope))
    }

    /// Takes the arms of the scope that it ends in.
    #[inline]
    pub fn take_scope(&mut self) -> Option<Vec<Self>> {
        self.choice.take_if(|choice| matches!(choice.kind, ChoiceKind::Scope)).map(|choice| choice.arms)
    }

    /// The pattern of its first entry.
    pub fn first_pattern(&self) -> Option<&'a Pattern<'r>> {
        match (&self.choice, self.reversed.first()) {
            (Some(choice), _) => choice.arms.first()?.first_pattern(),
            (None, Some(MatcherOp::MorphNode(node))) => Some(node.pattern.0),
            (None, Some(MatcherOp::Complete(complete))) => Some(complete.1.0),
            _ => None,
        }
    }

    /// The pattern of the first entry with a step that has the type.
    pub fn pattern_with_type(&self, ty: ModalType) -> Option<&'a Pattern<'r>> {
        if self.steps().any(|step| step.types().contains(&ty)) {
            return self.first_pattern();
        }
        self.choice.as_ref()?.arms.iter().find_map(|arm| arm.pattern_with_type(ty))
    }

    /// Visits every step, in the order of the table.
    pub fn walk<'m>(&'m self, visit: &mut impl FnMut(&'m MatcherOp<'a, 'r>)) {
        self.steps().for_each(&mut *visit);
        self.choice.iter().flat_map(|choice| &choice.arms).for_each(|arm| arm.walk(visit));
    }
}
