//! `tdforge batch`: many calls in one process, with one evaluation for each description.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use source::{Diagnostic, Result, SourceMap, Span};
use target::Models;

use crate::call::{self, Outcome};
use crate::command_line::{self, Call, Description, Request, usage_error};
use crate::files::IncludePath;
use crate::report::{Reporter, Status, to_standard_error};
use crate::threads::{self, BACKEND_STACK_BYTES, Threads};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with one shell-quoted command line for each call; `-` is standard input
    jobs: String,
    /// How many calls to run at once [default: one for each core]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    threads: Option<NonZero<usize>>,
}

pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}");
    ProgressBar::new(length as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

struct Batch {
    /// How many more threads may work.
    free: Mutex<usize>,
    freed: Condvar,
    threads: usize,
    progress: ProgressBar,
    worst: Mutex<Status>,
}

impl Batch {
    /// Waits for leave to work, unless that stops being `needed` first.
    fn slot(&self, needed: impl Fn() -> bool) -> Option<Slot<'_>> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let mut free = self
            .freed
            .wait_while(free, |free| *free == 0 && needed())
            .unwrap_or_else(PoisonError::into_inner);
        needed().then(|| {
            *free -= 1;
            Slot(self)
        })
    }

    fn finish(&self, calls: usize, outcome: Outcome) {
        if !outcome.messages.is_empty() {
            self.progress.suspend(|| to_standard_error(&outcome.messages));
        }
        let mut worst = self.worst.lock().unwrap_or_else(PoisonError::into_inner);
        *worst = outcome.status.max(*worst);
        self.progress.inc(calls as u64);
    }

    fn run_description(&self, calls: &[Call], slot: Slot) {
        let first = &calls[0];
        let (evaluated, timing) = match call::records_for(first) {
            Ok(evaluated) => evaluated,
            Err(error) => {
                let messages = first.reporter.render(error.diagnostics(), &SourceMap::default());
                return self.finish(calls.len(), Outcome { status: Status::Failed, messages });
            }
        };
        let messages = first.reporter.render(&evaluated.diagnostics, evaluated.records.sources());
        if evaluated.failed() {
            return self.finish(calls.len(), Outcome { status: Status::Failed, messages });
        }
        self.finish(0, Outcome { status: Status::Succeeded, messages: messages + &timing });

        let files = IncludePath(&first.description.include_path);
        let (models, next) = (Models::new(&evaluated.records, &files), AtomicUsize::new(0));
        let work = |_slot: Slot| {
            while let Some(call) = calls.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.progress.set_message(call.output.clone());
                self.finish(1, call::generate(call, &models));
            }
        };
        // These are not pool threads, so one that waits for a model never holds up the work that builds it.
        thread::scope(|scope| {
            for _ in 1..self.threads.min(calls.len()) {
                let help = || self.slot(|| next.load(Ordering::Relaxed) < calls.len()).map(work);
                // If a helper cannot start, this thread does its share.
                let _ = thread::Builder::new().stack_size(BACKEND_STACK_BYTES).spawn_scoped(scope, help);
            }
            work(slot);
        });
    }
}

struct Slot<'a>(&'a Batch);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_all();
    }
}

/// `None` for a blank line or a comment.
fn parse_line(line: &str) -> Result<Option<Call>> {
    let words =
        command_line::split_words(line).ok_or_else(|| usage_error("a quote on this line is not closed"))?;
    if words.is_empty() {
        return Ok(None);
    }
    match command_line::parse(words)? {
        Request::Call(call) if call.description.input == "-" => {
            Err(usage_error("a call in a batch needs an input file"))
        }
        Request::Call(call) => Ok(Some(*call)),
        Request::Help | Request::Version => Err(usage_error("a line of a batch must be a call")),
    }
}

/// Groups the calls by description, and reports the lines that cannot run.
fn plan(path: &str, text: String, batch: &Batch) -> Vec<Vec<Call>> {
    let mut sources = SourceMap::default();
    sources.add(path.to_owned(), text, None);
    let mut groups: IndexMap<Description, Vec<Call>> = IndexMap::new();
    let mut start = 0;
    for line in sources.files()[0].text.split('\n') {
        let span = Span { start, end: start + line.len() as u32 };
        start = span.end + 1;
        match parse_line(line) {
            Ok(None) => {}
            Ok(Some(call)) => groups.entry(call.description.clone()).or_default().push(call),
            Err(error) => {
                let placed = |diagnostic| Diagnostic { span: Some(span), ..diagnostic };
                let diagnostics: Vec<Diagnostic> = error.into_diagnostics().into_iter().map(placed).collect();
                let messages =
                    Reporter::guessed_from(&[line.replace(' ', "=")]).render(&diagnostics, &sources);
                batch.finish(0, Outcome { status: Status::Failed, messages });
            }
        }
    }
    let mut groups: Vec<Vec<Call>> = groups.into_values().collect();
    // The descriptions with most calls tend to be the largest, and must not be left to the end.
    groups.sort_by_key(|calls| std::cmp::Reverse(calls.len()));
    groups
}

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    let path = &arguments.jobs;
    let text = command_line::read_listing(path)
        .map_err(|error| usage_error(format!("cannot read `{path}`: {error}")))?;
    let allowance = threads.start_pool(arguments.threads);
    let (free, worst) = (Mutex::new(allowance.count), Mutex::new(Status::Succeeded));
    let batch =
        Batch { free, freed: Condvar::new(), threads: allowance.count, progress: progress_bar(0), worst };
    let groups = plan(path, text, &batch);
    batch.progress.set_length(groups.iter().map(|calls| calls.len() as u64).sum());

    let next = AtomicUsize::new(0);
    let work = || {
        let wanted = || next.load(Ordering::Relaxed) < groups.len();
        while let Some(slot) = batch.slot(wanted)
            && let Some(calls) = groups.get(next.fetch_add(1, Ordering::Relaxed))
        {
            batch.run_description(calls, slot);
        }
    };
    let all_ran = thread::scope(|scope| {
        let workers: Vec<_> = (0..batch.threads.min(groups.len()))
            .map(|_| scope.spawn(|| threads::with_deep_stack(work)))
            .collect();
        workers.into_iter().all(|worker| matches!(worker.join(), Ok(Some(()))))
    });
    batch.progress.finish_and_clear();
    let worst = *batch.worst.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(if all_ran { worst } else { Status::Failed })
}
