//! `tdforge batch`: many calls in one process, with one evaluation for each description.

mod plan;
mod slots;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use driver::cache::{Folder, Memory};
use driver::threads::{self, Threads};
use driver::{Evaluation, Lookups, Opened, Sharing, output};
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use td_source::{Error, Result, SourceMap};

use crate::call::{self, Company, Outcome, Streams};
use crate::fork::{self, Admitted, Fallback};
use crate::report::{Reporter, Status, to_standard_error};
use plan::{Line, Stage};
use slots::{Slot, Slots};

/// The models of a description with more words than this take over 100 MB.
const LARGE: usize = 6 << 20;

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
    /// For the threads that work.
    working: Slots,
    /// For the large descriptions whose models are in memory. The other threads help with their calls.
    large: Slots,
    threads: usize,
    fallback: Option<Fallback>,
    progress: ProgressBar,
    worst: Mutex<Status>,
    /// By number, the lines that have yet to write to a stream. `None` until the line has run.
    streamed: Mutex<BTreeMap<usize, Option<Streamed>>>,
    /// For the openings that descriptions share, if there are several.
    memory: Option<Memory>,
}

/// What is left to do for a line.
enum Work<'l> {
    Generate(Admitted<'l>, Option<Folder>),
    /// The lookups that led to the refusal, and its reason.
    Refuse(Lookups, Error),
}

fn failure(line: &Line, error: &Error) -> Outcome {
    let messages = line.call.reporter.render(error.diagnostics(), &SourceMap::default());
    Outcome { status: Status::Failed, messages }
}

/// Paths of streams, each with its text.
type Streamed = Vec<(String, String)>;

impl Batch {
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

