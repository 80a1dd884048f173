//! Machine value types, numbered as LLVM's `MVT` numbers them: by the order of their definitions.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Index};

use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Result, bail, id_type};

use crate::Models;
use crate::hw_modes::{ByHwMode, HwModes};

id_type! {
    /// The value of the `MVT` enumerator.
    pub ValueTypeId
}

impl ValueTypeId {
    pub const INVALID: ValueTypeId = ValueTypeId(0);
}

const INVALID_NAME: &str = "INVALID_SIMPLE_VALUE_TYPE";

#[derive(Clone, Default)]
pub struct ValueType<'r> {
    /// The enumerator, without `MVT::`.
    pub name: &'r str,
    /// The first def with that name; `None` for the invalid type.
    pub def: Option<Record<'r>>,
    /// In bits; the least for a scalable vector.
    pub size: u64,
    /// Also true of vectors of integers.
    pub is_integer: bool,
    /// Also true of vectors of floats.
    pub is_float: bool,
    pub is_vector: bool,
    pub is_scalable: bool,
    pub is_overloaded: bool,
    pub is_riscv_tuple: bool,
    pub is_capability: bool,
    /// False for stand-ins such as `iPTR`.
    pub is_normal: bool,
    /// 0 unless it is a vector.
    pub element_count: u32,
    /// `None` unless it is a vector.
    pub element: Option<ValueTypeId>,
}

pub struct ValueTypes<'r> {
    types: Vec<ValueType<'r>>,
    by_name: FxHashMap<&'r str, ValueTypeId>,
    by_def: FxHashMap<Record<'r>, ValueTypeId>,
}

impl<'r> ValueTypes<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let mut defs = models.records().defs_of_optional("ValueType");
        defs.sort_by_key(|def| def.serial());
        let mut all = ValueTypes {
            types: vec![ValueType { name: INVALID_NAME, ..ValueType::default() }],
            by_name: FxHashMap::from_iter([(INVALID_NAME, ValueTypeId::INVALID)]),
            by_def: FxHashMap::default(),
        };
        for def in defs {
            let name = def.optional_string("LLVMName")?.unwrap_or(def.name());
            let next = ValueTypeId::new(all.types.len());
            let id = *all.by_name.entry(name).or_insert(next);
            all.by_def.insert(def, id);
            if id == next {
                all.types.push(all.describe(def, name)?);
            }
        }
        Ok(all)
    }

    fn describe(&self, def: Record<'r>, name: &'r str) -> Result<ValueType<'r>> {
        let flag = |field: &str| def.optional_bit(field).map(|bit| bit == Some(true));
        let is_vector = flag("isVector")?;
        Ok(ValueType {
            name,
            def: Some(def),
            size: def.optional_int("Size")?.unwrap_or(0) as u64,
            is_integer: flag("isInteger")?,
            is_float: flag("isFP")?,
            is_vector,
            is_scalable: flag("isScalable")?,
            is_overloaded: flag("isOverloaded")?,
            is_riscv_tuple: flag("isRISCVVecTuple")?,
            is_capability: flag("isCheriCapability")?,
            is_normal: def.optional_bit("isNormalValueType")? != Some(false),
            element_count: if is_vector { def.int("nElem")? as u32 } else { 0 },
            element: if is_vector { Some(self.of(def.def("ElementType")?)?) } else { None },
        })
    }

    /// Indexed by id, so the invalid type is first.
    pub fn all(&self) -> &[ValueType<'r>] {
        &self.types
    }

    /// By enumerator: `Other`, `i32`, `iPTR`.
    pub fn named(&self, name: &str) -> Option<ValueTypeId> {
        self.by_name.get(name).copied()
    }

    /// The type that a def stands for; invalid for one that chooses by mode.
    pub fn of(&self, def: Record<'r>) -> Result<ValueTypeId> {
        match self.by_def.get(&def) {
            Some(&id) => Ok(id),
            None => bail!(def, "`{def}` is used as a value type, but it does not derive from `ValueType`"),
        }
    }

    /// The type that a def stands for in each mode.
    pub fn by_mode(&self, def: Record<'r>, modes: &HwModes<'r>) -> Result<ValueTypeByHwMode> {
        let id = self.of(def)?;
        let types = if id == ValueTypeId::INVALID && def.is_a("HwModeSelect") {
            modes.read(def, |choice| self.of(choice))?
        } else {
            ByHwMode::uniform(id)
        };
        let is_pointer = self[id].def != Some(def) && def.is_a("PtrValueType");
        let address_space = if is_pointer { Some(def.int("AddrSpace")? as u32) } else { None };
        Ok(ValueTypeByHwMode { types, address_space })
    }
}

impl<'r> Index<ValueTypeId> for ValueTypes<'r> {
    type Output = ValueType<'r>;

    #[inline]
    fn index(&self, id: ValueTypeId) -> &ValueType<'r> {
        &self.types[id.index()]
    }
}

/// It derefs to its types, and only they count in comparisons.
#[derive(Clone, Debug, Default)]
pub struct ValueTypeByHwMode {
    pub types: ByHwMode<ValueTypeId>,
    /// Set for a `PtrValueType`.
    pub address_space: Option<u32>,
}

impl From<ValueTypeId> for ValueTypeByHwMode {
    fn from(id: ValueTypeId) -> Self {
        ValueTypeByHwMode { types: ByHwMode::uniform(id), address_space: None }
    }
}

impl Deref for ValueTypeByHwMode {
    type Target = ByHwMode<ValueTypeId>;

    fn deref(&self) -> &Self::Target {
        &self.types
    }
}

impl PartialEq for ValueTypeByHwMode {
    fn eq(&self, other: &Self) -> bool {
        self.types == other.types
    }
}

impl Eq for ValueTypeByHwMode {}

impl PartialOrd for ValueTypeByHwMode {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ValueTypeByHwMode {
    fn cmp(&self, other: &Self) -> Ordering {
        self.types.cmp(&other.types)
    }
}

impl Hash for ValueTypeByHwMode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.types.hash(state);
    }
}
