//! How messages name things. A message holds no line and no number of an anonymous record, so that it stays the same
//! from one revision to the next.

use itertools::Itertools;
use td_records::{Record, Value};

const LONGEST: usize = 72;

fn shortened(mut text: String) -> String {
    if let Some((cut, _)) = text.char_indices().nth(LONGEST) {
        text.replace_range(cut.., "...");
    }
    text
}

pub fn assembly(text: &str) -> String {
    format!("\"{}\"", shortened(text.split_whitespace().join(" ")))
}

/// An instruction, a pattern or an alias.
pub fn subject(def: Record) -> String {
    let text = |field| def.get(field).and_then(Value::as_str);
    match (def.get("PatternToMatch"), text("AsmString").or(text("FromMnemonic"))) {
        (Some(source), _) => format!("the pattern for `{}`", shortened(source.brief().replace("?:$", "$"))),
        (_, Some(text)) if !def.is_a("Instruction") => format!("the alias {}", assembly(text)),
        _ if def.is_anonymous() => "this def".into(),
        _ => format!("`{def}`"),
    }
}

/// A `Pattern`, or an instruction that has one.
pub fn pattern(def: Record) -> String {
    if def.is_a("Instruction") { format!("the pattern of `{def}`") } else { subject(def) }
}

pub fn predicate(def: Record) -> String {
    let code = def.get("CondString").and_then(Value::as_str).filter(|_| def.is_anonymous());
    format!("`{}`", code.map_or(def.name().into(), |code| shortened(code.into())))
}

/// "a", "a and b", "a, b and c".
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    match &items.into_iter().collect_vec()[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        few => few.concat(),
    }
}

/// "bit 3", "bits 11-8 and 3".
pub fn bits(numbers: impl IntoIterator<Item = usize>) -> String {
    let numbers = numbers.into_iter().sorted().rev().collect_vec();
    let run = |run: &[usize]| match run {
        [high, .., low] => format!("{high}-{low}"),
        one => one.iter().join(""),
    };
    let noun = if numbers.len() == 1 { "bit" } else { "bits" };
    format!("{noun} {}", list(numbers.chunk_by(|a, b| *a == b + 1).map(run)))
}

pub fn bits_of(mask: u128) -> String {
    bits((0..128).filter(|bit| mask >> bit & 1 == 1))
}

/// An operand's type. One that has no name goes by its class.
pub fn operand_type(def: Record) -> String {
    def.parents()
        .next()
        .filter(|_| def.is_anonymous())
        .map_or(def.to_string(), |class| format!("{class}<...>"))
}
