//! Register classes as the description writes them.

use std::borrow::Cow;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_records::Record;
use td_source::{Diagnostic, Error, Result, bail, collect_all};

use super::{Qualified, RegisterId, RegisterSets};
use crate::Models;
use crate::bounded::{ANY_32_BITS, int_within};
use crate::hw_modes::{ByHwMode, HwModeId};
use crate::value_types::ValueTypeByHwMode;

/// In bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RegSize {
    pub register: u32,
    pub spill_size: u32,
    pub spill_alignment: u32,
}

impl RegSize {
    pub(super) fn spill(self) -> (u32, u32) {
        (self.spill_size, self.spill_alignment)
    }

    /// Whether a register of size `other` will do wherever one of this size is wanted.
    pub(super) fn accepts(self, other: RegSize) -> bool {
        self.register <= other.register
            && self.spill_size <= other.spill_size
            && other.spill_alignment.checked_rem(self.spill_alignment) == Some(0)
    }
}

/// What an inferred class takes over from a superclass.
pub struct ClassTraits<'r> {
    pub namespace: &'r str,
    /// Never empty.
    pub types: Vec<ValueTypeByHwMode>,
    pub allocatable: bool,
    pub copy_cost: u8,
    pub allocation_priority: u8,
    pub global_priority: bool,
    pub target_flags: u8,
    pub spill_stack: u8,
    pub generates_pressure_set: bool,
    /// C++ that picks one of the class's orders.
    pub order_selector: &'r str,
}

#[derive(Clone)]
#[doc(alias = "CodeGenRegisterClass")]
pub struct RegisterClass<'r> {
    pub name: Cow<'r, str>,
    /// `None` if it is inferred.
    pub def: Option<Record<'r>>,
    /// In ascending order.
    pub members: Vec<RegisterId>,
    pub(super) member_set: FixedBitSet,
    /// Allocation orders. The first has all the members.
    pub orders: Vec<Vec<RegisterId>>,
    /// Always has the default mode.
    pub sizes: ByHwMode<RegSize>,
    /// Whether it has no real member.
    pub artificial: bool,
    pub traits: Arc<ClassTraits<'r>>,
}

impl RegisterClass<'_> {
    #[inline]
    pub fn contains(&self, register: RegisterId) -> bool {
        self.member_set.contains(register.index())
    }

    /// Whether any register of `other` will do where one of this class is wanted.
    pub fn includes(&self, other: &Self) -> bool {
        self.default_size().accepts(other.default_size()) && other.member_set().is_subset(self.member_set())
    }

    /// By [`RegisterId::index`].
    pub fn member_set(&self) -> &FixedBitSet {
        &self.member_set
    }

    /// Append `RegClassID` for the enumerator, or `RegClass` for the object.
    pub fn qualified(&self) -> Qualified<'_> {
        Qualified(self.traits.namespace, &self.name)
    }

    pub fn types(&self) -> &[ValueTypeByHwMode] {
        &self.traits.types
    }

    /// Whether it lists this type or, for a type that is the same in all modes, has it in some mode.
    pub fn has_type(&self, wanted: &ValueTypeByHwMode) -> bool {
        let in_some_mode = |ours: &ValueTypeByHwMode| {
            ours.entries().iter().any(|entry| Some(&entry.1) == wanted.as_uniform())
        };
        self.types().iter().any(|ours| ours == wanted || in_some_mode(ours))
    }

    pub fn size(&self, mode: HwModeId) -> RegSize {
        self.sizes.get(mode).copied().unwrap_or_default()
    }

    pub(super) fn default_size(&self) -> RegSize {
        self.size(HwModeId::DEFAULT)
    }
}

/// In name order. Enough for members and types, since an inferred class adds neither.
pub struct DeclaredClasses<'r> {
    all: Vec<RegisterClass<'r>>,
    by_def: FxHashMap<Record<'r>, usize>,
}

impl<'r> DeclaredClasses<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let (records, registers) = (models.records(), models.registers()?);
        // Asked for here so that a fault in them is reported once, not once for each class.
        let _ = (models.hw_modes()?, models.value_types()?);
        let defs = records.defs_of("RegisterClass")?;
        if defs.is_empty() {
            bail!(records, "the description has no register class: define one with `RegisterClass`");
        }
        let mut sets = registers.sets();
        let all = collect_all(defs.iter().map(|&def| read_class(def, &mut sets, models)))
            .map_err(without_repeats)?;
        Ok(DeclaredClasses { all, by_def: defs.into_iter().zip(0..).collect() })
    }

    pub fn all(&self) -> &[RegisterClass<'r>] {
        &self.all
    }

    pub fn get(&self, def: Record<'r>) -> Option<&RegisterClass<'r>> {
        self.by_def.get(&def).map(|&at| &self.all[at])
    }

    /// As [`get`](Self::get), with an error at `user` if `def` is not a plain register class.
    pub fn require(&self, def: Record<'r>, user: Record<'r>) -> Result<&RegisterClass<'r>> {
        self.get(def).ok_or_else(|| not_a_class(def, user))
    }

    /// The types of the classes that contain a register, sorted and without repeats.
    pub fn types_of_register(&self, register: RegisterId) -> Vec<ValueTypeByHwMode> {
        distinct_types(self.all.iter().filter(|class| class.contains(register)))
    }

    /// The types of all classes, sorted and without repeats.
    pub fn legal_types(&self) -> Vec<ValueTypeByHwMode> {
        distinct_types(self.all.iter())
    }
}

