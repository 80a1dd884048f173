//! One mistake in a class, a multiclass or a loop shows in every def that comes from it.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_records::{Record, Records};
use td_source::{Diagnostic, Span};

use super::words::{named_defs, occurrences, quoted, statement};
use super::{is_error, is_llvms};

/// How many of an error's repeats get a note each.
const SHOWN: usize = 5;

/// What errors with one cause have in common. A message is without the name of the def that it is at, and a wording
/// without any name.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Likeness {
    /// One place in the text has made several defs.
    Place(Span, String),
    /// A message about things that the def does not mention itself.
    InheritedMessage(String),
    /// A message, and where its first note points.
    NotedMessage(String, Span),
    Message(String),
    InheritedWording(String),
}

impl Likeness {
    /// How many errors must have it before they can hardly be mistakes of their own.
    fn telling_count(&self) -> usize {
        match self {
            Likeness::Place(..) | Likeness::InheritedMessage(_) => 2,
            Likeness::NotedMessage(..) => 3,
            Likeness::Message(_) | Likeness::InheritedWording(_) => 6,
        }
    }
}

/// Keeps the first error of each cause, and makes notes of the others. `relocate` may move an error.
pub(super) fn fold(diagnostics: &mut Vec<Diagnostic>, records: &Records, relocate: impl Fn(&mut Diagnostic)) {
    let describe = |error: &mut Diagnostic| {
        let mut likenesses = likenesses(error, records);
        relocate(error);
        likenesses.extend(error.span.map(|span| Likeness::Place(span, wording(&error.message))));
        likenesses
    };
    let all = diagnostics
        .iter_mut()
        .map(|each| if is_error(each) { describe(each) } else { Vec::new() })
        .collect_vec();
    let counts = all.iter().flatten().counts();
    let (mut groups, mut group_of) = (Vec::<Vec<Diagnostic>>::new(), FxHashMap::default());
    for (diagnostic, likenesses) in diagnostics.drain(..).zip(&all) {
        let telling = likenesses.iter().filter(|likeness| counts[likeness] >= likeness.telling_count());
        let group =
            telling.clone().find_map(|likeness| group_of.get(likeness).copied()).unwrap_or(groups.len());
        telling.for_each(|likeness| _ = group_of.entry(likeness).or_insert(group));
        groups.resize(groups.len().max(group + 1), Vec::new());
        groups[group].push(diagnostic);
    }
    diagnostics.extend(groups.into_iter().map(|mut group| with_repeats(group.remove(0), group, records)));
}

fn likenesses(error: &Diagnostic, records: &Records) -> Vec<Likeness> {
    let message = without_own_name(error, records);
    let mut likenesses = vec![Likeness::Message(message.clone())];
    likenesses.extend(
        error.notes.iter().find_map(|note| Some(Likeness::NotedMessage(message.clone(), note.span?))),
    );
    let text = error.span.map(|span| statement(span, records.sources()));
    let is_unmentioned = |word: &str| text.is_some_and(|text| occurrences(text, word).next().is_none());
    if quoted(&message).any(|word| !word.is_empty()) && quoted(&message).all(is_unmentioned) {
        // Otherwise a word may be made from the def's name, as an intrinsic's IR name is.
        likenesses.extend(own_def(error, records).map(|_| Likeness::InheritedWording(wording(&message))));
        likenesses.push(Likeness::InheritedMessage(message));
    }
    likenesses
}

fn without_advice(message: &str) -> &str {
    message.split("; did you mean").next().unwrap_or(message)
}

fn wording(message: &str) -> String {
    without_advice(message).split(['`', '"']).step_by(2).collect()
}

/// The def that the error is at, if the message names it.
fn own_def<'r>(error: &Diagnostic, records: &'r Records) -> Option<Record<'r>> {
    named_defs(&error.message, records).find(|def| Some(def.span()) == error.span)
}

fn without_own_name(error: &Diagnostic, records: &Records) -> String {
    let message = without_advice(&error.message);
    own_def(error, records).map_or_else(|| message.into(), |def| message.replace(&format!("`{def}`"), "``"))
}

/// Where the nearest of the def's classes has a `$name` of the message, if no note leads to a class yet.
fn note_class(error: Diagnostic, records: &Records) -> Diagnostic {
    let sources = records.sources();
    let def = own_def(&error, records).filter(|_| error.notes.iter().all(|note| note.span.is_none()));
    let classes = def.into_iter().flat_map(|def| def.ancestors().into_iter().rev());
    let found = classes.filter(|class| !is_llvms(sources.file_of(class.span()), sources)).find_map(|class| {
        let word = quoted(&error.message).find(|word| word.starts_with('$'))?;
        let start = class.span().start + occurrences(statement(class.span(), sources), word).next()? as u32;
        Some((
            Span { start, end: start + word.len() as u32 },
            format!("`{word}` comes from the class `{class}`"),
        ))
    });
    found.into_iter().fold(error, |error, (span, message)| error.note(span, message))
}

fn with_repeats(mut first: Diagnostic, repeats: Vec<Diagnostic>, records: &Records) -> Diagnostic {
    if repeats.is_empty() {
        return first;
    }
    let places = |error: &Diagnostic| {
        error.span.into_iter().chain(error.notes.iter().flat_map(|note| note.span)).collect_vec()
    };
    let known = places(&first);
    let mut others = repeats
        .into_iter()
        .map(|repeat| (places(&repeat).into_iter().find(|span| !known.contains(span)), repeat.message))
        .filter(|(span, message)| span.is_some() || *message != first.message)
        .unique()
        .collect_vec();
    let hidden = others.split_off(others.len().min(SHOWN)).len();
    first = note_class(first, records);
    for (span, message) in others {
        first = first.note(span, format!("likewise, {message}"));
    }
    if hidden > 0 { first.note(None, format!("and {hidden} more like these")) } else { first }
}
