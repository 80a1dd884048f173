//! Handles to classes and types.

use std::fmt;

use td_source::Span;

use crate::store::{ClassId, TypeId, TypeKind};
use crate::{FieldValue, Record, Records, Value};

#[derive(Clone, Copy)]
pub struct Class<'r> {
    pub(crate) records: &'r Records,
    pub(crate) id: ClassId,
}

impl<'r> Class<'r> {
    pub fn id(self) -> ClassId {
        self.id
    }

    pub fn name(self) -> &'r str {
        self.records.store.class_name(self.id)
    }

    pub fn span(self) -> Span {
        self.records.store.class(self.id).span
    }

    /// The declarations before the one at [`span`](Self::span).
    pub fn forward_declarations(self) -> &'r [Span] {
        &self.records.store.class(self.id).forward_declarations
    }

    /// The defs that derive from it, in [`compare_numeric`](crate::compare_numeric) order of their names.
    pub fn defs(self) -> Vec<Record<'r>> {
        self.records.instances(self.id).iter().map(|&id| self.records.record(id)).collect()
    }

    /// The direct parents, in the order written.
    pub fn parents(self) -> impl Iterator<Item = Class<'r>> {
        let Class { records, id } = self;
        records
            .store
            .types
            .parents(records.store.class(id).parents)
            .iter()
            .map(move |&id| Class { records, id })
    }

    /// Whether this is `base` or derives from it.
    pub fn is_a(self, base: Class) -> bool {
        self.records.store.any_derives(&[self.id], base.id)
    }

    /// The fields with their unresolved values, in order.
    pub fn fields(self) -> impl Iterator<Item = FieldValue<'r>> {
        let class = self.records.store.class(self.id);
        FieldValue::all(self.records, class.layout, &class.values)
    }

    pub fn get(self, field: &str) -> Option<Value<'r>> {
        self.fields().find(|its| its.name == field).map(|field| field.value)
    }
}

impl fmt::Display for Class<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Copy)]
#[doc(alias = "RecTy")]
pub struct Type<'r> {
    pub(crate) records: &'r Records,
    pub(crate) id: TypeId,
}

impl<'r> Type<'r> {
    pub fn id(self) -> TypeId {
        self.id
    }

    pub fn kind(self) -> &'r TypeKind {
        self.records.store.types.kind(self.id)
    }

    /// The N of `bits<N>`.
    pub fn width(self) -> Option<usize> {
        self.records.store.types.width(self.id).map(|width| width as usize)
    }

    /// The T of `list<T>`.
    pub fn element(self) -> Option<Type<'r>> {
        self.records.store.types.element(self.id).map(|id| Type { id, ..self })
    }

    pub fn converts_to(self, wanted: Type) -> bool {
        self.records.store.converts_to(self.id, wanted.id)
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.records.store.type_name(self.id))
    }
}
