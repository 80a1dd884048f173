//! What a class or def derives from, and what derives from a class.

use itertools::Itertools;
use serde_json::{Value, json};
use td_eval::provenance::{DefinitionKind, Target};
use td_index::Index;
use td_records::{Class, Records};

use super::{Answer, Query, symbol_kind};
use crate::snapshot::{definitions, made_by};
use crate::text::Place;

/// A class such as `Instruction` has too many defs for a tree.
const MOST_DEFS: usize = 500;

fn parents(records: &Records, target: Target) -> Vec<Class<'_>> {
    match target {
        Target::Record(id) => records.record(id).parents().collect(),
        Target::Class(id) => {
            records.class(records.store().class_name(id)).into_iter().flat_map(Class::parents).collect()
        }
        Target::Definition(_) => Vec::new(),
    }
}

fn item(query: &Query, index: &Index, target: Target) -> Option<Value> {
    let (kind, name) = match target {
        Target::Class(class) => (DefinitionKind::Class, index.records.store().class_name(class)),
        Target::Record(id) => (DefinitionKind::Def, index.records.record(id).name()),
        Target::Definition(_) => return None,
    };
    let span = *definitions(index, target).first()?;
    let whole = index.region_chain(span).next().map_or(span, |(region, _)| *region);
    let [place, whole] = [span, whole].map(|span| Place::of(index.records.sources(), span));
    Some(json!({
        "name": name,
        "kind": symbol_kind(kind),
        "detail": parents(index.records, target).iter().join(", "),
        "uri": query.documents.uri(&place.path),
        "range": whole.range,
        "selectionRange": place.range,
        // The item's own file may be in no project, or in several.
        "data": { "document": query.document.uri },
    }))
}

pub fn prepare(query: &Query) -> Answer {
    let Some((snapshot, mentions)) = query.mentions()? else { return Ok(Value::Null) };
    let items = snapshot.with_index(|index| {
        let targets = mentions.iter().flat_map(|mention| made_by(index, mention.target)).unique();
        targets.filter_map(|target| item(query, index, target)).take(MOST_DEFS).collect_vec()
    });
    Ok(if items.is_empty() { Value::Null } else { items.into() })
}

fn relatives(query: &Query, find: impl Fn(&Records, Target) -> Vec<Target>) -> Answer {
    let Some(snapshot) = query.snapshot else { return Ok(Value::Null) };
    let (records, given) = (snapshot.records(), &query.params["item"]);
    let name = given["name"].as_str().unwrap_or_default();
    let target = if given["kind"] == symbol_kind(DefinitionKind::Class) {
        records.class(name).map(|class| Target::Class(class.id()))
    } else {
        records.def(name).map(|def| Target::Record(def.id()))
    };
    let found = target.into_iter().flat_map(|target| find(records, target));
    Ok(snapshot.with_index(|index| found.filter_map(|target| item(query, index, target)).collect()))
}

pub fn supertypes(query: &Query) -> Answer {
    relatives(query, |records, target| {
        parents(records, target).iter().map(|it| Target::Class(it.id())).collect()
    })
}

pub fn subtypes(query: &Query) -> Answer {
    relatives(query, |records, target| {
        let Target::Class(base) = target else { return Vec::new() };
        let classes = records.classes().into_iter().filter(|class| class.parents().any(|it| it.id() == base));
        let defs = records.defs_of_optional(records.store().class_name(base)).into_iter();
        let defs =
            defs.filter(|def| !def.is_anonymous() && def.parents().any(|it| it.id() == base)).take(MOST_DEFS);
        classes
            .map(|class| Target::Class(class.id()))
            .chain(defs.map(|def| Target::Record(def.id())))
            .collect()
    })
}
