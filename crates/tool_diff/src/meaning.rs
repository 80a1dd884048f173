//! Fingerprints of records and values, which two descriptions share where they mean the same.
//!
//! A def with a name stands for its name. One without stands for its content, so its number does not count. Nor do
//! the names of a pattern's variables, the order of fields, the layout of C++, or a class that no generator reads.

use std::borrow::Cow;
use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::store::{AncestryId, ValueId};
use td_records::{Bit, BitRun, Class, Kind, Record, RecordId, Records, Value};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::classes::Classes;
use crate::cpp;

pub type Print = u64;

/// The classes whose variables are local to a def, with the fields that they are in.
const SCOPES: [(&str, &[&str]); 4] = [
    ("Pattern", &["PatternToMatch", "ResultInstrs"]),
    ("InstAlias", &["ResultInst", "AsmString"]),
    ("CompressPat", &["Input", "Output"]),
    ("PatFrags", &["Operands", "Fragments"]),
];
/// No generated code has the names of these defs.
const NAMELESS: [&str; 5] = ["Pattern", "InstAlias", "MnemonicAlias", "CompressPat", "InstRW"];
const NUMBERED: &str = "anonymous_";

pub fn join(first: Print, second: Print) -> Print {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}

pub fn of_text(text: &str) -> Print {
    xxh3_64(text.as_bytes())
}

/// With `N` for the number in each `anonymous_N`.
pub fn unnumbered(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once(NUMBERED) else { return text.into() };
    let parts =
        rest.split(NUMBERED).map(|part| match part.trim_start_matches(|c: char| c.is_ascii_digit()) {
            after if after.len() < part.len() => format!("N{after}"),
            _ => part.to_owned(),
        });
    std::iter::once(first.to_owned()).chain(parts).join(NUMBERED).into()
}

pub fn has_numbered_name(def: Record) -> bool {
    def.is_anonymous() || unnumbered(def.name()) != def.name()
}

/// Replaces each `$name` and `${name` of an assembly string.
pub fn with_variables(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let mut parts = text.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    let variable = |part: &str| {
        let (brace, rest) = part.split_at(usize::from(part.starts_with('{')));
        let (name, after) =
            rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()));
        replace(name).map_or_else(|| part.to_owned(), |other| format!("{brace}\0{other}\0{after}"))
    };
    std::iter::once(first).chain(parts.map(variable)).join("$")
}

fn is_in_encoding(def: Record, field: &str) -> bool {
    let mut runs = def.get("Inst").and_then(Value::as_bits).into_iter().flat_map(|bits| bits.runs());
    field != "Inst" && runs.any(|(_, run)| matches!(run, BitRun::Field { name, .. } if name == field))
}

/// What all defs with the same parents share.
#[derive(Clone, Copy)]
struct Family {
    classes: Print,
    is_listed: bool,
    /// A table tells `code` from a string, and a `bit` from an `int`.
    is_tabled: bool,
    is_nameless: bool,
    scoped_fields: &'static [&'static str],
}

type FieldName<'r> = (Print, Option<&'r str>);

#[derive(Default)]
struct Memo<'r> {
    families: FxHashMap<AncestryId, Family>,
    values: FxHashMap<ValueId, Print>,
    records: FxHashMap<RecordId, Print>,
    /// By layout, the print of each field's name, and the name if it is declared with `field`.
    names: FxHashMap<u32, std::rc::Rc<[FieldName<'r>]>>,
    referenced: FxHashSet<RecordId>,
}

pub struct Meanings<'r> {
    pub records: &'r Records,
    pub classes: Classes<'r>,
    /// In the order of creation.
    pub defs: Vec<Record<'r>>,
    is_target: bool,
    memo: RefCell<Memo<'r>>,
}

