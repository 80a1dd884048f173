//! Findings, and their places.

use indexmap::IndexMap;
use llvm_model::causes::is_llvms;
use td_records::Record;
use td_records::store::Event;
use td_source::{Diagnostic, Severity, SourceMap, Span};

use crate::Rule;

/// What there is to say about one place.
#[derive(Clone)]
pub struct Finding {
    /// `None` for an error, and for a note about the check itself.
    pub rule: Option<&'static Rule>,
    pub diagnostic: Diagnostic,
    /// The same for the other records that the place makes.
    pub repeats: Vec<Diagnostic>,
    /// Where else a comment silences it: the record's `def` and `defm`s.
    pub(crate) anchors: Vec<Span>,
}

impl Finding {
    pub fn without_rule(diagnostic: Diagnostic) -> Self {
        Finding { rule: None, diagnostic, repeats: Vec::new(), anchors: Vec::new() }
    }

    /// Whether it fails a check.
    pub fn counts(&self) -> bool {
        self.diagnostic.severity != Severity::Note
    }

    /// With a note that counts the repeats.
    pub fn to_diagnostic(&self) -> Diagnostic {
        let own = self.diagnostic.clone();
        match self.repeats.len() {
            0 => own,
            1 => own.note(None, "this place has 1 more such finding"),
            count => own.note(None, format!("this place has {count} more such findings")),
        }
    }
}

/// Those of one rule.
pub struct Findings<'a> {
    rule: &'static Rule,
    sources: &'a SourceMap,
    list: Vec<Finding>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(rule: &'static Rule, sources: &'a SourceMap) -> Self {
        Findings { rule, sources, list: Vec::new() }
    }

    pub fn is_users(&self, span: Span) -> bool {
        !is_llvms(self.sources.file_of(span), self.sources)
    }

    /// A finding about a record. If its place is in LLVM's own files it moves to the user's, and if the user has no
    /// part in the record it is dropped.
    pub fn add(&mut self, def: Record, mut diagnostic: Diagnostic) {
        let anchors = chain(def);
        let Some(place) = diagnostic.span.iter().chain(&anchors).copied().find(|&span| self.is_users(span))
        else {
            return;
        };
        let line = |span: Span| (self.sources.file_index(span), self.sources.locate(span).line);
        let outermost = anchors[anchors.len() - 1];
        if line(outermost) != line(place) && diagnostic.notes.iter().all(|it| it.span != Some(outermost)) {
            let what = if anchors.len() > 1 { "made by this `defm`" } else { "defined here" };
            let subject = if def.is_anonymous() { "it".into() } else { format!("`{def}`") };
            let first_unplaced = diagnostic.notes.partition_point(|note| note.span.is_some());
            let note = td_source::Note { span: Some(outermost), message: format!("{subject} is {what}") };
            diagnostic.notes.insert(first_unplaced, note);
        }
        diagnostic.span = Some(place);
        self.list.push(Finding { rule: Some(self.rule), diagnostic, repeats: Vec::new(), anchors });
    }

    /// A finding about a piece of text.
    pub fn add_plain(&mut self, diagnostic: Diagnostic) {
        if diagnostic.span.is_none_or(|span| self.is_users(span)) {
            self.list.push(Finding { rule: Some(self.rule), ..Finding::without_rule(diagnostic) });
        }
    }

    pub(crate) fn into_vec(self) -> Vec<Finding> {
        self.list
    }
}

/// A record's `def`, and then each `defm` that it went through.
pub fn chain(def: Record) -> Vec<Span> {
    let store = def.records().store();
    let steps = store.history.walk(store.record(def.id()).history);
    let made =
        steps.filter(|step| matches!(step.event, Event::Begin | Event::Defm(_) | Event::IndirectDefm(_)));
    let mut spans: Vec<Span> = made.map(|step| step.span).collect();
    spans.reverse();
    spans
}

/// The outermost `defm` or `def` that tells two records apart, for each of them.
pub fn where_they_part(a: Record, b: Record) -> (Span, Span) {
    let mut pairs = chain(a).into_iter().rev().zip(chain(b).into_iter().rev());
    pairs.find(|(a, b)| a != b).unwrap_or((a.span(), b.span()))
}

/// Sorted by file and position.
pub fn one_for_each_place(findings: Vec<Finding>, sources: &SourceMap) -> Vec<Finding> {
    let mut by_place = IndexMap::<_, Finding>::new();
    for finding in findings {
        let place = finding.diagnostic.span.map(|span| {
            let file = sources.file_of(span);
            (file.path(), span.start - file.start)
        });
        let key = (place, finding.rule.map(|rule| rule.name));
        match by_place.get_mut(&key) {
            Some(first) => first.repeats.push(finding.diagnostic),
            None => _ = by_place.insert(key, finding),
        }
    }
    by_place.sort_keys();
    by_place.into_values().collect()
}
