//! A report as text or Markdown.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;

use crate::classes::Kind;
use crate::fields::Field;
use crate::report::{Change, Entry, Report, Subject, Verb};
use crate::show::cut;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// A screen for an edit.
    Brief,
    /// For a review: as much as a comment on a pull request can hold.
    Longer,
    All,
}

struct Limits {
    entries: usize,
    /// Of one entry.
    lines: usize,
    names: usize,
    /// Of one value.
    width: usize,
}

impl Detail {
    fn limits(self) -> Limits {
        match self {
            Detail::Brief => Limits { entries: 12, lines: 20, names: 3, width: 56 },
            Detail::Longer => Limits { entries: 40, lines: 40, names: 12, width: 160 },
            Detail::All => {
                Limits { entries: usize::MAX, lines: usize::MAX, names: usize::MAX, width: usize::MAX / 4 }
            }
        }
    }
}

/// Marks the description's own text.
type Quote = fn(&str) -> String;

struct Printer {
    detail: Detail,
    limits: Limits,
    quote: Quote,
}

/// A line, and how deep it is.
type Line = (usize, String);

fn phrase(kind: Kind, verb: Verb, count: usize) -> String {
    let verb = match verb {
        Verb::Added => "added",
        Verb::Removed => "removed",
        Verb::Changed => "changed",
        Verb::Reordered => "moved ahead of a rival",
    };
    format!("{count} {} {verb}", kind.noun(count))
}

/// Long texts start just before the place where they part.
fn from_parting(old: &str, new: &str, width: usize) -> [String; 2] {
    let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let is_long = old.chars().count().max(new.chars().count()) > width;
    let skipped = if is_long { shared.saturating_sub(width / 3) } else { 0 };
    let mark = if skipped > 0 { "…" } else { "" };
    [old, new].map(|text| format!("{mark}{}", cut(&text.chars().skip(skipped).collect::<String>(), width)))
}

impl Printer {
    fn quoted(&self, text: &str) -> String {
        (self.quote)(&cut(text, self.limits.width * 2))
    }

    fn field(&self, Field { aspect, field, old, new }: &Field, verb: Verb) -> String {
        let aspect = aspect.map_or(String::new(), |aspect| format!("{aspect}: "));
        let name = if verb == Verb::Reordered { field.clone() } else { (self.quote)(field) };
        match (old, new) {
            (Some(old), Some(new)) if verb == Verb::Reordered => {
                format!("{name}, before {}", self.quoted(old))
            }
            (Some(old), Some(new)) => {
                let [old, new] = from_parting(old, new, self.limits.width).map(|text| (self.quote)(&text));
                format!("{aspect}{name}: {old} → {new}")
            }
            (Some(text), None) | (None, Some(text)) if verb != Verb::Changed => {
                format!("{aspect}{}", self.quoted(text))
            }
            (Some(old), None) => format!("{aspect}{name} is gone, and was {}", self.quoted(old)),
            (_, new) => format!("{aspect}{name} is new: {}", self.quoted(new.as_deref().unwrap_or_default())),
        }
    }

    /// Each record with all that changed in it.
    fn one_by_one(&self, records: &[Subject], verb: Verb) -> Vec<Line> {
        let lines = records.iter().flat_map(|record| {
            let fields = record.fields.iter().map(move |field| (2, self.field(field, verb)));
            std::iter::once((1, self.quoted(&record.name))).chain(fields)
        });
        lines.collect()
    }

    /// Each field once, with the first record's values.
    fn by_field(&self, records: &[Subject]) -> Vec<Line> {
        let mut fields = IndexMap::<&str, Vec<(&Subject, &Field)>>::new();
        for (record, field) in records.iter().flat_map(|it| it.fields.iter().map(move |field| (it, field))) {
            fields
                .entry(field.field.split(['{', '[', '.']).next().unwrap_or_default())
                .or_default()
                .push((record, field));
        }
        let line = |all: Vec<(&Subject, &Field)>| {
            let (first, field) = all[0];
            let reach = match (all.iter().map(|(_, field)| field).all_equal(), all.len()) {
                (true, count) if count == records.len() => String::new(),
                (_, 1) => format!(" (in {})", (self.quote)(&cut(&first.name, self.limits.width))),
                (true, count) => format!(" (in {count})"),
                (false, count) => {
                    format!(
                        " (in {}; also in {} more)",
                        (self.quote)(&cut(&first.name, self.limits.width / 2)),
                        count - 1
                    )
                }
            };
            (1, self.field(field, Verb::Changed) + &reach)
        };
        fields.into_values().sorted_by_key(|all| all[0].1.aspect.is_none()).map(line).collect()
    }

