//! What a rule can ask of an instruction or of one of its operands.

use std::hash::{BuildHasher, Hash};

use gen_api::Same;
use llvm_model::instructions::Instruction;
use llvm_model::patterns::{Fragment, ImmediateKind};
use llvm_model::registers::RegisterClass;
use rustc_hash::FxBuildHasher;
use td_records::RecordId;
use td_source::Symbol;

use super::bytes::{Bytes, named};
use super::ids::InstructionId;
use super::llt::Llt;

/// Stands for a name in a test. Rules may share a test only if they use the same name for it, though the name is
/// not in the table, so two names with one key do no harm.
pub fn name_key(name: impl Hash) -> u64 {
    FxBuildHasher.hash_one(name)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Exactly,
    AtLeast,
    AtMost,
    Below,
}

#[derive(Clone, Copy, PartialEq)]
#[doc(alias = "PredicateMatcher")]
pub enum Test<'a, 'r> {
    Opcode(Same<'a, Instruction<'r>>),
    EitherOpcode(Same<'a, [&'a Instruction<'r>; 2]>),
    OperandCount(Bound, u32),
    /// Of a `G_CONSTANT` or `G_FCONSTANT`.
    ConstantPredicate(Same<'a, Fragment<'r>>),
    ImmediatePredicate(Same<'a, Fragment<'r>>),
    IsImmediate,
    Ordering(Bound, &'static &'static str),
    /// In bytes.
    MemorySize(u32),
    /// Compared with the size of operand 0.
    MemorySizeOfValue(Bound),
    AddressSpaces(&'a Vec<i64>),
    Alignment(i64),
    AllOnes,
    AllZeros,
    NoUse,
    OneUse,
    FragmentCode(Same<'a, Fragment<'r>>),
    /// A combiner's own C++, by number.
    CombinerCode {
        number: u32,
        reads_only_root: bool,
    },
    /// Records an operand of any matched instruction for the code that is tested next.
    RecordForCode {
        instruction: InstructionId,
        operand: u16,
        slot: u16,
    },
    /// With the position of the flags' text.
    Flags {
        are_set: bool,
        text: u32,
    },
    LeafPredicate(Same<'a, Fragment<'r>>),
    SameAs {
        instruction: InstructionId,
        operand: u16,
        ignores_copies: bool,
        name: u64,
    },
    Complex {
        matcher: RecordId,
        renderer: u32,
    },
    Intrinsic(RecordId),
    Comparison(Symbol),
    /// Makes the instruction that defines the operand available to later tests.
    DefinedBy {
        instruction: InstructionId,
        ignores_copies: bool,
    },
    /// A register that holds this constant.
    Constant(i64),
    Literal(i64),
    Type(Llt),
    /// A type of this shape, whatever kind of number it holds.
    Shape(Llt),
    /// Of this size in bits; 0 for any.
    Pointer(u32),
    Bank(Same<'a, RegisterClass<'r>>),
    Block,
    RecordOperand {
        slot: u16,
        name: u64,
    },
    RecordType(i8),
}

impl Test<'_, '_> {
    /// Of two rules that are otherwise alike, the one whose test has the lower rank is tried first.
    pub fn rank(&self) -> u8 {
        use Test::*;
        match self {
            Opcode(_) | EitherOpcode(_) => 0,
            OperandCount(..) => 1,
            ConstantPredicate(_) | ImmediatePredicate(_) => 2,
            IsImmediate => 3,
            Ordering(..) => 4,
            MemorySize(_) => 5,
            MemorySizeOfValue(_) => 6,
            AddressSpaces(_) => 7,
            Alignment(_) => 8,
            AllOnes | AllZeros => 9,
            NoUse => 10,
            OneUse => 11,
            FragmentCode(_) | CombinerCode { .. } | RecordForCode { .. } => 12,
            Flags { .. } => 13,
            LeafPredicate(_) => 14,
            SameAs { .. } => 15,
            Complex { .. } => 16,
            Intrinsic(_) => 17,
            Comparison(_) => 18,
            DefinedBy { .. } => Self::DEFINED_BY_RANK,
            Constant(_) => 20,
            Literal(_) => 21,
            Type(_) => 23,
            Shape(_) => 24,
            Pointer(_) => 25,
            Bank(_) => 26,
            Block => 27,
            RecordOperand { .. } => 28,
            RecordType(_) => 29,
        }
    }

    pub const DEFINED_BY_RANK: u8 = 19;

    /// Any constant at all is a weaker test than one particular constant.
    pub const DEFINED_BY_CONSTANT_RANK: u8 = 22;

    /// Such a test may read operands, so it runs after theirs.
    #[inline]
    pub fn is_code(&self) -> bool {
        matches!(self, Test::FragmentCode(_) | Test::CombinerCode { .. } | Test::RecordForCode { .. })
    }

    #[inline]
    pub fn is_of_type(&self) -> bool {
        matches!(self, Test::Type(_) | Test::Shape(_))
    }

    /// The slot that it fills for a fragment's code.
    pub fn recorded_slot(&self) -> Option<u16> {
        match *self {
            Test::RecordOperand { slot, .. } | Test::RecordForCode { slot, .. } => Some(slot),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Check<'a, 'r> {
    pub instruction: InstructionId,
    /// 0 for a test of the whole instruction.
    pub operand: u16,
    pub test: Test<'a, 'r>,
}

const _: () = assert!(size_of::<Check>() <= 24);

fn immediate_name(fragment: &Fragment) -> &'static str {
    match fragment.immediate_kind {
        ImmediateKind::Int64 => "I64",
        ImmediateKind::ApInt => "APInt",
        ImmediateKind::ApFloat => "APFloat",
    }
}

impl<const WRITES: bool> Bytes<'_, '_, '_, WRITES> {
    pub fn opcode(&mut self, instruction: &Instruction) -> &mut Self {
        named!(self, 2; instruction.namespace, "::", instruction.name);
        self
    }

    pub fn class(&mut self, class: &RegisterClass) {
        named!(self, 2; class.qualified(), "RegClassID");
    }

    pub fn intrinsic(&mut self, def: RecordId) {
        let name = self.names.records.record(def).name();
        named!(self, 2; "Intrinsic::", name.strip_prefix("int_").unwrap_or(name));
    }

    fn predicate(&mut self, kind: &str, fragment: &Fragment) {
        named!(self, 2; "GICXXPred_", kind, "_Predicate_", fragment.def.name());
    }

    /// Starts a test of an operand.
    #[inline]
    fn on_operand(&mut self, name: &str, check: &Check) -> &mut Self {
        self.op(name).matched(check.instruction).operand(check.operand)
    }

    /// The same, for a test that has a shorter form for the root.
    #[inline]
    fn on_root_operand(&mut self, [of_root, of_other]: [&str; 2], check: &Check) -> &mut Self {
        match check.instruction {
            InstructionId::ROOT => self.op(of_root).operand(check.operand),
            _ => self.on_operand(of_other, check),
        }
    }

    /// Starts a test of the first memory operand.
    fn on_memory(&mut self, name: &str, instruction: InstructionId) -> &mut Self {
        self.op(name).matched(instruction).number(" /*MMO*/", 0_u8)
    }

    pub fn check(&mut self, check: &Check) {
        let (names, instruction) = (self.names, check.instruction);
        match check.test {
            Test::Type(ty) | Test::Shape(ty) => {
                named!(self.on_root_operand(["GIM_RootCheckType", "GIM_CheckType"], check), 1; ty)
            }
            Test::Bank(Same(class)) => {
                self.on_root_operand(["GIM_RootCheckRegBankForClass", "GIM_CheckRegBankForClass"], check)
                    .class(class);
            }
            Test::ImmediatePredicate(Same(fragment)) => {
                self.on_operand("GIM_CheckImmOperandPredicate", check).predicate("I64", fragment)
            }
            Test::LeafPredicate(Same(fragment)) => {
                self.on_operand("GIM_CheckLeafOperandPredicate", check).predicate("MO", fragment)
            }
            Test::IsImmediate => _ = self.on_operand("GIM_CheckIsImm", check),
            Test::Block => _ = self.on_operand("GIM_CheckIsMBB", check),
            Test::SameAs { instruction: other, operand, ignores_copies, .. } => {
                let name = if ignores_copies {
                    "GIM_CheckIsSameOperandIgnoreCopies"
                } else {
                    "GIM_CheckIsSameOperand"
                };
                self.on_operand(name, check).matched(other).operand(operand);
            }
            Test::Complex { matcher, renderer } => {
                self.on_operand("GIM_CheckComplexPattern", check).int::<2>(renderer.into());
                named!(self, 2; "GICP_", names.records.record(matcher).name());
            }
            Test::Intrinsic(def) => self.on_operand("GIM_CheckIntrinsicID", check).intrinsic(def),
            Test::Comparison(name) => {
                self.on_operand("GIM_CheckCmpPredicate", check);
                named!(self, 2; "CmpInst::", names.records.store().symbols.get(name));
            }
            Test::DefinedBy { instruction: defining, ignores_copies } => {
                let name = if ignores_copies { "GIM_RecordInsnIgnoreCopies" } else { "GIM_RecordInsn" };
                self.op(name).number(" /*As*/", defining).matched(instruction).operand(check.operand);
            }
            Test::Constant(value) => {
                self.sized_int(["GIM_CheckConstantInt8", "GIM_CheckConstantInt"], value, |bytes| {
                    bytes.matched(instruction).operand(check.operand)
                })
            }
            Test::Literal(value) => _ = self.on_operand("GIM_CheckLiteralInt", check).int::<8>(value),
            Test::Pointer(size) => {
                _ = self.on_operand("GIM_CheckPointerToAny", check).number(" /*Bits*/", size)
            }
            Test::RecordOperand { slot, .. } => {
                _ = self.on_operand("GIM_RecordNamedOperand", check).number(" /*As*/", slot)
            }
            Test::RecordType(index) => _ = self.on_operand("GIM_RecordRegType", check).int::<1>(index.into()),
            test => self.instruction_test(instruction, test),
        }
    }

    fn instruction_test(&mut self, instruction: InstructionId, test: Test) {
        let texts = self.names.texts;
        match test {
            Test::Opcode(Same(opcode)) => _ = self.op("GIM_CheckOpcode").matched(instruction).opcode(opcode),
            Test::EitherOpcode(Same([first, second])) => {
                self.op("GIM_CheckOpcodeIsEither").matched(instruction).opcode(first).opcode(second);
            }
            Test::OperandCount(bound, count) => {
                let name = match bound {
                    Bound::AtLeast => "GIM_CheckNumOperandsGE",
                    Bound::AtMost => "GIM_CheckNumOperandsLE",
                    _ => "GIM_CheckNumOperands",
                };
                self.op(name).matched(instruction).number(" ", count);
            }
            Test::ConstantPredicate(Same(fragment)) => {
                let name = match fragment.immediate_kind {
                    ImmediateKind::Int64 => "GIM_CheckI64ImmPredicate",
                    ImmediateKind::ApInt => "GIM_CheckAPIntImmPredicate",
                    ImmediateKind::ApFloat => "GIM_CheckAPFloatImmPredicate",
                };
                self.op(name).matched(instruction).predicate(immediate_name(fragment), fragment);
            }
            Test::Ordering(bound, ordering) => {
                let name = match bound {
                    Bound::AtLeast => "GIM_CheckAtomicOrderingOrStrongerThan",
                    Bound::Below => "GIM_CheckAtomicOrderingWeakerThan",
                    _ => "GIM_CheckAtomicOrdering",
                };
                named!(self.op(name).matched(instruction), 1; "(uint8_t)AtomicOrdering::", ordering);
            }
            Test::MemorySize(size) => {
                _ = self.on_memory("GIM_CheckMemorySizeEqualTo", instruction).int::<4>(size.into())
            }
            Test::MemorySizeOfValue(bound) => {
                let name = if bound == Bound::Below {
                    "GIM_CheckMemorySizeLessThanLLT"
                } else {
                    "GIM_CheckMemorySizeEqualToLLT"
                };
                self.on_memory(name, instruction).operand(0_u8);
            }
            Test::AddressSpaces(spaces) => {
                self.on_memory("GIM_CheckMemoryAddressSpace", instruction).int::<1>(spaces.len() as i64);
                spaces.iter().for_each(|&space| _ = self.number(" ", space as u32));
            }
            Test::Alignment(bytes) => {
                _ = self.on_memory("GIM_CheckMemoryAlignment", instruction).int::<1>(bytes)
            }
            Test::AllOnes => _ = self.op("GIM_CheckIsBuildVectorAllOnes").matched(instruction),
            Test::AllZeros => _ = self.op("GIM_CheckIsBuildVectorAllZeros").matched(instruction),
            Test::NoUse => _ = self.op("GIM_CheckHasNoUse").matched(instruction),
            Test::OneUse => _ = self.op("GIM_CheckHasOneUse").matched(instruction),
            Test::FragmentCode(Same(fragment)) => {
                self.op("GIM_CheckCxxInsnPredicate").matched(instruction).predicate("MI", fragment)
            }
            Test::RecordForCode { instruction, operand, slot } => {
                self.op("GIM_RecordNamedOperand")
                    .matched(instruction)
                    .operand(operand)
                    .number(" /*As*/", slot);
            }
            Test::CombinerCode { number, .. } => {
                self.op("GIM_CheckCxxInsnPredicate").matched(instruction);
                named!(self, 2; "GICXXPred_MI_Predicate_GICombiner", number);
            }
            Test::Flags { are_set, text } => {
                self.op(if are_set { "GIM_MIFlags" } else { "GIM_MIFlagsNot" }).matched(instruction);
                named!(self, 4; texts[text as usize]);
            }
            _ => unreachable!("`check` writes the tests of operands"),
        }
    }
}
