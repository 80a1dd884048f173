//! `-gen-global-isel`: imports the selection patterns that GlobalISel can express, as rules of a match table.

mod access;
mod classes;
mod context;
mod import;
mod operand_slots;
mod predicates;
mod print;
mod rejection;
mod report;
mod result;
mod source;

use gen_api::{Job, Output};
use llvm_model::patterns::{Pattern, Patterns};
use rayon::iter::Either;
use rayon::prelude::*;
use td_source::{Diagnostic, Error, Result};

use crate::table::{Features, Llt, Rule, Table, check_extended_option};
use context::Context;
use import::{Candidate, Importer};
use rejection::{Imported, Rejection, Skip};

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    check_extended_option(job)?;
    let context = Context::new(job)?;
    let mut features = Features::default();
    let (candidates, with_bfloat) =
        candidates(context.patterns, job.options.gisel_extended_llt, &mut features)?;
    out.diagnostics.extend(candidates.iter().flat_map(|it| context.patterns.corrections(it.pattern)));
    let (imported, types) = import_all(&context, &candidates, &mut out.diagnostics);

    let mut report = report::Report::new(job, &mut out.diagnostics)?;
    let (mut rules, mut errors) = (Vec::with_capacity(candidates.len()), Vec::<Diagnostic>::new());
    for (candidate, outcome) in candidates.iter().zip(imported) {
        match outcome {
            Ok(rule) => {
                report.imported(candidate.pattern.record, candidate.number);
                rules.push(rule);
            }
            Err(Rejection::Skipped(skip)) => report.skipped(candidate.pattern.record, skip),
            Err(Rejection::Faulty(error)) => errors.extend(error.into_diagnostics()),
        }
    }
    for pattern in &with_bfloat {
        report.skipped(
            pattern.record,
            Skip { reason: "it matches `bf16`, which low-level types cannot tell from `f16`", subject: None },
        );
    }
    errors.dedup();
    Error::if_any(errors)?;
    report.finish(candidates.len() + with_bfloat.len());

    let optimizes = job.options.optimize_match_table;
    let table = Table::new(rules, types, context.instructions, job.release, optimizes, &mut out.diagnostics)?;
    print::file(job, &context, &features, table, &mut out.main)
}

/// The patterns to import, and those that are left out because they match `bf16`. These take no rule number.
fn candidates<'a, 'r>(
    patterns: &'a Patterns<'r>,
    tells_floats_apart: bool,
    features: &mut Features<'r>,
) -> Result<(Vec<Candidate<'a, 'r>>, Vec<&'a Pattern<'r>>)> {
    let vocabulary = patterns.vocabulary();
    let examine = |pattern: &'a Pattern<'r>| {
        let (mut has_bfloat, mut is_order_dependent) = (false, false);
        patterns.source(pattern).walk(|node| {
            has_bfloat |= !tells_floats_apart
                && node.types().any(|ty| {
                    vocabulary.value_type(vocabulary.value_type(ty).element.unwrap_or(ty)).name == "bf16"
                });
            is_order_dependent |= node.predicate_arguments().next().is_some()
                || node.predicates().any(|call| call.scope.is_some());
        });
        match has_bfloat {
            true => Either::Right(pattern),
            false => Either::Left(Candidate { pattern, number: 0, features: None, is_order_dependent }),
        }
    };
    let wanted = patterns.all().par_iter().with_min_len(1024).filter(|pattern| !pattern.is_ignored_by_gisel);
    let (mut candidates, with_bfloat): (Vec<Candidate>, Vec<_>) = wanted.partition_map(examine);
    let mut sets = vec![None; patterns.conditions().len()];
    for (candidate, number) in candidates.iter_mut().zip(0..) {
        let (known, condition) =
            (&mut sets[candidate.pattern.condition.index()], patterns.condition(candidate.pattern));
        candidate.number = number;
        candidate.features = match *known {
            Some(set) => set,
            None => *known.insert(features.declare(&condition.predicates, &condition.mode_code)?),
        };
    }
    Ok((candidates, with_bfloat))
}

/// The outcome for each candidate, and the types that any of them mentions.
fn import_all<'a, 'c, 'r>(
    context: &'a Context<'a, 'r>,
    candidates: &'c [Candidate<'a, 'r>],
    corrections: &mut Vec<Diagnostic>,
) -> (impl Iterator<Item = Imported<Rule<'a, 'r>>> + use<'a, 'c, 'r>, Vec<Llt>) {
    let import = |candidates: &mut dyn Iterator<Item = &Candidate<'a, 'r>>| {
        let mut importer = Importer::new(context);
        let outcomes: Vec<_> = candidates.map(|candidate| importer.import(candidate)).collect();
        (outcomes, importer.draft.types, importer.corrections)
    };
    let (mut batches, (in_order, mut types, mut later_corrections)): (Vec<_>, _) = rayon::join(
        || {
            candidates
                .par_chunks(1024)
                .map(|batch| import(&mut batch.iter().filter(|it| !it.is_order_dependent)))
                .collect()
        },
        || import(&mut candidates.iter().filter(|it| it.is_order_dependent)),
    );
    for (_, its_types, its_corrections) in &mut batches {
        types.extend(its_types.iter());
        corrections.append(its_corrections);
    }
    corrections.append(&mut later_corrections);
    let (mut independent, mut in_order) =
        (batches.into_iter().flat_map(|batch| batch.0), in_order.into_iter());
    let outcomes = candidates
        .iter()
        .filter_map(move |it| if it.is_order_dependent { in_order.next() } else { independent.next() });
    (outcomes, types.into_iter().collect())
}