/// A fault in one class is met again in each class that names it.
fn without_repeats(error: Error) -> Error {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut diagnostics = error.diagnostics().to_vec();
    diagnostics.retain(|diagnostic| seen.insert(diagnostic.message.clone()));
    Error::if_any(diagnostics).err().unwrap_or(error)
}

pub(super) fn not_a_class(def: Record, user: Record) -> Error {
    let reason =
        if def.is_a("RegClassByHwMode") { "depends on the hardware mode" } else { "is not a register class" };
    let error = user.error(format!("`{user}` needs one register class here, but `{def}` {reason}"));
    error.note(def.span(), format!("`{def}` is defined here")).into()
}

fn distinct_types<'a, 'r: 'a>(
    classes: impl Iterator<Item = &'a RegisterClass<'r>>,
) -> Vec<ValueTypeByHwMode> {
    let mut types: Vec<_> = classes.flat_map(RegisterClass::types).cloned().collect();
    types.sort();
    types.dedup();
    types
}

fn read_class<'r>(
    def: Record<'r>,
    sets: &mut RegisterSets<'r, '_>,
    models: &Models<'r>,
) -> Result<RegisterClass<'r>> {
    let registers = models.registers()?;
    let traits = read_traits(def, models)?;
    let mut orders = vec![sets.members(def)?];
    let mut member_set = FixedBitSet::with_capacity(registers.len());
    member_set.extend(orders[0].iter().map(|member| member.index()));
    for expression in def.list("AltOrders")?.iter() {
        let order = sets.evaluate(expression, def)?;
        if let Some(&stray) = order.iter().find(|register| !member_set.contains(register.index())) {
            let message = format!(
                "an order in `AltOrders` has `{}`, which is not a member of `{def}`",
                registers[stray].name
            );
            return Err(def.field_error("AltOrders", message).into());
        }
        orders.push(order);
    }
    Ok(RegisterClass {
        name: def.name().into(),
        def: Some(def),
        members: member_set.ones().map(RegisterId::new).collect(),
        member_set,
        artificial: orders[0].iter().all(|&member| registers[member].artificial),
        orders,
        sizes: read_sizes(def, &traits.types[0], models)?,
        traits: Arc::new(traits),
    })
}

fn read_traits<'r>(def: Record<'r>, models: &Models<'r>) -> Result<ClassTraits<'r>> {
    let (value_types, modes) = (models.value_types()?, models.hw_modes()?);
    let types = def.defs("RegTypes")?.into_iter().map(|each| value_types.by_mode(each, modes));
    let types: Vec<_> = types.collect::<Result<_>>()?;
    if types.is_empty() {
        bail!(def, "the register class `{def}` must list at least one value type");
    }
    let copy_cost = int_within(def, "CopyCost", -128..=255)?;
    if copy_cost < -1 {
        models.warn(Diagnostic::correction("negative-copy-cost", def.span()));
    }
    let spill_stack = match models.release().has_spill_stack_ids() && def.get("SpillStackID").is_some() {
        true => int_within(def, "SpillStackID", 0..=255)? as u8,
        false => 0,
    };
    Ok(ClassTraits {
        namespace: def.string("Namespace")?,
        types,
        allocatable: def.bit("isAllocatable")?,
        // A negative cost means "cannot be copied", which is the highest.
        copy_cost: u8::try_from(copy_cost).unwrap_or(u8::MAX),
        allocation_priority: int_within(def, "AllocationPriority", 0..=31)? as u8,
        global_priority: def.bit("GlobalPriority")?,
        target_flags: def.int("TSFlags")? as u8,
        spill_stack,
        generates_pressure_set: def.bit("GeneratePressureSet")?,
        order_selector: def.string("AltOrderSelect")?,
    })
}

fn read_sizes<'r>(
    def: Record<'r>,
    first_type: &ValueTypeByHwMode,
    models: &Models<'r>,
) -> Result<ByHwMode<RegSize>> {
    let read = |info: Record| {
        let field = |name: &str| int_within(info, name, ANY_32_BITS).map(|value| value as u32);
        Ok(RegSize {
            register: field("RegSize")?,
            spill_size: field("SpillSize")?,
            spill_alignment: field("SpillAlignment")?,
        })
    };
    let mut sizes = match def.optional_def("RegInfos")? {
        Some(select) => models.hw_modes()?.read(select, read)?,
        None => ByHwMode::default(),
    };
    if sizes.exactly(HwModeId::DEFAULT).is_none() {
        let size = match (int_within(def, "Size", ANY_32_BITS)? as u32, first_type.as_uniform()) {
            (0, Some(&first)) => models.value_types()?[first].size as u32,
            (0, None) => bail!(
                def,
                "the size of `{def}` is unknown, as its first type differs by mode: set `Size`, or \
                 `RegInfos` for the default mode"
            ),
            (size, _) => size,
        };
        let spill_alignment = int_within(def, "Alignment", ANY_32_BITS)? as u32;
        sizes.insert_if_absent(
            HwModeId::DEFAULT,
            RegSize { register: size, spill_size: size, spill_alignment },
        );
    }
    Ok(sizes)
}
