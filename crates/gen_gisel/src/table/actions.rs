//! What a rule does once it has matched.

use llvm_model::instructions::Instruction;
use llvm_model::registers::{Qualified, RegisterClass, SubRegIndex};
use td_records::{Record, RecordId};

use super::ids::{InstructionId, OperandId};
use super::llt::Llt;

#[derive(Clone, Copy)]
pub enum TypeRef {
    Known(Llt),
    /// That of a matched operand. These are numbered from -1 down.
    Recorded(i8),
}

/// One operand of a new instruction.
#[derive(Clone, Copy)]
#[doc(alias = "OperandRenderer")]
pub enum Renderer<'a, 'r> {
    Copy(OperandId),
    /// The given register in place of a zero.
    CopyOrZero(OperandId, Record<'r>),
    /// With the number of the index.
    CopySubRegister(OperandId, u16),
    /// The value of a `G_CONSTANT`, or of a `G_FCONSTANT`.
    ConstantOf(InstructionId),
    FloatOf(InstructionId),
    Immediate(i64),
    TypedConstant(TypeRef, i64),
    Register {
        name: Qualified<'r>,
        is_def: bool,
        is_dead: bool,
    },
    Temporary(u16),
    TemporaryDef {
        register: u16,
        is_dead: bool,
    },
    TemporaryPart(u16, &'a SubRegIndex<'r>),
    /// All that a complex matcher gave.
    Complex(u32),
    ComplexPart {
        renderer: u32,
        part: u16,
        sub_register: Option<u16>,
    },
    Intrinsic(RecordId),
    /// A C++ function of a matched instruction, or of a matched operand.
    Custom(InstructionId, &'r str),
    CustomOfOperand(OperandId, &'r str),
}

#[derive(Default)]
pub struct FlagChanges {
    pub copied_from: Vec<InstructionId>,
    /// C++, or empty; so too `cleared`.
    pub set: String,
    pub cleared: String,
}

#[doc(alias = "BuildMIAction")]
pub struct Build<'a, 'r> {
    pub(super) number: u16,
    pub(super) instruction: &'a Instruction<'r>,
    pub(super) mutates_root: bool,
    pub implicit_defs_are_dead: bool,
    pub accesses_memory: bool,
    pub flags: Option<Box<FlagChanges>>,
}

impl<'a, 'r> Build<'a, 'r> {
    pub(super) fn new(number: u16, instruction: &'a Instruction<'r>) -> Self {
        Build {
            number,
            instruction,
            mutates_root: false,
            implicit_defs_are_dead: false,
            accesses_memory: false,
            flags: None,
        }
    }
}

#[doc(alias = "MatchAction")]
pub enum Action<'a, 'r> {
    MakeTemporary(u16, TypeRef),
    Build(Build<'a, 'r>),
    BuildConstant(u16, i64),
    Replace {
        old: OperandId,
        new: OperandId,
    },
    ReplaceByTemporary {
        old: OperandId,
        new: u16,
    },
    /// Puts a new instruction's registers into the classes that its definition gives.
    Constrain(u16),
    ConstrainOperand {
        built: u16,
        operand: u16,
        class: &'a RegisterClass<'r>,
    },
}

#[derive(Clone, Copy)]
pub enum Ending {
    /// With the rule's number, if its use is to be recorded.
    EraseRoot(Option<u32>),
    /// A combiner's own C++, by number.
    Custom(u32),
}
