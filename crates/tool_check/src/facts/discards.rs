//! Predicates that a record was given and then lost, because a list is replaced and never joined.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::store::{Event, StepId, Store};
use td_records::{Class, ClassId, Record, Type, Value};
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
    /// A `Requires` of a base class, or a `let` around one.
    Class,
    /// The body of a base class.
    Default,
}

pub struct Discard<'r> {
    pub def: Record<'r>,
    /// Those that its final predicates neither imply nor rule out.
    pub lost: Vec<Record<'r>>,
    pub origin: Origin,
    pub given_at: Span,
    pub overwrite: Overwrite,
    /// Whether targets often mean it.
    pub is_doubtful: bool,
}

fn holds_predicates(ty: Type) -> bool {
    matches!(&*ty.to_string(), "Predicate" | "list<Predicate>")
}

/// How the list that a history leaves in `field` got there, and where it is written.
fn origin(
    store: &Store,
    last: StepId,
    overwrite: &Overwrite,
    mixins: &FxHashSet<ClassId>,
) -> Option<(Origin, Span)> {
    let mut passed_defm = false;
    store.history.walk(last).find_map(|step| match step.event {
        Event::Let(field) if field == overwrite.field => {
            let is_outer = overwrite.is_by_let && !passed_defm;
            Some((if is_outer { Origin::OuterLet } else { Origin::Let }, step.span))
        }
        Event::Declare(field) if field == overwrite.field => Some((Origin::Let, step.span)),
        Event::Parent(class) if store.layouts.slot(store.class(class).layout, overwrite.field).is_some() => {
            if mixins.contains(&class) {
                return Some((Origin::Requires, step.span));
            }
            let (inner, span) = origin(store, store.class(class).history, overwrite, mixins)?;
            let is_around_class = span.start < store.class(class).span.start;
            let is_demanded = match inner {
                Origin::Requires | Origin::Class => true,
                Origin::Let | Origin::OuterLet => is_around_class,
                Origin::Default => false,
            };
            let is_plain = store.symbols.get(overwrite.field) == "Predicates";
            Some((if is_demanded && is_plain { Origin::Class } else { Origin::Default }, span))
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
    let mixins = classes.iter().filter(|class| only_predicates(class)).map(|class| class.id()).collect();
    // Some targets build `Predicates` from several lists, which a mixin declares.
    let holders = classes.iter().filter(|class| class.fields().any(|field| field.name == "Predicates"));
    let lists = holders.filter(|class| class.parents().next().is_none()).flat_map(|class| class.fields());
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
            let Some((origin, given_at)) =
                lost.first().and_then(|_| origin(records.store(), overwrite.before, &overwrite, &mixins))
            else {
                continue;
            };
            // An inner `let` or a subclass often names a later extension, which no processor has without the earlier.
            let given = logic.required_by(def, Reader::Both);
            lost.retain(|&it| {
                !matches!(origin, Origin::OuterLet | Origin::Class)
                    || !logic.processors_imply(given, logic.plainest(it))
            });
            if !lost.is_empty() {
                told.extend_from_slice(&lost);
                let is_doubtful = origin == Origin::Default;
                found.push(Discard { def, lost, origin, given_at, overwrite, is_doubtful });
            }
        }
    }
    found.sort_by_key(|discard| discard.def.serial());
    doubt_vector_patterns(context, &mut found);
    found
}

/// A predicate that none of a vector pattern's instructions needs mostly says that the type is legal. Where it is not, the
/// selector never sees the type.
fn doubt_vector_patterns<'r>(context: &Context<'_, 'r>, found: &mut [Discard<'r>]) {
    let by_lets = found.iter_mut().filter(|it| !it.is_doubtful && it.origin != Origin::Requires);
    let mut open = FxHashMap::<_, Vec<_>>::default();
    by_lets.filter(|it| !it.def.is_a("Instruction")).for_each(|it| open.entry(it.def).or_default().push(it));
    let Some(Ok(patterns)) = (!open.is_empty()).then(|| context.models.selector_patterns()) else { return };
    for pattern in patterns.all() {
        for discard in open.remove(&pattern.record).into_iter().flatten() {
            let (mut has_vector, mut is_needed) = (false, false);
            patterns.source(pattern).walk(|node| has_vector |= node.may_be(|ty| ty.is_vector));
            patterns.result(pattern).walk(|node| {
                let needs = |def| discard.lost.iter().any(|&it| !context.logic().lacks(def, it));
                is_needed |= node.instruction().is_some_and(|shape| needs(shape.def));
            });
            discard.is_doubtful = has_vector && !is_needed;
        }
    }
}
