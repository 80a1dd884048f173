//! From what the evaluator and the second stage say to what an editor shows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use td_source::{Diagnostic, Severity, SourceMap, Span, Subject};

use crate::documents::Documents;
use crate::text::{Place, Range};

/// A diagnostic that no longer needs its sources.
#[derive(Clone, Serialize, Deserialize)]
pub struct Placed {
    pub place: Place,
    severity: Severity,
    pub message: String,
    /// That of `check` which found it.
    rule: Option<String>,
    notes: Vec<(Place, String)>,
    /// The `include`s that lead to it, innermost first.
    includes: Vec<Place>,
    /// A misspelt name, and what it should be.
    pub fix: Option<(Range, String)>,
}

/// Where the name is that the message has a better one for.
fn fix(diagnostic: &Diagnostic, sources: &SourceMap) -> Option<(Span, String)> {
    let (span, message) = (diagnostic.span?, &diagnostic.message);
    let replacement =
        || message.split_once("; use `").filter(|(_, rest)| rest.find('`') == rest.len().checked_sub(1));
    let (complaint, advice) = message.split_once("; did you mean `").or_else(replacement)?;
    let (text, right) = (sources.text(span), advice.split('`').next()?);
    let is_wrong = |name: &&str| match diagnostic.subject.as_deref() {
        Some(Subject::Unknown { name: unknown, .. }) => name == unknown,
        _ => td_source::closest(name, [right]).is_some(),
    };
    let wrong = complaint.split('`').skip(1).step_by(2).filter(is_wrong).last()?;
    let start = span.start + if text == wrong { 0 } else { text.find(&format!("\"{wrong}\""))? as u32 + 1 };
    Some((Span { start, end: start + wrong.len() as u32 }, right.into()))
}

/// Whether a note points to a statement that uses the faulty one, and so may be where the mistake is.
fn is_user(note: &str) -> bool {
    ["in this expansion", "needed for", "in the value of", "likewise"]
        .iter()
        .any(|start| note.starts_with(start))
}

impl Placed {
    /// For a failure of the server's own.
    pub fn at_start(path: &str, severity: Severity, message: String) -> Placed {
        let place = Place { path: path.into(), range: Range::default() };
        Placed { place, severity, message, rule: None, notes: Vec::new(), includes: Vec::new(), fix: None }
    }

    /// `None` for what only the command line says.
    pub fn new(diagnostic: &Diagnostic, rule: Option<&str>, sources: &SourceMap) -> Option<Placed> {
        let (severity, mut message) = (diagnostic.severity, diagnostic.message.clone());
        if severity == Severity::Correction || severity == Severity::Note && diagnostic.span.is_none() {
            return None;
        }
        sources.files().first()?;
        let (span, mut notes) = (diagnostic.span.unwrap_or_default(), Vec::new());
        let labels = diagnostic.labels.iter().map(|(span, text)| (Some(*span), text));
        for (at, text) in labels.chain(diagnostic.notes.iter().map(|note| (note.span, &note.message))) {
            match at {
                Some(at) => notes.push((Place::of(sources, at), text.clone())),
                None => message = format!("{message}\nnote: {text}"),
            }
        }
        let includer = |span: &Span| sources.file_of(*span).included_at;
        Some(Placed {
            place: Place::of(sources, span),
            severity,
            message,
            rule: rule.map(Into::into),
            notes,
            includes: std::iter::successors(includer(&span), includer)
                .map(|at| Place::of(sources, at))
                .collect(),
            fix: fix(diagnostic, sources).map(|(span, name)| (Place::of(sources, span).range, name)),
        })
    }

    pub fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        self.notes.iter_mut().map(|(place, _)| place).chain(&mut self.includes).chain([&mut self.place])
    }

    pub fn to_json(&self, documents: &Documents) -> Value {
        self.shown_at(&self.place, documents)
    }

    fn shown_at(&self, place: &Place, documents: &Documents) -> Value {
        let related = |place: &Place, message: &str| json!({ "location": documents.location(place), "message": message });
        let mut notes: Vec<Value> =
            self.notes.iter().filter(|(at, _)| at != place).map(|(at, text)| related(at, text)).collect();
        let mut message = self.message.clone();
        if *place != self.place {
            let name = self.place.path.rsplit(std::path::is_separator).next().unwrap_or_default();
            message = format!("{name}:{}: {message}", self.place.range.start.line + 1);
            notes.insert(0, related(&self.place, "it shows here"));
        }
        let severity = match self.severity {
            Severity::Error => 1,
            Severity::Warning => 2,
            Severity::Note | Severity::Correction => 3,
        };
        let mut shown =
            json!({ "range": place.range, "severity": severity, "source": "tdforge", "message": message });
        if let Some(rule) = &self.rule {
            shown["code"] = rule.as_str().into();
        }
        if !notes.is_empty() {
            shown["relatedInformation"] = notes.into();
        }
        shown
    }
}

/// By path. An error shows in an open file too if a statement there has led to it, or else at the `include` for it.
pub fn by_file<'a>(
    all: impl Iterator<Item = &'a Placed>,
    documents: &Documents,
) -> BTreeMap<String, Vec<Value>> {
    let (mut files, mut flagged_includes) = (BTreeMap::<String, Vec<Value>>::new(), Vec::new());
    let is_open = |place: &&Place| documents.by_path.contains_key(&place.path);
    for placed in all {
        let mut places = vec![&placed.place];
        if placed.severity == Severity::Error {
            // The outermost `defm` comes last.
            for user in
                placed.notes.iter().rev().filter(|(_, note)| is_user(note)).map(|(at, _)| at).filter(is_open)
            {
                if places.iter().all(|place| place.path != user.path) {
                    places.push(user);
                }
            }
            let include = placed.includes.iter().find(is_open).filter(|_| !places.iter().any(is_open));
            if let Some(include) = include.filter(|include| !flagged_includes.contains(include)) {
                flagged_includes.push(include);
                places.push(include);
            }
        }
        for place in places {
            files.entry(place.path.clone()).or_default().push(placed.shown_at(place, documents));
        }
    }
    files
}
