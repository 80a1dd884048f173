//! `tdforge check`: the errors that a description's generators would give, and the mistakes that they let through.
//! It must not know the command line, nor any one generator.
//!
//! A rule is a file under `rules/` and a row in [`RULES`]. What several rules need to know is under `facts/`.

mod build;
mod context;
mod facts;
mod finding;
pub mod formats;
mod rules;
mod silence;
mod since;

use llvm_model::Models;
use td_source::{Diagnostic, FileSystem, Severity};

pub use build::Generator;
use context::Context;
pub use finding::Finding;
use finding::Findings;
pub use rules::{RULES, Rule, RuleSet};
pub use since::Baseline;

/// One evaluated description, and how to check it.
#[derive(Clone, Copy)]
pub struct Request<'a, 'r> {
    /// A model warns once, when it is built, so the warnings of those built earlier may be gone.
    pub models: &'a Models<'r>,
    /// What its evaluation had to say. It is part of the result; if it has an error, nothing more is done.
    pub evaluation: &'a [Diagnostic],
    /// The calls of its build. With none, the models that need no flags are built.
    pub generators: &'a [Generator],
    /// For the files that the generators' options name.
    pub files: &'a dyn FileSystem,
    pub rules: &'a RuleSet,
}

/// Runs the generators for their errors, and then the rules. Errors come first, and then the findings by place.
/// It needs a deep stack.
pub fn check(request: Request) -> Vec<Finding> {
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    let mut said = request.evaluation.to_vec();
    if said.iter().any(is_error) {
        said.retain(|diagnostic| diagnostic.severity != Severity::Correction);
        return said.into_iter().map(Finding::without_rule).collect();
    }
    said.extend(build::diagnostics(request));
    let (errors, remarks): (Vec<_>, Vec<_>) = said.into_iter().partition(is_error);

    let (context, sources) =
        (Context::new(request.models, request.generators, &remarks), request.models.records().sources());
    let (mut found, mut stopped) = (Vec::new(), Vec::new());
    for rule in request.rules.iter().filter(|rule| !rule.needs_target || context.has_target()) {
        let mut findings = Findings::new(rule, sources);
        stopped.extend((rule.check)(&context, &mut findings).err().map(|error| (rule, error)));
        found.extend(findings.into_vec());
    }
    // One mistake gets one message.
    found.retain(|finding| !errors.iter().any(|error| error.span == finding.diagnostic.span));
    let mut all: Vec<Finding> = errors.into_iter().map(Finding::without_rule).collect();
    if all.is_empty() {
        all.extend(stopped.into_iter().map(|(rule, error)| rule.not_run(error)).map(Finding::without_rule));
    }
    all.extend(finding::one_for_each_place(silence::unsilenced(found, sources), sources));
    all
}
