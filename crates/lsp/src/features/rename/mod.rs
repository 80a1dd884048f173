//! Renaming across files. It must not change what a description means, so it refuses wherever that is in doubt.

mod others;
mod places;
mod proof;

use std::collections::{BTreeMap, BTreeSet};

use lsp_server::ErrorCode;
use serde_json::{Value, json};
use td_source::Span;
use td_syntax::{Kind, PieceKind};

use super::{Answer, Query, Refusal};
use crate::evaluation::evaluate_once;
use crate::files::{Buffers, Setup};
use crate::snapshot::Snapshot;
use crate::text::Place;
use places::Subject;

/// By path, the offsets at which the old name stands.
type Edits = BTreeMap<String, BTreeSet<usize>>;
/// Or why the name cannot change.
type Checked<T> = Result<T, String>;

fn refusal(reason: String) -> Refusal {
    Refusal(ErrorCode::RequestFailed, format!("cannot rename: {reason}"))
}

/// With the bytes of the name at the cursor.
fn subject<'a>(query: &Query<'a>) -> Answer<(&'a Snapshot, Subject, std::ops::Range<usize>)> {
    let (snapshot, mentions) = query.mentions()?.ok_or_else(|| refusal("there is no name here".into()))?;
    let subject = snapshot
        .with_index(|index| Subject::new(index, mentions.iter().map(|it| it.target)))
        .map_err(refusal)?;
    let own =
        subject.edits.get(&query.document.path).and_then(|offsets| offsets.range(mentions[0].start..).next());
    let start = own.copied().unwrap_or(mentions[0].start);
    let bytes = start..start + subject.name.len();
    Ok((snapshot, subject, bytes))
}

pub fn prepare(query: &Query) -> Answer {
    let (_, subject, bytes) = subject(query)?;
    Ok(json!({ "range": query.text().range(bytes), "placeholder": subject.name }))
}

/// Where the edits are, once they are known to keep what one description means.
fn checked(
    setup: &Setup,
    snapshot: &Snapshot,
    buffers: &Buffers,
    subject: &Subject,
    new: &str,
) -> Checked<Vec<Place>> {
    places::check_for_unseen(snapshot, subject)?;
    proof::check(setup, snapshot, buffers, &subject.edits, (&subject.name, new))?;
    let mut places = Vec::new();
    for (file, offsets) in
        subject.edits.iter().filter_map(|(path, offsets)| Some((snapshot.inclusions(path).next()?, offsets)))
    {
        let starts = offsets.iter().map(|offset| file.start + *offset as u32);
        places.extend(
            starts.map(|start| snapshot.place(Span { start, end: start + subject.name.len() as u32 })),
        );
    }
    Ok(places)
}

fn in_all_descriptions(
    query: &Query,
    snapshot: &Snapshot,
    subject: &Subject,
    new: &str,
) -> Checked<BTreeSet<Place>> {
    let buffers = &query.documents.buffers();
    let others = others::find(query, snapshot, subject, buffers)?;
    let mut places = BTreeSet::from_iter(checked(query.setup, snapshot, buffers, subject, new)?);
    for setup in &others {
        let other = evaluate_once(setup, buffers)?;
        let in_other = |why: String| format!("in `{}`, {why}", other.records().input_name());
        let defined = subject.edits.iter().flat_map(|(path, offsets)| {
            other.mentions(path).into_iter().filter(|it| it.defines && offsets.contains(&it.start))
        });
        let targets = Vec::from_iter(defined.map(|mention| mention.target));
        if !targets.is_empty() {
            let theirs =
                other.with_index(|index| Subject::new(index, targets.iter().copied())).map_err(in_other)?;
            places.extend(checked(setup, &other, buffers, &theirs, new).map_err(in_other)?);
        }
    }
    Ok(places)
}

pub fn rename(query: &Query) -> Answer {
    let (new, (snapshot, subject, _)) = (query.parameter::<&str>("newName")?, subject(query)?);
    let is_name = matches!(td_syntax::pieces(new)[..], [only] if only.kind == PieceKind::Token(Kind::Name));
    if !is_name || new == "NAME" {
        return Err(refusal(format!("`{new}` cannot be a name")));
    }
    let mut changes = BTreeMap::<String, Vec<Value>>::new();
    for place in in_all_descriptions(query, snapshot, &subject, new).map_err(refusal)? {
        let edit = json!({ "range": place.range, "newText": new });
        changes.entry(query.documents.uri(&place.path)).or_default().push(edit);
    }
    Ok(json!({ "changes": changes }))
}
