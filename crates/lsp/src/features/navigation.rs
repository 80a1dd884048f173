//! Definitions, references and links.

use itertools::Itertools;
use serde_json::{Value, json};
use td_eval::provenance::Role;
use td_source::Span;

use super::{Answer, Query};
use crate::snapshot::{Mention, Snapshot, definitions, made_by, uses};
use crate::text::{Place, Range};

pub fn definition(query: &Query) -> Answer {
    let token = query.syntax().token_at(query.offset()?);
    if let Some((_, name)) = query.syntax().includes().find(|(its, _)| Some(*its) == token) {
        let start = |path| query.documents.location(&Place { path, range: Range::default() });
        return Ok(query.resolve(name).into_iter().map(start).collect());
    }
    let Some((snapshot, mentions)) = query.mentions()? else { return Ok(Value::Null) };
    let spans = snapshot
        .with_index(|index| mentions.iter().flat_map(|it| definitions(index, it.target)).collect_vec());
    let places = spans.into_iter().unique().map(|span| snapshot.place(span)).unique();
    Ok(places.map(|place| query.documents.location(&place)).collect())
}

/// Each with whether it sets or defines what it names.
fn occurrences(snapshot: &Snapshot, mentions: &[Mention], with_definitions: bool) -> Vec<(Place, bool)> {
    let mut spans: Vec<(Span, bool)> = Vec::new();
    snapshot.with_index(|index| {
        for &Mention { target, .. } in mentions {
            spans.extend(
                definitions(index, target).into_iter().filter(|_| with_definitions).map(|span| (span, true)),
            );
            let all = made_by(index, target).into_iter().flat_map(|target| uses(index, target));
            spans.extend(all.map(|(span, role)| (span, matches!(role, Role::Definition | Role::Override))));
        }
    });
    let places = spans.into_iter().unique().map(|(span, sets)| (snapshot.place(span), sets));
    places.sorted().dedup_by(|a, b| a.0 == b.0).collect()
}

pub fn references(query: &Query) -> Answer {
    let Some((snapshot, mentions)) = query.mentions()? else { return Ok(Value::Null) };
    let found = occurrences(snapshot, &mentions, query.params["context"]["includeDeclaration"] == true);
    Ok(found.iter().map(|(place, _)| query.documents.location(place)).collect())
}

pub fn highlights(query: &Query) -> Answer {
    const READ: u8 = 2;
    const WRITE: u8 = 3;
    let Some((snapshot, mentions)) = query.mentions()? else { return Ok(Value::Null) };
    let own =
        occurrences(snapshot, &mentions, true).into_iter().filter(|(at, _)| at.path == query.document.path);
    Ok(own
        .map(|(place, sets)| json!({ "range": place.range, "kind": if sets { WRITE } else { READ } }))
        .collect())
}

pub fn links(query: &Query) -> Answer {
    let link = |(token, name): (usize, &str)| {
        let range = query.text().range(query.syntax().tokens[token].range());
        Some(json!({ "range": range, "target": query.documents.uri(&query.resolve(name)?) }))
    };
    Ok(query.syntax().includes().filter_map(link).collect())
}
