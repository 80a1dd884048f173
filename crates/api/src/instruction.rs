//! Instructions and their operands.

use std::borrow::Cow;
use std::fmt;

use llvm_model::Models;
use llvm_model::hw_modes::HwModeId;
use llvm_model::instructions::{self as model, Constraint, Flag};
use llvm_model::predicates::assembler_tests;
use serde::Serialize;
use td_records::Value;

use crate::public::{Condition, Encoding, Record, Records, Result};
use crate::{encoding, guarded, owned};

/// An instruction of the target. It displays as its name.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    records: Records<'a>,
    index: usize,
}

/// An entry of `OutOperandList` or `InOperandList`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Operand {
    /// Without the `$`.
    pub name: String,
    /// The name of its def, such as `GPR` or `simm12`.
    pub r#type: String,
    /// Its `OperandType` in lower case and without `OPERAND_`, such as `register`, `immediate` or `pcrel`.
    pub kind: String,
    /// Whether it is in `OutOperandList`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_output: bool,
    /// The name of the class, if it is one register.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register_class: Option<String>,
    /// The name of the output that must be the same register as this input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tied_to: Option<String>,
    /// Whether it is written before the inputs are read.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_early_clobber: bool,
    /// The entries of its `MIOperandInfo`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<OperandPart>,
}

/// A part of a compound [`Operand`], such as the base of an address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OperandPart {
    /// May be empty.
    pub name: String,
    /// The name of its def.
    pub r#type: String,
}

/// The instruction at a position of [`Records::instructions`], which must have succeeded.
pub fn instruction_at(records: Records<'_>, index: usize) -> Instruction<'_> {
    Instruction { records, index }
}

fn operand(all: &model::Operands, index: usize) -> Operand {
    let own = &all[index];
    let class = own.def.get("RegClass").and_then(Value::as_def).filter(|_| own.def.is_a("RegisterOperand"));
    let is_class = own.def.is_a("RegisterClass") || own.def.is_a("RegClassByHwMode");
    let part = |(position, slot): (usize, &model::Slot)| {
        let name = Some(slot.name).filter(|name| !name.is_empty()).or_else(|| own.info?.arg_name(position));
        OperandPart { name: owned(name.unwrap_or_default()), r#type: owned(slot.def.name()) }
    };
    Operand {
        name: owned(own.name),
        r#type: owned(own.def.name()),
        kind: owned(own.type_name.strip_prefix("OPERAND_").unwrap_or(own.type_name)).to_lowercase(),
        is_output: index < all.def_count,
        register_class: class.or(is_class.then_some(own.def)).map(|class| owned(class.name())),
        tied_to: own.tied_to().map(|flat| owned(all[all.locate(flat).operand].name)),
        is_early_clobber: own.slots.iter().any(|slot| slot.constraint == Constraint::EarlyClobber),
        parts: own.slots.iter().enumerate().filter(|_| own.is_compound()).map(part).collect(),
    }
}

impl<'a> Instruction<'a> {
    fn read<T>(
        self,
        work: impl for<'r> FnOnce(&Models<'r>, &model::Instruction<'r>) -> td_source::Result<T>,
    ) -> Result<T> {
        self.records.read(|models| work(models, &models.instructions()?.all()[self.index]))
    }

    fn get<T>(self, work: impl FnOnce(&model::Instruction) -> T) -> T {
        self.read(|_, own| Ok(work(own))).expect("the instructions have been built")
    }

    /// Its def, for any other field.
    pub fn record(self) -> Record<'a> {
        Record(self.records.inner().record(self.get(|own| own.def.id())))
    }

    /// Of its def.
    pub fn name(self) -> Cow<'a, str> {
        self.record().name()
    }

    /// Its value in the generated enum.
    pub fn opcode(self) -> usize {
        self.get(|own| own.opcode.index())
    }

    /// Its `AsmString`, with all variants.
    pub fn assembly(self) -> String {
        self.get(|own| owned(own.asm_string))
    }

    /// The first word of its assembly in the first variant; empty if it has none.
    pub fn mnemonic(self) -> String {
        self.get(|own| {
            let text = model::select_variant(own.def, own.asm_string, 0).unwrap_or(own.asm_string.into());
            owned(text.trim_start().split([' ', '\t', '\n', '$']).next().unwrap_or_default())
        })
    }

    /// Its `Size` in bytes; 0 if the description does not give it.
    pub fn size(self) -> i64 {
        self.record().int("Size").unwrap_or(0)
    }

    /// Whether it has no encoding of its own, since it is replaced before code is written.
    pub fn is_pseudo(self) -> bool {
        self.get(|own| own.is(Flag::Pseudo))
    }

    /// The outputs, then the inputs.
    pub fn operands(self) -> Vec<Operand> {
        self.get(|own| (0..own.operands.len()).map(|index| operand(&own.operands, index)).collect())
    }

    /// Whether more operands may follow those.
    pub fn is_variadic(self) -> bool {
        self.get(|own| own.operands.is_variadic)
    }

    /// One for each hardware mode that has its own. A pseudo instruction has none, and nor has one without bits.
    pub fn encodings(self) -> Result<Vec<Encoding>> {
        self.read(|models, own| {
            let modes = models.hw_modes()?;
            let holders = match models.encodings()?.by_mode(modes, own)? {
                _ if own.is(Flag::Pseudo) => Vec::new(),
                Some(by_mode) => by_mode.entries().to_vec(),
                None => vec![(HwModeId::DEFAULT, own.def)],
            };
            let name = |mode| (mode != HwModeId::DEFAULT).then(|| owned(modes.name(mode)));
            let read = |(mode, def)| encoding::read(models, def, name(mode)).transpose();
            holders.into_iter().filter_map(read).collect()
        })
    }

    /// The first of its [`encodings`](Self::encodings), which is that of the default mode if there is one.
    pub fn encoding(self) -> Result<Option<Encoding>> {
        Ok(self.encodings()?.into_iter().next())
    }

    /// What the assembler asks of the features. `None` if it asks nothing.
    pub fn condition(self) -> Result<Option<Condition>> {
        guarded(|| {
            self.read(|_, own| {
                let tests = assembler_tests(&own.def.defs("Predicates")?)?;
                (!tests.is_empty()).then(|| Condition::all_of(&tests)).transpose()
            })
        })
    }

    /// The names of its flags that are set, such as `isBranch`. They include what LLVM infers from patterns, such as
    /// `mayLoad`, so the first call reads all the target's patterns.
    pub fn flags(self) -> Result<Vec<&'static str>> {
        self.records.build_patterns();
        self.read(|models, own| Ok(models.inferred_flags()?.of(own).fields().collect()))
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.name())
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
