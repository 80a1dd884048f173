//! How two versions of a record differ.

use itertools::Itertools;
use serde::Serialize;
use td_records::{Bits, Kind, List, Record, Value};

use crate::meaning::Meanings;
use crate::pairing::Pair;
use crate::{Both, show};

/// How many anonymous records deep a difference is followed.
const DEEPEST: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Field {
    /// What users call the field's subject, if it has one.
    pub aspect: Option<&'static str>,
    /// With the bits or the inner field that differ.
    pub field: String,
    /// `None` if there is nothing on that side.
    pub old: Option<String>,
    pub new: Option<String>,
}

pub struct Difference<'r> {
    /// Of the field.
    pub name: &'r str,
    pub field: Field,
}

fn aspect(name: &str, is_instruction: bool, is_bit: bool) -> Option<&'static str> {
    Some(match name {
        "Predicates" | "Implies" | "Features" | "TuneFeatures" => "features",
        "SchedRW" | "Itinerary" | "SchedModel" | "ProcItin" | "hasNoSchedulingInfo" => "scheduling",
        _ if !is_instruction => return None,
        "Inst" | "Size" | "SoftFail" | "EncodingInfos" | "DecoderNamespace" | "DecoderMethod"
        | "PostEncoderMethod" | "hasCompleteDecoder" => "encoding",
        "InOperandList" | "OutOperandList" | "Constraints" | "Uses" | "Defs" => "operands",
        "AsmString" | "AsmVariantName" | "AsmMatchConverter" | "TwoOperandAliasConstraint" => "text",
        "Pattern" | "AddedComplexity" | "CodeSize" => "selection",
        _ if is_bit || name == "TSFlags" => "flags",
        _ => return None,
    })
}

/// The fields whose prints differ, with their values.
fn differing<'r>(meanings: Both<&Meanings<'r>>, pair: Pair<'r>) -> Vec<(&'r str, Both<Option<Value<'r>>>)> {
    let prints = meanings.zip(pair).map(|(its, def)| its.fields(def));
    let mut found = Vec::new();
    for (field, &print) in pair.new.fields().zip(&prints.new) {
        let old = pair.old.field_entry(field.name);
        if old.is_none_or(|(slot, _)| prints.old[slot] != print) {
            found.push((field.name, Both { old: old.map(|(_, old)| old.value), new: Some(field.value) }));
        }
    }
    let dropped = pair.old.fields().filter(|field| pair.new.get(field.name).is_none());
    found.extend(dropped.map(|field| (field.name, Both { old: Some(field.value), new: None })));
    found
}

fn plain(field: String, texts: Both<Option<String>>) -> Field {
    Field { aspect: None, field, old: texts.old, new: texts.new }
}

/// Only the range from the first bit that differs to the last.
fn in_bits(path: &str, bits: Both<Bits>) -> Option<Field> {
    let bits = bits.map(|bits| bits.iter().collect_vec());
    let differs = |&index: &usize| bits.old[index] != bits.new[index];
    let (low, high) = (0..bits.new.len()).filter(differs).minmax().into_option()?;
    let is_short = bits.new.len() <= 8;
    let (low, high) = if is_short { (0, bits.new.len() - 1) } else { (low, high) };
    let range = if is_short { String::new() } else { show::range(high, low) };
    Some(plain(format!("{path}{range}"), bits.map(|bits| Some(show::bits(&bits[low..=high])))))
}

/// Only the items that came or went, if the others are many and kept their order.
fn in_list<'r>(path: &str, meanings: Both<&Meanings<'r>>, lists: Both<List<'r>>) -> Option<Field> {
    let items =
        meanings.zip(lists).map(|(its, list)| list.iter().map(|it| (its.value(it), it)).collect_vec());
    let prints = items.as_ref().map(|items| items.iter().map(|(print, _)| *print).counts());
    let split = items.zip(Both { old: prints.new, new: prints.old }).map(|(items, others)| {
        items.into_iter().partition::<Vec<_>, _>(|(print, _)| others.contains_key(print))
    });
    let kept = split.as_ref().map(|(kept, _)| kept.iter().map(|(print, _)| *print).collect_vec());
    let own = split.map(|(_, own)| own.into_iter().map(|(_, item)| show::value(item)).join(", "));
    let elided = |text: String| Some(if text.is_empty() { "[…]".into() } else { format!("[…, {text}]") });
    (kept.old == kept.new && kept.new.len() > 2 && own.old != own.new)
        .then(|| plain(path.into(), own.map(elided)))
}

