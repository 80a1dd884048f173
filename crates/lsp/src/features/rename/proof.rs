//! Evaluating the renamed text, and comparing the records. That finds clashes, shadowing and names in strings.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use td_records::store::{Op, RecordId, Store, ValueId};
use td_source::Severity;

use super::{Checked, Edits};
use crate::evaluation::evaluate_once;
use crate::files::{Buffers, Setup};
use crate::snapshot::Snapshot;
use crate::text::Text;

struct Comparison<'a> {
    stores: [&'a Store; 2],
    /// The old and the new, in lower case.
    names: [String; 2],
    equal: FxHashSet<(ValueId, ValueId)>,
}

impl Comparison<'_> {
    /// A string may have been made from the name.
    fn is_same(&mut self, old: ValueId, new: ValueId) -> bool {
        let [before, after] = self.stores;
        if !old.is_node() && old.as_symbol().is_none() {
            return old == new || old.as_var().is_some() && new.as_var().is_some();
        }
        if !self.equal.insert((old, new)) {
            return true;
        }
        if let (Some(old), Some(new)) = (before.text(old), after.text(new)) {
            let without_names = |text: &str| {
                let [short, long] = if self.names[0].len() < self.names[1].len() { [0, 1] } else { [1, 0] };
                text.to_ascii_lowercase().replace(&self.names[long], "\0").replace(&self.names[short], "\0")
            };
            return old == new || without_names(old) == without_names(new);
        }
        let children = |store: &Store, value| {
            let mut children = Vec::new();
            store.nodes.node(value).for_each_child(|child| children.push(child));
            children
        };
        if !old.is_node() || !new.is_node() || before.nodes.op(old) != after.nodes.op(new) {
            return false;
        }
        let [old_node, new_node] = [before.nodes.node(old), after.nodes.node(new)];
        let is_raw =
            |at: usize| old_node.op == Op::BigInt || old_node.op == Op::Bits && !at.is_multiple_of(3);
        // What is still open has places in it, which move.
        matches!(old_node.op, Op::Cast | Op::Fault)
            || old_node.words.len() == new_node.words.len()
                && (0..old_node.words.len()).all(|at| !is_raw(at) || old_node.words[at] == new_node.words[at])
                && children(before, old)
                    .into_iter()
                    .zip(children(after, new))
                    .all(|(old, new)| self.is_same(old, new))
    }
}

pub fn check(
    setup: &Setup,
    before: &Snapshot,
    buffers: &Buffers,
    edits: &Edits,
    (old, new): (&str, &str),
) -> Checked<()> {
    let mut buffers = buffers.clone();
    for (path, offsets) in edits {
        if let Some(file) = before.inclusions(path).next() {
            let edits = Vec::from_iter(
                offsets.iter().map(|&at| td_fmt::Edit { range: at..at + old.len(), text: new.into() }),
            );
            let text = td_source::text::lossy(&td_fmt::apply(&file.text, &edits)).into_owned();
            buffers.insert(path.clone(), Arc::new(Text::new(text)));
        }
    }
    let after = evaluate_once(setup, &buffers)?;
    let errors = |snapshot: &Snapshot| {
        let errors = snapshot.diagnostics().iter().filter(|it| it.severity == Severity::Error);
        Vec::from_iter(errors.map(|it| {
            (it.span.map(|span| snapshot.file_and_line(span)).unwrap_or_default(), it.message.clone())
        }))
    };
    let known = errors(before);
    if let Some((place, message)) =
        errors(&after).into_iter().find(|(place, _)| known.iter().all(|(its, _)| its != place))
    {
        return Err(format!("that would give an error at {place}: {message}"));
    }
    let stores = [before, &after].map(|snapshot| snapshot.records().store());
    if stores[0].records.len() != stores[1].records.len() {
        return Err("that would change how many records there are".into());
    }
    if let Some(span) = captured(before, &after) {
        return Err(format!("`{new}` would mean something else at {}", after.file_and_line(span)));
    }
    let mut comparison =
        Comparison { stores, names: [old, new].map(str::to_ascii_lowercase), equal: FxHashSet::default() };
    for id in (0..stores[0].records.len()).map(RecordId::new) {
        let ([old_row, new_row], name) = (stores.map(|store| store.row(id)), stores[0].record_name(id));
        if old_row.len() != new_row.len() {
            return Err(format!("`{name}` has a field `{new}` already"));
        }
        if let Some(slot) = (0..old_row.len()).find(|&slot| !comparison.is_same(old_row[slot], new_row[slot]))
        {
            let field =
                stores[0].symbols.get(stores[0].layouts.fields(stores[0].record(id).layout)[slot].name);
            return Err(format!("that would change `{field}` of `{name}`"));
        }
    }
    Ok(())
}

/// A name that now leads elsewhere. Places have moved, but their order has not.
fn captured(before: &Snapshot, after: &Snapshot) -> Option<td_source::Span> {
    use td_eval::provenance::Target;
    let links = |snapshot: &Snapshot| {
        let mut defined = Vec::from_iter(snapshot.provenance().definitions.iter().map(|it| it.span));
        defined.sort_unstable();
        let number = |target| match target {
            Target::Definition(span) => (0, defined.partition_point(|its| *its < span)),
            Target::Record(id) => (1, id.index()),
            Target::Class(id) => (2, id.index()),
        };
        let mut links =
            Vec::from_iter(snapshot.provenance().references.iter().map(|it| (it.span, number(it.target))));
        links.sort_unstable();
        links
    };
    let (old, new) = (links(before), links(after));
    new.iter()
        .zip(old.iter().map(Some).chain([None]))
        .find(|(new, old)| old.is_none_or(|old| old.1 != new.1))
        .map(|(new, _)| new.0)
}
