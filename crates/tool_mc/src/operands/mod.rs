//! An operand's three forms: its bits, its value in the `MCInst`, and its text.

pub mod codec;
pub mod inference;
pub mod names;
pub mod printer;

use llvm_model::registers::RegisterId;

/// One operand of an `MCInst`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Unknown,
    Register(RegisterId),
    NoRegister,
    Number(i64),
    /// The bits of a whole operand, where nothing says what they mean.
    Raw(u64),
}

pub type Slots = smallvec::SmallVec<[Slot; 6]>;
