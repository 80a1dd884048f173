//! Each subject's name, and an address that still leads to it after the description is edited.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use td_eval::provenance::{DefinitionKind, Target};
use td_index::entities::kind_name;
use td_index::one_line;
use td_index::place::squeezed;
use td_source::Span;

use super::{Site, Subject};

/// For each subject, `[kind, name]` if its address is `kind/name`, and otherwise `[kind, name, address]`.
pub fn names(site: &Site) -> Value {
    let (index, sources) = (site.index, site.index.records.sources());
    let fingerprint = tool_diff::fingerprints(index.records);
    let within = |span: Span| match index.enclosing(span) {
        enclosing if enclosing.is_empty() => one_line(sources.file_of(span).name()),
        enclosing => enclosing,
    };
    let mut counts = FxHashMap::<String, usize>::default();
    let entry = |subject: &Subject| {
        let (kind, name, rest) = match *subject {
            Subject::Listing(title, _) => ("list", title.to_owned(), None),
            Subject::Several(span, _) => {
                let name = squeezed(sources, span);
                ("reference", name.clone(), Some(format!("{name}/{}", within(span))))
            }
            // The number in a name moves with every edit before it.
            Subject::Named(target @ Target::Record(id)) => {
                let print = fingerprint(index.records.record(id));
                ("def", index.name(target), print.map(|print| format!("anonymous-{:012x}", print >> 16)))
            }
            Subject::Named(target) => {
                let (kind, name, span) = (index.kind(target), index.name(target), index.span(target));
                let is_local = match kind {
                    DefinitionKind::Def | DefinitionKind::Iterator => true,
                    DefinitionKind::Defvar => index.records.global(&name).is_none(),
                    DefinitionKind::Defm => {
                        index.region_chain(span).count() > 1 || name.starts_with(['(', '"'])
                    }
                    _ => false,
                };
                let rest = is_local.then(|| format!("{name}/{}", within(span)));
                (if kind == DefinitionKind::Def { "def statement" } else { kind_name(kind) }, name, rest)
            }
        };
        let address = format!("{kind}/{}", rest.as_ref().unwrap_or(&name));
        let count = counts.entry(address.clone()).or_default();
        *count += 1;
        match (*count, rest) {
            (1, None) => json!([kind, name]),
            (1, Some(_)) => json!([kind, name, address]),
            (count, _) => json!([kind, name, format!("{address}~{count}")]),
        }
    };
    site.subjects.iter().map(entry).collect()
}
