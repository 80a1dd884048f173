//! `tdforge query`: the defs that meet some conditions, with some of their fields.

use std::cmp::Ordering;

use num_bigint::BigInt;
use td_records::{BitRun, Bits, Class, Pattern, Record, Records, Value};
use td_source::{Diagnostic, Result};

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
    Compare(&'static [Ordering], Wanted),
    Differs(Wanted),
    Matches(Pattern),
}

/// A field, a path such as `OpMap.Value`, or `NAME`.
fn read<'r>(def: Record<'r>, path: &str) -> Option<Value<'r>> {
    let step =
        |value: Value<'r>, name: &str| if name == "NAME" { Some(value) } else { value.as_def()?.get(name) };
    path.split('.').try_fold(def.to_value(), step)
}

/// What a field is compared with.
struct Wanted {
    text: String,
    number: Option<BigInt>,
}

impl Wanted {
    fn new(text: String) -> Wanted {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
        let (digits, radix) = match unsigned.split_at_checked(2) {
            Some(("0x", digits)) => (digits, 16),
            Some(("0b", digits)) => (digits, 2),
            _ => (unsigned, 10),
        };
        let size = BigInt::parse_bytes(digits.as_bytes(), radix)
            .filter(|_| digits.chars().all(|c| c.is_digit(radix)));
        let truth = ["false", "true"].iter().position(|word| *word == text).map(BigInt::from);
        Wanted { number: truth.or(size.map(|size| if text.starts_with('-') { -size } else { size })), text }
    }

    /// How a value that is not a list compares with this, if it does.
    fn compare(&self, value: Value) -> Option<Ordering> {
        match (number(value), &self.number) {
            // As in a description, `0xFFFFFFFFFFFFFFFF` is a way to write the `int` -1.
            (_, Some(wanted))
                if (self.text.starts_with("0x") || self.text.starts_with("0b"))
                    && value.as_int().is_some_and(|int| BigInt::from(int as u64) == *wanted) =>
            {
                Some(Ordering::Equal)
            }
            (Some(number), Some(wanted)) => Some(number.cmp(wanted)),
            _ if self.text == "?" && value.as_str() != Some("?") => {
                (value.is_unset() || value.as_bits().is_some_and(Bits::all_unset)).then_some(Ordering::Equal)
            }
            _ if value.is_unset() => None,
            // Bits that are not all known have no order, and nor has a value that did not resolve.
            (None, _) if value.as_bits().is_some() || !value.is_concrete() => {
                (cell(value) == self.text).then_some(Ordering::Equal)
            }
            _ => Some(td_records::compare_numeric(&cell(value), &self.text)),
        }
    }

    /// For a list: whether an element has one of these `outcomes`, or the whole is equal and that is one.
    fn has_outcome(&self, value: Value, outcomes: &[Ordering]) -> bool {
        match value.as_list() {
            Some(list) => {
                list.iter().any(|item| self.has_outcome(item, outcomes))
                    || outcomes.contains(&Ordering::Equal) && value.to_string() == self.text
            }
            None => self.compare(value).is_some_and(|order| outcomes.contains(&order)),
        }
    }
}

/// An `int`, a `bit`, or bits that are all known, which have no sign.
fn number(value: Value) -> Option<BigInt> {
    let Some(bits) = value.as_bits() else { return value.to_int().map(BigInt::from) };
    bits.runs().try_fold(BigInt::ZERO, |sum, (at, run)| match run {
        BitRun::Known { bits, .. } => Some(sum + (BigInt::from(bits) << at)),
        _ => None,
    })
}

/// A number for bits that are all known, and a string without its quotes.
fn cell(value: Value) -> String {
    let is_short = value.as_bits().is_none_or(|bits| bits.len() <= 64);
    is_short.then(|| number(value)).flatten().map_or_else(|| value.unquoted(), |number| number.to_string())
}

fn parse_condition(text: &str) -> Result<(&str, Test)> {
    use Ordering::{Equal, Greater, Less};
    let fault = |why: &str| Diagnostic::error(None, format!("`--where {text}` {why}"));
    let (path, rest) = text.split_at(text.find(['=', '!', '<', '>', '~']).unwrap_or(text.len()));
    let operator =
        ["==", "!=", "<=", ">=", "=", "<", ">", "~"].into_iter().find(|operator| rest.starts_with(operator));
    let operator = operator.ok_or_else(|| fault("needs a field, one of = != < <= > >= ~, and a value"))?;
    let value = rest[operator.len()..].trim();
    let value = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
    let value = Wanted::new(value.to_owned());
    let test = match operator {
        "~" => Test::Matches(
            Pattern::new(if value.text.is_empty() { "^" } else { &value.text })
                .map_err(|why| fault(&format!("has a faulty regular expression: {why}")))?,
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
            Test::Compare(outcomes, wanted) => wanted.has_outcome(value, outcomes),
            Test::Differs(wanted) => !wanted.has_outcome(value, &[Ordering::Equal]),
            Test::Matches(pattern) => match value.as_list() {
                Some(list) => list.iter().any(|item| self.holds(item)),
                None => pattern.is_match(&cell(value)),
            },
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
    Err(td_index::unknown(format!("none of these defs has a field `{path}`"), name, known))
}

pub fn run<'a>(records: &'a Records, query: &Query<'a>) -> Result<Table<'a>> {
    let unknown = |name: &str| {
        td_index::unknown(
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
    td_records::sort_by_name(&mut defs);
    let row = |def| (def, query.fields.iter().map(|path| read(def, path)).collect());
    Ok(Table { fields: query.fields, rows: defs.into_iter().map(row).collect() })
}

impl Table<'_> {
    /// The header, then each row. Numbers stand as they are, and `show` gives the rest.
    fn cells(&self, show: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let header =
            std::iter::once("NAME").chain(self.fields.iter().map(String::as_str)).map(&show).collect();
        let row = |(def, values): &(Record, Vec<Option<Value>>)| {
            let values = values.iter().map(|value| match *value {
                Some(value) if value.as_int().is_some() => cell(value),
                Some(value) => show(&cell(value)),
                None => String::new(),
            });
            std::iter::once(show(def.name())).chain(values).collect()
        };
        std::iter::once(header).chain(self.rows.iter().map(row)).collect()
    }

    pub fn to_text(&self) -> String {
        const WIDEST: usize = 60;
        let rows = self.cells(td_index::one_line);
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
            // A spreadsheet takes these for the start of a formula, and an apostrophe for the start of text.
            let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            if cell.contains([',', ';', '"', '\t', '\n', '\r']) {
                format!("\"{guard}{}\"", cell.replace('"', "\"\""))
            } else {
                format!("{guard}{cell}")
            }
        };
        self.cells(quote).iter().map(|row| row.join(",") + "\n").collect()
    }

    /// The rows as a JSON array, with values as `-dump-json` writes them.
    pub fn to_json(&self) -> String {
        let quote = |text: &str| serde_json::Value::from(td_source::text::lossy(text)).to_string();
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
