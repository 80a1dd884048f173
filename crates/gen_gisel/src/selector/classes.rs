//! Works out the register classes of a result's values.

use std::sync::{Mutex, PoisonError};

use llvm_model::Models;
use llvm_model::hw_modes::HwModes;
use llvm_model::patterns::{LeafKind, NodeRef};
use llvm_model::registers::{
    ClassProjections, RegClassId, RegisterClass, RegisterClasses, Registers, SubRegIndexId,
};
use llvm_model::value_types::ValueTypeId;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::Result;

/// Answers that take a search through all classes, kept for every thread.
struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K: std::hash::Hash + Eq, V: Copy> Memo<K, V> {
    fn new() -> Self {
        Memo(Mutex::default())
    }

    fn get(&self, key: K, find: impl FnOnce() -> V) -> V {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(find)
    }
}

pub struct Classes<'a, 'r> {
    pub all: &'a RegisterClasses<'r>,
    registers: &'a Registers<'r>,
    projections: &'a ClassProjections,
    modes: &'a HwModes<'r>,
    register_class: td_records::Field,
    splits: Memo<(RegClassId, SubRegIndexId), Option<(RegClassId, RegClassId)>>,
    wholes: Memo<(ValueTypeId, SubRegIndexId), Option<RegClassId>>,
}

impl<'a, 'r> Classes<'a, 'r> {
    pub fn new(models: &'a Models<'r>) -> Result<Self> {
        Ok(Classes {
            all: models.register_classes()?,
            registers: models.registers()?,
            projections: models.class_projections()?,
            modes: models.hw_modes()?,
            register_class: models.records().field("RegClass"),
            splits: Memo::new(),
            wholes: Memo::new(),
        })
    }

    pub fn get(&self, id: RegClassId) -> &'a RegisterClass<'r> {
        &self.all[id]
    }

    fn behind_operand(&self, def: Record<'r>) -> Record<'r> {
        def.get(self.register_class)
            .and_then(|class| class.as_def())
            .filter(|_| def.is_a("RegisterOperand"))
            .unwrap_or(def)
    }

    /// The class of a class or a register operand. Of one that depends on the hardware mode, the first listed.
    pub fn of_def(&self, def: Record<'r>) -> Option<RegClassId> {
        self.all.id(def).or_else(|| {
            let class = self.behind_operand(def);
            self.all.id(self.modes.choices(class).first().map_or(class, |choice| choice.1))
        })
    }

    /// `None` also if it depends on the hardware mode.
    pub fn of_leaf(&self, node: NodeRef<'_, 'r>) -> Option<RegClassId> {
        let def = node.leaf().filter(|leaf| leaf.kind.is_class())?.def;
        self.all.id(def).or_else(|| self.all.id(self.behind_operand(def)))
    }

    /// The narrowest class that holds a register with a type.
    pub fn of_register(&self, register: Record<'r>, ty: ValueTypeId) -> Option<RegClassId> {
        self.all.narrowest_class_of(self.registers.id(register)?, Some(&ty.into()))
    }

    pub fn index(&self, node: NodeRef<'_, 'r>) -> Option<SubRegIndexId> {
        self.registers.index_id(node.leaf().filter(|leaf| leaf.kind == LeafKind::SubRegisterIndex)?.def)
    }

    /// The subclass whose members have a part at `index`, and the class of those parts.
    pub fn split(&self, class: RegClassId, index: SubRegIndexId) -> Option<(RegClassId, RegClassId)> {
        self.splits.get((class, index), || self.projections.matching_sub_class(self.all, class, index))
    }

    /// The class of a result's value.
    pub fn of_value(&self, node: NodeRef<'_, 'r>) -> Option<RegClassId> {
        if node.is_leaf() {
            self.of_leaf(node)
        } else {
            self.of_output(node, 0).filter(|_| node.type_count() > 0)
        }
    }

    /// The class of one of an instruction's outputs.
    pub fn of_output(&self, node: NodeRef<'_, 'r>, output: usize) -> Option<RegClassId> {
        let shape = node.instruction()?;
        match shape.def.name() {
            "REG_SEQUENCE" => self.of_leaf(node.child(0)?),
            "COPY_TO_REGCLASS" => self.of_leaf(node.child(1)?),
            "INSERT_SUBREG" => self.of_value(node.child(0)?).or_else(|| self.whole(node)),
            "SUBREG_TO_REG" => self.whole(node),
            "EXTRACT_SUBREG" => {
                Some(self.split(self.of_value(node.child(0)?)?, self.index(node.child(1)?)?)?.1)
            }
            _ => self.of_def(shape.def.records().record(shape.operands.get(output)?.def)),
        }
    }

    /// The largest class for the type of an `INSERT_SUBREG` or `SUBREG_TO_REG` that has its index.
    fn whole(&self, node: NodeRef<'_, 'r>) -> Option<RegClassId> {
        let (ty, index) = (node.ty(), self.index(node.children().next_back()?)?);
        self.wholes.get((ty, index), || self.all.largest_class_with_sub_reg(&ty.into(), index, true))
    }
}
