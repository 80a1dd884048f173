//! A handle to a def, with typed access to its fields.

use std::fmt;

use td_source::{Diagnostic, Error, Result, Severity, Span, Subject, Symbol};

use crate::store::{Event, LayoutId, RecordData, RecordId, ValueId};
use crate::{Bits, Class, Dag, List, Records, Type, Value};

pub(crate) const VERSION_NOTE: &str =
    "a description for another release of LLVM may differ here; `--llvm=N` chooses the release";

/// A field's name, interned by [`Records::field`]. Reading through it skips hashing the name.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub(crate) symbol: Option<Symbol>,
    pub(crate) name: &'static str,
}

/// A field's name: a `&str` or a [`Field`].
pub trait FieldKey: Copy {
    fn symbol(self, records: &Records) -> Option<Symbol>;
    fn name(&self) -> &str;
}

impl FieldKey for Field {
    #[inline]
    fn symbol(self, _: &Records) -> Option<Symbol> {
        self.symbol
    }

    fn name(&self) -> &str {
        self.name
    }
}

impl FieldKey for &str {
    #[inline]
    fn symbol(self, records: &Records) -> Option<Symbol> {
        records.store.symbols.lookup(self)
    }

    fn name(&self) -> &str {
        self
    }
}

#[derive(Clone, Copy)]
#[doc(alias = "RecordVal")]
pub struct FieldValue<'r> {
    pub name: &'r str,
    pub ty: Type<'r>,
    pub value: Value<'r>,
    /// Declared with `field`.
    pub may_stay_open: bool,
}

impl<'r> FieldValue<'r> {
    pub(crate) fn all(
        records: &'r Records,
        layout: LayoutId,
        values: &'r [ValueId],
    ) -> impl Iterator<Item = Self> {
        records.store.layouts.fields(layout).iter().zip(values).map(move |(field, &value)| FieldValue {
            name: records.store.symbols.get(field.name),
            ty: Type { records, id: field.ty },
            value: records.value(value),
            may_stay_open: field.may_stay_open,
        })
    }
}

/// A def. It displays as its name, and has no `Ord`: sort by name or by [`serial`](Self::serial).
#[derive(Clone, Copy)]
pub struct Record<'r> {
    pub(crate) records: &'r Records,
    pub(crate) id: RecordId,
}

