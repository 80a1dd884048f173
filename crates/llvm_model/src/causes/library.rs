//! Errors that show in LLVM's own files, though their cause is in the user's.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use td_records::{Kind, Record, RecordId, Records};
use td_source::{Diagnostic, File, Note, SourceMap, Span, Subject};

use super::words::named_defs;

/// Whether a file is one of those that all descriptions build on. A target's intrinsics lie among them.
pub fn is_llvms(file: &File, sources: &SourceMap) -> bool {
    let is_a_targets = file.name().starts_with("Intrinsics") && file.name() != "Intrinsics.td";
    !is_a_targets && file.included_at.is_some_and(|include| sources.text(include).contains("\"llvm/"))
}

/// For each record that a class used as a value made, the first def that holds it in a field.
#[derive(Default)]
pub(super) struct Holders<'r>(OnceCell<FxHashMap<Record<'r>, Record<'r>>>);

impl<'r> Holders<'r> {
    fn of(&self, def: Record<'r>) -> Option<Record<'r>> {
        def.is_anonymous().then(|| self.0.get_or_init(|| Self::find(def.records())).get(&def).copied())?
    }

    fn find(records: &'r Records) -> FxHashMap<Record<'r>, Record<'r>> {
        let (mut holders, mut seen, mut pending) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
        for holder in records.unsorted_defs() {
            pending.extend(holder.fields().map(|field| field.value));
            while let Some(value) = pending.pop() {
                match value.kind() {
                    Kind::Def(def) if def.is_anonymous() && def != holder => {
                        _ = holders.entry(def).or_insert(holder)
                    }
                    Kind::List(list) if seen.insert(value) => pending.extend(list.iter()),
                    Kind::Dag(dag) if seen.insert(value) => {
                        pending.extend(dag.args().chain([dag.operator()]))
                    }
                    _ => {}
                }
            }
        }
        holders
    }
}

/// Moves an error out of LLVM's files, to the nearest place in the user's that has a part in it.
pub(super) fn leave<'r>(error: &mut Diagnostic, records: &'r Records, holders: &Holders<'r>) {
    const MOST_HOLDERS: usize = 32;
    let sources = records.sources();
    let is_users = |span: &Span| !is_llvms(sources.file_of(*span), sources);
    let Some(origin) = error.span.filter(|span| !is_users(span)) else { return };
    let anonymous = match error.subject.as_deref() {
        Some(Subject::Anonymous(id)) => Some(records.record(RecordId(*id))),
        _ => None,
    };
    let named = || named_defs(&error.message, records).chain(anonymous);
    let (span, remark) =
        match error.notes.iter().position(|note| note.span.is_some_and(|span| is_users(&span))) {
            Some(at) => {
                let note = error.notes.remove(at);
                (note.span.unwrap_or(origin), note.message)
            }
            None => {
                let holding =
                    |def| std::iter::successors(Some(def), |&def| holders.of(def)).take(MOST_HOLDERS);
                let place = |def: Record<'r>| Some((def.spans().into_iter().find(is_users)?, def));
                let Some((span, def)) =
                    named().find_map(place).or_else(|| named().flat_map(holding).find_map(place))
                else {
                    return;
                };
                (span, format!("`{def}` is defined here"))
            }
        };
    error.span = Some(span);
    error.labels.push((span, remark));
    error.notes.insert(0, Note { span: Some(origin), message: "it shows here, in LLVM's own file".into() });
}
