//! Values as 32-bit ids.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use td_source::Symbol;

use super::{RecordId, VarId};

/// A value. Equal values have equal ids. The top three bits are the [`Tag`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ValueId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// `?`, or a bit.
    Constant,
    /// An integer small enough for the id.
    Int,
    String,
    Code,
    Def,
    /// A finished list, dag, bit vector or large integer.
    Closed,
    Var,
    /// An operator, or a node with an unfinished part.
    Open,
}

pub(super) const PAYLOAD_BITS: u32 = 29;

impl ValueId {
    pub const UNSET: ValueId = ValueId(0);
    pub const ZERO_BIT: ValueId = ValueId(1);
    pub const ONE_BIT: ValueId = ValueId(2);

    #[inline]
    pub(super) const fn new(tag: Tag, payload: u32) -> Self {
        ValueId((tag as u32) << PAYLOAD_BITS | payload)
    }

    #[inline]
    pub const fn tag(self) -> Tag {
        match self.0 >> PAYLOAD_BITS {
            0 => Tag::Constant,
            1 => Tag::Int,
            2 => Tag::String,
            3 => Tag::Code,
            4 => Tag::Def,
            5 => Tag::Closed,
            6 => Tag::Var,
            _ => Tag::Open,
        }
    }

    #[inline]
    pub const fn payload(self) -> u32 {
        self.0 & ((1 << PAYLOAD_BITS) - 1)
    }

    /// Whether nothing in the value is left to resolve.
    #[inline]
    pub const fn is_concrete(self) -> bool {
        self.0 < Self::new(Tag::Var, 0).0
    }

    /// The position of the first value from `start` on that is not concrete. Most of a record's are.
    #[inline]
    pub fn next_unfinished(values: &[ValueId], mut start: usize) -> Option<usize> {
        // Both top bits are set in an unfinished value. Without a branch, this is vector code.
        let any =
            |group: &[ValueId; 8]| group.iter().fold(0, |all, value| all | value.0 & value.0 << 1) >> 31 == 1;
        while values.get(start..)?.first_chunk().is_some_and(|group| !any(group)) {
            start += 8;
        }
        values[start..].iter().position(|value| !value.is_concrete()).map(|ahead| start + ahead)
    }

    #[inline]
    pub const fn is_node(self) -> bool {
        matches!(self.tag(), Tag::Closed | Tag::Open)
    }

    #[inline]
    pub const fn bit(value: bool) -> Self {
        if value { Self::ONE_BIT } else { Self::ZERO_BIT }
    }

    /// An index or count, which always fits.
    #[inline]
    pub const fn small(value: usize) -> Self {
        Self::new(Tag::Int, value as u32)
    }

    #[inline]
    pub const fn string(text: Symbol) -> Self {
        Self::new(Tag::String, text.0)
    }

    #[inline]
    pub const fn code(text: Symbol) -> Self {
        Self::new(Tag::Code, text.0)
    }

    #[inline]
    pub const fn def(record: RecordId) -> Self {
        Self::new(Tag::Def, record.0)
    }

    #[inline]
    pub const fn var(var: VarId) -> Self {
        Self::new(Tag::Var, var.0)
    }

    #[inline]
    pub fn as_bit(self) -> Option<bool> {
        (self == Self::ZERO_BIT || self == Self::ONE_BIT).then_some(self == Self::ONE_BIT)
    }

    #[inline]
    pub(super) fn as_small_int(self) -> Option<i64> {
        const TAG_BITS: u32 = 32 - PAYLOAD_BITS;
        (self.tag() == Tag::Int).then_some(i64::from((self.0 << TAG_BITS) as i32 >> TAG_BITS))
    }

    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        matches!(self.tag(), Tag::String | Tag::Code).then_some(Symbol(self.payload()))
    }

    #[inline]
    pub fn as_def(self) -> Option<RecordId> {
        (self.tag() == Tag::Def).then_some(RecordId(self.payload()))
    }

    #[inline]
    pub fn as_var(self) -> Option<VarId> {
        (self.tag() == Tag::Var).then_some(VarId(self.payload()))
    }
}
