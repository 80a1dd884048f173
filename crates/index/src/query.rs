//! `tdforge query`: the defs that meet some conditions, with some of their fields.

use std::cmp::Ordering;

use records::{Class, Pattern, Record, Records, Value};
use source::{Diagnostic, Result};

pub struct Query<'a> {
    pub classes: &'a [String],
    pub conditions: &'a [String],
    pub fields: &'a [String],
}

pub struct Table<'a> {
    fields: &'a [String],
    /// `None` where the def has no such field.
    rows: Vec<(Record<'a>, Vec<Option<Value<'a>>>)>,
}

enum Test {
    /// Holds for these outcomes of comparing the field with the text.
    Compare(&'static [Ordering], String),
    Differs(String),
    Matches(Pattern),
}

/// A field, a path such as `OpMap.Value`, or `NAME`.
fn read<'r>(def: Record<'r>, path: &str) -> Option<Value<'r>> {
    let step =
        |value: Value<'r>, name: &str| if name == "NAME" { Some(value) } else { value.as_def()?.get(name) };
    path.split('.').try_fold(def.to_value(), step)
}

fn number(text: &str) -> Option<i64> {
    let in_radix =
        |prefix, radix| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok().map(|bits| bits as i64);
    let truth = ["false", "true"].iter().position(|word| *word == text).map(|truth| truth as i64);
    truth.or(in_radix("0x", 16)).or(in_radix("0b", 2)).or(text.parse().ok())
}

/// A number for bits that are all known, and a string without its quotes.
fn cell(value: Value) -> String {
    let is_exact = value.as_bits().is_none_or(|bits| bits.len() <= 64);
    match value.to_int().filter(|_| is_exact) {
        Some(bits) if value.as_bits().is_some() => (bits as u64).to_string(),
        _ => value.unquoted(),
    }
}

/// How the value compares with the text. For a list, how each element does, and the list as a whole.
fn comparisons(value: Value, text: &str) -> Vec<Ordering> {
    match (value.as_list(), value.to_int().zip(number(text))) {
        (Some(list), _) => {
            let whole = (value.to_string() == text).then_some(Ordering::Equal);
            list.iter().flat_map(|item| comparisons(item, text)).chain(whole).collect()
        }
        (_, Some((value, wanted))) => vec![value.cmp(&wanted)],
        _ if value.is_unset() => (text == "?").then_some(Ordering::Equal).into_iter().collect(),
        _ => vec![records::compare_numeric(&cell(value), text)],
    }
}

fn parse_condition(text: &str) -> Result<(&str, Test)> {
    use Ordering::{Equal, Greater, Less};
    let fault = |why: &str| Diagnostic::error(None, format!("`--where {text}` {why}"));
    let (path, rest) = text.split_at(text.find(['=', '!', '<', '>', '~']).unwrap_or(text.len()));
    let operator =
        ["==", "!=", "<=", ">=", "=", "<", ">", "~"].into_iter().find(|operator| rest.starts_with(operator));
    let operator = operator.ok_or_else(|| fault("needs a field, one of = != < <= > >= ~, and a value"))?;
    let value = rest[operator.len()..].trim();
    let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value).to_owned();
    let test = match operator {
        "~" => Test::Matches(
            Pattern::new(&value).map_err(|why| fault(&format!("has a faulty regular expression: {why}")))?,
        ),
        "!=" => Test::Differs(value),
        "<" => Test::Compare(&[Less], value),
        "<=" => Test::Compare(&[Less, Equal], value),
        ">" => Test::Compare(&[Greater], value),
        ">=" => Test::Compare(&[Greater, Equal], value),
        _ => Test::Compare(&[Equal], value),
    };
    Ok((path.trim(), test))
}

