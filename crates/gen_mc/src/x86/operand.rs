//! What the fold and mapping tables need to know about operand types.

use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::Result;

use super::format::X86Instruction;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape<'r> {
    /// With its width in bits.
    Register(i64),
    /// With the number of bits accessed.
    Memory(i64),
    /// With its value type.
    Immediate(Record<'r>),
    Other,
}

impl<'r> Shape<'r> {
    pub fn of(def: Record<'r>) -> Result<Self> {
        Ok(if def.is_a("RegisterClass") {
            Shape::Register(def.int("Alignment")?)
        } else if def.is_a("RegisterOperand") {
            Shape::Register(def.def("RegClass")?.optional_int("Alignment")?.unwrap_or(0))
        } else if def.is_a("Operand") {
            match def.string("OperandType")? {
                "OPERAND_MEMORY" => Shape::Memory(def.optional_int("Size")?.unwrap_or(0)),
                "OPERAND_IMMEDIATE" => Shape::Immediate(def.def("Type")?),
                _ => Shape::Other,
            }
        } else {
            Shape::Other
        })
    }

    pub fn size(self) -> i64 {
        if let Shape::Register(size) | Shape::Memory(size) = self { size } else { 0 }
    }

    /// Whether both are of one kind but differ in size or type.
    pub fn clashes_with(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other) && self != other
    }
}

pub struct Shapes<'r>(FxHashMap<Record<'r>, Shape<'r>>);

impl<'r> Shapes<'r> {
    pub fn new(instructions: &[X86Instruction<'_, 'r>]) -> Result<Self> {
        let mut shapes = FxHashMap::default();
        for operand in instructions.iter().flat_map(|instruction| instruction.base.operands.iter()) {
            if let std::collections::hash_map::Entry::Vacant(new) = shapes.entry(operand.def) {
                new.insert(Shape::of(operand.def)?);
            }
        }
        Ok(Shapes(shapes))
    }

    pub fn of(&self, def: Record<'r>) -> Shape<'r> {
        self.0.get(&def).copied().unwrap_or(Shape::Other)
    }
}