    /// The first line has the count.
    fn change(&self, Change { kind, change: verb, records }: &Change) -> Vec<Line> {
        let mut head = phrase(*kind, *verb, records.len());
        let named = &records[..records.len().min(self.limits.names)];
        let are_words = named.iter().all(|record| !record.name.contains(' '));
        let more = records.len() - named.len();
        let mut lines = Vec::new();
        if self.detail == Detail::All || *verb == Verb::Reordered {
            lines = self.one_by_one(named, *verb);
        } else if are_words {
            head += &format!(": {}", named.iter().map(|record| self.quoted(&record.name)).join(", "));
            head += &if more > 0 { format!(" and {more} more") } else { String::new() };
            let outline = records.iter().exactly_one().ok().filter(|_| *verb != Verb::Changed);
            lines.extend(outline.iter().flat_map(|it| &it.fields).map(|field| (1, self.field(field, *verb))));
        } else {
            head += if more > 0 { ", such as" } else { ":" };
            lines.extend(named.iter().map(|record| (1, self.quoted(&record.name))));
        }
        if self.detail != Detail::All && *verb == Verb::Changed {
            let fields = self
                .by_field(records)
                .into_iter()
                .map(|(depth, text)| (depth + usize::from(!are_words), text));
            lines.extend(fields);
        }
        lines.insert(0, (0, head));
        lines
    }

    /// The changes share the entry's lines.
    fn entry(&self, entry: &Entry) -> Vec<Line> {
        let share = (self.limits.lines / entry.changes.len()).max(1);
        let shortened = |mut lines: Vec<Line>| {
            if lines.len() > share {
                let left_out = lines.split_off(share.saturating_sub(1).max(1)).len();
                lines.extend((share > 1).then(|| (1, format!("and {left_out} more lines"))));
            }
            lines
        };
        entry.changes.iter().flat_map(|change| shortened(self.change(change))).collect()
    }

    fn heading(&self, entry: &Entry) -> String {
        let (place, side) = (&entry.cause.place, if entry.cause.old { " (old text)" } else { "" });
        format!(
            "{}{side}: {}",
            (self.quote)(&format!("{}:{}", place.file, place.line)),
            self.quoted(&place.source)
        )
    }
}

/// A span of code, whatever it holds.
fn code_span(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", td_index::one_line(text))
}

impl Report {
    fn summary(&self) -> String {
        if !self.changed {
            return format!(
                "No change of meaning: all {} records are the same, in an equivalent order.",
                self.compared
            );
        }
        let mut subjects = BTreeMap::<(Kind, Verb), HashSet<_>>::new();
        for change in self.entries.iter().flat_map(|entry| &entry.changes) {
            subjects
                .entry((change.kind, change.change))
                .or_default()
                .extend(change.records.iter().map(|it| it.id));
        }
        let release = self.releases.map(|[old, new]| format!("the release changed from LLVM {old} to {new}"));
        let counts = subjects.into_iter().map(|((kind, verb), ids)| phrase(kind, verb, ids.len()));
        format!("In all, {}.", release.into_iter().chain(counts).join(", "))
    }

    fn rest(&self, limits: &Limits) -> Option<String> {
        let more = self.entries.len().checked_sub(limits.entries).filter(|&more| more > 0)?;
        Some(format!(
            "{more} more {} changes; `--all` shows them.",
            if more == 1 { "line causes" } else { "lines cause" }
        ))
    }

    pub fn to_text(&self, detail: Detail) -> String {
        let printer = Printer { detail, limits: detail.limits(), quote: td_index::one_line };
        let entries = self.entries.iter().take(printer.limits.entries).map(|entry| {
            let lines = printer.entry(entry).into_iter().map(|(depth, text)| "  ".repeat(depth + 1) + &text);
            std::iter::once(printer.heading(entry)).chain(lines).join("\n")
        });
        entries.chain(self.rest(&printer.limits)).chain([self.summary()]).join("\n\n") + "\n"
    }

    pub fn to_markdown(&self, detail: Detail) -> String {
        let printer = Printer { detail, limits: detail.limits(), quote: code_span };
        let entries = self.entries.iter().take(printer.limits.entries).map(|entry| {
            let lines = printer
                .entry(entry)
                .into_iter()
                .map(|(depth, text)| format!("{}- {text}", "  ".repeat(depth)));
            format!("{}\n\n{}", printer.heading(entry), { lines }.join("\n"))
        });
        let summary = format!("**{}**", self.summary());
        std::iter::once(summary).chain(entries).chain(self.rest(&printer.limits)).join("\n\n") + "\n"
    }
}
