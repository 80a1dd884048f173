//! All register classes, declared and inferred, in the order of the generated enumeration.

use std::cmp::Reverse;
use std::ops::Index;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::inference::{Draft, Inferred, MAX_CLASSES, infer};
use super::{RegClassId, RegisterClass, RegisterId, SubRegIndexId};
use crate::Models;
use crate::value_types::ValueTypeByHwMode;

/// Ordered by size, then from most members to fewest, then by name. So a class precedes its proper subclasses.
pub struct RegisterClasses<'r> {
    all: Vec<RegisterClass<'r>>,
    by_def: FxHashMap<Record<'r>, RegClassId>,
    subs: Vec<FixedBitSet>,
    supers: Vec<Vec<RegClassId>>,
    with_sub_reg: Vec<Vec<(SubRegIndexId, RegClassId)>>,
    pub(super) creation_order: Vec<RegClassId>,
    /// (class of wholes, index, class of parts).
    pub(super) direct_projections: Vec<(RegClassId, SubRegIndexId, RegClassId)>,
}

impl<'r> RegisterClasses<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let registers = models.registers()?;
        let find = || {
            let (subs, declared) = (models.sub_registers()?, models.declared_classes()?);
            infer(registers, subs, declared, models.release()).ok_or_else(|| {
                let message = format!(
                    "the register classes overlap in so many ways that more than {MAX_CLASSES} are needed"
                );
                models.records().error(message).into()
            })
        };
        let Inferred { drafts, families, projections, falsely_overlapping } =
            models.remembered(("inferred classes", ()), find)?;
        let declared = models.declared_classes()?.all();
        require_distinct_names(&drafts, declared)?;
        for origin in falsely_overlapping {
            models.warn(Diagnostic::correction("artificial-overlap", declared[origin].def.map(Record::span)));
        }
        let mut order: Vec<usize> = (0..drafts.len()).collect();
        order.sort_by_key(|&at| {
            (declared[drafts[at].origin].default_size(), Reverse(drafts[at].len), &drafts[at].name)
        });
        let mut ids = vec![RegClassId::new(0); drafts.len()];
        for (position, &at) in order.iter().enumerate() {
            ids[at] = RegClassId::new(position);
        }

        let finish = |at: usize| {
            declared.get(at).cloned().unwrap_or_else(|| {
                let (draft, origin) = (&drafts[at], &declared[drafts[at].origin]);
                let members: Vec<_> =
                    draft.members.ones().map(|place| families[draft.family].registers[place]).collect();
                let mut member_set = FixedBitSet::with_capacity(registers.len());
                members.iter().for_each(|member| member_set.insert(member.index()));
                let (name, sizes, traits) =
                    (draft.name.clone().into(), origin.sizes.clone(), origin.traits.clone());
                RegisterClass {
                    name,
                    def: None,
                    members,
                    member_set,
                    orders: Vec::new(),
                    sizes,
                    artificial: draft.artificial,
                    traits,
                }
            })
        };
        let all: Vec<_> = order.iter().map(|&at| finish(at)).collect();
        let sorted: Vec<&Draft> = order.iter().map(|&at| &drafts[at]).collect();
        let renumbered =
            |draft: &&Draft| draft.with_sub_reg.iter().map(|&(index, class)| (index, ids[class])).collect();
        let mut classes = RegisterClasses {
            by_def: declared.iter().zip(&ids).filter_map(|(class, &id)| Some((class.def?, id))).collect(),
            subs: find_sub_classes(&all, &sorted),
            supers: vec![Vec::new(); all.len()],
            with_sub_reg: sorted.iter().map(renumbered).collect(),
            direct_projections: projections
                .iter()
                .map(|each| (ids[each.whole], each.index, ids[each.part]))
                .collect(),
            creation_order: ids,
            all,
        };
        for (class, subs) in classes.subs.iter().enumerate() {
            subs.ones()
                .filter(|&sub| sub != class)
                .for_each(|sub| classes.supers[sub].push(RegClassId::new(class)));
        }
        for (id, draft) in classes.ids().zip(sorted) {
            if classes[id].def.is_none() {
                classes.inherit(id, classes.creation_order[draft.origin]);
            }
        }
        Ok(classes)
    }

    /// An inferred class takes after its nearest allocatable superclass, or else its nearest.
    fn inherit(&mut self, id: RegClassId, origin: RegClassId) {
        let mut supers = self.supers[id.index()]
            .iter()
            .rev()
            .map(|&each| &self[each])
            .filter(|each| !each.orders.is_empty());
        let parent = supers
            .clone()
            .find(|each| each.traits.allocatable)
            .or_else(|| supers.next())
            .unwrap_or(&self[origin]);
        let class = &self[id];
        let ours =
            |order: &Vec<RegisterId>| order.iter().copied().filter(|&each| class.contains(each)).collect();
        let (orders, traits) = (parent.orders.iter().map(ours).collect(), parent.traits.clone());
        let class = &mut self.all[id.index()];
        (class.orders, class.traits) = (orders, traits);
    }

    pub fn all(&self) -> &[RegisterClass<'r>] {
        &self.all
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = RegClassId> + Clone + use<> {
        (0..self.all.len()).map(RegClassId::new)
    }

    /// The namespace of the first class.
    pub fn namespace(&self) -> &'r str {
        self.all[0].traits.namespace
    }

    pub fn id(&self, def: Record<'r>) -> Option<RegClassId> {
        self.by_def.get(&def).copied()
    }

    /// As [`id`](Self::id), with an error at `user` if `def` is not a plain register class.
    pub fn require(&self, def: Record<'r>, user: Record<'r>) -> Result<RegClassId> {
        self.id(def).ok_or_else(|| super::declared::not_a_class(def, user))
    }

    /// By [`RegClassId::index`]. It includes the class itself.
    pub fn sub_classes(&self, class: RegClassId) -> &FixedBitSet {
        &self.subs[class.index()]
    }

    /// True also if they are the same.
    pub fn has_sub_class(&self, class: RegClassId, sub: RegClassId) -> bool {
        self.subs[class.index()].contains(sub.index())
    }

    /// In ascending order, without the class itself.
    pub fn super_classes(&self, class: RegClassId) -> &[RegClassId] {
        &self.supers[class.index()]
    }

    /// For each index that some member has, in ascending order, the class of those members.
    pub fn sub_classes_by_index(&self, class: RegClassId) -> &[(SubRegIndexId, RegClassId)] {
        &self.with_sub_reg[class.index()]
    }

    /// The class of the members that have a sub-register at `index`.
    pub fn sub_class_with_sub_reg(&self, class: RegClassId, index: SubRegIndexId) -> Option<RegClassId> {
        let entries = self.sub_classes_by_index(class);
        entries.binary_search_by_key(&index, |entry| entry.0).ok().map(|at| entries[at].1)
    }

    pub fn containing(&self, register: RegisterId) -> impl Iterator<Item = RegClassId> {
        self.ids().filter(move |&class| self[class].contains(register))
    }

    /// The widest class that holds a register, if all that hold it have the same types and are nested.
    pub fn widest_class_of(&self, register: RegisterId) -> Option<RegClassId> {
        let mut holders = self.containing(register);
        let first = holders.next()?;
        holders.try_fold(first, |widest, class| match self[class].types() == self[widest].types() {
            true if self.has_sub_class(class, widest) => Some(class),
            true if self.has_sub_class(widest, class) => Some(widest),
            _ => None,
        })
    }

    /// The narrowest class that holds a register and, if one is given, [has](RegisterClass::has_type) the type.
    pub fn narrowest_class_of(
        &self,
        register: RegisterId,
        holding: Option<&ValueTypeByHwMode>,
    ) -> Option<RegClassId> {
        let holders = self
            .containing(register)
            .filter(|&class| holding.is_none_or(|wanted| self[class].has_type(wanted)));
        holders.reduce(|best, class| if self.has_sub_class(best, class) { class } else { best })
    }

    /// The largest class that lists the type and whose members all have a sub-register at `index`.
    pub fn largest_class_with_sub_reg(
        &self,
        holding: &ValueTypeByHwMode,
        index: SubRegIndexId,
        must_be_allocatable: bool,
    ) -> Option<RegClassId> {
        self.ids()
            .filter_map(|class| self.sub_class_with_sub_reg(class, index))
            .filter(|&class| {
                (self[class].traits.allocatable || !must_be_allocatable)
                    && self[class].types().contains(holding)
            })
            .min_by_key(|&class| (Reverse(self[class].members.len()), &self[class].name))
    }
}