fn parts(value: Value<'_>) -> Vec<Value<'_>> {
    match value.kind() {
        Kind::List(list) => list.iter().collect(),
        Kind::Dag(dag) => dag.args().chain([dag.operator()]).collect(),
        _ => Vec::new(),
    }
}

/// For values that look the same: the first anonymous record in them that differs.
fn inside<'r>(
    path: &str,
    meanings: Both<&Meanings<'r>>,
    values: Both<Value<'r>>,
    depth: usize,
) -> Option<Field> {
    if let Some((old, new)) = values.old.as_def().zip(values.new.as_def()) {
        let pair = Both { old, new };
        let Some((name, values)) = differing(meanings, pair).into_iter().next() else {
            return classes(&format!("{path}."), meanings, pair);
        };
        return (depth < DEEPEST).then(|| describe(&format!("{path}.{name}"), meanings, values, depth + 1));
    }
    let mut pairs = parts(values.old).into_iter().zip(parts(values.new)).map(|(old, new)| Both { old, new });
    let (index, first) =
        pairs.find_position(|it| meanings.old.value(it.old) != meanings.new.value(it.new))?;
    let path = if values.new.as_list().is_some() { format!("{path}[{index}]") } else { path.into() };
    inside(&path, meanings, first, depth)
}

fn describe<'r>(
    path: &str,
    meanings: Both<&Meanings<'r>>,
    values: Both<Option<Value<'r>>>,
    depth: usize,
) -> Field {
    let texts = values.map(|value| value.map(show::value));
    let closer = values.old.zip(values.new).and_then(|(old, new)| match (old.kind(), new.kind()) {
        _ if texts.old == texts.new => inside(path, meanings, Both { old, new }, depth),
        (Kind::Bits(old), Kind::Bits(new)) if old.len() == new.len() => in_bits(path, Both { old, new }),
        (Kind::List(old), Kind::List(new)) => in_list(path, meanings, Both { old, new }),
        _ => None,
    });
    closer.unwrap_or_else(|| plain(path.into(), texts))
}

fn classes<'r>(prefix: &str, meanings: Both<&Meanings<'r>>, pair: Pair<'r>) -> Option<Field> {
    if meanings.old.class_print(pair.old) == meanings.new.class_print(pair.new) {
        return None;
    }
    let all = meanings.zip(pair).map(|(its, def)| its.classes_of(def));
    let only = |own: &[&str], other: &[&str]| {
        Some(own.iter().filter(|it| !other.contains(it)).join(", ")).filter(|text| !text.is_empty())
    };
    Some(plain(
        format!("{prefix}base class"),
        Both { old: only(&all.old, &all.new), new: only(&all.new, &all.old) },
    ))
}

fn declaration(def: Record, name: &str) -> Option<String> {
    let (_, field) = def.field_entry(name)?;
    Some(format!(
        "{}{} = {}",
        if field.may_stay_open { "field " } else { "" },
        field.ty,
        show::value(field.value)
    ))
}

pub fn differences<'r>(meanings: Both<&Meanings<'r>>, pair: Pair<'r>) -> Vec<Difference<'r>> {
    let is_instruction = pair.new.is_a("Instruction");
    let of_field = |(name, values): (&'r str, Both<Option<Value<'r>>>)| {
        let is_bit = [values.old, values.new].iter().flatten().any(|value| value.as_bit().is_some());
        let aspect = aspect(name, is_instruction, is_bit);
        let mut field = Field { aspect, ..describe(name, meanings, values, 0) };
        if field.old == field.new {
            (field.old, field.new) = (declaration(pair.old, name), declaration(pair.new, name));
        }
        Difference { name, field }
    };
    let of_classes = classes("", meanings, pair).map(|field| Difference { name: "", field });
    // A new class can change how a field is read, though the field is as it was.
    let has_new_class = of_classes.is_some();
    let fields = differing(meanings, pair).into_iter().map(of_field);
    fields.filter(|it| !has_new_class || it.field.old != it.field.new).chain(of_classes).collect()
}
