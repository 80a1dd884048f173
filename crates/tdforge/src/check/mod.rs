//! `tdforge check`: the generators' errors, and then the rules' findings.

mod cmake;
mod generators;

use std::mem::ManuallyDrop;

use anstream::{AutoStream, ColorChoice};
use driver::files::{from_os, real_path};
use driver::revision::Revision;
use driver::threads::Threads;
use driver::{Description, Evaluation, Lookups};
use td_source::{Diagnostic, Result, Severity, SourceMap};
use tool_check::{Baseline, Finding, RULES, Request, Rule, RuleSet, formats};

use crate::input::Source;
use crate::report::{self, Reporter, Status, to_standard_error};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Any .td file of the description
    #[arg(required_unless_present_any = ["explain", "list"])]
    file: Option<String>,
    /// Turn rules off; `all` means every rule
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Turn rules on; `all` means every rule
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Report only the findings that this git revision does not have
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Describe a rule, with a bad and a good example
    #[arg(long, value_name = "RULE", conflicts_with = "file")]
    explain: Option<String>,
    /// List the rules
    #[arg(long, conflicts_with_all = ["file", "explain"])]
    list: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    source: Source,
}

/// All that there is to say about an evaluation: its own diagnostics, the errors of the generators that the
/// `CMakeLists.txt` beside its root names, and the findings of `rules`. Call it once for an evaluation, on a deep stack.
pub fn findings(evaluation: &Evaluation, rules: &RuleSet) -> Vec<Finding> {
    let files = &evaluation.lookups().fresh();
    let found = match evaluation.opened().unserved() {
        Some(refusal) => Err(refusal.into()),
        None if evaluation.failed() => Ok(Default::default()),
        None => generators::find(evaluation.description(), files),
    };
    let (generators, notes) = match found {
        Ok(both) => both,
        Err(error) => return error.into_diagnostics().into_iter().map(Finding::without_rule).collect(),
    };
    let (generators, said) = (&generators, evaluation.diagnostics());
    let checked = evaluation.with_models(|models| {
        tool_check::check(Request { models, evaluation: said, generators, files, rules })
    });
    notes.into_iter().map(Finding::without_rule).chain(checked).collect()
}

/// With the macros that every call of its build defines.
pub fn with_shared_defines(mut description: Description) -> Description {
    let shared = generators::shared_defines(&description, &Lookups::new(&[], None));
    description.defines.extend(shared);
    description
}

impl Arguments {
    /// A name outweighs `all`, and `--allow` outweighs `--warn`.
    fn rules(&self) -> Result<RuleSet> {
        let mut choices: Vec<_> = self
            .warn
            .iter()
            .map(|name| (name, true))
            .chain(self.allow.iter().map(|name| (name, false)))
            .collect();
        choices.sort_by_key(|(name, _)| *name != "all");
        let mut rules = RuleSet::default();
        choices.into_iter().try_for_each(|(name, is_on)| rules.set(name, is_on)).map(|()| rules)
    }

    fn baseline(
        &self,
        revision: Revision,
        name: &str,
        description: &Description,
        rules: &RuleSet,
    ) -> Result<Baseline> {
        let note = |problem: String| {
            let message = format!("`{name}` {problem}");
            Reporter::default()
                .print(&[Diagnostic::new(Severity::Note, None, message)], &SourceMap::default());
        };
        if revision.read(&description.input).is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
        {
            note(format!("has no `{}`, so every finding is new", description.input));
            return Ok(Baseline::default());
        }
        let old = self.source.evaluate(description, Some(revision.into_overlay()))?;
        let found = findings(&old, rules);
        if let Some(error) = found.iter().find(|it| it.diagnostic.severity == Severity::Error) {
            note(format!("has an error, so old findings may show as new: {}", error.diagnostic.message));
        }
        Ok(Baseline::new(&found, old.records().sources()))
    }
}

fn list() -> String {
    let width = RULES.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
    let row = |rule: &&Rule| {
        format!(
            "{:width$}  {:10}  {}\n",
            rule.name,
            if rule.is_default { "default" } else { "on request" },
            rule.summary
        )
    };
    RULES.iter().map(row).collect()
}

/// From the working folder if it is in there, as a service that shows SARIF beside the sources needs it.
fn path_in_log(path: &str) -> String {
    let Some((file, here)) = real_path(path).zip(real_path(".")) else { return path.into() };
    from_os(file.strip_prefix(here).unwrap_or(&file).as_os_str())
}

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    let Some(file) = &arguments.file else {
        let explained = arguments.explain.as_deref().map(Rule::named).transpose()?;
        return Ok(report::print(&explained.map_or_else(list, Rule::explain)));
    };
    let rules = &arguments.rules()?;
    let description = with_shared_defines(arguments.source.locate(file)?.description);
    let _allowance = threads.start_pool_for_call(crate::call::MOST_THREADS);
    let baseline = |name: &String| {
        arguments.baseline(Revision::open(name, &description.input)?, name, &description, rules)
    };
    let baseline = arguments.since.as_ref().map(baseline).transpose()?;

    // The process ends with its answer, so freeing the records would only take time.
    let evaluation = ManuallyDrop::new(arguments.source.evaluate(&description, None)?);
    let (mut found, sources) = (findings(&evaluation, rules), evaluation.records().sources());
    if let Some(baseline) = baseline {
        found = baseline.keep_new(found, sources);
    }
    let format = if arguments.json { Format::Json } else { arguments.format };
    let status = report::print(&match format {
        Format::Text => {
            formats::text(&found, sources, AutoStream::choice(&std::io::stdout()) != ColorChoice::Never)
        }
        Format::Json => formats::json(&found, sources),
        Format::Sarif => formats::sarif(&found, sources, &path_in_log),
    });
    if format == Format::Text {
        let since = arguments.since.as_ref().map_or(String::new(), |name| format!("since `{name}`: "));
        to_standard_error(&format!("tdforge: {since}{}\n", formats::summary(&found)));
    }
    Ok(if found.iter().any(Finding::counts) { Status::Failed } else { status })
}
