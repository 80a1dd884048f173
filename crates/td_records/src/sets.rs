//! Set expressions: dags such as `(add R0, (sequence "R%u", 1, 7))` that denote ordered sets of records.

use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::{Result, bail};

use crate::{Class, Dag, Kind, Record, Records, Value};

/// Records in the order of their first insertion.
pub type RecordSet<'r, E = Record<'r>> = IndexSet<E, FxBuildHasher>;

/// Applies an extra operator: gets the expression, the record that holds it, and the set to add to.
pub type SetOperator<'r, 'a, E = Record<'r>> =
    Box<dyn FnMut(Dag<'r>, Record<'r>, &mut RecordSet<'r, E>) -> Result<()> + 'a>;

/// Makes the members of a named set, which need not be records.
pub type SetGenerator<'r, 'a, E> = Rc<dyn Fn(&mut Sets<'r, 'a, E>, Record<'r>) -> Result<Vec<E>> + 'a>;

/// Evaluates set expressions, and remembers what each named set holds.
#[doc(alias = "SetTheory")]
pub struct Sets<'r, 'a, E = Record<'r>> {
    records: &'r Records,
    expanders: Vec<(Class<'r>, SetGenerator<'r, 'a, E>)>,
    operators: Vec<(&'static str, SetOperator<'r, 'a, E>)>,
    /// Another name for `add`.
    union: &'static str,
    /// `None` while the set is being expanded.
    expanded: FxHashMap<Record<'r>, Option<Arc<[E]>>>,
    depth: usize,
}

const MAX_DEPTH: usize = 1000;

impl<'r> Sets<'r, '_> {
    pub fn new(records: &'r Records) -> Self {
        Self::of_members(records)
    }
}

impl<'r, 'a, E: Copy + Eq + Hash + From<Record<'r>>> Sets<'r, 'a, E> {
    /// For sets that hold more than records.
    pub fn of_members(records: &'r Records) -> Self {
        Sets {
            records,
            expanders: Vec::new(),
            operators: Vec::new(),
            union: "add",
            expanded: FxHashMap::default(),
            depth: 0,
        }
    }

    /// Makes each def of `class`, if there is such a class, stand for the set expression in its `field`.
    pub fn with_expander(self, class: &str, field: &'static str) -> Self {
        let read = move |sets: &mut Sets<'r, 'a, E>, set: Record<'r>| {
            Ok(sets.evaluate(set.value(field)?, set)?.into_iter().collect())
        };
        self.with_generator(class, Rc::new(read))
    }

    /// Makes each def of `class`, if there is such a class, stand for what `generator` makes of it.
    pub fn with_generator(mut self, class: &str, generator: SetGenerator<'r, 'a, E>) -> Self {
        self.expanders.extend(self.records.class(class).map(|class| (class, generator)));
        self
    }

    /// Makes `name` mean the same as `add`.
    pub fn with_union(mut self, name: &'static str) -> Self {
        self.union = name;
        self
    }

    pub fn with_operator(mut self, name: &'static str, operator: SetOperator<'r, 'a, E>) -> Self {
        self.operators.push((name, operator));
        self
    }

    /// The members of `set`, or `None` if it is a plain element.
    pub fn expand(&mut self, set: Record<'r>) -> Result<Option<Arc<[E]>>> {
        let Some((_, generator)) = self.expanders.iter().find(|(class, _)| set.is(*class)) else {
            return Ok(None);
        };
        match self.expanded.get(&set) {
            Some(Some(members)) => return Ok(Some(members.clone())),
            Some(None) => bail!(set, "the set `{set}` contains itself"),
            None => {}
        }
        let generator = generator.clone();
        self.expanded.insert(set, None);
        let members = generator(self, set);
        self.expanded.remove(&set);
        let members: Arc<[E]> = members?.into();
        self.expanded.insert(set, Some(members.clone()));
        Ok(Some(members))
    }

    /// The set that `expression` denotes. Errors are placed at `owner`.
    pub fn evaluate(&mut self, expression: Value<'r>, owner: Record<'r>) -> Result<RecordSet<'r, E>> {
        let mut set = RecordSet::default();
        self.add(expression, owner, &mut set)?;
        Ok(set)
    }

    fn add(&mut self, expression: Value<'r>, owner: Record<'r>, set: &mut RecordSet<'r, E>) -> Result<()> {
        if self.depth == MAX_DEPTH {
            bail!(owner, "sets are nested more than {MAX_DEPTH} deep here");
        }
        self.depth += 1;
        let result = match expression.kind() {
            Kind::Def(def) => self.add_def(def, set),
            Kind::List(list) => list.iter().try_for_each(|element| self.add(element, owner, set)),
            Kind::Dag(dag) => self.apply(dag, owner, set),
            _ => Err(owner.error(format!("`{}` is neither a record nor a set", expression.brief())).into()),
        };
        self.depth -= 1;
        result
    }

    fn add_def(&mut self, def: Record<'r>, set: &mut RecordSet<'r, E>) -> Result<()> {
        match self.expand(def)? {
            Some(members) => set.extend(members.iter()),
            None => _ = set.insert(def.into()),
        }
        Ok(())
    }

    fn apply(&mut self, dag: Dag<'r>, owner: Record<'r>, set: &mut RecordSet<'r, E>) -> Result<()> {
        const BUILT_IN: [&str; 10] =
            ["add", "sub", "and", "shl", "trunc", "rotl", "rotr", "decimate", "interleave", "sequence"];
        let name = dag.operator_def().map_or("", Record::name);
        if let Some((_, operator)) = self.operators.iter_mut().find(|(its_name, _)| *its_name == name) {
            return operator(dag, owner, set);
        }
        let misuse =
            |needs: &str| owner.error(format!("`{name}` needs {needs}: `{}`", dag.to_value().brief()));
        let args: Vec<Value> = dag.args().collect();
        match (name, &args[..]) {
            _ if name == "add" || name == self.union => {
                args.iter().try_for_each(|&arg| self.add(arg, owner, set))?
            }
            ("sub", [first, others @ ..]) | ("and", [first, others @ ..]) => {
                if others.is_empty() || name == "and" && others.len() > 1 {
                    return Err(
                        misuse(if name == "and" { "exactly two sets" } else { "at least two sets" }).into()
                    );
                }
                let first = self.evaluate(*first, owner)?;
                let mut second = RecordSet::default();
                others.iter().try_for_each(|&other| self.add(other, owner, &mut second))?;
                set.extend(first.into_iter().filter(|member| second.contains(member) == (name == "and")));
            }
            ("sub" | "and", _) => return Err(misuse("two sets").into()),
            ("shl" | "trunc" | "rotl" | "rotr" | "decimate", _) => {
                let (&[operand, _], Some(count)) = (&args[..], dag.arg(1).and_then(Value::as_int)) else {
                    return Err(misuse("a set and an integer").into());
                };
                let members = self.evaluate(operand, owner)?.into_iter();
                match (name, usize::try_from(count)) {
                    ("shl", Ok(count)) => set.extend(members.skip(count)),
                    ("trunc", Ok(count)) => set.extend(members.take(count)),
                    ("decimate", Ok(step @ 1..)) => set.extend(members.step_by(step)),
                    ("rotl" | "rotr", _) => {
                        let mut members: Vec<E> = members.collect();
                        let turn = count.rem_euclid(members.len().max(1) as i64) as usize;
                        if name == "rotl" {
                            members.rotate_left(turn)
                        } else {
                            members.rotate_right(turn)
                        }
                        set.extend(members);
                    }
                    ("decimate", _) => return Err(misuse("a step of at least 1").into()),
                    _ => return Err(misuse("a count that is not negative").into()),
                }
            }
            ("interleave", _) => {
                let parts = args.iter().map(|&arg| self.evaluate(arg, owner)).collect::<Result<Vec<_>>>()?;
                for index in 0..parts.iter().map(RecordSet::len).max().unwrap_or(0) {
                    set.extend(parts.iter().filter_map(|part| part.get_index(index)));
                }
            }
            ("sequence", _) => {
                let numbers: Option<Vec<i64>> = args.iter().skip(1).map(|arg| arg.as_int()).collect();
                match (dag.arg(0).and_then(Value::as_str), numbers.as_deref()) {
                    (Some(format), Some(&[first @ 0..=i64::MAX, last @ 0..=i64::MAX])) => {
                        self.sequence(format, [first, last, 1], owner, set)?
                    }
                    (
                        Some(format),
                        Some(&[first @ 0..=i64::MAX, last @ 0..=i64::MAX, step @ 1..=i64::MAX]),
                    ) => {
                        self.sequence(format, [first, last, step], owner, set)?;
                    }
                    _ => {
                        return Err(misuse(
                            "a format, two numbers that are not negative, and perhaps a step",
                        )
                        .into());
                    }
                }
            }
            _ => {
                let known = BUILT_IN.into_iter().chain(self.operators.iter().map(|(name, _)| *name));
                let error = owner.error(format!("`{}` is not a set operator", dag.operator().brief()));
                return Err(error.suggest(name, known).into());
            }
        }
        Ok(())
    }

    fn sequence(
        &mut self,
        format: &str,
        range: [i64; 3],
        owner: Record<'r>,
        set: &mut RecordSet<'r, E>,
    ) -> Result<()> {
        let [first, last, step] = range;
        for index in 0..=(last - first).abs() / step {
            let number = if first <= last { first + index * step } else { first - index * step };
            let Some(name) = format_number(format, number) else {
                bail!(
                    owner,
                    "the format \"{format}\" of a `sequence` needs exactly one `%u`, `%d`, `%x` or `%o`"
                );
            };
            let Some(def) = self.records.def(&name) else {
                bail!(
                    owner,
                    "the sequence \"{format}\" from {first} to {last} reaches `{name}`, which is not defined"
                );
            };
            self.add_def(def, set)?;
        }
        Ok(())
    }
}

/// C's `printf`, for a format with one integer conversion.
fn format_number(format: &str, number: i64) -> Option<String> {
    let (before, rest) = format.split_once('%')?;
    let (width, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    let (conversion, after) = rest.split_at_checked(1).filter(|(_, after)| !after.contains('%'))?;
    let digits = match conversion {
        "u" | "d" | "i" => number.to_string(),
        "x" => format!("{number:x}"),
        "X" => format!("{number:X}"),
        "o" => format!("{number:o}"),
        _ => return None,
    };
    let padding = usize::from(width.parse::<u8>().unwrap_or(0)).saturating_sub(digits.len());
    let fill = if width.starts_with('0') { "0" } else { " " };
    Some(format!("{before}{}{digits}{after}", fill.repeat(padding)))
}
