//! Predicates that a record was given and then lost, because a list is replaced and never joined.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_records::store::Event;
use td_records::{Class, Record, Records, Value};
use td_source::Span;

use super::logic::Reader;
use super::overwrites::{Overwrite, Overwrites};
use crate::Context;

/// How the lost list got there.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A parent that holds only predicates, such as `Requires`.
    Requires,
    Let,
    /// A `let` around the one that replaces it.
    OuterLet,
    /// Any other parent.
    Inherited,
}

pub struct Discard<'r> {
    pub def: Record<'r>,
    /// Those that its final predicates neither imply nor rule out.
    pub lost: Vec<Record<'r>>,
    pub origin: Origin,
    pub given_at: Span,
    pub overwrite: Overwrite,
}

fn holds_predicates(ty: td_records::Type) -> bool {
    matches!(&*ty.to_string(), "Predicate" | "list<Predicate>")
}

fn origin(
    records: &Records,
    overwrite: &Overwrite,
    is_mixin: &FxHashMap<td_records::ClassId, bool>,
) -> Option<(Origin, Span)> {
    let (store, mut passed_defm) = (records.store(), false);
    store.history.walk(overwrite.before).find_map(|step| match step.event {
        Event::Let(field) if field == overwrite.field => {
            let is_outer = overwrite.is_by_let && !passed_defm;
            Some((if is_outer { Origin::OuterLet } else { Origin::Let }, step.span))
        }
        Event::Declare(field) if field == overwrite.field => Some((Origin::Let, step.span)),
        Event::Parent(class) if store.layouts.slot(store.class(class).layout, overwrite.field).is_some() => {
            let inherited = || store.last_assignment(store.class(class).history, overwrite.field);
            if is_mixin[&class] {
                Some((Origin::Requires, step.span))
            } else {
                Some((Origin::Inherited, inherited()?))
            }
        }
        Event::Defm(_) | Event::IndirectDefm(_) => {
            passed_defm = true;
            None
        }
        _ => None,
    })
}

/// In the order written.
pub fn find<'r>(context: &Context<'_, 'r>) -> Vec<Discard<'r>> {
    let (records, logic) = (context.records, context.logic());
    let classes = records.classes();
    let only_predicates = |class: &Class| class.fields().all(|field| holds_predicates(field.ty));
    let is_mixin = classes.iter().map(|class| (class.id(), only_predicates(class))).collect();
    // Some targets build `Predicates` from several lists, which a mixin declares.
    let mixins = classes.iter().filter(|class| class.fields().any(|field| field.name == "Predicates"));
    let lists = mixins.filter(|class| class.parents().next().is_none()).flat_map(|class| class.fields());
    let lists = lists.filter(|field| field.ty.element().is_some() && holds_predicates(field.ty));
    let mut overwrites = Overwrites::new(records, lists.map(|field| field.name).unique());

    let (field, mut found) = (records.field("Predicates"), Vec::new());
    for def in records.unsorted_defs().filter(|def| def.get(field).is_some()) {
        let mut told = Vec::new();
        for overwrite in overwrites.of(def) {
            let is_excluded = |predicate: Record<'r>| {
                logic.never_holds(logic.all([
                    logic.required_by(def, Reader::Both),
                    logic.of(predicate.to_value(), Reader::Both),
                ]))
            };
            let old = records.value(overwrite.old).as_list().into_iter().flat_map(|list| list.iter());
            let mut lost: Vec<_> = (old.filter_map(Value::as_def))
                .filter(|&it| !told.contains(&it) && logic.lacks(def, it) && !is_excluded(it))
                .collect();
            let Some((origin, given_at)) = lost.first().and_then(|_| origin(records, &overwrite, &is_mixin))
            else {
                continue;
            };
            // An inner `let` often names a later extension, which no processor has without the earlier.
            let given = logic.required_by(def, Reader::Both);
            lost.retain(|&it| {
                origin != Origin::OuterLet || !logic.processors_imply(given, logic.plainest(it))
            });
            if !lost.is_empty() {
                told.extend_from_slice(&lost);
                found.push(Discard { def, lost, origin, given_at, overwrite });
            }
        }
    }
    found.sort_by_key(|discard| discard.def.serial());
    found
}
