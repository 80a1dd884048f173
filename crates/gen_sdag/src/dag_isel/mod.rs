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

use std::cmp::Reverse;

use gen_api::{Job, Output};
use llvm_model::instructions::Flag;
use llvm_model::patterns::{Pattern, TypeProbe};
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
    let patterns = context.patterns.all();
    let mut ranked: Vec<_> = patterns
        .par_iter()
        .enumerate()
        .with_min_len(1024)
        .map(|(index, it)| (rank(context, it), index))
        .collect();
    ranked.sort_unstable();

    let batches: Vec<_> = (ranked.par_chunks(ranked.len().div_ceil(16).max(256)))
        .map(|batch| {
            let (mut probe, mut steps) = (TypeProbe::default(), Vec::new());
            let (mut matchers, mut diagnostics) = (Vec::with_capacity(batch.len()), Vec::new());
            for pattern in batch.iter().map(|&(_, index)| &patterns[index]) {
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

/// Scalars before vectors and integers before floats; then the largest source, the cheapest result, the first written.
fn rank(context: &Context, pattern: &Pattern) -> (bool, bool, Reverse<i32>, u32, u32, u32) {
    let root = context.patterns.source(pattern);
    let (is_vector, is_float) = (root.may_be(|ty| ty.is_vector), root.may_be(|ty| ty.is_float));
    let (mut cost, mut size) = (0, 0_u32);
    context.patterns.result(pattern).walk(|node| {
        if let Some(instruction) = context.instruction(node) {
            cost += if instruction.is(Flag::CustomInserter) { 11 } else { 1 };
            let own = instruction.def.get(context.code_size).and_then(|size| size.to_int());
            size = size.wrapping_add(own.unwrap_or(0) as u32);
        }
    });
    (is_vector, is_float, Reverse(pattern.complexity), cost, size, pattern.serial)
}
