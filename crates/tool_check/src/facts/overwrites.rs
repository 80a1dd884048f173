//! The values that a record's fields lost on the way, in its own text and in that of its classes.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use td_records::store::{Event, StepId, ValueId};
use td_records::{ClassId, Records};
use td_source::{Span, Symbol};

#[derive(Clone, Copy)]
pub struct Overwrite {
    pub field: Symbol,
    pub old: ValueId,
    /// The `let` or the parent that drops the value.
    pub span: Span,
    pub is_by_let: bool,
    /// Whether it stands in a class.
    pub is_inherited: bool,
    /// The history before that.
    pub before: StepId,
}

pub struct Overwrites<'r> {
    records: &'r Records,
    fields: Vec<Symbol>,
    of_class: FxHashMap<ClassId, Rc<[Overwrite]>>,
}

impl<'r> Overwrites<'r> {
    pub fn new<'a>(records: &'r Records, fields: impl IntoIterator<Item = &'a str>) -> Self {
        let fields = fields.into_iter().filter_map(|name| records.store().symbols.lookup(name)).collect();
        Overwrites { records, fields, of_class: FxHashMap::default() }
    }

    /// The last first.
    pub fn of(&mut self, def: td_records::Record) -> Vec<Overwrite> {
        self.in_history(self.records.store().record(def.id()).history)
    }

    fn in_history(&mut self, last: StepId) -> Vec<Overwrite> {
        let (store, mut found, mut is_by_let) = (self.records.store(), Vec::new(), false);
        for step in store.history.walk(last) {
            match step.event {
                Event::Overwrite(field, old) if self.fields.contains(&field) => found.push(Overwrite {
                    field,
                    old,
                    span: step.span,
                    is_by_let,
                    is_inherited: false,
                    before: step.previous,
                }),
                Event::Let(_) => is_by_let = true,
                Event::Parent(class) => {
                    is_by_let = false;
                    if !self.of_class.contains_key(&class) {
                        let inherited = self.in_history(store.class(class).history).into();
                        self.of_class.insert(class, inherited);
                    }
                    found.extend(
                        self.of_class[&class].iter().map(|&it| Overwrite { is_inherited: true, ..it }),
                    );
                }
                _ => {}
            }
        }
        found
    }
}
