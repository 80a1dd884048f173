//! A description's value types, sorted into the groups that type rules speak of.

use std::collections::BTreeMap;

use td_source::{Result, bail};

use super::bits::TypeBits;
use super::set::{TypeSet, TypeSets};
use crate::hw_modes::HwModeId;
use crate::value_types::{ValueType, ValueTypeByHwMode, ValueTypeId, ValueTypes};

/// A stand-in type such as `iPTR`, and the types that it may turn out to be.
#[derive(Clone, Copy)]
pub(super) struct Wildcard {
    pub stand_in: TypeBits,
    /// The stand-in included.
    pub family: TypeBits,
}

#[doc(alias = "TypeInfer")]
pub struct Universe<'r> {
    pub facts: Vec<ValueType<'r>>,
    pub sets: TypeSets,
    /// With `iPTR`.
    pub integers: TypeBits,
    pub floats: TypeBits,
    pub vectors: TypeBits,
    /// The types that some register class holds in some mode.
    pub legal: TypeBits,
    pub(super) wildcards: [Wildcard; 2],
    /// Each overloaded type with what it stands for.
    overloads: Vec<(ValueTypeId, TypeBits)>,
    singles: Vec<TypeSet>,
    pub pointers: TypeSet,
    pub pointer: TypeSet,
    pub other: TypeSet,
    pub i32: TypeSet,
}

impl<'r> Universe<'r> {
    /// `held` is the sorted list of the types of all register classes.
    pub fn new(types: &ValueTypes<'r>, held: &[ValueTypeByHwMode]) -> Result<Self> {
        if let Some(def) = types.all().get(TypeBits::CAPACITY).and_then(|ty| ty.def) {
            bail!(
                def,
                "`{def}` is one value type too many: patterns have room for {}",
                TypeBits::CAPACITY - 1
            );
        }
        let ids = || (0..types.all().len()).map(ValueTypeId::new);
        let those = |test: &dyn Fn(&ValueType) -> bool| -> TypeBits {
            ids().filter(|&id| test(&types[id])).collect()
        };
        let named = |name: &str| -> TypeBits { types.named(name).into_iter().collect() };
        let (pointer, capability_pointer) = (named("iPTR"), named("cPTR"));
        let (integers, floats) = (those(&|ty| ty.is_integer), those(&|ty| ty.is_float));
        let (vectors, capabilities) = (those(&|ty| ty.is_vector), those(&|ty| ty.is_capability));

        let legal_by_mode = union_of(held);
        let legal = legal_by_mode.values().fold(TypeBits::default(), |all, &bits| all | bits);
        let pointers_among =
            |held: TypeBits| if held.meets(capabilities) { pointer | capability_pointer } else { pointer };
        let usual = pointers_among(legal_by_mode.get(&HwModeId::DEFAULT).copied().unwrap_or_default());
        let unusual = legal_by_mode.iter().map(|(&mode, &held)| (mode, pointers_among(held)));
        let pointers =
            [(HwModeId::DEFAULT, usual)].into_iter().chain(unusual.filter(|entry| entry.1 != usual));

        let overloads = [
            ("pAny", pointers_among(legal)),
            ("iAny", legal & integers),
            ("fAny", legal & floats),
            ("vAny", legal & vectors),
            ("Any", legal & those(&|ty| ty.is_normal)),
        ];
        let sets = TypeSets::default();
        Ok(Universe {
            facts: types.all().to_vec(),
            integers: integers | pointer,
            floats,
            vectors,
            legal,
            wildcards: [
                Wildcard { stand_in: pointer, family: (integers - vectors) | pointer },
                Wildcard { stand_in: capability_pointer, family: capabilities | capability_pointer },
            ],
            overloads: overloads
                .iter()
                .filter_map(|&(name, bits)| Some((types.named(name)?, bits)))
                .collect(),
            singles: ids().map(|id| sets.uniform([id].into_iter().collect())).collect(),
            pointers: sets.intern(pointers.collect(), None),
            pointer: sets.uniform(pointer),
            other: sets.uniform(named("Other")),
            i32: sets.uniform(named("i32")),
            sets,
        })
    }

    #[inline]
    pub fn single(&self, id: ValueTypeId) -> TypeSet {
        self.singles[id.index()]
    }

    /// The set that allows any of `choices`, with each overloaded type replaced by what it stands for.
    pub fn any_of(&self, choices: &[ValueTypeByHwMode]) -> TypeSet {
        let entries = union_of(choices).into_iter().map(|(mode, bits)| (mode, self.expand(bits)));
        self.sets.intern(entries.collect(), choices.first().and_then(|first| first.address_space))
    }

    pub fn exactly(&self, ty: &ValueTypeByHwMode) -> TypeSet {
        match (ty.as_uniform(), ty.address_space) {
            (Some(&id), None) if !self.facts[id.index()].is_overloaded => self.single(id),
            _ => self.any_of(std::slice::from_ref(ty)),
        }
    }

    fn expand(&self, mut bits: TypeBits) -> TypeBits {
        if let Some(&(overload, meaning)) = self.overloads.iter().find(|(id, _)| bits.contains(*id)) {
            bits.retain(|id| id != overload);
            bits = bits | meaning;
        }
        bits
    }

    /// Whether a literal is a signed or an unsigned value of a type.
    pub fn fits(&self, value: i64, id: ValueTypeId) -> bool {
        let width = self.facts[id.index()].size;
        width == 0 || width >= 64 || value >> width == 0 || value >> (width - 1) == -1
    }
}

/// A choice's default type joins only the modes that earlier choices have listed, so their order counts.
fn union_of(choices: &[ValueTypeByHwMode]) -> BTreeMap<HwModeId, TypeBits> {
    let mut by_mode = BTreeMap::<HwModeId, TypeBits>::new();
    for choice in choices {
        for &(mode, _) in choice.entries() {
            by_mode.entry(mode).or_default();
        }
        for (&mode, bits) in &mut by_mode {
            choice.get(mode).into_iter().for_each(|&id| bits.insert(id));
        }
    }
    by_mode
}
