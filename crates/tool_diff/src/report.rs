//! The differences, grouped by the line that caused them.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;
use td_index::place::Place;
use td_records::{Record, RecordId};

use crate::classes::Kind;
use crate::edits::Edits;
use crate::fields::Field;
use crate::show;
use crate::text::Cause;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Added,
    Removed,
    Changed,
    Reordered,
}

#[derive(Serialize)]
pub struct Report {
    pub changed: bool,
    /// How many records both descriptions have.
    pub(crate) compared: usize,
    /// The old and the new release of LLVM, if they differ.
    pub(crate) releases: Option<[u32; 2]>,
    pub(crate) entries: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    pub cause: SidedPlace,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct SidedPlace {
    #[serde(flatten)]
    pub place: Place,
    /// Whether it is in the old text.
    pub old: bool,
}

#[derive(Serialize)]
pub struct Change {
    pub kind: Kind,
    pub change: Verb,
    pub records: Vec<Subject>,
}

#[derive(Serialize)]
pub struct Subject {
    #[serde(skip)]
    pub id: RecordId,
    pub name: String,
    pub place: SidedPlace,
    pub fields: Vec<Field>,
}

type Changes<'r> = BTreeMap<(Kind, Verb), IndexMap<Record<'r>, Vec<Field>>>;

pub struct Builder<'a, 'r> {
    edits: &'a Edits<'r>,
    report: Report,
    by_line: IndexMap<(bool, u32, usize), (Cause, Changes<'r>)>,
}

/// What an instruction that came or went is.
fn outline(def: Record, verb: Verb) -> Vec<Field> {
    let field = |(aspect, name): (&'static str, &str)| {
        let is_telling = |text: &String| !matches!(&**text, "[]" | "\"\"" | "?");
        let text = Some(def.get(name).map(show::value).filter(is_telling)?);
        let (old, new) = if verb == Verb::Added { (None, text) } else { (text, None) };
        Some(Field { aspect: Some(aspect), field: name.into(), old, new })
    };
    [("text", "AsmString"), ("encoding", "Inst"), ("features", "Predicates")]
        .into_iter()
        .filter_map(field)
        .collect()
}

impl<'a, 'r> Builder<'a, 'r> {
    pub fn new(edits: &'a Edits<'r>, compared: usize) -> Self {
        let report = Report { changed: false, compared, releases: None, entries: Vec::new() };
        Builder { edits, report, by_line: IndexMap::new() }
    }

    pub fn release(&mut self, old: u32, new: u32) {
        self.report.releases = Some([old, new]);
    }

    pub fn add(&mut self, cause: Cause, verb: Verb, def: Record<'r>, field: Option<Field>) {
        let (_, changes) = self.by_line.entry(self.edits.line_of(cause)).or_insert((cause, Changes::new()));
        let kind = Kind::of(def);
        let fields = changes.entry((kind, verb)).or_default().entry(def).or_default();
        match field {
            None if kind == Kind::Instruction => *fields = outline(def, verb),
            field => fields.extend(field),
        }
    }

    pub fn finish(self) -> Report {
        let Builder { edits, mut report, by_line } = self;
        let place = |old, span| SidedPlace { place: Place::of(edits.records(old).sources(), span), old };
        let change = |((kind, change), records): ((Kind, Verb), IndexMap<Record, Vec<Field>>)| {
            let subject = |(def, fields): (Record, _)| {
                let span = def.spans().pop().unwrap_or(def.span());
                Subject {
                    id: def.id(),
                    name: show::record(def),
                    place: place(change == Verb::Removed, span),
                    fields,
                }
            };
            Change { kind, change, records: records.into_iter().map(subject).collect() }
        };
        let entry = |(cause, changes): (Cause, Changes)| Entry {
            cause: place(cause.is_in_old, cause.span),
            changes: changes.into_iter().map(change).collect(),
        };
        report.entries = by_line.into_values().map(entry).collect();
        // What matters most comes first, since a short report leaves out the last.
        report.entries.sort_by_cached_key(|entry| (entry.changes[0].kind, entry.cause.place.clone()));
        report.changed = report.releases.is_some() || !report.entries.is_empty();
        report
    }
}
