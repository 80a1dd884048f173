//! Records that mean the same as before, but now come before a rival, where generated code takes the first.

use std::cmp::Ordering;
use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;
use td_records::{Class, Kind, Record, Value, compare_numeric};

use crate::fields::Field;
use crate::meaning::{Meanings, Print, join, of_text, with_variables};
use crate::pairing::{Pair, Pairing};
use crate::{Both, classes, show};

pub struct Overtaking<'r> {
    pub winner: Pair<'r>,
    pub loser: Pair<'r>,
    /// Where the order counts.
    pub place: &'static str,
}

impl Overtaking<'_> {
    pub fn field(&self) -> Field {
        let names = Both { old: self.loser, new: self.winner }.map(|pair| Some(show::record(pair.new)));
        Field {
            aspect: Some("order"),
            field: format!("first in {}", self.place),
            old: names.old,
            new: names.new,
        }
    }
}

/// Among items with one key, each that was after a rival and is now before it, with that rival.
/// `items` are in the old order, each with its new position.
pub fn inversions<T: Copy, K: Hash + Eq>(
    items: impl Iterator<Item = (T, usize)>,
    key: impl Fn(T) -> Option<K>,
    are_rivals: impl Fn(T, T) -> bool,
) -> Vec<(T, T)> {
    let mut groups = IndexMap::<K, Vec<(T, usize)>>::new();
    items
        .filter_map(|item| Some((key(item.0)?, item)))
        .for_each(|(key, it)| groups.entry(key).or_default().push(it));
    let mut found = Vec::new();
    for group in groups.values() {
        let mut earlier = std::collections::BTreeMap::new();
        for &(item, position) in group {
            let rival =
                earlier.range(position..).map(|(_, &other)| other).find(|&other| are_rivals(item, other));
            found.extend(rival.map(|rival| (item, rival)));
            earlier.insert(position, item);
        }
    }
    found
}

type Order = for<'r> fn(Record<'r>, Record<'r>) -> Ordering;

fn by_name(a: Record, b: Record) -> Ordering {
    compare_numeric(a.name(), b.name())
}

fn by_creation(a: Record, b: Record) -> Ordering {
    a.serial().cmp(&b.serial())
}

fn operator<'r>(def: Record<'r>, field: &str) -> Option<Record<'r>> {
    def.get(field)?.as_dag()?.operator_def()
}

/// An instruction, or the one that an alias stands for.
fn instruction(def: Record<'_>) -> Record<'_> {
    operator(def, "ResultInst").filter(|_| def.is_a("InstAlias")).unwrap_or(def)
}

/// The same for two forms that accept the same text.
fn syntax<'r>(meanings: &Meanings<'r>, def: Record<'r>) -> Option<Print> {
    let dags = ["ResultInst", "OutOperandList", "InOperandList"].map(|field| def.get(field)?.as_dag());
    let text = with_variables(def.get("AsmString")?.as_str()?, |name| {
        let (operand, _) =
            dags.iter().flatten().flat_map(|dag| dag.named_args()).find(|it| it.1 == Some(name))?;
        let inner = |field: &str| operand.as_def()?.get_set(field);
        Some(meanings.value(inner("ParserMatchClass").or(inner("RegClass")).unwrap_or(operand)).to_string())
    });
    Some(text.split_whitespace().join("")).filter(|text| !text.is_empty()).map(|text| of_text(&text))
}

/// Whether one instruction could fit both dags: no operand is fixed in both, to different things.
fn may_fit_both(a: Record, b: Record, field: &str) -> bool {
    let is_fixed = |value: Value| match value.kind() {
        Kind::Def(def) => def.is_a("Register"),
        kind => matches!(kind, Kind::Int(_)),
    };
    let dags = a.get(field).and_then(Value::as_dag).zip(b.get(field).and_then(Value::as_dag));
    dags.is_none_or(|(a, b)| a.args().zip(b.args()).all(|(a, b)| a == b || !is_fixed(a) || !is_fixed(b)))
}

struct Search<'a, 'r> {
    meanings: &'a Meanings<'r>,
    pairing: &'a Pairing<'r>,
    found: Vec<Overtaking<'r>>,
}

