//! A def of class `RegisterByHwMode`: one name for a register that differs between hardware modes.

use td_records::Record;
use td_source::{Result, bail};

use super::{Qualified, RegisterClass, RegisterId};
use crate::Models;
use crate::hw_modes::ByHwMode;

pub struct RegisterByHwMode<'r> {
    pub def: Record<'r>,
    pub registers: ByHwMode<RegisterId>,
}

impl<'r> RegisterByHwMode<'r> {
    /// Whether `def` is one, in a release that has them.
    pub fn is(def: Record, models: &Models) -> bool {
        models.release().has_registers_by_hw_mode() && def.is_a("RegisterByHwMode")
    }

    /// In name order.
    pub fn read_all(models: &Models<'r>) -> Result<Vec<Self>> {
        let defs = models.records().defs_of_optional("RegisterByHwMode").into_iter();
        td_source::collect_all(defs.filter(|&def| Self::is(def, models)).map(|def| Self::read(def, models)))
    }

    /// Checks that each mode's register is in that mode's class.
    pub fn read(def: Record<'r>, models: &Models<'r>) -> Result<Self> {
        let (all, modes) = (models.registers()?, models.hw_modes()?);
        let registers = modes.read(def, |register| all.require(register, def))?;
        let class_def = def.def("RegClass")?;
        let classes = classes_by_mode(class_def, def, models)?;
        for &(mode, register) in registers.entries() {
            let (name, mode_name) = (&all[register].name, modes.name(mode));
            match classes.get(mode) {
                Some(class) if class.contains(register) => {}
                Some(class) => {
                    bail!(
                        def,
                        "`{def}` is `{name}` in the mode `{mode_name}`, which is not a member of `{}`",
                        class.name
                    )
                }
                None => {
                    bail!(def, "`{def}` lists the mode `{mode_name}`, in which `{class_def}` has no class")
                }
            }
        }
        Ok(RegisterByHwMode { def, registers })
    }

    /// The generated function that takes a mode's number and returns the register.
    pub fn resolver(&self, models: &Models<'r>) -> Result<String> {
        let namespace = Qualified(models.register_classes()?.namespace(), "RegisterByHwMode");
        Ok(format!("{namespace}::get{}", self.def))
    }
}

/// Whether a class has a register in every mode in which both exist, and there is such a mode.
#[doc(alias = "regClassContainsReg")]
pub fn class_contains<'r>(
    class: Record<'r>,
    register: Record<'r>,
    user: Record<'r>,
    models: &Models<'r>,
) -> Result<bool> {
    let registers = match RegisterByHwMode::is(register, models) {
        true => RegisterByHwMode::read(register, models)?.registers,
        false => ByHwMode::uniform(models.registers()?.require(register, user)?),
    };
    let classes = classes_by_mode(class, user, models)?;
    let modes =
        classes.entries().iter().map(|entry| entry.0).chain(registers.entries().iter().map(|entry| entry.0));
    let mut pairs = modes.filter_map(|mode| classes.get(mode).zip(registers.get(mode))).peekable();
    Ok(pairs.peek().is_some() && pairs.all(|(class, &id)| class.contains(id)))
}

fn classes_by_mode<'a, 'r>(
    class: Record<'r>,
    user: Record<'r>,
    models: &'a Models<'r>,
) -> Result<ByHwMode<&'a RegisterClass<'r>>> {
    let declared = models.declared_classes()?;
    match class.is_a("RegClassByHwMode") {
        true => models.hw_modes()?.read(class, |each| declared.require(each, class)),
        false => Ok(ByHwMode::uniform(declared.require(class, user)?)),
    }
}
