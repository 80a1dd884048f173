//! Registers by name and by number.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use llvm_model::Models;
use llvm_model::registers::{RegisterClass, RegisterId, Registers};
use llvm_model::writer::register_name;
use rustc_hash::FxHashMap;
use td_records::Value;
use td_source::Result;

use crate::notes::Notes;

/// The members of a class, by the bits of their `HWEncoding` that a field holds.
#[derive(Default)]
pub struct Numbering {
    /// Each with whether it is the only one.
    members: FxHashMap<u64, (RegisterId, bool)>,
    /// Whether all members have their own bits, so that other bits are no register.
    pub is_distinct: bool,
}

impl Numbering {
    pub fn get(&self, bits: u64) -> Option<(RegisterId, bool)> {
        self.members.get(&bits).copied()
    }

    /// As when the description gives no `HWEncoding` at all.
    pub fn is_blank(&self) -> bool {
        self.members.len() <= 1 && !self.is_distinct
    }
}

pub struct RegisterFile<'a, 'r> {
    all: &'a Registers<'r>,
    /// What the printer writes before a name.
    pub prefix: &'a str,
    names: Vec<&'a str>,
    encodings: Vec<u64>,
    /// Every spelling, in lower case.
    by_name: OnceCell<FxHashMap<String, Vec<RegisterId>>>,
    /// By the class's name and the field's mask.
    numberings: RefCell<FxHashMap<(&'a str, u64), Rc<Numbering>>>,
}

impl<'a, 'r> RegisterFile<'a, 'r> {
    pub fn new(models: &'a Models<'r>, notes: &'a Notes) -> Result<Self> {
        let (all, records) = (models.registers()?, models.records());
        let spelling =
            notes.get(|layer| layer.register_names.as_ref()).and_then(|name| records.def(name.get_ref()));
        let name = |register| match register_name(register, spelling)? {
            "" => register_name(register, None),
            name => Ok(name),
        };
        let field = records.field("HWEncoding");
        let encodings = all.all().iter().map(|its| its.def.get(field).and_then(Value::as_bits));
        Ok(RegisterFile {
            all,
            prefix: notes.get(|layer| layer.register_prefix.as_deref()).unwrap_or(""),
            names: all.all().iter().map(name).collect::<Result<_>>()?,
            encodings: encodings.map(|bits| bits.map_or(0, |bits| bits.known_u64())).collect(),
            by_name: OnceCell::new(),
            numberings: RefCell::default(),
        })
    }

    pub fn name(&self, register: RegisterId) -> &'a str {
        self.names[register.index()]
    }

    pub fn encoding(&self, register: RegisterId) -> u64 {
        self.encodings[register.index()]
    }

    pub fn named(&self, name: &str) -> &[RegisterId] {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for (register, id) in self.all.all().iter().zip(self.all.ids()) {
                let others = register.def.strings("AltNames").ok().filter(|_| register.made_by.is_none());
                for name in [self.name(id), register.asm_name].into_iter().chain(others.into_iter().flatten())
                {
                    by_name.entry(name.trim().to_lowercase()).or_default().push(id);
                }
            }
            by_name.remove("");
            by_name
        });
        by_name.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    pub fn numbering(&self, class: &'a RegisterClass<'r>, mask: u64) -> Rc<Numbering> {
        let build = || {
            let mut numbering = Numbering { is_distinct: true, ..Numbering::default() };
            // A register whose whole number fits wins over one whose number is cut.
            let is_cut = |id: RegisterId| self.encoding(id) & !mask != 0;
            let mut members = class.orders.first().unwrap_or(&class.members).clone();
            members.sort_by_key(|&id| is_cut(id));
            for id in members {
                let (first, is_alone) =
                    numbering.members.entry(self.encoding(id) & mask).or_insert((id, true));
                if self.name(*first) != self.name(id) {
                    *is_alone &= is_cut(*first) != is_cut(id);
                    numbering.is_distinct = false;
                }
            }
            Rc::new(numbering)
        };
        Rc::clone(self.numberings.borrow_mut().entry((&class.name, mask)).or_insert_with(build))
    }
}
