//! One call: evaluate the description, run the backend, write the files.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use backend::{Job, Output};
use eval::{Evaluated, Settings};
use source::{Diagnostic, FileSystem, Result, Severity};
use target::Models;

use crate::cache::{self, folder::Folder};
use crate::command_line::{Call, usage_error};
use crate::files::{self, IncludePath};
use crate::identity::refuse_overlap;
use crate::output::{self, Transaction};
use crate::report::{Status, to_standard_error};
use crate::threads::Threads;

/// Past this, more threads help one backend little, and a build runs many calls at once.
const MOST_THREADS: usize = 8;
/// Below this, starting threads costs more than they save.
const FEW_RECORDS: usize = 5000;

/// The call's records, and the note of `-time-phases` on getting them.
pub fn records_for(call: &Call, files: &dyn FileSystem) -> Result<(Evaluated, String)> {
    let (description, started) = (&call.description, Instant::now());
    let warn_on_unused_template_arguments = !description.quiet_about_unused_arguments;
    let settings = Settings { warn_on_unused_template_arguments, ..Settings::default() };
    let main = files::read_main(&description.input)?;
    let (evaluated, was_cached) = match Folder::from_environment()?.filter(|_| description.input != "-") {
        Some(folder) => cache::evaluate(&folder, description, main, files, settings),
        None => (eval::evaluate(eval::Input { main, defines: &description.defines, files }, settings), false),
    };
    Ok((evaluated, timing(call, if was_cached { "loading from the cache" } else { "evaluating" }, started)))
}

/// What a call has to say, and how it ended.
pub struct Outcome {
    pub status: Status,
    pub messages: String,
}

pub fn run_and_exit(call: &Call, threads: Threads) -> Status {
    let files = IncludePath(&call.description.include_path);
    let (evaluated, timing) = match records_for(call, &files) {
        Ok(evaluated) => evaluated,
        Err(error) => return call.reporter.fail(error),
    };
    call.reporter.print(&evaluated.diagnostics, evaluated.records.sources());
    if evaluated.failed() {
        return Status::Failed;
    }
    to_standard_error(&timing);
    let allowance = threads.start_pool_for_call(if evaluated.records.id_limit() < FEW_RECORDS {
        1
    } else {
        MOST_THREADS
    });
    let models = Models::new(&evaluated.records, &files);
    let outcome = generate(call, &models, &mut |path, content| output::write_stream(path, &content));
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

/// Runs the backend and writes its files.
pub fn generate(call: &Call, models: &Models, streams: Streams) -> Outcome {
    let (records, started) = (models.records(), Instant::now());
    let output_path = files::to_path(&call.output);
    let output_stem = &files::from_os(output_path.file_stem().unwrap_or_default());
    let job = Job { records, models, options: &call.options, output_stem };
    let mut out = Output::default();
    let run = || (call.action.generate)(&job, &mut out);
    let result = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Err(usage_error("this is a fault in tdforge; please report it with the description"))
    });

    let mut diagnostics = models.take_warnings();
    diagnostics.append(&mut out.diagnostics);
    diagnostics.extend(result.err().into_iter().flat_map(|error| error.into_diagnostics()));
    let has_error = |diagnostics: &[Diagnostic]| {
        diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    };
    let mut timings = timing(call, "generating", started);
    if !has_error(&diagnostics) {
        let started = Instant::now();
        diagnostics.extend(
            write(call, models, &mut out, streams)
                .err()
                .into_iter()
                .flat_map(|error| error.into_diagnostics()),
        );
        timings += &timing(call, "writing", started);
    }
    let status = if has_error(&diagnostics) { Status::Failed } else { Status::Succeeded };
    let messages =
        std::mem::take(&mut *out.debug) + &call.reporter.render(&diagnostics, records.sources()) + &timings;
    Outcome { status, messages }
}

/// Every file that the call's output depends on.
fn inputs(call: &Call, models: &Models) -> BTreeSet<String> {
    let sources = models.records().sources().files().iter().skip(usize::from(call.description.input == "-"));
    // Listed for every call on a target, so that the rule does not depend on what else a batch ran.
    let opcodes = models.records().class("Target").map(|_| target::instructions::fixed_opcodes::PATH);
    let found = |name| Some(models.files().find(name).ok()??.path);
    let others = opcodes.into_iter().chain(call.option_files()).filter_map(found);
    sources.map(|file| file.path.clone()).chain(others).collect()
}

fn write(call: &Call, models: &Models, out: &mut Output, streams: Streams) -> Result<()> {
    let (inputs, if_changed) = (inputs(call, models), call.write_if_changed);
    let mut outputs = vec![(call.output.clone(), std::mem::take(&mut *out.main), if_changed)];
    outputs.extend(
        out.extra
            .drain(..)
            .map(|(suffix, text)| (call.extra_output(&suffix), text.into_string(), if_changed)),
    );
    if let Some(path) = &call.depfile {
        outputs.push((path.clone(), crate::depfile::rule(&call.output, &inputs)?, false));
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
