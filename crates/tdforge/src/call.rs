//! One call: evaluate the description, run the backend, write the files.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use driver::identity::refuse_overlap;
use driver::output::{self, Transaction};
use driver::threads::{PANICKED, Threads};
use driver::{Evaluation, Guard, Lookups, depfile, files};
use gen_api::{Job, Output};
use td_source::{Diagnostic, Error, Result, Severity};

use crate::command_line::Call;
use crate::report::{Status, to_standard_error};

/// Past this, more threads help one backend little, and a build runs many calls at once.
const MOST_THREADS: usize = 8;
/// Below this, starting threads costs more than they save.
const FEW_RECORDS: usize = 5000;

/// What a call has to say, and how it ended.
pub struct Outcome {
    pub status: Status,
    pub messages: String,
}

/// The call's description, unless it has errors, and what there is to say about it.
pub fn evaluate(call: &Call, guard: Option<Guard>) -> (Option<Evaluation>, String) {
    let started = Instant::now();
    let evaluation = match Evaluation::load(&call.description, guard) {
        Ok(evaluation) => evaluation,
        Err(error) => return (None, call.reporter.render(error.diagnostics(), &Default::default())),
    };
    let messages = call.reporter.render(evaluation.diagnostics(), evaluation.records().sources());
    if evaluation.failed() {
        // The release is the likeliest cause.
        let cause = refusal(call, &evaluation);
        return (None, call.reporter.render(cause.as_slice(), &Default::default()) + &messages);
    }
    let phase = if evaluation.was_cached() { "loading from the cache" } else { "evaluating" };
    (Some(evaluation), messages + &timing(call, phase, started))
}

fn refusal(call: &Call, evaluation: &Evaluation) -> Option<Diagnostic> {
    evaluation.unserved().filter(|_| call.action.needs_served_release())
}

pub fn run_and_exit(call: &Call, threads: Threads) -> Status {
    let (evaluation, messages) = evaluate(call, None);
    to_standard_error(&messages);
    let Some(evaluation) = evaluation else { return Status::Failed };
    let is_small = evaluation.records().id_limit() < FEW_RECORDS;
    let allowance = threads.start_pool_for_call(if is_small { 1 } else { MOST_THREADS });
    let outcome = generate(call, &evaluation, &mut |path, content| output::write_stream(path, &content));
    to_standard_error(&outcome.messages);
    drop(allowance);
    // Freeing the records and the models would only take time.
    std::process::exit(outcome.status as i32)
}

fn timing(call: &Call, phase: &str, since: Instant) -> String {
    let note = || {
        Diagnostic::new(Severity::Note, None, format!("{phase} took {:.3} s", since.elapsed().as_secs_f64()))
    };
    call.reporter.render(call.time_phases.then(note).as_slice(), &Default::default())
}

/// Takes the path of a stream, and what the call has for it.
pub type Streams<'a> = &'a mut dyn FnMut(&str, String) -> Result<()>;

/// Runs the generator and writes its files.
pub fn generate(call: &Call, evaluation: &Evaluation, streams: Streams) -> Outcome {
    let (started, lookups, mut out) = (Instant::now(), evaluation.lookups().fresh(), Output::default());
    let mut diagnostics = run_generator(call, evaluation, &lookups, &mut out);
    let mut timings = timing(call, "generating", started);
    if !has_error(&diagnostics) {
        let started = Instant::now();
        if let Err(error) = write(call, evaluation, &lookups, &mut out, streams) {
            diagnostics.extend(error.into_diagnostics());
        }
        timings += &timing(call, "writing", started);
    }
    let status = if has_error(&diagnostics) { Status::Failed } else { Status::Succeeded };
    let said = call.reporter.render(&diagnostics, evaluation.records().sources());
    Outcome { status, messages: out.debug.into_string() + &said + &timings }
}

fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

fn run_generator(call: &Call, evaluation: &Evaluation, files: &Lookups, out: &mut Output) -> Vec<Diagnostic> {
    if let Some(refusal) = refusal(call, evaluation) {
        return vec![refusal];
    }
    let output_stem = &files::from_os(files::to_path(&call.output).file_stem().unwrap_or_default());
    evaluation.with_models(|models| {
        let (records, release) = (models.records(), models.release());
        let job = Job { records, models, release, options: &call.options, files, output_stem };
        let result = catch_unwind(AssertUnwindSafe(|| (call.action.generate)(&job, out)));
        let error = result.unwrap_or_else(|_| Err(Error::unplaced(PANICKED))).err();
        let mut diagnostics = models.take_warnings();
        diagnostics.append(&mut out.diagnostics);
        diagnostics.extend(error.into_iter().flat_map(Error::into_diagnostics));
        diagnostics
    })
}

/// `lookups` are the generator's own.
fn write(
    call: &Call,
    evaluation: &Evaluation,
    lookups: &Lookups,
    out: &mut Output,
    streams: Streams,
) -> Result<()> {
    let (mut inputs, if_changed) = (evaluation.inputs(), call.write_if_changed);
    inputs.extend(lookups.found());
    let mut outputs = vec![(call.output.clone(), std::mem::take(&mut *out.main), if_changed)];
    outputs.extend(
        out.extra
            .drain(..)
            .map(|(suffix, text)| (call.extra_output(&suffix), text.into_string(), if_changed)),
    );
    if let Some(path) = &call.depfile {
        outputs.push((path.clone(), depfile::rule(&call.output, &inputs)?, false));
    }
    let (streamed, files): (Vec<_>, Vec<_>) =
        outputs.into_iter().partition(|(path, ..)| output::is_stream(path));

    let paths: Vec<&str> = files.iter().map(|(path, ..)| &**path).collect();
    let redirected = (call.description.input == "-").then_some("/dev/stdin");
    refuse_overlap(&paths, inputs.iter().chain(&call.argument_files).map(String::as_str).chain(redirected))?;

    let mut transaction = Transaction::default();
    files.iter().try_for_each(|(path, content, if_changed)| transaction.add(path, content, *if_changed))?;
    streamed.into_iter().try_for_each(|(path, content, _)| streams(&path, content))?;
    transaction.commit()
}
