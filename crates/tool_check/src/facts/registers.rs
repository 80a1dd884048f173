//! The numbers that encode the registers of a class.

use llvm_model::Models;
use llvm_model::aliases::register_class_of;
use llvm_model::registers::{DeclaredClasses, RegisterClass, Registers};
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::Result;

pub struct Numbers<'a, 'r> {
    registers: &'a Registers<'r>,
    classes: &'a DeclaredClasses<'r>,
    by_type: FxHashMap<Record<'r>, Option<Members<'a>>>,
}

pub struct Members<'a> {
    /// Each name with its `HWEncoding`.
    list: Vec<(&'a str, u64)>,
    clashes: FxHashMap<u64, Option<[(&'a str, u64); 2]>>,
}

/// The class behind an operand's type, unless it depends on the hardware mode.
pub fn class_of<'a, 'r>(classes: &'a DeclaredClasses<'r>, ty: Record<'r>) -> Option<&'a RegisterClass<'r>> {
    classes.get(register_class_of(ty).ok()??)
}

impl<'a, 'r> Numbers<'a, 'r> {
    pub fn new(models: &'a Models<'r>) -> Result<Self> {
        Ok(Numbers {
            registers: models.registers()?,
            classes: models.declared_classes()?,
            by_type: Default::default(),
        })
    }

    /// `None` for a type that is no register.
    pub fn of(&mut self, ty: Record<'r>) -> Option<&mut Members<'a>> {
        let (registers, classes) = (self.registers, self.classes);
        let read = || {
            let members = class_of(classes, ty)?.members.iter().map(|&id| &registers.all()[id.index()]);
            let numbered = members.map(|it| (&*it.name, it.def.int("HWEncoding").unwrap_or(0) as u64));
            Some(Members { list: numbered.collect(), clashes: FxHashMap::default() })
        };
        self.by_type.entry(ty).or_insert_with(read).as_mut()
    }
}

impl<'a> Members<'a> {
    /// Two with different numbers that are alike in these bits.
    pub fn clash(&mut self, bits: u128) -> Option<[(&'a str, u64); 2]> {
        *self.clashes.entry(bits as u64).or_insert_with(|| {
            let mut first = FxHashMap::default();
            let mut pairs = self.list.iter().map(|&it| [*first.entry(it.1 & bits as u64).or_insert(it), it]);
            pairs.find(|[a, b]| a.1 != b.1)
        })
    }
}
