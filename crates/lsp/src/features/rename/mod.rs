//! Renaming across files. It must not change what a description means, so it refuses wherever that is in doubt.

mod others;
mod places;
mod proof;

use std::collections::{BTreeMap, BTreeSet};

use lsp_server::ErrorCode;
use serde_json::{Value, json};
use td_syntax::{Kind, PieceKind};

use super::{Answer, Query, Refusal};
use crate::snapshot::Snapshot;
use places::Subject;

/// By path, the offsets at which the old name stands.
type Edits = BTreeMap<String, BTreeSet<usize>>;
/// Or why the name cannot change.
type Checked<T> = Result<T, String>;

fn refusal(reason: String) -> Refusal {
    Refusal(ErrorCode::RequestFailed, reason)
}

/// With the bytes of the name at the cursor.
fn subject<'a>(query: &Query<'a>) -> Answer<(&'a Snapshot, Subject, std::ops::Range<usize>)> {
    let (snapshot, mentions) =
        query.mentions()?.ok_or_else(|| refusal("there is no name here to rename".into()))?;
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

pub fn rename(query: &Query) -> Answer {
    let (new, (snapshot, subject, _)) = (query.parameter::<&str>("newName")?, subject(query)?);
    let is_name = matches!(td_syntax::pieces(new)[..], [only] if only.kind == PieceKind::Token(Kind::Name));
    if !is_name || new == "NAME" {
        return Err(refusal(format!("`{new}` cannot be a name")));
    }
    let (old, mut edits, buffers) = (&subject.name, subject.edits.clone(), query.documents.buffers());
    let mut places = BTreeSet::new();
    let mut take = |setup: &_, snapshot: &Snapshot, edits: &Edits| {
        proof::check(setup, snapshot, &buffers, edits, (old, new))?;
        for (path, offsets) in edits {
            let starts = snapshot
                .inclusions(path)
                .take(1)
                .flat_map(|file| offsets.iter().map(|at| file.start + *at as u32));
            places.extend(
                starts.map(|start| snapshot.place(td_source::Span { start, end: start + old.len() as u32 })),
            );
        }
        Ok(())
    };
    let mut result =
        places::check_for_unseen(snapshot, &subject).and_then(|()| take(query.setup, snapshot, &edits));
    if result.is_ok() && !subject.is_local {
        result = others::for_each(query, snapshot, &subject, |setup, other, theirs| {
            places::check_for_unseen(other, theirs)?;
            theirs
                .edits
                .iter()
                .for_each(|(path, offsets)| edits.entry(path.clone()).or_default().extend(offsets));
            take(setup, other, &edits)
        });
    }
    result.map_err(|why| refusal(format!("cannot rename `{old}`: {why}")))?;
    let mut changes = BTreeMap::<String, Vec<Value>>::new();
    for place in places {
        changes
            .entry(query.documents.uri(&place.path))
            .or_default()
            .push(json!({ "range": place.range, "newText": new }));
    }
    Ok(json!({ "changes": changes }))
}
