//! One def.

use std::borrow::Cow;
use std::fmt;

use itertools::Itertools;
use td_source::text::lossy;

use crate::public::{Bits, Dag, Error, List, Place, Records, Result, Value};

/// A def. It displays as its name, and compares by identity within one description.
///
/// The typed readers fail with a located error if the field is missing, is `?`, or has another type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Record<'a>(pub(crate) td_records::Record<'a>);

/// For a holder that cannot borrow.
pub fn record_number(record: Record) -> usize {
    record.0.id().index()
}

/// The record with a [`record_number`].
pub fn record_at(records: Records<'_>, number: usize) -> Record<'_> {
    Record(records.inner().record(td_records::RecordId::new(number)))
}

impl<'a> Record<'a> {
    fn checked<T>(self, result: td_source::Result<T>) -> Result<T> {
        result.map_err(Error::in_records(self.0.records()))
    }

    /// `anonymous_N` if the description gives it none.
    pub fn name(self) -> Cow<'a, str> {
        lossy(self.0.name())
    }

    /// Whether the description gives it no name.
    pub fn is_anonymous(self) -> bool {
        self.0.is_anonymous()
    }

    /// Whether it derives from a class, directly or not.
    pub fn is_a(self, class: &str) -> bool {
        self.0.is_a(class)
    }

    /// Every class that it derives from, each after its own parents.
    pub fn classes(self) -> Vec<&'a str> {
        self.0.ancestors().into_iter().map(|class| class.name()).unique().collect()
    }

    /// Its `def`.
    pub fn place(self) -> Place {
        Place::of(self.0.records().sources(), self.0.span())
    }

    /// The declaration or `let` that last set a field.
    pub fn place_of(self, field: &str) -> Option<Place> {
        Some(Place::of(self.0.records().sources(), self.0.field_span(field)?))
    }

    /// A field's type as it is written, such as `bits<32>`.
    pub fn type_of(self, field: &str) -> Option<String> {
        Some(self.0.field_type(field)?.to_string())
    }

    /// Each field's name and value, in the order of declaration.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.0.fields().map(|field| (field.name, Value::of(field.value)))
    }

    /// A field's value, if it has the field.
    pub fn get(self, field: &str) -> Option<Value<'a>> {
        self.0.get(field).map(Value::of)
    }

    /// A `bit`.
    pub fn bit(self, field: &str) -> Result<bool> {
        self.checked(self.0.bit(field))
    }

    /// An `int`, a `bit`, or bits that are all known.
    pub fn int(self, field: &str) -> Result<i64> {
        self.checked(self.0.int(field))
    }

    /// A `string` or `code`.
    pub fn string(self, field: &str) -> Result<Cow<'a, str>> {
        self.checked(self.0.string(field)).map(lossy)
    }

    /// A `bits`.
    pub fn bits(self, field: &str) -> Result<Bits<'a>> {
        self.checked(self.0.bits(field)).map(Bits)
    }

    /// A `list`.
    pub fn list(self, field: &str) -> Result<List<'a>> {
        self.checked(self.0.list(field)).map(List)
    }

    /// A `dag`.
    pub fn dag(self, field: &str) -> Result<Dag<'a>> {
        self.checked(self.0.dag(field)).map(Dag)
    }

    /// Another def.
    pub fn record(self, field: &str) -> Result<Record<'a>> {
        self.checked(self.0.def(field)).map(Record)
    }

    /// A list of defs.
    pub fn records(self, field: &str) -> Result<Vec<Record<'a>>> {
        Ok(self.checked(self.0.defs(field))?.into_iter().map(Record).collect())
    }

    /// An error at its `def`, with a note for each `defm` that made it.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::placed(vec![self.0.error(message)], self.0.records().sources())
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.name())
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
