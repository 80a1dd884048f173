//! Values and records as a report shows them: without the numbers of anonymous records.

use itertools::Itertools;
use td_index::one_line;
use td_records::{Bit, Class, Kind, Record, Value};

use crate::meaning::{has_numbered_name, unnumbered};

/// Past this a value is cut, even in a full report.
const LONGEST: usize = 2000;

/// Most significant first: `0101 rd{4-0} ?`.
pub fn bits(bits: &[Bit]) -> String {
    let continues = |high: &Bit, low: &Bit| match (*high, *low) {
        (Bit::Known(_) | Bit::Unset, Bit::Known(_) | Bit::Unset) => true,
        (Bit::Field { name, index }, Bit::Field { name: other, index: next }) => {
            name == other && index == next + 1
        }
        _ => false,
    };
    let digit = |bit: &Bit| match bit {
        Bit::Known(bit) => char::from(b'0' + u8::from(*bit)),
        _ => '?',
    };
    let run = |run: &[Bit]| match run[0] {
        Bit::Field { name, index } => format!("{name}{}", range(index, index + 1 - run.len())),
        Bit::Unresolved(value) => value.brief(),
        _ => run.iter().map(digit).collect(),
    };
    bits.iter().rev().copied().collect_vec().chunk_by(continues).map(run).join(" ")
}

pub fn range(high: usize, low: usize) -> String {
    if high == low { format!("{{{high}}}") } else { format!("{{{high}-{low}}}") }
}

fn write(value: Value, out: &mut String) {
    let variable = |name: Option<&str>, is_bare: bool, out: &mut String| {
        out.extend(name.map(|name| format!("{}${name}", if is_bare { "" } else { ":" })));
    };
    match value.kind() {
        _ if out.len() > LONGEST => {}
        Kind::Bits(all) => *out += &bits(&all.iter().collect_vec()),
        Kind::Str(text) if value.is_code() => {
            *out += &format!("[{{ {} }}]", text.split_whitespace().join(" "))
        }
        Kind::List(list) => {
            out.push('[');
            for (index, item) in list.iter().enumerate() {
                *out += if index > 0 && out.len() <= LONGEST { ", " } else { "" };
                write(item, out);
            }
            out.push(']');
        }
        Kind::Dag(dag) => {
            out.push('(');
            write(dag.operator(), out);
            variable(dag.name(), false, out);
            for (index, (argument, name)) in dag.named_args().enumerate() {
                *out += if index > 0 { ", " } else { " " };
                let is_bare = argument.is_unset() && name.is_some();
                if !is_bare {
                    write(argument, out);
                }
                variable(name, is_bare, out);
            }
            out.push(')');
        }
        Kind::Def(def) if def.is_anonymous() => *out += &format!("{}<…>", class_of(def)),
        _ => *out += &unnumbered(&value.to_string()),
    }
}

pub fn value(value: Value) -> String {
    let mut text = String::new();
    write(value, &mut text);
    cut(&one_line(&text), LONGEST)
}

pub fn cut(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

fn class_of(def: Record<'_>) -> &str {
    def.parents().next().map_or("def", Class::name)
}

/// Its name, or else what it says.
pub fn record(def: Record) -> String {
    const SUMMARIES: [(&str, &str); 5] = [
        ("PatternToMatch", "ResultInstrs"),
        ("AsmString", "ResultInst"),
        ("Input", "Output"),
        ("FromMnemonic", "ToMnemonic"),
        ("Instrs", "OperandReadWrites"),
    ];
    if !has_numbered_name(def) {
        return one_line(def.name());
    }
    let only =
        |list: Value<'_>| value(list.as_list().and_then(|it| it.iter().exactly_one().ok()).unwrap_or(list));
    if let Some((from, to)) = SUMMARIES.iter().find_map(|&(from, to)| def.get(from).zip(def.get(to))) {
        return format!("{} => {}", value(from), only(to));
    }
    let is_telling = |it: &Value| it.as_def().is_some() || it.as_str().is_some_and(|text| !text.is_empty());
    let values = def.get("AsmString").into_iter().chain(def.fields().map(|field| field.value));
    one_line(&format!(
        "{}<{}>",
        class_of(def),
        values.filter(is_telling).unique().take(2).map(value).join(", ")
    ))
}