impl<'r> Search<'_, 'r> {
    /// Defs of `classes` are rivals if they have the same key, and may both apply to the dag in `field`, if any.
    fn among(
        &mut self,
        (classes, field): (&[Option<Class<'r>>], &str),
        (place, order): (&'static str, Order),
        key: impl Fn(Record<'r>) -> Option<Print>,
    ) {
        let members = self.pairing.same.iter().filter(|pair| classes.iter().any(|&class| pair.new.is(class)));
        let now = members.copied().sorted_by(|a, b| order(a.new, b.new)).zip(0..);
        let before = now.sorted_by(|(a, _), (b, _)| order(a.old, b.old)).collect_vec();
        if before.is_sorted_by_key(|(_, position)| *position) {
            return;
        }
        let are_rivals = |a: Pair<'r>, b: Pair<'r>| {
            self.meanings.record(a.new) != self.meanings.record(b.new) && may_fit_both(a.new, b.new, field)
        };
        let found = inversions(before.into_iter(), |pair| key(pair.new), are_rivals);
        self.found.extend(found.into_iter().map(|(winner, loser)| Overtaking { winner, loser, place }));
    }
}

pub fn overtakings<'r>(meanings: Both<&Meanings<'r>>, pairing: &Pairing<'r>) -> Vec<Overtaking<'r>> {
    let (meanings, records) = (meanings.new, meanings.new.records);
    let mut search = Search { meanings, pairing, found: Vec::new() };
    let class = |name| records.class(name);
    let value = |def: Record<'r>, field: &str| def.get(field).map(|value| meanings.value(value));
    let opcode = |def, field| operator(def, field).map(|def| meanings.value(def.to_value()));
    let is_positioned =
        |def: Record| instruction(def).get("HasPositionOrder").and_then(Value::as_bit) == Some(true);

    let forms = (&[class("InstAlias"), class("Instruction")][..], "");
    let aliases = (&forms.0[..1], "");
    search.among(aliases, ("the assembler", by_name), |def| syntax(meanings, def));
    let by_position: Order = |a, b| by_creation(instruction(a), instruction(b));
    search.among(forms, ("the assembler", by_position), |def| {
        syntax(meanings, def).filter(|_| is_positioned(def))
    });
    search.among((aliases.0, "ResultInst"), ("the printer", by_creation), |def| {
        let priority = def.get("EmitPriority")?.to_int().filter(|&priority| priority > 0)?;
        Some(join(opcode(def, "ResultInst")?, priority as Print))
    });
    for (field, place) in [("Input", "compression"), ("Output", "expansion")] {
        search.among((&[class("CompressPat")], field), (place, by_name), |def| opcode(def, field));
    }
    for (name, field, place) in [
        ("MnemonicAlias", "FromMnemonic", "the assembler"),
        ("GINodeEquiv", "Node", "GlobalISel"),
        ("GIComplexPatternEquiv", "SelDAGEquivalent", "GlobalISel"),
        ("GISDNodeXFormEquiv", "SelDAGEquivalent", "GlobalISel"),
    ] {
        search.among((&[class(name)], ""), (place, by_name), |def| value(def, field));
    }
    // Any other model refuses two for one instruction.
    search.among((&[class("InstRW")], ""), ("scheduling", by_name), |def| {
        let may_overlap =
            def.get("SchedModel")?.as_def()?.get("FullInstRWOverlapCheck")?.as_bit() == Some(false);
        value(def, "SchedModel").filter(|_| may_overlap)
    });
    for table in records.defs_of_optional("GenericTable") {
        let rows = table.string("FilterClass").ok().and_then(class);
        let key = table.strings("PrimaryKey").unwrap_or_default();
        let of_row = |row| Some(key.iter().filter_map(|field| value(row, field)).fold(0, join));
        search.among((&[rows], ""), ("a table", by_name), of_row);
    }
    for rows in classes::old_style_tables(records) {
        search.among((&[Some(rows)], ""), ("a table", by_name), |_| Some(0));
    }
    search.found.into_iter().unique_by(|found| (found.winner.new, found.place)).collect()
}