    /// Decides which tool each line is for. The lines share the hashing of the tree.
    fn admit<'l>(&self, lines: &[&'l Line], stage: &Stage) -> Vec<(&'l Line, Work<'l>)> {
        let shared = Lookups::new(&lines[0].call.description.include_path, Some(stage.guard()));
        let work = |line: &'l Line| {
            let lookups = shared.fresh();
            match (fork::admit(&line.call, &lookups), call::cache_of(&line.call)) {
                (Ok(admitted), Ok(cache)) => Some((line, Work::Generate(admitted, cache))),
                (Err(reason), _) => Some((line, Work::Refuse(lookups, reason))),
                (_, Err(error)) => {
                    self.run_line(line, |_| Some(failure(line, &error)));
                    None
                }
            }
        };
        lines.iter().copied().filter_map(work).collect()
    }

    /// Deals with the lines whose outputs are in a cache, and evaluates the description if another line needs it.
    fn evaluate(&self, lines: &mut Vec<(&Line, Work)>, stage: &Stage) -> (Option<Evaluation>, String) {
        let Some((first, _)) = lines.iter().find(|(_, work)| matches!(work, Work::Generate(..))) else {
            return Default::default();
        };
        let mut opened = match Opened::new(&first.call.description, Some(stage.guard())) {
            Ok(opened) => opened,
            Err(error) => return (None, failure(first, &error).messages),
        };
        let mut said = String::new();
        lines.retain(|(line, work)| {
            let Work::Generate(admitted, Some(cache)) = work else { return true };
            !self.run_line(line, |streams| {
                let (messages, outcome) = call::recall(admitted, &mut opened, cache, streams)?;
                said = messages;
                Some(outcome)
            })
        });
        for (line, work) in lines {
            if let Work::Generate(_, cache) = work {
                let in_memory = self.memory.as_ref().map_or(Sharing::None, Sharing::InMemory);
                return call::evaluate(
                    &line.call,
                    opened,
                    cache.as_ref().map_or(in_memory, Sharing::InFolder),
                );
            }
        }
        (None, said)
    }

    /// `evaluation` is `None` if it has failed, or if no line needs it.
    fn carry_out(
        &self,
        line: &Line,
        work: &Work,
        evaluation: Option<&Evaluation>,
        streams: Streams,
    ) -> Outcome {
        match (work, evaluation, &self.fallback) {
            (Work::Generate(admitted, cache), Some(evaluation), _) => {
                call::generate(admitted, evaluation, cache.as_ref(), Company::Batch, streams)
            }
            (Work::Generate(..), None, _) => Outcome { status: Status::Failed, messages: String::new() },
            (Work::Refuse(_, reason), _, None) => failure(line, reason),
            (Work::Refuse(lookups, reason), _, Some(fallback)) => fallback
                .run_line(&line.call, lookups, reason, streams)
                .unwrap_or_else(|error| failure(line, &error)),
        }
    }

    fn run_stage(&self, stage: &Stage) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = || {
            let wanted = || next.load(Ordering::Relaxed) < stage.groups.len();
            while let Some(slot) = self.working.take(wanted)
                && let Some((_, lines)) = stage.groups.get_index(next.fetch_add(1, Ordering::Relaxed))
            {
                self.run_root(lines, stage, slot);
            }
        };
        threads::on_deep_stacks(self.threads.min(stage.groups.len()), work)
    }

    /// Evaluates the root once for all the include paths that lead to the same files.
    fn run_root(&self, lines: &[Line], stage: &Stage, slot: Slot) {
        let mut by_path = IndexMap::<_, Vec<&Line>>::new();
        lines.iter().for_each(|line| by_path.entry(&line.call.description).or_default().push(line));
        let mut slot = Some(slot);
        while let Some((_, first)) = by_path.shift_remove_index(0) {
            let own = slot.take().unwrap_or_else(|| self.working.wait());
            let mut lines = self.admit(&first, stage);
            let (evaluation, messages) = self.evaluate(&mut lines, stage);
            self.finish(0, Outcome { status: Status::Succeeded, messages });
            by_path.retain(|description, others| {
                let is_served = evaluation.as_ref().is_some_and(|evaluation| {
                    Opened::new(description, Some(stage.guard())).is_ok_and(|other| evaluation.serves(&other))
                });
                if is_served {
                    lines.extend(self.admit(others, stage));
                }
                !is_served
            });
            if evaluation
                .as_ref()
                .is_some_and(|evaluation| evaluation.records().store().value_words() > LARGE)
            {
                drop(own);
                let _large = self.large.wait();
                // The allocator keeps freed pages for some seconds, and they would add to the peak.
                mimalloc::collect(true);
                self.run_lines(&lines, evaluation, self.working.wait());
                mimalloc::collect(true);
            } else {
                self.run_lines(&lines, evaluation, own);
            }
        }
    }

    fn run_lines(&self, lines: &[(&Line, Work)], evaluation: Option<Evaluation>, slot: Slot) {
        let next = AtomicUsize::new(0);
        let work = |_slot: Slot| {
            while let Some((line, work)) = lines.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.run_line(line, |streams| Some(self.carry_out(line, work, evaluation.as_ref(), streams)));
            }
        };
        // These are not pool threads, so one that waits for a model never holds up the work that builds it.
        thread::scope(|scope| {
            for _ in 1..self.threads.min(lines.len()) {
                // Most helpers only wait, so each takes its deep stack once it has a slot.
                let help = || {
                    let slot = self.working.take(|| next.load(Ordering::Relaxed) < lines.len());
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

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    let path = &arguments.jobs;
    let text = driver::files::read_listing(path)
        .map_err(|error| Error::unplaced(format!("cannot read `{path}`: {error}")))?;
    let fallback = Fallback::from_environment()?;
    let allowance = threads.start_pool(arguments.threads);
    let plan::Plan { stages, errors } = plan::plan(path, text, fallback.is_some());
    let lines = || stages.iter().flat_map(|stage| stage.groups.values().flatten());
    to_standard_error(&errors);
    let batch = Batch {
        working: Slots::new(allowance.count),
        large: Slots::new(allowance.count.div_ceil(2)),
        threads: allowance.count,
        fallback,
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
