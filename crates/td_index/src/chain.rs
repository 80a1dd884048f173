//! The statements that made a record, for `why` and for the site.

use td_eval::provenance::{Binding, Detail, Provenance};
use td_records::Record;
use td_records::store::{Event, StepId};
use td_source::Span;

pub struct Maker<'a> {
    /// `defm`, `multiclass`, `foreach`, `def`, or `value` for a class used as a value.
    pub kind: &'static str,
    /// The multiclass that it expands.
    pub multiclass: Option<&'a str>,
    pub span: Span,
    pub step: StepId,
    bindings: &'a [Binding],
}

impl<'a> Maker<'a> {
    /// Those that it gives itself.
    pub fn arguments(&self) -> impl Iterator<Item = &'a Binding> + use<'a> {
        self.bindings.iter().filter(|binding| !binding.is_default)
    }
}

pub(crate) fn bindings(provenance: &Provenance, step: StepId) -> &[Binding] {
    match provenance.details.get(&step) {
        Some(Detail::Bindings(bindings)) => bindings,
        _ => &[],
    }
}

/// The outermost first.
pub fn makers<'a>(
    def: Record<'a>,
    provenance: &'a Provenance,
    is_in_defm: impl Fn(Span) -> bool,
) -> Vec<Maker<'a>> {
    let store = def.records().store();
    let steps = store.history.in_order(store.record(def.id()).history);
    let maker = |&(step, its): &(StepId, td_records::store::Step)| {
        let (kind, multiclass, bindings) = match its.event {
            Event::Begin if matches!(provenance.details.get(&step), Some(Detail::Name(_))) => {
                ("def", None, &[][..])
            }
            Event::Begin => {
                ("value", None, steps.get(1).map_or(&[][..], |(parent, _)| bindings(provenance, *parent)))
            }
            Event::Defm(name) | Event::IndirectDefm(name) => {
                let kind = if is_in_defm(its.span) { "defm" } else { "multiclass" };
                (kind, Some(store.symbols.get(name)), bindings(provenance, step))
            }
            Event::Iteration => ("foreach", None, bindings(provenance, step)),
            _ => return None,
        };
        Some(Maker { kind, multiclass, span: its.span, step, bindings })
    };
    steps.iter().rev().filter_map(maker).collect()
}

pub fn phrase(kind: &str, multiclass: Option<&str>) -> String {
    match (kind, multiclass) {
        ("defm", Some(name)) => format!("defm, which expands multiclass {name}"),
        (_, Some(name)) => format!("multiclass, which derives from multiclass {name}"),
        ("value", _) => "a class used as a value".into(),
        (kind, None) => kind.into(),
    }
}
