//! What a panel shows of each subject, as data for `page/panel.js`.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use td_eval::provenance::{Binding, DefinitionKind, Detail, Role, Target};
use td_eval::{LetMode, story};
use td_index::chain::{self, Maker};
use td_index::diagram;
use td_index::entities::role_name;
use td_records::Record;
use td_records::store::{ClassId, StepId, ValueId};
use td_source::{Span, Symbol};

use super::target::{self, Related, Relations};
use super::value::linked;
use super::{Site, Subject, UNUSED};

pub(super) struct Describer<'a> {
    site: &'a Site<'a>,
    setters_in_classes: FxHashMap<(ClassId, Symbol), Option<StepId>>,
    relations: &'a Relations<'a>,
    /// The rows of the current chunk, for fields and for makers. Most records share most of theirs.
    rows: Vec<Value>,
    row_numbers: FxHashMap<(Symbol, ValueId, Span), usize>,
    maker_numbers: FxHashMap<(Span, Vec<ValueId>), usize>,
}

impl<'a> Describer<'a> {
    pub fn new(site: &'a Site<'a>, relations: &'a Relations<'a>) -> Self {
        let (setters_in_classes, rows, row_numbers, maker_numbers) = Default::default();
        Describer { site, relations, setters_in_classes, rows, row_numbers, maker_numbers }
    }

    pub fn chunk(&mut self, subjects: &[Subject]) -> Value {
        self.row_numbers.clear();
        self.maker_numbers.clear();
        let entities: Vec<Value> = subjects.iter().map(|subject| self.subject(subject)).collect();
        Value::Object(
            [("entities".into(), entities.into()), ("rows".into(), std::mem::take(&mut self.rows).into())]
                .into_iter()
                .collect(),
        )
    }

    fn list(&self, title: &str, targets: impl IntoIterator<Item = Target>) -> Option<Value> {
        let items: Vec<usize> = targets.into_iter().map(|target| self.site.numbers[&target]).collect();
        (!items.is_empty()).then(|| json!({ "title": title, "items": items }))
    }

    /// The unused names of each kind, with their places.
    fn unused(&self, targets: &[Target]) -> Vec<Value> {
        let (site, index) = (self.site, self.site.index);
        let by_kind = targets.iter().copied().sorted_by_key(|&target| index.kind(target)).collect_vec();
        let list = |group: &[Target]| {
            let title = match index.kind(group[0]) {
                DefinitionKind::Class => "Classes",
                DefinitionKind::Multiclass => "Multiclasses",
                DefinitionKind::Defvar => "Defvars",
                _ => "Template arguments",
            };
            let mut list = self.list(title, group.iter().copied())?;
            list["places"] = group.iter().map(|&target| json!(site.place(index.span(target)))).collect();
            Some(list)
        };
        by_kind.chunk_by(|&a, &b| index.kind(a) == index.kind(b)).filter_map(list).collect()
    }

    fn subject(&mut self, subject: &Subject) -> Value {
        let (site, index) = (self.site, self.site.index);
        let target = match subject {
            Subject::Named(target) => *target,
            Subject::Several(span, targets) => {
                return json!({ "place": site.place(*span), "lists": [self.list("Reaches", targets.iter().copied())] });
            }
            Subject::Listing(UNUSED, targets) => return json!({ "lists": self.unused(targets) }),
            Subject::Listing(_, targets) => {
                return json!({ "lists": [self.list("All", targets.iter().copied())] });
            }
        };
        let def = if let Target::Record(id) = target { Some(index.records.record(id)) } else { None };
        let parents = match target {
            Target::Class(id) => {
                index.records.class(index.records.store().class_name(id)).map(|it| it.parents().collect())
            }
            _ => def.map(|def| def.parents().collect_vec()),
        };
        let lists = [
            self.list("Parents", parents.into_iter().flatten().map(|class| Target::Class(class.id()))),
            self.list("Derived classes", index.derived_classes(target).iter().copied().map(Target::Class)),
            self.list("Instances", index.instances(target).into_iter().map(|def| Target::Record(def.id()))),
        ];
        // A def's makers say more than its definitions would.
        let uses =
            index.uses(target).into_iter().filter(|(_, role)| def.is_none() || *role != Role::Definition);
        let row =
            |(span, role): (Span, Role)| json!([site.place(span), role_name(role), index.enclosing(span)]);
        let mut entity = json!({ "place": site.place(index.span(target)) });
        entity["uses"] = uses.map(row).collect();
        entity["lists"] = lists.into_iter().flatten().collect();
        if index.is_unreferenced(target) {
            entity["unreferenced"] = true.into();
        }
        if let Some(def) = def {
            self.add_fields(def, &mut entity);
            entity["makers"] = self.makers(def).into();
            entity["related"] = self.relations.of(def).into_iter().map(|it| self.related(it)).collect();
        }
        entity
    }

    fn related(&self, Related { title, note, defs }: Related) -> Value {
        let listed = defs.into_iter().filter_map(|def| Some((self.site.number(def)?, target::label(def))));
        let (items, labels): (Vec<_>, Vec<_>) = listed.unzip();
        json!({ "title": title, "note": note, "items": items, "labels": labels })
    }

    fn makers(&mut self, def: Record) -> Vec<usize> {
        let (site, index) = (self.site, self.site.index);
        let is_in_defm = |span| index.region_chain(span).any(|(_, its)| its.kind == DefinitionKind::Defm);
        let row = |maker: Maker| {
            let key = (maker.span, maker.arguments().map(|binding| binding.value).collect());
            *self.maker_numbers.entry(key).or_insert_with(|| {
                let argument = |it: &Binding| {
                    json!([index.symbol(it.name), linked(site, index.records.value(it.value))])
                };
                let arguments: Value = maker.arguments().map(argument).collect();
                self.rows.push(json!([
                    chain::phrase(maker.kind, maker.multiclass),
                    site.place(maker.span),
                    arguments
                ]));
                self.rows.len() - 1
            })
        };
        chain::makers(def, index.provenance, is_in_defm).into_iter().map(row).collect()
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
                    [written],
                    self.site.place(setting.span),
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
                    let value = linked(site, field.value);
                    self.rows.push(json!([field.name, field.ty.to_string(), value, site.place(origin)]));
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
                let at = if field.name == "Inst" { 0 } else { diagrams.len() };
                diagrams.insert(at, json!([field.name, cells.collect::<Value>()]));
            }
        }
        entity["fields"] = fields.into();
        entity["diagrams"] = diagrams.into();
    }
}
