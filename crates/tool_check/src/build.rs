//! What the description's build would say.

use std::panic::{AssertUnwindSafe, catch_unwind};

use gen_api::{Generate, Job, Options, Output};
use llvm_model::Models;
use llvm_tree::data::CompiledIn;
use rustc_hash::FxHashSet;
use td_source::{Diagnostic, Error, Result, collect_all};

use crate::Request;

/// One call of the build.
pub struct Generator {
    /// The action's flag, without its dash.
    pub action: &'static str,
    pub generate: Generate,
    pub options: Options,
    pub compiled_in: CompiledIn,
    pub output_stem: String,
}

/// Errors, warnings and corrections, each once, however many generators meet it.
pub fn diagnostics(Request { models, generators, files, .. }: Request) -> Vec<Diagnostic> {
    let (records, release) = (models.records(), models.release());
    let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
    let mut gather = |own: Vec<Diagnostic>, result: Result<()>| {
        let mut said = models.take_warnings();
        said.extend(own.into_iter().chain(result.err().into_iter().flat_map(Error::into_diagnostics)));
        llvm_model::causes::trace(&mut said, records);
        all.extend(said.into_iter().filter(|it| seen.insert((it.span, it.message.clone()))));
    };
    for Generator { action, generate, options, compiled_in, output_stem } in generators {
        let job = Job { records, models, release, options, compiled_in, files, output_stem };
        let mut out = Output { is_discarded: true, ..Output::default() };
        let result = catch_unwind(AssertUnwindSafe(|| generate(&job, &mut out))).unwrap_or_else(|_| {
            Err(Error::unplaced(format!("`-{action}` met a fault in tdforge; please report it")))
        });
        gather(out.diagnostics, result);
    }
    if generators.is_empty() && !records.defs_of_optional("Target").is_empty() {
        PLAIN_MODELS.iter().for_each(|build| gather(Vec::new(), build(models)));
    }
    all
}

/// Those that need no flags.
const PLAIN_MODELS: &[fn(&Models) -> Result<()>] = &[
    |models| models.target().map(drop),
    |models| models.register_classes().map(drop),
    |models| models.register_units().map(drop),
    |models| models.lanes().map(drop),
    |models| models.instructions().map(drop),
    |models| models.assembler_features().map(drop),
    |models| collect_all(models.aliases()?.iter().map(|(_, it)| it.as_ref().map_err(Clone::clone))).map(drop),
    |models| models.schedule().map(drop),
    |models| models.selector_patterns().map(drop),
];