impl<'r> Meanings<'r> {
    pub fn new(records: &'r Records) -> Self {
        let defs = records.unsorted_defs().sorted_by_key(|def| def.serial()).collect();
        let is_target = records.class("Target").is_some() || records.class("Intrinsic").is_some();
        let all =
            Meanings { records, classes: Classes::new(records), defs, is_target, memo: Default::default() };
        // In this order, what a def refers to is mostly done already.
        all.defs.iter().for_each(|&def| _ = all.record(def));
        all
    }

    /// Those of its classes that a generator reads, by name.
    pub fn classes_of(&self, def: Record<'r>) -> Vec<&'r str> {
        let read = def.ancestors().into_iter().filter(|&class| self.classes.is_read(class));
        read.map(Class::name).sorted().dedup().collect()
    }

    fn family(&self, def: Record<'r>) -> Family {
        let key = self.records.store().record(def.id()).parents;
        if let Some(&family) = self.memo.borrow().families.get(&key) {
            return family;
        }
        let ancestors = def.ancestors();
        let is_tabled = ancestors.iter().any(|&class| self.classes.is_tabled(class));
        let family = Family {
            classes: self.classes_of(def).into_iter().map(of_text).fold(0, join),
            is_listed: ancestors.iter().any(|&class| self.classes.is_listed(class)),
            is_tabled,
            is_nameless: !is_tabled
                && !def.is_a("Instruction")
                && NAMELESS.iter().any(|class| def.is_a(class)),
            scoped_fields: SCOPES.iter().find(|(class, _)| def.is_a(class)).map_or(&[], |(_, fields)| fields),
        };
        self.memo.borrow_mut().families.insert(key, family);
        family
    }

    pub fn class_print(&self, def: Record<'r>) -> Print {
        self.family(def).classes
    }

    pub fn is_nameless(&self, def: Record<'r>) -> bool {
        self.family(def).is_nameless || has_numbered_name(def)
    }

    /// Whether a nameless def counts by itself, and not only as a part of those that refer to it.
    pub fn stands_alone(&self, def: Record<'r>) -> bool {
        let family = self.family(def);
        if family.is_tabled || family.is_nameless || def.is_a("Instruction") {
            return true;
        }
        // Only LLVM's own generators are known. Another's may read any def that a statement makes.
        let is_statement = || {
            let store = self.records.store();
            let class = def.parents().next().map_or("", Class::name);
            !self
                .records
                .sources()
                .text(store.history.origin(store.record(def.id()).history))
                .starts_with(class)
        };
        !self.memo.borrow().referenced.contains(&def.id())
            && (family.is_listed || !self.is_target && is_statement())
    }

    /// Of its fields and classes, and of any fixed part of a numbered name.
    pub fn record(&self, def: Record<'r>) -> Print {
        if let Some(&print) = self.memo.borrow().records.get(&def.id()) {
            return print;
        }
        // A def may refer to itself.
        self.memo.borrow_mut().records.insert(def.id(), 0);
        let print = self.fields(def).into_iter().fold(self.heading(def), Print::wrapping_add);
        self.memo.borrow_mut().records.insert(def.id(), print);
        print
    }

    fn heading(&self, def: Record<'r>) -> Print {
        let family = self.family(def);
        if family.is_nameless {
            family.classes
        } else {
            join(family.classes, of_text(&unnumbered(def.name())))
        }
    }

    /// Of each field's name with its value, in the order of [`Record::fields`].
    pub fn fields(&self, def: Record<'r>) -> Vec<Print> {
        let family = self.family(def);
        let field_names = || {
            def.fields()
                .map(|field| (of_text(field.name), field.may_stay_open.then_some(field.name)))
                .collect()
        };
        let names =
            self.memo.borrow_mut().names.entry(def.layout_number()).or_insert_with(field_names).clone();
        let row = self.records.store().row(def.id()).iter().map(|&id| self.records.value(id));
        let mut values: Vec<Print> = row.map(|value| self.in_field(value, family)).collect();
        let mut variables = Vec::new();
        for (slot, field) in family.scoped_fields.iter().filter_map(|&name| def.field_entry(name)) {
            values[slot] = self.in_scope(field.value, &mut variables);
        }
        // Here layout is text, even in `[{ }]`.
        if let Some((slot, field)) = def.field_entry("AsmString").filter(|_| family.scoped_fields.is_empty())
        {
            values[slot] = field.value.as_str().map_or(values[slot], of_text);
        }
        let print = |(&(name, marked), value): (&(Print, Option<&str>), Print)| {
            // The encoder leaves out an operand that is declared with `field`.
            join(name, value ^ Print::from(marked.is_some_and(|name| is_in_encoding(def, name))))
        };
        names.iter().zip(values).map(print).collect()
    }

    fn in_field(&self, value: Value<'r>, family: Family) -> Print {
        let is_special = family.is_tabled && (value.is_code() || matches!(value.kind(), Kind::Bit(_)));
        if is_special { join(self.value(value), 1) } else { self.value(value) }
    }

    /// Variables are numbered as they come.
    fn in_scope(&self, value: Value<'r>, variables: &mut Vec<&'r str>) -> Print {
        match value.kind() {
            Kind::Str(text) => of_text(&with_variables(text, |name| {
                Some(variables.iter().position(|it| *it == name)?.to_string())
            })),
            Kind::List(list) => {
                list.iter().fold(1, |print, item| join(print, self.in_scope(item, variables)))
            }
            // A dag that shares its parts could be far larger than its text.
            Kind::Dag(dag) if variables.len() < 1 << 12 => {
                let parts = std::iter::once((dag.operator(), dag.name())).chain(dag.named_args());
                parts.fold(2, |print, (part, name)| {
                    let number = name.map_or(0, |name| {
                        variables.iter().position(|it| *it == name).unwrap_or(variables.len()) + 1
                    });
                    variables.push(name.unwrap_or("$"));
                    join(join(print, self.in_scope(part, variables)), number as Print)
                })
            }
            _ => self.value(value),
        }
    }

    pub fn value(&self, value: Value<'r>) -> Print {
        match value.kind() {
            Kind::Unset => 3,
            Kind::Bit(bit) => join(4, bit.into()),
            Kind::Int(number) => join(4, number as Print),
            Kind::Def(def)
                if self.memo.borrow().records.get(&def.id()) == Some(&0) && has_numbered_name(def) =>
            {
                0
            }
            kind => {
                if let Some(&print) = self.memo.borrow().values.get(&value.id()) {
                    return print;
                }
                let print = self.compound(value, kind);
                self.memo.borrow_mut().values.insert(value.id(), print);
                print
            }
        }
    }

    fn compound(&self, value: Value<'r>, kind: Kind<'r>) -> Print {
        match kind {
            Kind::Str(text) if value.is_code() => {
                let trimmed = || text.lines().map(str::trim).filter(|line| !line.is_empty()).join("\n");
                let plain = if self.is_target { cpp::plain(text) } else { None };
                of_text(&unnumbered(&plain.unwrap_or_else(trimmed)))
            }
            Kind::Str(text) => of_text(&unnumbered(text)),
            Kind::Bits(bits) => bits.iter().fold(5, |print, bit| {
                let own = match bit {
                    Bit::Known(bit) => bit.into(),
                    Bit::Unset => 2,
                    Bit::Field { name, index } => join(of_text(name), index as Print),
                    Bit::Unresolved(value) => self.value(value),
                };
                join(print, own)
            }),
            Kind::List(list) => list.iter().fold(6, |print, item| join(print, self.value(item))),
            Kind::Dag(dag) => {
                let parts = std::iter::once((dag.operator(), dag.name())).chain(dag.named_args());
                parts.fold(7, |print, (part, name)| {
                    join(join(print, self.value(part)), name.map_or(0, of_text))
                })
            }
            Kind::Def(def) if self.is_nameless(def) => {
                self.memo.borrow_mut().referenced.insert(def.id());
                join(8, self.record(def))
            }
            Kind::Def(def) => join(9, of_text(def.name())),
            _ => join(10, of_text(&unnumbered(&value.to_string()))),
        }
    }
}
