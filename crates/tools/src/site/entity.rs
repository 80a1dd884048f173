//! What a panel shows of each subject, as data for `app.js`.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use td_eval::provenance::{Detail, Role, Target};
use td_eval::{LetMode, story};
use td_index::entities::{kind_name, role_name};
use td_index::{diagram, one_line};
use td_records::store::{ClassId, StepId};
use td_records::{Class, Record};
use td_source::{Span, Symbol};

use super::{Site, Subject};

pub(super) struct Describer<'a> {
    site: &'a Site<'a>,
    setters_in_classes: FxHashMap<(ClassId, Symbol), Option<StepId>>,
    /// The field rows of the current chunk. Most records share most of theirs.
    rows: Vec<Value>,
    row_numbers: FxHashMap<(Symbol, td_records::store::ValueId, Span), usize>,
}

impl<'a> Describer<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        let (setters_in_classes, rows, row_numbers) = Default::default();
        Describer { site, setters_in_classes, rows, row_numbers }
    }

    pub fn chunk(&mut self, subjects: &[Subject]) -> Value {
        self.row_numbers.clear();
        let entities: Vec<Value> = subjects.iter().map(|subject| self.subject(subject)).collect();
        Value::Object(
            [("entities".into(), entities.into()), ("rows".into(), std::mem::take(&mut self.rows).into())]
                .into_iter()
                .collect(),
        )
    }

    /// A titled list of `[number, name]`, cut short so that a chunk stays quick to load.
    fn list(&self, title: &str, targets: impl ExactSizeIterator<Item = Target>) -> Option<Value> {
        const SHOWN: usize = 2000;
        let count = targets.len();
        let items: Vec<Value> = targets
            .take(SHOWN)
            .map(|target| json!([self.site.numbers[&target], self.site.index.name(target)]))
            .collect();
        (count > 0).then(|| json!({ "title": title, "count": count, "items": items }))
    }

    fn subject(&mut self, subject: &Subject) -> Value {
        let (site, index) = (self.site, self.site.index);
        let target = match subject {
            Subject::Named(target) => *target,
            Subject::Several(span, targets) => {
                let name = td_index::place::squeezed(index.records.sources(), *span);
                let lists = [self.list("Reaches", targets.iter().copied())];
                return json!({
                    "name": name,
                    "kind": "reference",
                    "place": site.place(*span),
                    "uses": [],
                    "lists": lists,
                });
            }
        };
        let row =
            |(span, role): (Span, Role)| json!([site.place(span), role_name(role), index.enclosing(span)]);
        let def = if let Target::Record(id) = target { Some(index.records.record(id)) } else { None };
        let class_target = |class: Class| Target::Class(class.id());
        let lists = [
            self.list(
                "Parents",
                def.iter().flat_map(|def| def.parents()).map(class_target).collect::<Vec<_>>().into_iter(),
            ),
            self.list("Derived classes", index.derived_classes(target).iter().copied().map(Target::Class)),
            self.list("Instances", index.instances(target).into_iter().map(|def| Target::Record(def.id()))),
        ];
        let mut entity = json!({
            "name": index.name(target),
            "kind": kind_name(index.kind(target)),
            "place": site.place(index.span(target)),
        });
        entity["uses"] = index.uses(target).into_iter().map(row).collect();
        entity["lists"] = lists.into_iter().flatten().collect();
        if index.is_unreferenced(target) {
            entity["unreferenced"] = true.into();
        }
        if let Some(def) = def {
            self.add_fields(def, &mut entity);
        }
        entity
    }

    fn last_setter(&mut self, history: StepId, field: Symbol) -> Option<StepId> {
        let store = self.site.index.records.store();
        store.last_setter_with(history, field, &mut |class| {
            let find = || store.last_setter(store.class(class).history, field);
            *self.setters_in_classes.entry((class, field)).or_insert_with(find)
        })
    }

    /// For a value that was added to: a row for each of its parts, as it is written.
    fn part_rows(&mut self, history: StepId, field: Symbol) -> std::ops::Range<usize> {
        let (index, first) = (self.site.index, self.rows.len());
        let settings = story::settings(index.records.store(), history, field);
        for setting in &settings[story::last_replacement(&settings, index.provenance)..] {
            if let Some(Detail::Assignment { mode, text, .. }) = index.provenance.details.get(&setting.step) {
                let name = if *mode == LetMode::Replace { "start" } else { mode.spelling() };
                let written = td_index::place::squeezed(index.records.sources(), *text);
                self.rows.push(json!([
                    format!("\u{21B3} {name}"),
                    "",
                    written,
                    self.site.place(setting.span),
                    null
                ]));
            }
        }
        first..self.rows.len()
    }

    fn add_fields(&mut self, def: Record, entity: &mut Value) {
        let (site, store) = (self.site, self.site.index.records.store());
        let data = store.record(def.id());
        let (mut fields, mut diagrams) = (Vec::new(), Vec::new());
        for (field, declared) in def.fields().zip(store.layouts.fields(data.layout)) {
            let Some(setter) = self.last_setter(data.history, declared.name) else { continue };
            let origin = store.history.span(setter);
            let (is_partial, is_joined) = match site.index.provenance.details.get(&setter) {
                Some(Detail::Assignment { bits, mode, .. }) => (!bits.is_empty(), *mode != LetMode::Replace),
                _ => (false, false),
            };
            fields.push(*self.row_numbers.entry((declared.name, field.value.id(), origin)).or_insert_with(
                || {
                    let link =
                        field.value.as_def().and_then(|def| site.numbers.get(&Target::Record(def.id())));
                    let text = one_line(&field.value.brief());
                    self.rows.push(json!([field.name, field.ty.to_string(), text, site.place(origin), link]));
                    self.rows.len() - 1
                },
            ));
            if is_joined {
                fields.extend(self.part_rows(data.history, declared.name));
            }
            if let Some(bits) =
                field.value.as_bits().filter(|bits| !bits.all_unset() && (is_partial || field.name == "Inst"))
            {
                let settings = story::settings(store, data.history, declared.name);
                let segments = diagram::segments(bits, &settings, site.index.provenance).into_iter();
                let cells = segments.map(|its| {
                    json!([
                        its.high,
                        its.low,
                        its.label,
                        its.is_operand,
                        site.place(settings[its.setting].span)
                    ])
                });
                diagrams.push(json!([field.name, cells.collect::<Value>()]));
            }
        }
        entity["fields"] = fields.into();
        entity["diagrams"] = diagrams.into();
    }
}