impl<'r> Record<'r> {
    #[inline]
    fn data(self) -> &'r RecordData {
        self.records.store.record(self.id)
    }

    #[inline]
    pub fn id(self) -> RecordId {
        self.id
    }

    #[inline]
    pub fn records(self) -> &'r Records {
        self.records
    }

    #[inline]
    pub fn name(self) -> &'r str {
        self.records.store.symbols.get(self.data().name)
    }

    /// Rises with the order of creation.
    #[inline]
    pub fn serial(self) -> u32 {
        self.data().serial
    }

    pub fn is_anonymous(self) -> bool {
        self.data().anonymous
    }

    pub fn to_value(self) -> Value<'r> {
        self.records.value(ValueId::def(self.id))
    }

    /// Whether it derives from the class of that name. In a loop, prefer [`is`](Self::is).
    pub fn is_a(self, class: &str) -> bool {
        self.is(self.records.class(class))
    }

    /// Whether it derives from `class`; false for `None`.
    #[inline]
    pub fn is(self, class: impl Into<Option<Class<'r>>>) -> bool {
        let store = &self.records.store;
        class
            .into()
            .is_some_and(|class| store.any_derives(store.types.parents(self.data().parents), class.id))
    }

    /// The direct parents, in the order written.
    pub fn parents(self) -> impl Iterator<Item = Class<'r>> {
        let records = self.records;
        records.store.types.parents(self.data().parents).iter().map(move |&id| Class { records, id })
    }

    /// Every ancestor, each after its own. One that is inherited along two paths comes twice.
    pub fn ancestors(self) -> Vec<Class<'r>> {
        let mut ids = Vec::new();
        self.records.store.ancestors(self.data().parents, &mut ids);
        ids.into_iter().map(|id| Class { records: self.records, id }).collect()
    }

    /// The `def`.
    pub fn span(self) -> Span {
        self.records.store.history.origin(self.data().history)
    }

    /// The `def`, then each `defm` that llvm-tblgen lists for it, innermost first.
    pub fn spans(self) -> Vec<Span> {
        let steps = self.records.store.history.walk(self.data().history);
        let listed = steps.filter(|step| matches!(step.event, Event::Begin | Event::Defm(_)));
        let mut spans: Vec<Span> = listed.map(|step| step.span).collect();
        spans.reverse();
        spans
    }

    /// The declaration or `let` that last set a field, which may be in a parent class.
    pub fn field_span(self, field: impl FieldKey) -> Option<Span> {
        self.records.store.last_assignment(self.data().history, field.symbol(self.records)?)
    }

    /// A diagnostic at `span`, followed by the chain of `defm`s that made this record.
    pub fn diagnostic_at(self, severity: Severity, span: Span, message: impl Into<String>) -> Diagnostic {
        let subject = self.is_anonymous().then(|| Box::new(Subject::Anonymous(self.id.0)));
        let diagnostic = Diagnostic { subject, ..Diagnostic::new(severity, span, message) };
        self.records.store.with_defm_chain(diagnostic, self.data().history)
    }

    /// An error at the `def`, followed by the chain of `defm`s that made it.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        self.diagnostic_at(Severity::Error, self.span(), message)
    }

    pub fn warning(self, message: impl Into<String>) -> Diagnostic {
        self.diagnostic_at(Severity::Warning, self.span(), message)
    }

    /// An error at the `def`, with a note at the place that set `field`.
    pub fn field_error(self, field: impl FieldKey, message: impl Into<String>) -> Diagnostic {
        match self.field_span(field) {
            Some(span) => self.error(message).note(span, format!("`{}` is set here", field.name())),
            None => self.error(message),
        }
    }

    /// All fields, in the order of declaration.
    pub fn fields(self) -> impl Iterator<Item = FieldValue<'r>> {
        FieldValue::all(self.records, self.data().layout, self.records.store.row(self.id))
    }

    /// A field with its position in [`fields`](Self::fields).
    pub fn field_entry(self, field: impl FieldKey) -> Option<(usize, FieldValue<'r>)> {
        let (records, layout) = (self.records, self.data().layout);
        let slot = records.store.layouts.slot(layout, field.symbol(records)?)?;
        let declared = records.store.layouts.fields(layout)[slot];
        let (name, ty) = (records.store.symbols.get(declared.name), Type { records, id: declared.ty });
        Some((slot, FieldValue { name, ty, value: self.get(field)?, may_stay_open: declared.may_stay_open }))
    }

    /// Records with the same number declare the same fields in the same order.
    pub fn layout_number(self) -> u32 {
        self.data().layout.0
    }

    /// The value of a field, if the record has it.
    #[inline]
    pub fn get(self, field: impl FieldKey) -> Option<Value<'r>> {
        self.records.store.field(self.id, field.symbol(self.records)?).map(|id| self.records.value(id))
    }

    /// The value of a field, if the record has it and it is not `?`.
    #[inline]
    pub fn get_set(self, field: impl FieldKey) -> Option<Value<'r>> {
        self.get(field).filter(|value| !value.is_unset())
    }

    /// The declared type of a field, if the record has it.
    pub fn field_type(self, field: impl FieldKey) -> Option<Type<'r>> {
        let (layouts, layout) = (&self.records.store.layouts, self.data().layout);
        let slot = layouts.slot(layout, field.symbol(self.records)?)?;
        Some(Type { records: self.records, id: layouts.fields(layout)[slot].ty })
    }

    /// The value of a field that the record must have.
    #[inline]
    pub fn value(self, field: impl FieldKey) -> Result<Value<'r>> {
        self.get(field).ok_or_else(|| self.missing(field.name()))
    }

    #[cold]
    fn missing(self, field: &str) -> Error {
        self.error(format!("`{self}` has no field `{field}`, which this action needs"))
            .note(None, VERSION_NOTE)
            .into()
    }

    #[cold]
    fn mistyped(self, field: &str, wanted: &str, value: Value) -> Error {
        let found = if value.is_unset() { "not set".into() } else { format!("`{}`", value.brief()) };
        self.field_error(field, format!("`{field}` of `{self}` must be {wanted}, but it is {found}")).into()
    }

    #[inline]
    fn typed<T>(
        self,
        field: impl FieldKey,
        wanted: &str,
        read: impl FnOnce(Value<'r>) -> Option<T>,
    ) -> Result<T> {
        let value = self.value(field)?;
        read(value).ok_or_else(|| self.mistyped(field.name(), wanted, value))
    }

    #[inline]
    fn optional<T>(
        self,
        field: impl FieldKey,
        wanted: &str,
        read: impl FnOnce(Value<'r>) -> Option<T>,
    ) -> Result<Option<T>> {
        let read = |value: Value<'r>| read(value).ok_or_else(|| self.mistyped(field.name(), wanted, value));
        self.get_set(field).map(read).transpose()
    }

    #[inline]
    pub fn bit(self, field: impl FieldKey) -> Result<bool> {
        self.typed(field, "a bit", Value::as_bit)
    }

    /// An `int`. Known bits count too.
    #[inline]
    pub fn int(self, field: impl FieldKey) -> Result<i64> {
        self.typed(field, "an integer", Value::to_int)
    }

    /// A `string` or `code`.
    #[inline]
    pub fn string(self, field: impl FieldKey) -> Result<&'r str> {
        self.typed(field, "a string", Value::as_str)
    }

    #[inline]
    pub fn def(self, field: impl FieldKey) -> Result<Record<'r>> {
        self.typed(field, "a record", Value::as_def)
    }

    #[inline]
    pub fn dag(self, field: impl FieldKey) -> Result<Dag<'r>> {
        self.typed(field, "a dag", Value::as_dag)
    }

    #[inline]
    pub fn bits(self, field: impl FieldKey) -> Result<Bits<'r>> {
        self.typed(field, "bits", Value::as_bits)
    }

    #[inline]
    pub fn list(self, field: impl FieldKey) -> Result<List<'r>> {
        self.typed(field, "a list", Value::as_list)
    }

    pub fn defs(self, field: impl FieldKey) -> Result<Vec<Record<'r>>> {
        self.typed(field, "a list of records", |value| value.as_list()?.iter().map(Value::as_def).collect())
    }

    pub fn ints(self, field: impl FieldKey) -> Result<Vec<i64>> {
        self.typed(field, "a list of integers", |value| value.as_list()?.iter().map(Value::to_int).collect())
    }

    pub fn strings(self, field: impl FieldKey) -> Result<Vec<&'r str>> {
        self.typed(field, "a list of strings", |value| value.as_list()?.iter().map(Value::as_str).collect())
    }

    /// `None` if the field is missing or `?`; so too the other `optional_` readers.
    #[inline]
    pub fn optional_bit(self, field: impl FieldKey) -> Result<Option<bool>> {
        self.optional(field, "a bit", Value::as_bit)
    }

    #[inline]
    pub fn optional_int(self, field: impl FieldKey) -> Result<Option<i64>> {
        self.optional(field, "an integer", Value::to_int)
    }

    #[inline]
    pub fn optional_string(self, field: impl FieldKey) -> Result<Option<&'r str>> {
        self.optional(field, "a string", Value::as_str)
    }

    #[inline]
    pub fn optional_def(self, field: impl FieldKey) -> Result<Option<Record<'r>>> {
        self.optional(field, "a record", Value::as_def)
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}
