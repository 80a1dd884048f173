//! `tdforge batch`: many calls in one process, with one evaluation for each description.

mod plan;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use driver::cache::{Folder, Memory};
use driver::threads::{self, Threads};
use driver::{Opened, Sharing, output};
use indicatif::{ProgressBar, ProgressStyle};
use td_source::{Error, Result, SourceMap};

use crate::call::{self, Company, Outcome, Streams};
use crate::report::{Reporter, Status, to_standard_error};
use plan::{Line, Stage};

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
    /// By number, the lines that have yet to write to a stream. `None` until the line has run.
    streamed: Mutex<BTreeMap<usize, Option<Streamed>>>,
    /// For the openings that descriptions share, if there are several.
    memory: Option<Memory>,
}

/// Paths of streams, each with its text.
type Streamed = Vec<(String, String)>;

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

    /// Writes a line's text once every line before it has written its own.
    fn stream(&self, line: &Line, texts: Streamed) {
        let mut waiting = self.streamed.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.entry(line.number).and_modify(|place| *place = Some(texts));
        while let Some(next) = waiting.first_entry().filter(|next| next.get().is_some()) {
            for (path, text) in next.remove().into_iter().flatten() {
                if let Err(error) = self.progress.suspend(|| output::write_stream(&path, &text)) {
                    let messages = Reporter::default().render(error.diagnostics(), &SourceMap::default());
                    self.finish(0, Outcome { status: Status::Failed, messages });
                }
            }
        }
    }

    fn fail<'l>(&self, lines: impl ExactSizeIterator<Item = &'l Line>, messages: String) {
        self.finish(lines.len(), Outcome { status: Status::Failed, messages });
        lines.for_each(|line| self.stream(line, Vec::new()));
    }

    /// Runs `work` for the line. Returns whether that dealt with it.
    fn run_line(&self, line: &Line, work: impl FnOnce(Streams) -> Option<Outcome>) -> bool {
        self.progress.set_message(line.call.output.clone());
        let mut texts = Vec::new();
        let outcome = work(&mut |path, text| {
            texts.push((path.to_owned(), text.to_owned()));
            Ok(())
        });
        let Some(outcome) = outcome else { return false };
        self.finish(1, outcome);
        self.stream(line, texts);
        true
    }

    /// Deals with the lines whose outputs are in a cache. Returns the others, and what the evaluation had to say.
    fn recall<'l>(
        &self,
        lines: &'l [Line],
        opened: &mut Opened,
    ) -> (Vec<(&'l Line, Option<Folder>)>, String) {
        let (mut left, mut said) = (Vec::new(), String::new());
        for line in lines {
            let cache = call::cache_of(&line.call);
            let is_done = self.run_line(line, |streams| match &cache {
                Ok(cache) => {
                    let (messages, outcome) = call::recall(&line.call, opened, cache.as_ref()?, streams)?;
                    said = messages;
                    Some(outcome)
                }
                Err(error) => {
                    let messages = line.call.reporter.render(error.diagnostics(), &SourceMap::default());
                    Some(Outcome { status: Status::Failed, messages })
                }
            });
            left.extend(cache.ok().filter(|_| !is_done).map(|cache| (line, cache)));
        }
        (left, said)
    }

    fn run_stage(&self, stage: &Stage) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = || {
            let wanted = || next.load(Ordering::Relaxed) < stage.groups.len();
            while let Some(slot) = self.slot(wanted)
                && let Some((_, lines)) = stage.groups.get_index(next.fetch_add(1, Ordering::Relaxed))
            {
                self.run_description(lines, stage, slot);
            }
        };
        threads::on_deep_stacks(self.threads.min(stage.groups.len()), work)
    }

    fn run_description(&self, lines: &[Line], stage: &Stage, slot: Slot) {
        let first = &lines[0].call;
        let mut opened = match Opened::new(&first.description, Some(stage.guard())) {
            Ok(opened) => opened,
            Err(error) => {
                return self
                    .fail(lines.iter(), first.reporter.render(error.diagnostics(), &SourceMap::default()));
            }
        };
        let (lines, messages) = self.recall(lines, &mut opened);
        let Some((first, cache)) = lines.first() else {
            return self.finish(0, Outcome { status: Status::Succeeded, messages });
        };
        let sharing = cache.as_ref().map(Sharing::InFolder).or(self.memory.as_ref().map(Sharing::InMemory));
        let (evaluation, messages) = call::evaluate(&first.call, opened, sharing.unwrap_or(Sharing::None));
        let Some(evaluation) = evaluation else { return self.fail(lines.iter().map(|it| it.0), messages) };
        self.finish(0, Outcome { status: Status::Succeeded, messages });
        let next = AtomicUsize::new(0);
        let work = |_slot: Slot| {
            while let Some((line, cache)) = lines.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.run_line(line, |streams| {
                    Some(call::generate(&line.call, &evaluation, cache.as_ref(), Company::Batch, streams))
                });
            }
        };
        // These are not pool threads, so one that waits for a model never holds up the work that builds it.
        thread::scope(|scope| {
            for _ in 1..self.threads.min(lines.len()) {
                // Most helpers only wait, so each takes its deep stack once it has a slot.
                let help = || {
                    let slot = self.slot(|| next.load(Ordering::Relaxed) < lines.len());
                    if let Some(Err(panicked)) = slot.map(|slot| threads::with_deep_stack(|| work(slot))) {
                        self.finish(
                            0,
                            Outcome { status: Reporter::default().fail(panicked), messages: "".into() },
                        );
                    }
                };
                // If a helper cannot start, this thread does its share.
                let _ = thread::Builder::new().spawn_scoped(scope, help);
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

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    let path = &arguments.jobs;
    let text = driver::files::read_listing(path)
        .map_err(|error| Error::unplaced(format!("cannot read `{path}`: {error}")))?;
    let allowance = threads.start_pool(arguments.threads);
    let plan::Plan { stages, errors } = plan::plan(path, text);
    let lines = || stages.iter().flat_map(|stage| stage.groups.values().flatten());
    to_standard_error(&errors);
    let batch = Batch {
        free: Mutex::new(allowance.count),
        freed: Condvar::new(),
        threads: allowance.count,
        progress: progress_bar(lines().count()),
        worst: Mutex::new(if errors.is_empty() { Status::Succeeded } else { Status::Failed }),
        streamed: Mutex::new(
            lines().filter(|line| line.writes_stream()).map(|line| (line.number, None)).collect(),
        ),
        memory: (stages.iter().map(|stage| stage.groups.len()).sum::<usize>() > 1).then(Memory::default),
    };
    let all_ran = stages.iter().try_for_each(|stage| batch.run_stage(stage));
    batch.progress.finish_and_clear();
    let worst = *batch.worst.lock().unwrap_or_else(PoisonError::into_inner);
    all_ran.map(|()| worst)
}
