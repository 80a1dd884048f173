//! What every part of the work reads: a description, its notes, and the features in force.

use std::cell::RefCell;

use llvm_model::Models;
use llvm_model::aliases::register_class_of;
use llvm_model::hw_modes::HwModes;
use llvm_model::instructions::Instructions;
use llvm_model::registers::{DeclaredClasses, RegisterClass, RegisterId};
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::Result;

use crate::notes::Notes;
use crate::notes::expression::Expression;
use crate::operands::Slot;
use crate::registers::RegisterFile;
use crate::subtarget::Subtarget;

type ByRecord<'r, T> = RefCell<FxHashMap<Record<'r>, T>>;

pub struct Setting<'a, 'r> {
    pub models: &'a Models<'r>,
    pub notes: &'a Notes,
    pub subtarget: Subtarget<'r>,
    pub instructions: &'a Instructions<'r>,
    pub registers: RegisterFile<'a, 'r>,
    pub modes: &'a HwModes<'r>,
    classes: &'a DeclaredClasses<'r>,
    class_by_type: ByRecord<'r, Option<&'a RegisterClass<'r>>>,
    register_by_def: ByRecord<'r, Option<RegisterId>>,
}

impl<'a, 'r> Setting<'a, 'r> {
    pub fn new(models: &'a Models<'r>, notes: &'a Notes, subtarget: Subtarget<'r>) -> Result<Self> {
        Ok(Setting {
            models,
            notes,
            subtarget,
            instructions: models.instructions()?,
            registers: RegisterFile::new(models, notes)?,
            modes: models.hw_modes()?,
            classes: models.declared_classes()?,
            class_by_type: ByRecord::default(),
            register_by_def: ByRecord::default(),
        })
    }

    /// The registers that an operand type stands for in the mode in force.
    pub fn class_of(&self, operand_type: Record<'r>) -> Option<&'a RegisterClass<'r>> {
        let find =
            || self.classes.get(self.subtarget.choose(self.modes, register_class_of(operand_type).ok()??)?);
        *self.class_by_type.borrow_mut().entry(operand_type).or_insert_with(find)
    }

    /// A register's def, or a `RegisterByHwMode`.
    pub fn register(&self, def: Record<'r>) -> Option<RegisterId> {
        let find = || self.models.registers().ok()?.id(self.subtarget.choose(self.modes, def)?);
        *self.register_by_def.borrow_mut().entry(def).or_insert_with(find)
    }

    pub fn fixed_register(&self, def: Record<'r>) -> Slot {
        self.register(def).map_or(Slot::NoRegister, Slot::Register)
    }

    pub fn is_member(&self, slot: Slot, operand_type: Record<'r>) -> bool {
        matches!((slot, self.class_of(operand_type)), (Slot::Register(id), Some(class)) if class.contains(id))
    }

    /// Gives an expression of the notes the features, a call's template arguments, and the other names.
    pub fn bind(
        &self,
        expression: &Expression,
        arguments: &[(&str, i64)],
        other: impl Fn(&str) -> Option<Expression>,
    ) -> Option<Expression> {
        let argument =
            |name: &str| arguments.iter().find(|its| its.0 == name).map(|its| Expression::Number(its.1));
        expression
            .bind(&|name| argument(name).or_else(|| other(name)), &|feature| self.subtarget.has(feature))
    }

    /// As [`Self::bind`], for a condition that holds if it is left out.
    pub fn bind_condition(
        &self,
        condition: &Option<Expression>,
        arguments: &[(&str, i64)],
        other: impl Fn(&str) -> Option<Expression>,
    ) -> Option<Expression> {
        self.bind(condition.as_ref().unwrap_or(&Expression::Number(1)), arguments, other)
    }
}
