//! `tdforge fmt`.

use std::fmt::Write;
use std::io::ErrorKind;
use std::ops::RangeInclusive;

use driver::output::{self, Transaction};
use driver::revision::Revision;
use similar::{Algorithm, DiffOp};
use td_source::{Diagnostic, Error, Found, MAX_SOURCE_BYTES, Result, SourceMap, text};

use crate::report::{self, Reporter, Status};

type Lines = RangeInclusive<usize>;

#[derive(clap::Args)]
pub struct Arguments {
    /// The files to format in place; `-` is standard input, which goes to standard output
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,
    /// Change nothing, print the changes as a diff, and fail if there are any
    #[arg(long)]
    check: bool,
    /// Only the lines from A to B, which count from 1; this can be given several times
    #[arg(long, value_name = "A:B", value_parser = parse_lines)]
    lines: Vec<Lines>,
    /// Only the lines that differ from this git revision
    #[arg(long, value_name = "REV", conflicts_with = "lines")]
    since: Option<String>,
}

fn parse_lines(given: &str) -> Result<Lines, &'static str> {
    let bounds =
        given.split_once(':').and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
    bounds
        .filter(|lines| *lines.start() > 0 && !lines.is_empty())
        .ok_or("give a first and a last line, as in `10:25`")
}

fn differences(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices(Algorithm::Patience, old, new)
}

fn changed_lines(revision: &str, path: &str, now: &str) -> Result<Vec<Lines>> {
    if path == "-" {
        return Err(Error::unplaced("`--since` needs a file, not standard input"));
    }
    let old = match Revision::open(revision, path)?.read(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(Error::unplaced(format!("cannot read `{path}` of `{revision}`: {error}")));
        }
        // A file that git does not have is all new.
        result => result.ok().flatten().unwrap_or_default(),
    };
    // A checkout may have other line ends than the repository.
    let [old, now] =
        [old, text::to_bytes(now).into()].map(|bytes| text::of_listing(bytes).unwrap_or_default());
    let changes = differences(&Vec::from_iter(old.lines()), &Vec::from_iter(now.lines()));
    let changes = changes.into_iter().filter(|change| !matches!(change, DiffOp::Equal { .. }));
    Ok(changes.map(|change| change.new_range()).map(|lines| lines.start + 1..=lines.end).collect())
}

/// As `diff -u0` prints it. Each hunk is the lines that some edits touch, which spares a search for them.
fn unified_diff(path: &str, old: &str, edits: Vec<td_fmt::Edit>) -> String {
    let line_start = |at: usize| old[..at].rfind('\n').map_or(0, |end| end + 1);
    let line_end = |at: usize| old[at..].find('\n').map_or(old.len(), |end| at + end + 1);
    let mut hunks: Vec<(usize, usize, Vec<td_fmt::Edit>)> = Vec::new();
    for edit in edits {
        if hunks
            .last()
            .is_none_or(|(_, end, _)| *end < edit.range.start && *end < line_start(edit.range.start))
        {
            hunks.push((line_start(edit.range.start), 0, Vec::new()));
        }
        if let Some((start, end, own)) = hunks.last_mut() {
            if *end <= edit.range.end {
                *end = line_end(edit.range.end);
            }
            own.push(td_fmt::Edit { range: edit.range.start - *start..edit.range.end - *start, ..edit });
        }
    }
    let (mut diff, mut done, mut numbers) = (format!("--- {path}\n+++ {path}\n"), 0, [1, 1]);
    for (start, end, edits) in hunks {
        let (same, new) = (old[done..start].lines().count(), td_fmt::apply(&old[start..end], &edits));
        let (mut heading, mut body) = (String::new(), String::new());
        for ((sign, side), number) in [('-', &old[start..end]), ('+', &new)].into_iter().zip(&mut numbers) {
            let count = side.lines().count();
            let _ = write!(heading, "{sign}{},{count} ", *number + same - usize::from(count == 0));
            *number += same + count;
            for line in side.split_inclusive('\n') {
                let _ = write!(
                    body,
                    "{sign}{line}{}",
                    if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" }
                );
            }
        }
        let _ = write!(diff, "@@ {heading}@@\n{body}");
        done = end;
    }
    diff
}

impl Arguments {
    /// `sources` gets the file, for the errors that point into it.
    fn format(&self, path: &str, sources: &mut SourceMap) -> Result<Status> {
        let Found { path: shown, bytes } = driver::files::read_input(path)?;
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(Error::unplaced(format!(
                "`{path}` passes the limit of {} MB",
                MAX_SOURCE_BYTES >> 20
            )));
        }
        let mark = if bytes.starts_with("\u{FEFF}".as_bytes()) { "\u{FEFF}" } else { "" };
        let text = text::of_file(bytes);
        let old = &*sources.add(shown.clone(), text.as_deref().unwrap_or_default().into(), None).text.clone();
        text.map_err(|why| Diagnostic::error(td_source::Span::default(), why.to_string()))?;
        let lines = match &self.since {
            Some(revision) => Some(changed_lines(revision, path, old)?),
            None => Some(self.lines.clone()).filter(|lines| !lines.is_empty()),
        };
        let edits = td_fmt::edits(old, lines.as_deref());
        let new = |edits: &[td_fmt::Edit]| [mark, &td_fmt::apply(old, edits)].concat();
        if self.check {
            let edits = edits?;
            return Ok(if edits.is_empty() {
                Status::Succeeded
            } else {
                report::print(&unified_diff(&shown, old, edits)).max(Status::Failed)
            });
        }
        if output::is_stream(path) {
            // An editor that pipes its text through gets it back even if it has an error.
            output::write_stream("-", &new(edits.as_deref().unwrap_or_default()))?;
            return edits.map(|_| Status::Succeeded);
        }
        let mut transaction = Transaction::default();
        transaction.add(path, &new(&edits?), true)?;
        transaction.commit().map(|()| Status::Succeeded)
    }
}

pub fn run(arguments: &Arguments) -> Status {
    let format = |path: &String| {
        let mut sources = SourceMap::default();
        arguments.format(path, &mut sources).unwrap_or_else(|error| {
            Reporter::default().print(error.diagnostics(), &sources);
            Status::Failed
        })
    };
    arguments.files.iter().map(format).fold(Status::Succeeded, Status::max)
}
