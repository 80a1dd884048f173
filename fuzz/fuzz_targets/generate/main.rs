//! The examples, edited at random, must go through every action without a panic, and every error must have a place.
//!
//! An input is a byte for the example, one for the release, two for the options, and then the edits.
//! `FUZZ_KEEP=FOLDER` writes the edited files there, and prints each action's flag before it runs.

#![no_main]

mod edits;
mod example;

use std::sync::LazyLock;

use gen_api::{Job, OPTIONS, OptionKind, Options, Output};
use llvm_model::Models;
use llvm_release::Release;
use td_records::Records;
use td_source::{Diagnostic, Severity};

use crate::example::Example;

/// More would seldom leave a description that evaluates.
const MOST_EDITS: usize = 6;

static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(Example::all);

/// The defaults, with one switch turned or one choice made for each of `choices` that names such an option.
fn options(choices: [u8; 2], records: &Records) -> Options {
    let mut options = Options::default();
    for choice in choices.map(usize::from) {
        match OPTIONS.get(choice % 64).map(|option| (option.flag, option.kind)) {
            Some((flag, OptionKind::Switch(default))) => options.set(flag, &(!default).to_string()),
            Some((flag, OptionKind::Choice(values))) => options.set(flag, values[choice / 64 % values.len()]),
            _ => {}
        }
    }
    options.combiners = records.defs_of_optional("GICombiner").iter().map(|def| def.name().into()).collect();
    options.class = records.class("Register").or(records.classes().pop()).map_or("", |its| its.name()).into();
    options
}

fn show(mut diagnostics: Vec<Diagnostic>, records: &Records) {
    llvm_model::causes::trace(&mut diagnostics, records);
    for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error) {
        td_source::render_human(diagnostic, records.sources(), false);
    }
}

fn check(bytes: &[u8]) {
    let Some((&[example, release, first, second], edits)) = bytes.split_first_chunk() else { return };
    let example = &EXAMPLES[usize::from(example) % EXAMPLES.len()];
    let release = Release::ALL[usize::from(release) % Release::ALL.len()];
    let files = example.edited(edits.as_chunks().0.iter().take(MOST_EDITS));
    let kept = std::env::var_os("FUZZ_KEEP").inspect(|folder| files.write_to(folder.as_ref()));

    let evaluated = files.evaluate();
    let records = &evaluated.records;
    if evaluated.failed() {
        return show(evaluated.diagnostics.clone(), records);
    }
    let (models, options) = (Models::new(records, &files, release), options([first, second], records));
    let compiled_in = &Default::default();
    let job = Job {
        records,
        models: &models,
        release,
        options: &options,
        compiled_in,
        files: &files,
        output_stem: "Fuzz",
    };
    // The listings take longest, and the other target prints records too.
    let is_due = |flag: &str| flag.starts_with("gen-") || first >= 240 && !options.class.is_empty();
    for action in tdforge::ACTIONS.iter().filter(|action| is_due(action.flag)) {
        if kept.is_some() {
            eprintln!("-{} --llvm={} {}", action.flag, release.major(), example.root);
        }
        let Err(error) = (action.generate)(&job, &mut Output::default()) else { continue };
        let is_placed =
            |diagnostic: &Diagnostic| diagnostic.span.is_some() || diagnostic.message.contains("`-");
        assert!(error.diagnostics().iter().all(is_placed), "{}: {error:?}", action.flag);
        show(error.into_diagnostics(), records);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static POOL: LazyLock<rayon::ThreadPool> = LazyLock::new(|| {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(td_eval::STACK_BYTES);
        builder.build().expect("a thread starts")
    });
    POOL.install(|| check(bytes));
});
