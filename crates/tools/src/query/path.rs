//! Paths such as `Predicates.CondString`, `InOperandList[0]` and `Inst{6-0}`.

use itertools::Itertools;
use td_records::{Bit, Kind, Record, Value};
use td_source::{Error, Result};

use super::found::Found;

enum Step<'a> {
    /// A field, `NAME`, or the name of an argument of a dag.
    Name(&'a str),
    Index(usize),
    /// The first and last position of each range, as written.
    Bits(Vec<(usize, usize)>),
}

pub struct Path<'a> {
    pub text: &'a str,
    steps: Vec<Step<'a>>,
}

/// At the commas that are not in a range of bits.
pub fn split(list: &str) -> impl Iterator<Item = &str> {
    let mut is_in_range = false;
    let parts = list.split(move |c| {
        is_in_range = c == '{' || is_in_range && c != '}';
        c == ',' && !is_in_range
    });
    parts.map(str::trim)
}

fn range(text: &str) -> Option<(usize, usize)> {
    let (first, last) = text.split_once("...").or(text.split_once('-')).unwrap_or((text, text));
    first.trim().parse().ok().zip(last.trim().parse().ok())
}

/// The first step, and the text after it.
fn step(text: &str) -> Option<(Step<'_>, &str)> {
    if let Some(rest) = text.strip_prefix('{') {
        let (ranges, rest) = rest.split_once('}')?;
        return Some((Step::Bits(ranges.split(',').map(range).collect::<Option<_>>()?), rest));
    }
    if let Some(rest) = text.strip_prefix('[') {
        let (index, rest) = rest.split_once(']')?;
        return Some((Step::Index(index.trim().parse().ok()?), rest));
    }
    let text = text.strip_prefix('.').unwrap_or(text);
    let (name, rest) = text.split_at(text.find(['.', '{', '[']).unwrap_or(text.len()));
    (!name.is_empty()).then_some((Step::Name(name), rest))
}

fn slice<'r>(value: Value<'r>, ranges: &[(usize, usize)]) -> Option<Found<'r>> {
    let all = match value.kind() {
        Kind::Bits(bits) => bits.iter().collect_vec(),
        Kind::Int(number) => (0..64).map(|at| Bit::Known(number >> at & 1 == 1)).collect(),
        _ => return None,
    };
    let mut positions = Vec::new();
    for &(first, last) in ranges.iter().rev() {
        all.get(first.max(last))?;
        positions.extend(
            (0..=first.abs_diff(last)).map(|step| if last < first { last + step } else { last - step }),
        );
    }
    Some(Found::Slice(value, positions.into_iter().map(|at| (at, all[at])).collect()))
}

/// The items that the step applies to. `None` if there are some, and it applies to none.
fn each<'r>(items: impl ExactSizeIterator<Item = Found<'r>>, step: &Step) -> Option<Found<'r>> {
    let is_empty = items.len() == 0;
    let found = items.filter_map(|item| follow(item, step)).collect_vec();
    (is_empty || !found.is_empty()).then_some(Found::Several(found))
}

fn follow<'r>(found: Found<'r>, step: &Step) -> Option<Found<'r>> {
    let value = match (found, step) {
        (Found::Value(value), _) => value,
        (Found::Several(items), Step::Index(index)) => return items.into_iter().nth(*index),
        (Found::Several(items), _) => return each(items.into_iter(), step),
        (Found::Slice(..), _) => return None,
    };
    match (value.kind(), step) {
        (Kind::List(list), Step::Index(index)) => list.get(*index).map(Found::Value),
        (Kind::List(list), _) => each(list.iter().map(Found::Value), step),
        (Kind::Dag(dag), Step::Index(index)) => dag.arg(*index).map(Found::Value),
        (Kind::Dag(dag), Step::Name(name)) => {
            let bare = name.strip_prefix('$').unwrap_or(name);
            let named = dag.named_args().find(|(_, its)| *its == Some(bare)).map(|(argument, _)| argument);
            named.map(Found::Value).or_else(|| each(dag.args().map(Found::Value), step))
        }
        (_, Step::Name("NAME")) => Some(Found::Value(value)),
        (Kind::Def(def), Step::Name(name)) => def.get(*name).map(Found::Value),
        (_, Step::Bits(ranges)) => slice(value, ranges),
        _ => None,
    }
}

fn walk<'r>(def: Record<'r>, steps: &[Step]) -> Option<Found<'r>> {
    steps.iter().try_fold(Found::Value(def.to_value()), follow)
}

fn has_values(found: &Found) -> bool {
    if let Found::Several(items) = found { items.iter().any(has_values) } else { true }
}

/// The names that could come next.
fn offer<'r>(found: Found<'r>, names: &mut rustc_hash::FxHashSet<&'r str>) {
    match (found.value().map(Value::kind), found.items()) {
        (Some(Kind::Def(def)), _) => names.extend(def.fields().map(|field| field.name)),
        (Some(Kind::Dag(dag)), _) => dag.named_args().for_each(|(argument, name)| {
            names.extend(name);
            offer(Found::Value(argument), names);
        }),
        (_, items) => items.into_iter().flatten().for_each(|item| offer(item, names)),
    }
}

impl<'a> Path<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (mut steps, mut rest) = (Vec::new(), text);
        while !rest.is_empty() || steps.is_empty() {
            let wrong = || {
                Error::unplaced(format!(
                    "`{text}` is not a path such as `Size`, `Predicates[0].CondString` or `Inst{{6-0}}`"
                ))
            };
            let (next, after) = step(rest).ok_or_else(wrong)?;
            steps.push(next);
            rest = after;
        }
        Ok(Path { text, steps })
    }

    pub fn read<'r>(&self, def: Record<'r>) -> Option<Found<'r>> {
        walk(def, &self.steps)
    }

    /// Fails if a step leads nowhere from any def, though the steps before it led somewhere.
    pub fn check(&self, defs: &[Record]) -> Result<()> {
        let reaches = |count: usize| {
            defs.iter().any(|&def| walk(def, &self.steps[..count]).is_some_and(|it| has_values(&it)))
        };
        let Some(good) = (0..=self.steps.len()).rev().find(|&count| reaches(count)) else { return Ok(()) };
        let (text, mut known) = (self.text, Default::default());
        match self.steps.get(good) {
            None => Ok(()),
            Some(Step::Name(name)) => {
                defs.iter()
                    .filter_map(|&def| walk(def, &self.steps[..good]))
                    .for_each(|it| offer(it, &mut known));
                // Lists that are all empty say nothing against the name.
                let is_empty = |def: &Record| walk(*def, &self.steps[..=good]).is_some();
                if known.is_empty() && defs.iter().any(is_empty) {
                    return Ok(());
                }
                Err(td_index::unknown(format!("none of these defs has a field `{text}`"), name, known))
            }
            Some(Step::Index(_)) => Err(Error::unplaced(format!("none of these defs has an item `{text}`"))),
            Some(Step::Bits(_)) => Err(Error::unplaced(format!("none of these defs has the bits `{text}`"))),
        }
    }
}
