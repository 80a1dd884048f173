//! Operators that look at records and types.

use td_records::store::{Op, RecordData, RecordId, TypeId, ValueId};
use td_source::{Diagnostic, Symbol};

use super::Site;
use crate::Evaluator;
use crate::provenance::{Role, Target};
use crate::recovery::Sought;

impl Evaluator {
    #[inline]
    pub(super) fn fold_field(
        &mut self,
        ty: TypeId,
        record: ValueId,
        field: Symbol,
        site: Site,
    ) -> Option<ValueId> {
        let record = record.as_def()?;
        if site.record == Some(record) {
            return Some(self.reads_itself(ty, record, field));
        }
        self.finished_field(record, field)
            .or_else(|| self.store.field(record, field).filter(|value| self.is_undecided(*value)))
    }

    #[inline(always)]
    pub(crate) fn finished_field(&mut self, record: RecordId, field: Symbol) -> Option<ValueId> {
        let RecordData { layout, row, .. } = *self.store.record(record);
        let slot = self.slots.find(&self.store.layouts, layout, field)?;
        Some(self.store.rows[row as usize + slot]).filter(|value| value.is_concrete())
    }

    #[cold]
    fn reads_itself(&mut self, ty: TypeId, record: RecordId, field: Symbol) -> ValueId {
        let (name, field) = (self.store.record_name(record), self.name(field));
        self.fault(ty, format!("`{name}` cannot read `{name}.{field}` while it is being defined"))
    }

    /// The def of that name. A def can find itself, but only in its last pass.
    fn find_def(&self, name: Symbol, site: Site) -> Option<RecordId> {
        self.store
            .def(name)
            .or(site.record.filter(|&own| site.is_final && self.store.record(own).name == name))
    }

    /// Two more words give the span of a parent multiclass's argument, and of a cast by name if provenance is recorded.
    #[inline(never)]
    pub(super) fn fold_cast(&mut self, ty: TypeId, words: &[ValueId], site: Site) -> Option<ValueId> {
        let (value, span) = (words[0], self.span_in(&words[1..]));
        if ty == TypeId::STRING {
            if let Some(def) = value.as_def() {
                return Some(ValueId::string(self.store.record(def).name));
            }
            if let Some(number) = self.store.nodes.to_int(value) {
                return Some(self.string(itoa::Buffer::new().format(number)));
            }
        }
        let Some(name) = value.as_symbol().filter(|_| self.store.types.classes(ty).is_some()) else {
            let converted = self.convert(value, ty)?;
            return Some(span.map_or(converted, |span| self.parent_argument(value, converted, span)));
        };
        let Some(def) = self.find_def(name, site) else {
            return site.is_final.then(|| self.undefined_record(ty, name));
        };
        if let Some(span) = span {
            self.trace_reference(span, Target::Record(def), Role::Value);
        }
        if self.store.is_a(self.store.type_of(ValueId::def(def))?, ty) {
            return Some(ValueId::def(def));
        }
        let (name, wanted) = (self.name(name), self.store.type_name(ty));
        let error = Diagnostic::error(None, format!("`!cast` found `{name}`, which is not a `{wanted}`"))
            .note(
                self.store.history.origin(self.store.record(def).history),
                format!("`{name}` is defined here"),
            );
        Some(self.hold(ty, error.into()))
    }

    #[cold]
    fn undefined_record(&mut self, ty: TypeId, name: Symbol) -> ValueId {
        let mut error = Diagnostic::error(None, format!("`!cast` finds no def named `{}`", self.name(name)));
        let sought = (name, Sought::Value(None));
        // An error that may never be shown is not worth a search through every name.
        if self.resolver.conditional_depth == 0 {
            error = self.unknown(error, sought, self.def_names());
        } else if self.may_be_lost(name, sought.1) {
            error = error.excused();
        }
        self.hold(ty, error.into())
    }

    pub(super) fn fold_isa(&mut self, value: ValueId, wanted: TypeId) -> Option<ValueId> {
        let ty = self.store.type_of(value)?;
        let fits = self.store.converts_to(ty, wanted);
        // A record that is not known yet may turn out to have more classes than its type says.
        (fits || value.is_concrete() || self.store.types.classes(wanted).is_none())
            .then(|| ValueId::small(fits.into()))
    }

    #[inline(never)]
    pub(super) fn fold_exists(&mut self, name: ValueId, wanted: TypeId, site: Site) -> Option<ValueId> {
        match self.find_def(name.as_symbol()?, site) {
            Some(def) => {
                Some(ValueId::small(self.store.is_a(self.store.type_of(ValueId::def(def))?, wanted).into()))
            }
            None => site.is_final.then_some(ValueId::small(0)),
        }
    }

    #[inline(never)]
    pub(super) fn fold_instances(
        &mut self,
        ty: TypeId,
        regex: ValueId,
        class: TypeId,
        site: Site,
    ) -> Option<ValueId> {
        let source = regex.as_symbol().filter(|_| site.is_final || !site.in_record)?;
        if let Err(message) = self.pattern(source) {
            return Some(self.fault(ty, message));
        }
        self.spend(self.store.records.len() / 4);
        let class = self.store.types.classes(class).and_then(<[_]>::first);
        let matching =
            class.map(|&class| self.store.instances(class, |name| self.patterns[&source].is_match(name)));
        let defs: Vec<ValueId> = matching.into_iter().flatten().map(ValueId::def).collect();
        Some(self.node(Op::List, ty, &defs))
    }
}
