//! `-gen-dag-isel`: a table of byte code that matches DAGs and emits instructions.
//!
//! Each pattern becomes a straight run of steps (`source`, `result`), which `contract` shortens. `factor` merges
//! the runs into a tree, `numbering` numbers the C++ that the tree calls, and `table` and `functions` print them.

mod context;
mod contract;
mod coverage;
mod encode;
mod factor;
mod functions;
mod numbering;
mod operand_lists;
mod predicate_code;
mod result;
mod source;
mod step;
mod table;
mod type_numbers;

use gen_api::{Job, Output};
use llvm_model::patterns::TypeProbe;
use rayon::prelude::*;
use td_source::{Diagnostic, Error, Result, Severity};

use context::Context;
use step::Matcher;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let context = Context::new(job)?;
    let mut corrections = Vec::new();
    let factoring = factor::Factoring::new(&context);
    let mut matcher = factoring.scope(straight_matchers(&context, &mut corrections)?);
    corrections.extend(factoring.into_corrections());
    if job.options.instrument_coverage && matcher.choice.is_some() {
        corrections.push(Diagnostic::correction("coverage-skip-size", job.models.target()?.def.span()));
    }
    corrections.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    out.diagnostics.extend(corrections);
    let numbering = numbering::Numbering::new(&context, &matcher)?;
    if out.is_discarded {
        return functions::transform_cases(&context, &numbering).map(drop);
    }
    let table = table::Table::new(&context, &numbering, job.options, &mut matcher);

    let title = format!("The SelectionDAG instruction selector of {}", job.models.target()?.name);
    out.main.banner(&title, job.records.input_name());
    functions::write_file(&context, &numbering, &table, &mut out.main)
}

/// One matcher for each pattern and opcode at its root, in the order in which they are tried.
fn straight_matchers<'a, 'r>(
    context: &'a Context<'a, 'r>,
    corrections: &mut Vec<Diagnostic>,
) -> Result<Vec<Matcher<'a, 'r>>> {
    let (patterns, ranked) = (context.patterns.all(), context.order.ranked());
    let batches: Vec<_> = (ranked.par_chunks(ranked.len().div_ceil(16).max(256)))
        .map(|batch| {
            let (mut probe, mut steps) = (TypeProbe::default(), Vec::new());
            let (mut matchers, mut diagnostics) = (Vec::with_capacity(batch.len()), Vec::new());
            for pattern in batch.iter().map(|&(_, index)| &patterns[index as usize]) {
                if let Err(error) = source::add_matchers(
                    context,
                    pattern,
                    &mut probe,
                    &mut steps,
                    &mut matchers,
                    &mut diagnostics,
                ) {
                    diagnostics.extend(error.into_diagnostics());
                }
            }
            (matchers, diagnostics)
        })
        .collect();
    let (matchers, diagnostics): (Vec<_>, Vec<_>) = batches.into_iter().unzip();
    let mut errors = diagnostics.concat();
    corrections.extend(errors.extract_if(.., |it| it.severity == Severity::Correction));
    errors.sort_by_key(|error| error.span);
    errors.dedup();
    Error::if_any(errors)?;
    Ok(matchers.into_iter().flatten().collect())
}
