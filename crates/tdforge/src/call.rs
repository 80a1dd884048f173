//! One call: evaluate the description, run the backend, write the files.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use driver::cache::{Folder, Product, Recalled, Reuse};
use driver::identity::{folder_of, refuse_overlap};
use driver::output::{self, Transaction};
use driver::threads::{PANICKED, Threads};
use driver::{Evaluation, Lookups, Opened, Sharing, depfile, files};
use gen_api::{Job, Output};
use td_source::{Diagnostic, Error, Flat, Result, Severity, SourceMap};

use crate::command_line::Call;
use crate::fork::{self, Admitted, Fallback};
use crate::report::{Status, to_standard_error};

/// Past this, more threads help one backend little, and a build runs many calls at once.
pub const MOST_THREADS: usize = 8;
/// Below this, starting threads costs more than they save.
const FEW_RECORDS: usize = 5000;

/// What a call has to say, and how it ended.
pub struct Outcome {
    pub status: Status,
    pub messages: String,
}

/// Where the call keeps its work for later ones.
pub fn cache_of(call: &Call) -> Result<Option<Folder>> {
    let output = Some(files::to_path(&call.output)).filter(|_| !output::is_stream(&call.output));
    Ok(Folder::find(output.as_deref().map(folder_of))?.filter(|_| call.description.input != "-"))
}

pub fn output_stem(call: &Call) -> String {
    files::from_os(files::to_path(&call.output).file_stem().unwrap_or_default())
}

/// All that a generator is given, but for the description and files. The cache holds no corrections to list.
fn key<'a>(Admitted { call, compiled_in, .. }: &'a Admitted) -> Option<impl Debug + 'a> {
    let key = || (call.action.flag, &call.options, compiled_in, output_stem(call));
    (!call.reporter.lists_corrections).then(key)
}

/// Writes what an earlier call generated, if the cache has that. The string is what its evaluation had to say.
pub fn recall(
    admitted: &Admitted,
    opened: &mut Opened,
    cache: &Folder,
    streams: Streams,
) -> Option<(String, Outcome)> {
    let call = admitted.call;
    let (started, key) = (Instant::now(), key(admitted).filter(|_| refusal(call, opened).is_none())?);
    let Recalled { product, diagnostics, sources, inputs } = opened.recall(cache, key)?;
    cache.count(|counts| counts.hits += 1);
    let timings = timing(call, "loading the outputs from the cache", started);
    let outcome = deliver(admitted, product, &sources, inputs.into_iter().collect(), timings, streams);
    Some((call.reporter.render(&diagnostics, &sources), outcome))
}

/// The call's description, unless it has errors, and what there is to say about it.
pub fn evaluate(call: &Call, opened: Opened, sharing: Sharing) -> (Option<Evaluation>, String) {
    let started = Instant::now();
    let evaluation = Evaluation::load(opened, sharing);
    let messages = call.reporter.render(evaluation.diagnostics(), evaluation.records().sources());
    if evaluation.failed() {
        // The release is the likeliest cause.
        let cause = refusal(call, evaluation.opened());
        return (None, call.reporter.render(cause.as_slice(), &Default::default()) + &messages);
    }
    let phase = &match evaluation.reuse() {
        Reuse::Nothing => "evaluating".into(),
        Reuse::Files(count) => format!("evaluating from a checkpoint after {count} included files"),
        Reuse::Records => "loading the records from the cache".into(),
    };
    (Some(evaluation), messages + &timing(call, phase, started))
}

fn refusal(call: &Call, opened: &Opened) -> Option<Diagnostic> {
    opened.unserved().filter(|_| call.action.needs_served_release())
}

