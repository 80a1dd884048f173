//! A whole evaluated description.

use td_source::{Diagnostic, File, Result, SourceMap};

use crate::instances::{ClassIndex, Instances};
use crate::store::{AncestryId, ClassId, RecordId, Store, ValueId};
use crate::{Class, Field, Record, Value, compare_numeric};

#[doc(alias = "RecordKeeper")]
pub struct Records {
    pub(crate) store: Store,
    sources: SourceMap,
    instances: Instances,
}

impl Records {
    pub fn new(mut store: Store, sources: SourceMap) -> Self {
        store.freeze();
        Records { instances: Instances::new(&store, None), store, sources }
    }

    /// From what [`to_stored`](Self::to_stored) gave.
    pub fn from_stored((store, index): (Store, ClassIndex), sources: SourceMap) -> Self {
        Records { instances: Instances::new(&store, Some(index)), store, sources }
    }

    pub fn to_stored(&self) -> (&Store, &ClassIndex) {
        (&self.store, self.instances.index(&self.store))
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    /// The path of the main input, as it was given.
    pub fn input_path(&self) -> &str {
        self.sources.files().first().map_or("", File::path)
    }

    /// The same without its folder.
    pub fn input_name(&self) -> &str {
        self.sources.files().first().map_or("", File::name)
    }

    /// Interns a field's name, for reading it from many records. No record need have the field.
    pub fn field(&self, name: &'static str) -> Field {
        Field { symbol: self.store.symbols.lookup(name), name }
    }

    #[inline]
    pub fn record(&self, id: RecordId) -> Record<'_> {
        Record { records: self, id }
    }

    #[inline]
    pub fn value(&self, id: ValueId) -> Value<'_> {
        Value { records: self, id }
    }

    /// One more than the largest [`RecordId`], for sizing a side table.
    pub fn id_limit(&self) -> usize {
        self.store.records.len()
    }

    pub fn def(&self, name: &str) -> Option<Record<'_>> {
        self.store.def(self.store.symbols.lookup(name)?).map(|id| self.record(id))
    }

    /// A def that the description must have.
    pub fn require_def(&self, name: &str) -> Result<Record<'_>> {
        self.def(name).ok_or_else(|| self.missing("def", name).into())
    }

    pub fn class(&self, name: &str) -> Option<Class<'_>> {
        let id = *self.store.class_by_name.get(&self.store.symbols.lookup(name)?)?;
        Some(Class { records: self, id })
    }

    /// A class that the description must have.
    pub fn require_class(&self, name: &str) -> Result<Class<'_>> {
        self.class(name).ok_or_else(|| self.missing("class", name).into())
    }

    fn missing(&self, kind: &str, name: &str) -> Diagnostic {
        self.error(format!("this action needs the {kind} `{name}`, which the description does not have"))
            .note(None, crate::record::VERSION_NOTE)
    }

    /// An error about the description as a whole, placed at the start of the main input.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.sources.files().first().map(|_| td_source::Span::default()), message)
    }

    /// A top-level `defvar` or `defset`, or a def.
    pub fn global(&self, name: &str) -> Option<Value<'_>> {
        let variable = || self.globals().find(|(its_name, _)| *its_name == name).map(|(_, value)| value);
        self.def(name).map(Record::to_value).or_else(variable)
    }

    /// The top-level `defvar`s and `defset`s, in the order of definition.
    pub fn globals(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        self.store.globals.iter().map(|&(name, value)| (self.store.symbols.get(name), self.value(value)))
    }

    /// Every def, in no particular order (but the same in every run).
    pub fn unsorted_defs(&self) -> impl Iterator<Item = Record<'_>> {
        let listed = self.store.records.iter().enumerate().filter(|(_, record)| record.listed);
        listed.map(|(index, _)| self.record(RecordId::new(index)))
    }

    /// Every def, in the byte order of their names.
    pub fn defs(&self) -> Vec<Record<'_>> {
        let mut defs: Vec<Record> = self.unsorted_defs().collect();
        defs.sort_by_cached_key(|def| td_source::text::to_bytes(def.name()));
        defs
    }

    /// Every class, in the byte order of their names.
    pub fn classes(&self) -> Vec<Class<'_>> {
        let ids = (0..self.store.classes.len()).map(ClassId::new);
        let mut classes: Vec<Class> = ids.map(|id| Class { records: self, id }).collect();
        classes.sort_unstable_by_key(|class| class.name());
        classes
    }

    /// The defs that derive from a class which must exist, in [`compare_numeric`] order of their names.
    pub fn defs_of(&self, class: &str) -> Result<Vec<Record<'_>>> {
        Ok(self.require_class(class)?.defs())
    }

    /// As [`defs_of`](Self::defs_of), but empty if there is no such class.
    pub fn defs_of_optional(&self, class: &str) -> Vec<Record<'_>> {
        self.class(class).map_or_else(Vec::new, Class::defs)
    }

    pub(crate) fn instances(&self, class: ClassId) -> &[RecordId] {
        self.instances.of(&self.store, class)
    }
}

impl Store {
    /// The defs that derive from `class` and have a `wanted` name, in [`compare_numeric`] order.
    pub fn instances(&self, class: ClassId, wanted: impl Fn(&str) -> bool) -> Vec<RecordId> {
        let ancestries = (0..self.types.ancestry_count()).map(AncestryId::new);
        let derives: Vec<bool> =
            ancestries.map(|id| self.any_derives(self.types.parents(id), class)).collect();
        let mut found: Vec<(&str, RecordId)> = (self.records.iter().enumerate())
            .filter(|(_, record)| record.listed && derives[record.parents.index()])
            .map(|(index, record)| (self.symbols.get(record.name), RecordId::new(index)))
            .filter(|(name, _)| wanted(name))
            .collect();
        found.sort_by(|a, b| compare_numeric(a.0, b.0));
        found.into_iter().map(|(_, id)| id).collect()
    }
}
