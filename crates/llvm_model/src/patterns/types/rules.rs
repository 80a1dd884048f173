//! The rules that narrow type sets. Each is a pure function of two sets, so its results are cached.

use rustc_hash::FxHashMap;

use super::bits::{TypeBits, modes_in};
use super::set::{Entries, TypeSet};
use super::universe::{Universe, Wildcard};
use crate::hw_modes::HwModeId;
use crate::value_types::{ValueType, ValueTypeId};

/// What must hold of a first set and, for most, a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The first is among the second, which stays as it is.
    Within,
    Integer,
    Float,
    Vector,
    /// Keeps the lowest type.
    Arbitrary,
    Smaller,
    /// The second is the element type of the first.
    HasElement,
    /// The second is a shorter vector of the first's elements.
    HasPart,
    SameCount,
    SameSize,
}

#[derive(Default)]
pub struct RuleCache(FxHashMap<u64, (TypeSet, TypeSet)>);

impl RuleCache {
    /// The two sets, narrowed.
    #[inline]
    pub fn apply(
        &mut self,
        universe: &Universe,
        rule: Rule,
        first: TypeSet,
        second: TypeSet,
    ) -> (TypeSet, TypeSet) {
        if rule == Rule::Within {
            if second.is_unknown() || first.means(second) {
                return (first, second);
            } else if first.is_unknown() {
                return (second, second);
            }
        }
        let key = (rule as u64) << 60 | u64::from(first.id()) << 30 | u64::from(second.id());
        match self.0.get(&key) {
            Some(&known) => known,
            None => *self.0.entry(key).or_insert(universe.apply(rule, first, second)),
        }
    }
}

impl Universe<'_> {
    #[cold]
    fn apply(&self, rule: Rule, first: TypeSet, second: TypeSet) -> (TypeSet, TypeSet) {
        let sets = &self.sets;
        let or_legal = |set: TypeSet, start: TypeBits| {
            if set.is_unknown() { sets.uniform(self.legal & start) } else { set }
        };
        let only = |group: TypeBits| (sets.map(or_legal(first, group), |bits| bits & group), second);
        let (any, vector, scalar) = (self.legal, self.vectors, self.legal - self.vectors);
        let (starts, narrow): (_, fn(&Self, &mut TypeBits, &mut TypeBits)) = match rule {
            Rule::Within => return (self.within(first, second), second),
            Rule::Integer => return only(self.integers),
            Rule::Float => return only(self.floats),
            Rule::Vector => return only(self.vectors),
            Rule::Arbitrary => return (sets.map(first, |bits| bits.iter().take(1).collect()), second),
            Rule::Smaller => ((any, any), Self::smaller),
            Rule::HasElement => ((vector, scalar), Self::has_element),
            Rule::HasPart => ((vector, vector), Self::has_part),
            Rule::SameCount => ((any, any), Self::same_count),
            Rule::SameSize => ((any, any), Self::same_size),
        };
        let (first, second) = (or_legal(first, starts.0), or_legal(second, starts.1));
        let (first_entries, second_entries): (Entries, Entries) =
            modes_in(sets[first].listed_modes | sets[second].listed_modes)
                .map(|mode| {
                    let (mut a, mut b) = (sets[first].in_mode(mode), sets[second].in_mode(mode));
                    narrow(self, &mut a, &mut b);
                    ((mode, a), (mode, b))
                })
                .unzip();
        (sets.with_entries(first, first_entries), sets.with_entries(second, second_entries))
    }

    fn within(&self, set: TypeSet, limit: TypeSet) -> TypeSet {
        let (own, limit) = (&self.sets[set], &self.sets[limit]);
        let has_default = own.listed_modes & 1 << HwModeId::DEFAULT.index() != 0;
        let modes = own.listed_modes | if has_default { limit.listed_modes } else { 0 };
        let narrowed =
            modes_in(modes).map(|mode| (mode, self.intersect(own.in_mode(mode), limit.in_mode(mode))));
        self.sets.with_entries(set, narrowed.collect())
    }

    /// A plain intersection, but for the stand-ins: one matches any type of its family, and yields to the
    /// other side when that leaves just one.
    fn intersect(&self, bits: TypeBits, limit: TypeBits) -> TypeBits {
        let mut common = bits & limit;
        for Wildcard { stand_in, family } in self.wildcards {
            let candidates = match (bits.meets(stand_in), limit.meets(stand_in)) {
                (false, true) => (bits - limit) & family,
                (true, false) => (limit - bits) & family,
                _ => continue,
            };
            common = common | if candidates.len() < 2 { candidates } else { stand_in };
        }
        common
    }

    fn of(&self, id: ValueTypeId) -> &ValueType<'_> {
        &self.facts[id.index()]
    }

    fn smaller(&self, small: &mut TypeBits, big: &mut TypeBits) {
        let shared =
            [self.integers, self.floats].into_iter().find(|&kind| small.meets(kind) && big.meets(kind));
        let mut allowed = shared.unwrap_or_default();
        if !small.meets(allowed & self.vectors) || !big.meets(allowed & self.vectors) {
            allowed = allowed - self.vectors;
        }
        (*small, *big) = (*small & allowed, *big & allowed);

        // Fixed and scalable vectors do not compare; within a kind, the element's size counts first.
        let size = |id: ValueTypeId| {
            let ty = self.of(id);
            (ty.is_scalable, ty.element.map_or(ty.size, |element| self.of(element).size), ty.size)
        };
        for shape in [allowed - self.vectors, self.vectors] {
            let at_most = |a: (bool, u64, u64), b: (bool, u64, u64)| a.0 == b.0 && a <= b;
            if let Some(least) = (*small & shape).iter().map(size).min() {
                big.retain(|id| !(shape.contains(id) && at_most(size(id), least)));
            }
            if let Some(greatest) = (*big & shape).iter().map(size).max() {
                small.retain(|id| !(shape.contains(id) && at_most(greatest, size(id))));
            }
        }
    }

    fn has_element(&self, vector: &mut TypeBits, element: &mut TypeBits) {
        vector.retain(|id| self.of(id).element.is_some_and(|its| element.contains(its)));
        *element = vector.iter().filter_map(|id| self.of(id).element).collect();
    }

    fn has_part(&self, whole: &mut TypeBits, part: &mut TypeBits) {
        let is_part = |part: ValueTypeId, whole: ValueTypeId| {
            let (part, whole) = (self.of(part), self.of(whole));
            part.is_vector
                && (part.element, part.is_scalable) == (whole.element, whole.is_scalable)
                && part.element_count < whole.element_count
        };
        part.retain(|part| whole.iter().any(|whole| is_part(part, whole)));
        whole.retain(|whole| part.iter().any(|part| is_part(part, whole)));
    }

    fn same_count(&self, first: &mut TypeBits, second: &mut TypeBits) {
        self.agree(first, second, |ty| (ty.is_vector && ty.is_scalable, ty.element_count.into()));
    }

    fn same_size(&self, first: &mut TypeBits, second: &mut TypeBits) {
        self.agree(first, second, |ty| {
            (ty.is_scalable || ty.is_riscv_tuple || ty.name == "aarch64svcount", ty.size)
        });
    }

    fn agree(&self, first: &mut TypeBits, second: &mut TypeBits, measure: fn(&ValueType) -> (bool, u64)) {
        let measures = |bits: TypeBits| bits.iter().map(|id| measure(self.of(id))).collect::<Vec<_>>();
        let (of_first, of_second) = (measures(*first), measures(*second));
        first.retain(|id| of_second.contains(&measure(self.of(id))));
        second.retain(|id| of_first.contains(&measure(self.of(id))));
    }
}
