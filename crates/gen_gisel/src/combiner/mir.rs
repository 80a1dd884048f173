//! Patterns of machine instructions, as combine rules and their fragments write them.

use std::fmt;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use llvm_model::instructions::Instruction;
use td_records::{Dag, Record};
use td_source::{Result, bail};

pub fn operator_name<'r>(dag: Dag<'r>) -> &'r str {
    dag.operator_def().map_or("", Record::name)
}

#[derive(Clone, Copy, PartialEq)]
#[doc(alias = "PatternType")]
pub enum Type<'r> {
    Value(Record<'r>),
    /// That of the operand with this name.
    Of(&'r str),
    /// Any number of operands in a range; a `max` of 0 is no limit.
    Pack {
        min: u32,
        max: u32,
    },
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Value(def) => write!(f, "{def}"),
            Type::Of(name) => write!(f, "GITypeOf<\"${name}\">"),
            Type::Pack { min, max } => write!(f, "GIVariadic<{min}, {max}>"),
        }
    }
}

/// It has a name, a value or both.
#[derive(Clone, Copy)]
#[doc(alias = "InstructionOperand")]
pub struct Operand<'r> {
    pub name: Option<&'r str>,
    pub value: Option<i64>,
    pub ty: Option<Type<'r>>,
    pub is_def: bool,
}

impl Operand<'_> {
    pub fn is_pack(&self) -> bool {
        matches!(self.ty, Some(Type::Pack { .. }))
    }
}

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.ty, self.value) {
            (Some(ty), Some(value)) => write!(f, "({ty} {value})")?,
            (Some(ty), None) => write!(f, "{ty}")?,
            (None, Some(value)) => write!(f, "{value}")?,
            (None, None) => {}
        }
        let colon = if self.ty.is_some() || self.value.is_some() { ":" } else { "" };
        self.name.map_or(Ok(()), |name| write!(f, "{colon}${name}"))
    }
}

pub enum Operator<'a, 'r> {
    /// For an intrinsic, the generic instruction that calls it.
    Instruction {
        instruction: &'a Instruction<'r>,
        intrinsic: Option<Record<'r>>,
    },
    Fragment(Rc<Fragment<'a, 'r>>),
    ReplaceRegister,
    EraseRoot,
}

/// An instruction's `(MIFlags ...)`.
#[derive(Default)]
pub struct Flags<'r> {
    pub set: IndexSet<&'r str>,
    pub cleared: IndexSet<&'r str>,
    /// Names of matched instructions.
    pub copied: IndexSet<&'r str>,
}

#[doc(alias = "InstructionPattern")]
pub struct Operation<'a, 'r> {
    pub def: Record<'r>,
    pub operator: Operator<'a, 'r>,
    pub operands: Vec<Operand<'r>>,
    pub flags: Option<Flags<'r>>,
}

impl<'a, 'r> Operation<'a, 'r> {
    pub fn outputs(&self) -> &[Operand<'r>] {
        &self.operands[..self.operands.iter().take_while(|operand| operand.is_def).count()]
    }

    pub fn is_instruction(&self) -> bool {
        matches!(self.operator, Operator::Instruction { .. })
    }

    /// The instruction, unless it is an intrinsic, a fragment or a built-in.
    pub fn plain_instruction(&self) -> Option<&'a Instruction<'r>> {
        if let Operator::Instruction { instruction, intrinsic: None } = self.operator {
            Some(instruction)
        } else {
            None
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly every pattern is an operation")]
pub enum Body<'a, 'r> {
    Operation(Operation<'a, 'r>),
    /// `wip_match_opcode`.
    AnyOpcode(Vec<&'a Instruction<'r>>),
    Code(&'r str),
}

pub struct Pattern<'a, 'r> {
    /// Made up if it is not written.
    pub name: String,
    pub body: Body<'a, 'r>,
}

impl<'a, 'r> Pattern<'a, 'r> {
    pub fn operation(&self) -> Option<&Operation<'a, 'r>> {
        if let Body::Operation(operation) = &self.body { Some(operation) } else { None }
    }

    pub fn code(&self) -> Option<&'r str> {
        if let Body::Code(code) = self.body { Some(code) } else { None }
    }
}

/// A rule's `match` or `apply` list, or one alternative of a fragment.
#[derive(Default)]
pub struct Patterns<'a, 'r> {
    pub list: Vec<Pattern<'a, 'r>>,
    /// Each operand's name, with the position of the pattern that defines it, if one does.
    pub operands: IndexMap<&'r str, Option<usize>>,
}

impl<'a, 'r> Patterns<'a, 'r> {
    /// `place` says what the list is, for messages.
    pub fn new(list: Vec<Pattern<'a, 'r>>, owner: Record<'r>, place: &str) -> Result<Self> {
        let mut patterns = Patterns { list, operands: IndexMap::new() };
        for (position, pattern) in patterns.list.iter().enumerate() {
            for operand in pattern.operation().iter().flat_map(|operation| &operation.operands) {
                let Some(name) = operand.name else { continue };
                let defining = patterns.operands.entry(name).or_default();
                if operand.is_def && defining.replace(position).is_some() {
                    bail!(owner, "`${name}` is defined more than once in {place} of `{owner}`");
                }
            }
        }
        Ok(patterns)
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation<'a, 'r>> + Clone {
        self.list.iter().filter_map(Pattern::operation)
    }

    pub fn operations_mut(&mut self) -> impl Iterator<Item = &mut Operation<'a, 'r>> {
        self.list.iter_mut().filter_map(|it| {
            if let Body::Operation(operation) = &mut it.body { Some(operation) } else { None }
        })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.list.iter().position(|pattern| pattern.name == name)
    }

    pub fn mentions(&self, operand: &str) -> bool {
        self.operands.contains_key(operand)
    }

    /// The position of the pattern that defines an operand.
    pub fn defining(&self, operand: &str) -> Option<usize> {
        *self.operands.get(operand)?
    }
}

#[derive(Clone, Copy)]
pub struct Parameter<'r> {
    pub name: &'r str,
    pub is_root: bool,
    pub is_constant: bool,
}

/// A `GICombinePatFrag`.
#[doc(alias = "PatFrag")]
pub struct Fragment<'a, 'r> {
    pub def: Record<'r>,
    /// The outputs first.
    pub parameters: Vec<Parameter<'r>>,
    pub output_count: usize,
    pub alternatives: Vec<Patterns<'a, 'r>>,
}

impl Fragment<'_, '_> {
    /// The position of the output that the instruction at the fragment's top defines.
    pub fn root(&self) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.is_root)
    }
}
