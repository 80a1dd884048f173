//! Everything that set one field of one record, and the field's value after each.

use serde::{Deserialize, Serialize};
use td_records::store::{ClassId, Event, Op, RecordId, StepId, Store, TypeId, ValueId};
use td_source::{Span, Symbol};
use td_syntax::tree::{LetMode, Name};

use crate::Evaluator;
use crate::draft::Assignment;
use crate::fold::Site;
pub use crate::free::mentions;
use crate::provenance::{Detail, Provenance};

/// A declaration or a `let`.
pub struct Setting {
    pub step: StepId,
    pub span: Span,
    pub is_declaration: bool,
    /// The class that it stands in, if it is not the record's own.
    pub class: Option<ClassId>,
    /// The steps that then replaced its variables, innermost first.
    pub bound_by: Vec<StepId>,
}

impl Setting {
    pub fn mode(&self, provenance: &Provenance) -> LetMode {
        match provenance.details.get(&self.step) {
            Some(Detail::Assignment { mode, .. }) => *mode,
            _ => LetMode::Replace,
        }
    }
}

/// What one setting did to one record.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Replayed {
    /// The whole field afterwards.
    pub value: ValueId,
    /// What a `let append` or `let prepend` added.
    pub part: Option<ValueId>,
}

/// The position of the last setting that replaced the field's value. Those after it only added to that.
pub fn last_replacement(settings: &[Setting], provenance: &Provenance) -> usize {
    settings.iter().rposition(|setting| setting.mode(provenance) == LetMode::Replace).unwrap_or(0)
}

/// The settings of a field of the record with this history, in the order that they took effect.
pub fn settings(store: &Store, history: StepId, field: Symbol) -> Vec<Setting> {
    let mut found: Vec<Setting> = Vec::new();
    for (id, step) in store.history.in_order(history) {
        match step.event {
            Event::Declare(name) | Event::Let(name) if name == field => {
                let is_declaration = matches!(step.event, Event::Declare(_));
                found.push(Setting {
                    step: id,
                    span: step.span,
                    is_declaration,
                    class: None,
                    bound_by: Vec::new(),
                });
            }
            Event::Parent(class) if store.layouts.slot(store.class(class).layout, field).is_some() => {
                for mut setting in settings(store, store.class(class).history, field) {
                    setting.class.get_or_insert(class);
                    setting.bound_by.push(id);
                    found.push(setting);
                }
            }
            Event::Defm(_) | Event::IndirectDefm(_) | Event::Iteration => {
                found.iter_mut().for_each(|setting| setting.bound_by.push(id));
            }
            _ => {}
        }
    }
    found
}

impl Evaluator {
    pub(crate) fn replay(&mut self, wanted: impl Fn(&str) -> bool) {
        let Some(mut provenance) = self.provenance.take() else { return };
        let reported = self.diagnostics.len();
        // A value that was overridden was never worked out, so its errors are not the description's.
        self.resolver.conditional_depth += 1;
        for id in (0..self.store.records.len()).map(RecordId::new) {
            let record = *self.store.record(id);
            if record.listed && wanted(self.name(record.name)) {
                for field in self.store.layouts.fields(record.layout).to_vec() {
                    let values = self.replay_field(&provenance, id, field.name, field.ty);
                    provenance.replays.insert((id, field.name), values);
                }
            }
        }
        self.diagnostics.truncate(reported);
        self.provenance = Some(provenance);
    }

    /// The name that an anonymous def had at first, and its number in the end.
    fn renaming(&self, provenance: &Provenance, id: RecordId) -> Option<(ValueId, usize)> {
        let (begin, _) = *self.store.history.in_order(self.store.record(id).history).first()?;
        let &Detail::Name(name) = provenance.details.get(&begin)? else { return None };
        self.store.nodes.words_if(name, Op::AnonymousName)?;
        Some((name, self.store.record_name(id).strip_prefix("anonymous_")?.parse().ok()?))
    }

    fn replay_field(
        &mut self,
        provenance: &Provenance,
        id: RecordId,
        field: Symbol,
        ty: TypeId,
    ) -> Vec<Replayed> {
        let unset = self.unset_value(ty);
        let (mut current, mut values) = (unset, Vec::new());
        for setting in settings(&self.store, self.store.record(id).history, field) {
            let mut part = None;
            if let Some(&Detail::Assignment { mut value, mode, ref bits, text }) =
                provenance.details.get(&setting.step)
            {
                for step in &setting.bound_by {
                    if let Some(Detail::Bindings(bindings)) = provenance.details.get(step) {
                        let substitutions: Vec<_> =
                            bindings.iter().map(|its| (self.variables.key(its.name), its.value)).collect();
                        value = self.substitute(value, &substitutions, Site::IN_RECORD);
                    }
                }
                let field = Name { symbol: field, span: setting.span };
                let assignment = Assignment { field, mode, bits: bits.clone(), value, value_span: text };
                part = (mode != LetMode::Replace).then_some(value);
                if !bits.is_empty() {
                    value = self.with_bits_set(current, ty, &assignment).unwrap_or(current);
                } else if part.is_some() && current != ValueId::UNSET {
                    value = self.joined(current, ty, &assignment).unwrap_or(current);
                }
                current = self.cast_for_field(value, ty).unwrap_or(unset);
            } else {
                current = unset;
            }
            let pass = self.bind_fields(id, self.renaming(provenance, id));
            let value = self.resolve(current, &pass);
            let part = part.map(|part| self.resolve(part, &pass));
            self.unbind(pass);
            values.push(Replayed { value: self.cast_for_field(value, ty).unwrap_or(value), part });
        }
        values
    }
}
