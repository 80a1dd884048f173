//! Which lines of a batch may run side by side, and still give the result of running them in order.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::Arc;

use driver::identity::{Entry, Identity};
use driver::output::is_stream;
use driver::{Description, Overlay};
use indexmap::IndexMap;
use td_source::{Diagnostic, Error, Result, SourceMap, Span};

use crate::command_line::{self, Call, Request};
use crate::report::Reporter;

pub struct Line {
    /// Counted from 1.
    pub number: usize,
    pub call: Call,
    span: Span,
    /// The outputs that are not streams.
    files: Vec<String>,
}

impl Line {
    pub fn writes_stream(&self) -> bool {
        self.call.outputs().count() > self.files.len()
    }
}

/// Lines that run side by side, after those of the stage before.
#[derive(Default)]
pub struct Stage {
    /// By description, whatever its include path, since most paths lead to the same files.
    pub groups: IndexMap<Description, Vec<Line>>,
    /// The number of the line that writes each file.
    writers: Arc<HashMap<Entry, usize>>,
}

impl Stage {
    /// Keeps a line from reading a file that may be changing.
    pub fn guard(&self) -> Overlay {
        let writers = Arc::clone(&self.writers);
        Arc::new(move |path| match Entry::of(path).and_then(|entry| writers.get(&entry)) {
            Some(number) => Err(io::Error::other(format!(
                "line {number} of the batch writes `{path}`; give it a name that ends in `.td`, or use two batches"
            ))),
            None => Ok(None),
        })
    }
}

pub struct Plan {
    pub stages: Vec<Stage>,
    /// About the lines that cannot run.
    pub errors: String,
}

/// `None` for a blank line or a comment.
fn parse_line(line: &str, has_fallback: bool) -> Result<Option<Call>> {
    let words = command_line::split_words(line)
        .ok_or_else(|| Error::unplaced("a quote on this line is not closed"))?;
    if words.is_empty() {
        return Ok(None);
    }
    let request = command_line::parse(words, Vec::new)?;
    if let Request::Call(call) = &request
        && let Some(unknown) = call.unknown.as_ref().filter(|_| !has_fallback)
    {
        return Err(crate::fork::refuse_unknown(call, unknown));
    }
    match request {
        Request::Call(call) if call.description.input == "-" => {
            Err(Error::unplaced("a call in a batch needs an input file"))
        }
        Request::Call(call) => Ok(Some(*call)),
        Request::Help | Request::Version => Err(Error::unplaced("a line of a batch must be a call")),
    }
}

/// Takes out the lines that write one file, and those that write a file of arguments, which is read already.
fn remove_conflicts(lines: &mut Vec<Line>, sources: &SourceMap, errors: &mut String) {
    let argument_files: HashSet<&String> = lines.iter().flat_map(|line| &line.call.argument_files).collect();
    let argument_files: HashSet<Identity> =
        argument_files.into_iter().filter_map(|path| Identity::of(path)).collect();
    let (mut writers, mut refused) = (HashMap::new(), HashSet::new());
    for line in &*lines {
        for (identity, path) in line.files.iter().filter_map(|path| Some((Identity::of(path)?, path))) {
            let first: &Line = writers.entry(identity.clone()).or_insert(line);
            let error = if argument_files.contains(&identity) {
                line.span
                    .error(format!("this line would replace `{path}`, which holds arguments of the batch"))
            } else if first.number != line.number {
                let error = line.span.error(format!("two lines write `{path}`, so neither runs"));
                error.note(first.span, "this is the other")
            } else {
                continue;
            };
            *errors += &line.call.reporter.render(&[error], sources);
            refused.extend([first.number, line.number]);
            break;
        }
    }
    lines.retain(|line| !refused.contains(&line.number));
}

/// A line that writes what looks like an input gets a stage of its own. [`Stage::guard`] catches any other.
fn stages(lines: Vec<Line>) -> Vec<Stage> {
    let named = lines.iter().flat_map(|line| line.call.option_files().chain([&*line.call.description.input]));
    let named: HashSet<Entry> = named.filter_map(Entry::of).collect();
    let (mut stages, mut is_open) = (Vec::<Stage>::new(), false);
    for line in lines {
        let entries: Vec<Entry> = line.files.iter().filter_map(|path| Entry::of(path)).collect();
        let is_alone = line.files.iter().any(|path| path.ends_with(".td"))
            || entries.iter().any(|entry| named.contains(entry));
        let mut stage = stages.pop_if(|_| is_open && !is_alone).unwrap_or_default();
        is_open = !is_alone;
        Arc::make_mut(&mut stage.writers)
            .extend(entries.into_iter().filter(|_| !is_alone).map(|entry| (entry, line.number)));
        let description = Description { include_path: Vec::new(), ..line.call.description.clone() };
        stage.groups.entry(description).or_default().push(line);
        stages.push(stage);
    }
    for stage in &mut stages {
        // The descriptions with most calls tend to be the largest, and must not be left to the end.
        stage.groups.sort_by(|_, first, _, second| second.len().cmp(&first.len()));
    }
    stages
}

pub fn plan(path: &str, text: String, has_fallback: bool) -> Plan {
    let mut sources = SourceMap::default();
    sources.add(path.to_owned(), text, None);
    let (mut lines, mut errors, mut start) = (Vec::new(), String::new(), 0);
    for (text, number) in sources.files()[0].text.split('\n').zip(1..) {
        let span = Span { start, end: start + text.len() as u32 };
        start = span.end + 1;
        match parse_line(text, has_fallback) {
            Ok(None) => {}
            Ok(Some(mut call)) => {
                call.argument_files.push(if path == "-" { "/dev/stdin" } else { path }.into());
                let files = call.outputs().filter(|path| !is_stream(path)).collect();
                lines.push(Line { number, call, span, files });
            }
            Err(error) => {
                let placed = |diagnostic| Diagnostic { span: Some(span), ..diagnostic };
                let diagnostics: Vec<Diagnostic> = error.into_diagnostics().into_iter().map(placed).collect();
                errors += &Reporter::guessed_from(&[text.replace(' ', "=")]).render(&diagnostics, &sources);
            }
        }
    }
    remove_conflicts(&mut lines, &sources, &mut errors);
    Plan { stages: stages(lines), errors }
}
