//! How the parts of a rule refer to each other.

use td_source::id_type;

/// The number of a matched instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InstructionId(pub(super) u16);

impl InstructionId {
    pub const ROOT: InstructionId = InstructionId(0);
}

impl From<InstructionId> for u64 {
    fn from(id: InstructionId) -> u64 {
        id.0.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandId(pub(super) u32);

id_type! {
    /// An action of the rule that is being drafted.
    pub ActionId
}
