//! Interned types, and the lists of parent classes that record types come from.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_source::stored_id_type;

use super::{ClassId, Store};

stored_id_type! {
    /// A type. Equal types have equal ids.
    pub TypeId
}

stored_id_type! {
    /// A list of direct parent classes, in the order written.
    pub AncestryId
}

impl TypeId {
    pub const BIT: TypeId = TypeId(0);
    pub const INT: TypeId = TypeId(1);
    pub const STRING: TypeId = TypeId(2);
    pub const DAG: TypeId = TypeId(3);
    pub const ANY_RECORD: TypeId = TypeId(4);
}

impl AncestryId {
    pub const NONE: AncestryId = AncestryId(0);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeKind {
    Bit,
    Int,
    String,
    Dag,
    Bits(u32),
    List(TypeId),
    /// Derives from each of these, which are sorted by name.
    Record(Box<[ClassId]>),
}

#[derive(Serialize, Deserialize)]
pub struct Types {
    kinds: Vec<TypeKind>,
    by_kind: FxHashMap<TypeKind, TypeId>,
    ancestries: Vec<(Box<[ClassId]>, TypeId)>,
    longer_ancestry: FxHashMap<(AncestryId, ClassId), AncestryId>,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Types {
            kinds: Vec::new(),
            by_kind: FxHashMap::default(),
            ancestries: vec![(Box::default(), TypeId::ANY_RECORD)],
            longer_ancestry: FxHashMap::default(),
        };
        for kind in
            [TypeKind::Bit, TypeKind::Int, TypeKind::String, TypeKind::Dag, TypeKind::Record(Box::default())]
        {
            types.intern(kind);
        }
        for width in 0..=Self::READY_WIDTHS {
            types.intern(TypeKind::Bits(width));
        }
        types
    }
}

impl Types {
    /// `bits<0>` up to this width have fixed ids, so that making a vector needs no lookup.
    const READY_WIDTHS: u32 = 128;

    pub(super) fn freeze(&mut self) {
        (self.by_kind, self.longer_ancestry) = Default::default();
    }

    pub fn count(&self) -> usize {
        self.kinds.len()
    }

    fn intern(&mut self, kind: TypeKind) -> TypeId {
        *self.by_kind.entry(kind).or_insert_with_key(|kind| {
            self.kinds.push(kind.clone());
            TypeId::new(self.kinds.len() - 1)
        })
    }

    #[inline]
    pub fn kind(&self, ty: TypeId) -> &TypeKind {
        &self.kinds[ty.index()]
    }

    #[inline]
    pub fn bits(&mut self, width: u32) -> TypeId {
        if width <= Self::READY_WIDTHS {
            return TypeId(TypeId::ANY_RECORD.0 + 1 + width);
        }
        self.intern(TypeKind::Bits(width))
    }

    pub fn list(&mut self, element: TypeId) -> TypeId {
        self.intern(TypeKind::List(element))
    }

    #[inline]
    pub fn width(&self, ty: TypeId) -> Option<u32> {
        if let TypeKind::Bits(width) = self.kind(ty) { Some(*width) } else { None }
    }

    #[inline]
    pub fn element(&self, ty: TypeId) -> Option<TypeId> {
        if let TypeKind::List(element) = self.kind(ty) { Some(*element) } else { None }
    }

    #[inline]
    pub fn classes(&self, ty: TypeId) -> Option<&[ClassId]> {
        if let TypeKind::Record(classes) = self.kind(ty) { Some(classes) } else { None }
    }

    pub fn ancestry_count(&self) -> usize {
        self.ancestries.len()
    }

    #[inline]
    pub fn parents(&self, ancestry: AncestryId) -> &[ClassId] {
        &self.ancestries[ancestry.index()].0
    }

    #[inline]
    pub fn type_of(&self, ancestry: AncestryId) -> TypeId {
        self.ancestries[ancestry.index()].1
    }
}

impl Store {
    pub fn record_type(&mut self, mut classes: Vec<ClassId>) -> TypeId {
        classes.sort_by_key(|&class| self.class_name(class));
        self.types.intern(TypeKind::Record(classes.into()))
    }

    /// The type of the records that derive from `class`.
    pub fn class_type(&mut self, class: ClassId) -> TypeId {
        let ancestry = self.with_parent(AncestryId::NONE, class);
        self.types.type_of(ancestry)
    }

    pub fn with_parent(&mut self, ancestry: AncestryId, parent: ClassId) -> AncestryId {
        if let Some(&known) = self.types.longer_ancestry.get(&(ancestry, parent)) {
            return known;
        }
        let parents = [self.types.parents(ancestry), &[parent]].concat();
        let ty = self.record_type(parents.clone());
        let longer = AncestryId::new(self.types.ancestries.len());
        self.types.ancestries.push((parents.into(), ty));
        self.types.longer_ancestry.insert((ancestry, parent), longer);
        longer
    }

    /// Whether one of `classes` is `base` or derives from it.
    #[inline]
    pub fn any_derives(&self, classes: &[ClassId], base: ClassId) -> bool {
        classes.iter().any(|&class| self.class(class).lineage.binary_search(&base).is_ok())
    }

    /// Every ancestor, each after its own. One that is inherited along two paths comes twice.
    pub fn ancestors(&self, ancestry: AncestryId, out: &mut Vec<ClassId>) {
        for &parent in self.types.parents(ancestry) {
            self.ancestors(self.class(parent).parents, out);
            out.push(parent);
        }
    }

    /// Whether a value of type `ty` is, unchanged, a value of type `wanted`.
    #[inline]
    pub fn is_a(&self, ty: TypeId, wanted: TypeId) -> bool {
        ty == wanted || self.is_proper_subtype(ty, wanted)
    }

    fn is_proper_subtype(&self, ty: TypeId, wanted: TypeId) -> bool {
        match (self.types.kind(ty), self.types.kind(wanted)) {
            (TypeKind::Record(has), TypeKind::Record(needs)) => {
                needs.iter().all(|&base| self.any_derives(has, base))
            }
            (TypeKind::List(has), TypeKind::List(needs)) => self.is_a(*has, *needs),
            _ => false,
        }
    }

    /// Whether some values of type `ty` can become values of type `wanted`.
    pub fn converts_to(&self, ty: TypeId, wanted: TypeId) -> bool {
        use TypeKind::{Bit, Bits, Int, List};
        match (self.types.kind(ty), self.types.kind(wanted)) {
            (Bit | Bits(_), Int) | (Int, Bit | Bits(_)) | (Bit, Bits(1)) | (Bits(1), Bit) => true,
            (List(has), List(needs)) => self.converts_to(*has, *needs),
            _ => self.is_a(ty, wanted),
        }
    }

    /// The type as it is written in a description.
    pub fn type_name(&self, ty: TypeId) -> String {
        let mut name = String::new();
        super::Printer::new(self, &mut name).ty(ty);
        name
    }
}
