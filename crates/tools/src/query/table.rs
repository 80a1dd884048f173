//! The answer to a query, as text, CSV or JSON.

use td_index::one_line;
use td_records::{Class, Record};

use super::found::Found;

pub struct Table<'a> {
    pub(super) fields: Vec<&'a str>,
    /// `None` where the def has no such field.
    pub(super) rows: Vec<(Record<'a>, Vec<Option<Found<'a>>>)>,
    /// Whether the fields are all that the defs have.
    pub(super) is_whole: bool,
}

/// In the form of a `def`.
fn whole(def: Record) -> String {
    let parents = itertools::join(def.parents().map(Class::name), ", ");
    let colon = if parents.is_empty() { "" } else { " : " };
    let fields = def
        .fields()
        .map(|field| one_line(&format!("  {} {} = {};", field.ty, field.name, field.value)) + "\n");
    format!("def {}{colon}{parents} {{\n{}}}\n", one_line(def.name()), fields.collect::<String>())
}

impl Table<'_> {
    /// The header, then each row. Numbers stand as they are, and `show` gives the rest.
    fn cells(&self, show: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let header = std::iter::once("NAME").chain(self.fields.iter().copied()).map(&show).collect();
        let row = |(def, values): &(Record, Vec<Option<Found>>)| {
            let values = values.iter().map(|value| match value {
                Some(value) if value.number().is_some() => value.cell(),
                Some(value) => show(&value.cell()),
                None => String::new(),
            });
            std::iter::once(show(def.name())).chain(values).collect()
        };
        std::iter::once(header).chain(self.rows.iter().map(row)).collect()
    }

    pub fn to_text(&self) -> String {
        const WIDEST: usize = 60;
        if self.is_whole {
            return itertools::join(self.rows.iter().map(|(def, _)| whole(*def)), "\n");
        }
        let rows = self.cells(one_line);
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
        let row = |(def, values): &(Record, Vec<Option<Found>>)| {
            let fields = self.fields.iter().zip(values);
            let members = fields
                .filter_map(|(name, value)| Some(format!("{}:{}", quote(name), value.as_ref()?.to_json())));
            format!("{{\"name\":{},\"fields\":{{{}}}}}", quote(def.name()), itertools::join(members, ","))
        };
        format!("[{}]", itertools::join(self.rows.iter().map(row), ",\n"))
    }
}