impl Test {
    fn holds(&self, value: Value) -> bool {
        match self {
            Test::Compare(wanted, text) => {
                comparisons(value, text).iter().any(|order| wanted.contains(order))
            }
            Test::Differs(text) => !comparisons(value, text).contains(&Ordering::Equal),
            Test::Matches(pattern) => pattern.is_match(&cell(value)),
        }
    }
}

/// Fails if there are defs and none has the field.
fn check_path(defs: &[Record], path: &str) -> Result<()> {
    if defs.is_empty() || defs.iter().any(|&def| read(def, path).is_some()) {
        return Ok(());
    }
    let (owner, name) = path.rsplit_once('.').unwrap_or(("NAME", path));
    let owners = defs.iter().filter_map(|&def| read(def, owner)?.as_def());
    let known: rustc_hash::FxHashSet<&str> =
        owners.flat_map(Record::fields).map(|field| field.name).collect();
    Err(crate::unknown(format!("none of these defs has a field `{path}`"), name, known))
}

pub fn run<'a>(records: &'a Records, query: &Query<'a>) -> Result<Table<'a>> {
    let unknown = |name: &str| {
        crate::unknown(
            format!("there is no class `{name}`"),
            name,
            records.classes().into_iter().map(Class::name),
        )
    };
    let classes = query
        .classes
        .iter()
        .map(|name| records.class(name).ok_or_else(|| unknown(name)))
        .collect::<Result<Vec<_>>>()?;
    let conditions = query.conditions.iter().map(|text| parse_condition(text)).collect::<Result<Vec<_>>>()?;
    let mut defs: Vec<Record> =
        records.unsorted_defs().filter(|def| classes.iter().all(|class| def.is(*class))).collect();
    let mut paths = conditions.iter().map(|(path, _)| *path).chain(query.fields.iter().map(String::as_str));
    paths.try_for_each(|path| check_path(&defs, path))?;
    defs.retain(|&def| {
        conditions.iter().all(|(path, test)| read(def, path).is_some_and(|value| test.holds(value)))
    });
    records::sort_by_name(&mut defs);
    let row = |def| (def, query.fields.iter().map(|path| read(def, path)).collect());
    Ok(Table { fields: query.fields, rows: defs.into_iter().map(row).collect() })
}

impl Table<'_> {
    /// The header, then each row.
    fn cells(&self, show: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let header =
            std::iter::once("NAME").chain(self.fields.iter().map(String::as_str)).map(&show).collect();
        let row = |(def, values): &(Record, Vec<Option<Value>>)| {
            let values = values.iter().map(|value| value.map_or(String::new(), |value| show(&cell(value))));
            std::iter::once(show(def.name())).chain(values).collect()
        };
        std::iter::once(header).chain(self.rows.iter().map(row)).collect()
    }

    pub fn to_text(&self) -> String {
        const WIDEST: usize = 60;
        let rows = self.cells(crate::one_line);
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST);
        let widths: Vec<usize> = (0..=self.fields.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let padded: String =
                row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
            format!("{}\n", padded.trim_end())
        };
        rows.iter().map(line).collect()
    }

    pub fn to_csv(&self) -> String {
        let quote = |cell: &str| {
            if cell.contains([',', '"', '\n', '\r']) {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.into()
            }
        };
        self.cells(quote).iter().map(|row| row.join(",") + "\n").collect()
    }

    /// The rows as a JSON array, with values as `-dump-json` writes them.
    pub fn to_json(&self) -> String {
        let quote = |text: &str| serde_json::Value::from(source::text::lossy(text)).to_string();
        let row = |(def, values): &(Record, Vec<Option<Value>>)| {
            let fields = self.fields.iter().zip(values);
            let members = fields.filter_map(|(name, value)| {
                Some(format!("{}:{}", quote(name), gen_dump::json::value((*value)?)))
            });
            format!("{{\"name\":{},\"fields\":{{{}}}}}", quote(def.name()), itertools::join(members, ","))
        };
        format!("[{}]", itertools::join(self.rows.iter().map(row), ",\n"))
    }
}
