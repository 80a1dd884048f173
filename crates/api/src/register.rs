//! Registers and their classes.

use itertools::Itertools;
use llvm_model::Models;
use llvm_model::hw_modes::HwModeId;
use llvm_model::registers::RegisterId;
use serde::Serialize;
use td_source::Result;

use crate::owned;

/// A def of class `Register`, or a tuple.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Register {
    /// In the generated enum.
    pub name: String,
    /// Its value there. 0 is for no register.
    pub number: usize,
    /// Its `AsmName`.
    pub assembly: String,
    /// Its `AltNames`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_names: Vec<String>,
    /// Its `HWEncoding`.
    pub encoding: u64,
    /// At any depth.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sub_registers: Vec<SubRegister>,
}

/// A part of a [`Register`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SubRegister {
    /// The name of the `SubRegIndex`.
    pub index: String,
    /// The name of the part.
    pub register: String,
}

/// A def of class `RegisterClass`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RegisterClass {
    /// Of its def.
    pub name: String,
    /// The names of its registers, in the order of allocation.
    pub registers: Vec<String>,
    /// The names of its `RegTypes`.
    pub types: Vec<String>,
    /// Of a register, in bits, in the default hardware mode.
    pub size: u32,
    /// Whether the register allocator may use it.
    pub is_allocatable: bool,
}

pub(crate) fn registers(models: &Models) -> Result<Vec<Register>> {
    let (all, parts) = (models.registers()?, models.sub_registers()?);
    let register = |id: RegisterId| {
        let own = &all[id];
        let part = |(index, part): (_, RegisterId)| SubRegister {
            index: owned(&parts.index(index).name),
            register: owned(&all[part].name),
        };
        let other_names = if own.made_by.is_some() { Vec::new() } else { own.def.strings("AltNames")? };
        Ok(Register {
            name: owned(&own.name),
            number: id.index() + 1,
            assembly: owned(own.asm_name),
            other_names: other_names.into_iter().map(owned).collect(),
            encoding: own.def.bits("HWEncoding")?.known_u64(),
            sub_registers: parts.sub_regs(id).map(part).collect(),
        })
    };
    all.ids().map(register).collect()
}

pub(crate) fn classes(models: &Models) -> Result<Vec<RegisterClass>> {
    let all = models.registers()?;
    let declared = models.declared_classes()?.all().iter().filter_map(|class| Some((class, class.def?)));
    let classes = declared.map(|(class, def)| {
        Ok(RegisterClass {
            name: owned(&class.name),
            registers: class.orders[0].iter().map(|&id| owned(&all[id].name)).collect(),
            types: def.defs("RegTypes")?.iter().map(|ty| owned(ty.name())).collect(),
            size: class.size(HwModeId::DEFAULT).register,
            is_allocatable: class.traits.allocatable,
        })
    });
    classes.try_collect()
}