impl<'r> Index<RegClassId> for RegisterClasses<'r> {
    type Output = RegisterClass<'r>;

    #[inline]
    fn index(&self, id: RegClassId) -> &RegisterClass<'r> {
        &self.all[id.index()]
    }
}

/// An inferred class is named after what it was made from, and that can spell another class's name.
fn require_distinct_names(drafts: &[Draft], declared: &[RegisterClass]) -> Result<()> {
    let mut first_named = FxHashMap::default();
    for (at, draft) in drafts.iter().enumerate() {
        let Some(first) = first_named.insert(&*draft.name, at) else { continue };
        let (name, origin) = (&draft.name, &declared[draft.origin]);
        let other = if first < declared.len() { "a declared class" } else { "another with other members" };
        let message =
            format!("a class inferred from `{}` would be named `{name}`, as {other} is", origin.name);
        let error = Diagnostic::error(origin.def.map(Record::span), message);
        return Err(match declared.get(first).and_then(|class| class.def) {
            Some(def) => error.note(def.span(), "rename this class"),
            None => {
                let advice =
                    "declare a class with the members of one of the two, and it is no longer inferred";
                error.note(None, advice)
            }
        }
        .into());
    }
    Ok(())
}

fn find_sub_classes(all: &[RegisterClass], drafts: &[&Draft]) -> Vec<FixedBitSet> {
    let includes = |class: usize, sub: usize| {
        let (ours, theirs) = (drafts[class], drafts[sub]);
        (theirs.len == 0 || ours.family == theirs.family && theirs.members.is_subset(&ours.members))
            && all[class].default_size().accepts(all[sub].default_size())
    };
    let mut families: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    let mut subs = vec![FixedBitSet::new(); all.len()];
    for class in (0..all.len()).rev() {
        let mut found = FixedBitSet::with_capacity(all.len());
        found.insert(class);
        if !all[class].artificial {
            // Family 0 holds the empty classes.
            for &later in [drafts[class].family, 0]
                .iter()
                .filter_map(|family| families.get(family))
                .flat_map(|list| list.iter().rev())
            {
                if !found.contains(later) && includes(class, later) {
                    found.union_with(&subs[later]);
                }
            }
            // Of the earlier classes with the same members, only the adjacent ones count.
            found.extend((0..class).rev().take_while(|&earlier| includes(class, earlier)));
        }
        subs[class] = found;
        families.entry(drafts[class].family).or_default().push(class);
    }
    subs
}