pub fn run_and_exit(call: &Call, threads: Threads) -> Status {
    let lookups = Lookups::new(&call.description.include_path, None);
    let admitted = &match (Fallback::from_environment(), fork::admit(call, &lookups)) {
        (Err(error), _) | (Ok(None), Err(error)) => return call.reporter.fail(error),
        (Ok(Some(fallback)), Err(reason)) => match fallback.run(call, &lookups, &reason) {
            Ok(code) => std::process::exit(code),
            Err(error) => return call.reporter.fail(error),
        },
        (_, Ok(admitted)) => admitted,
    };
    let streams: Streams = &mut output::write_stream;
    let (cache, mut opened) =
        match cache_of(call).and_then(|cache| Ok((cache, Opened::new(&call.description, None)?))) {
            Ok(both) => both,
            Err(error) => return call.reporter.fail(error),
        };
    if let Some((messages, outcome)) =
        cache.as_ref().and_then(|it| recall(admitted, &mut opened, it, streams))
    {
        to_standard_error(&(messages + &outcome.messages));
        return outcome.status;
    }
    let in_folder = if call.reporter.lists_corrections { Sharing::InFolder } else { Sharing::AllInFolder };
    let (evaluation, messages) = evaluate(call, opened, cache.as_ref().map_or(Sharing::None, in_folder));
    to_standard_error(&messages);
    let Some(evaluation) = evaluation else { return Status::Failed };
    let is_small = evaluation.records().id_limit() < FEW_RECORDS;
    let allowance = threads.start_pool_for_call(if is_small { 1 } else { MOST_THREADS });
    let outcome = generate(admitted, &evaluation, cache.as_ref(), Company::Alone, streams);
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
pub type Streams<'a> = &'a mut dyn FnMut(&str, &str) -> Result<()>;

/// Whether other calls use the same models.
#[derive(Clone, Copy, PartialEq)]
pub enum Company {
    Alone,
    Batch,
}

/// Runs the generator and writes its files.
pub fn generate(
    admitted: &Admitted,
    evaluation: &Evaluation,
    cache: Option<&Folder>,
    company: Company,
    streams: Streams,
) -> Outcome {
    let (started, mut out) = (Instant::now(), Output::default());
    let lookups = evaluation.lookups().along(&admitted.call.description.include_path);
    let diagnostics = run_generator(admitted, evaluation, &lookups, &mut out);
    let extra = out.extra.into_iter().map(|(suffix, text)| (suffix, Flat::new(text.into_string()))).collect();
    let (main, debug) = (Flat::new(out.main.into_string()), out.debug.into_string());
    let product = Product { main, extra, debug, diagnostics };
    let mut inputs = evaluation.inputs();
    inputs.extend(lookups.found());
    if let Some(cache) = cache {
        // In a batch, a model's warnings go to whichever call built it.
        let is_whole = company == Company::Alone || !evaluation.with_models(|models| models.has_warned());
        if let Some(key) = key(admitted).filter(|_| is_whole && !has_error(&product.diagnostics)) {
            evaluation.remember(cache, key, &lookups, &product);
        }
        cache.count(|counts| {
            counts.misses += 1;
            counts.record_hits += u64::from(evaluation.reuse() == Reuse::Records);
        });
    }
    let timings = timing(admitted.call, "generating", started);
    deliver(admitted, product, evaluation.records().sources(), inputs, timings, streams)
}

fn deliver(
    Admitted { call, tree_files, .. }: &Admitted,
    mut product: Product,
    sources: &SourceMap,
    mut inputs: BTreeSet<String>,
    mut timings: String,
    streams: Streams,
) -> Outcome {
    if !has_error(&product.diagnostics) {
        let started = Instant::now();
        inputs.extend(tree_files.iter().cloned());
        if let Err(error) = write(call, &inputs, &product, streams) {
            product.diagnostics.extend(error.into_diagnostics());
        }
        timings += &timing(call, "writing", started);
    }
    let status = if has_error(&product.diagnostics) { Status::Failed } else { Status::Succeeded };
    Outcome {
        status,
        messages: product.debug + &call.reporter.render(&product.diagnostics, sources) + &timings,
    }
}

fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

fn run_generator(
    Admitted { call, compiled_in, .. }: &Admitted,
    evaluation: &Evaluation,
    files: &Lookups,
    out: &mut Output,
) -> Vec<Diagnostic> {
    if let Some(refusal) = refusal(call, evaluation.opened()) {
        return vec![refusal];
    }
    let output_stem = &output_stem(call);
    evaluation.with_models(|models| {
        let (records, release) = (models.records(), models.release());
        let job = Job { records, models, release, options: &call.options, compiled_in, files, output_stem };
        let result = catch_unwind(AssertUnwindSafe(|| match call.action.own {
            Some(backend) => crate::backend::run(backend, evaluation, files, out),
            None => (call.action.generate)(&job, out),
        }));
        let error = result.unwrap_or_else(|_| Err(Error::unplaced(PANICKED))).err();
        let mut diagnostics = models.take_warnings();
        diagnostics.append(&mut out.diagnostics);
        diagnostics.extend(error.into_iter().flat_map(Error::into_diagnostics));
        llvm_model::causes::trace(&mut diagnostics, records);
        diagnostics
    })
}

fn write(call: &Call, inputs: &BTreeSet<String>, product: &Product, streams: Streams) -> Result<()> {
    let if_changed = call.write_if_changed;
    let mut outputs = vec![(call.output.clone(), &*product.main, if_changed)];
    outputs
        .extend(product.extra.iter().map(|(suffix, text)| (call.extra_output(suffix), &**text, if_changed)));
    let rule = call.depfile.as_ref().map(|_| depfile::rule(&call.output, inputs)).transpose()?;
    outputs.extend(call.depfile.clone().zip(rule.as_deref()).map(|(path, rule)| (path, rule, false)));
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
