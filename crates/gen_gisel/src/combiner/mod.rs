//! `-gen-global-isel-combiner`: rules that rewrite generic machine instructions, as a match table.
//!
//! `parse` reads a rule's dags into the patterns of `mir`, `types` infers what types it can, and `rule` checks the
//! whole. `forms` then describes each form of the rule to the table, through `matching` and `applying`.

mod applying;
mod code;
mod constants;
mod dump;
mod forms;
mod fragment;
mod lowering;
mod matching;
mod mir;
mod parse;
mod print;
mod rule;
mod types;

use gen_api::{Job, Output};
use rustc_hash::FxHashSet;
use td_records::Record;
use td_source::{Diagnostic, Error, Result, bail};

use crate::table::{Features, Table, check_extended_option};
use lowering::{Lowering, Shared};
use parse::Parser;
use rule::CombineRule;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    check_extended_option(job)?;
    let records = job.records;
    let known = || records.defs_of_optional("GICombiner").into_iter().map(Record::name);
    if job.options.combiners.is_empty() {
        let error = records.error("this action needs `-combiners=NAME`, to say which combiner to write");
        return Err(known()
            .fold(error, |error, name| error.note(None, format!("the description has `{name}`")))
            .into());
    }
    let (mut parser, mut shared) = (Parser::new(job)?, Shared::new(job));
    for name in &job.options.combiners {
        let missing = || {
            records.error(format!("`-combiners` names `{name}`, which is not a def")).suggest(name, known())
        };
        combiner(job, records.def(name).ok_or_else(missing)?, &mut parser, &mut shared, out)?;
    }
    Ok(())
}

fn combiner<'a, 'r>(
    job: &Job<'a, 'r>,
    def: Record<'r>,
    parser: &mut Parser<'a, 'r>,
    shared: &mut Shared<'a, 'r>,
    out: &mut Output,
) -> Result<()> {
    let listed = listed_rules(def, &mut out.diagnostics)?;
    let (mut features, mut rules, mut errors) = (Features::default(), Vec::new(), Vec::new());
    for (&rule_def, number) in listed.iter().zip(0..) {
        let trace = job.options.gicombiner_debug_typeinfer.then_some(&mut out.debug);
        let lowered = CombineRule::read(rule_def, parser, trace, &mut out.diagnostics).and_then(|rule| {
            if job.options.gicombiner_stop_after_parse {
                dump::rule(&rule, number, &mut out.main);
                return Ok(());
            }
            Lowering::run(&rule, number, &mut features, shared, &mut rules, &mut out.diagnostics)
        });
        errors.extend(lowered.err().into_iter().flat_map(Error::into_diagnostics));
    }
    if let Some(last) = errors.pop() {
        errors.push(last.note(def.span(), format!("the faulty rules belong to `{def}`")));
    }
    Error::if_any(errors)?;
    if job.options.gicombiner_stop_after_parse {
        return Ok(());
    }
    let types = shared.draft.types.iter().copied().collect();
    let table =
        Table::new(rules, types, job.models.instructions()?, job.release, true, &mut out.diagnostics)?;
    print::Combiner { def, rules: &listed, features: &features, shared }.write(job, table, &mut out.main)
}

/// The rules of a combiner and of the groups in it, each once.
fn listed_rules<'r>(combiner: Record<'r>, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Record<'r>>> {
    const MAX_ENTRIES: usize = 1 << 20;
    let (mut rules, mut seen) = (Vec::new(), FxHashSet::default());
    let mut pending: Vec<Record> = combiner.defs("Rules")?.into_iter().rev().collect();
    for _ in 0..MAX_ENTRIES {
        let Some(def) = pending.pop() else { return Ok(rules) };
        if def.get_set("Rules").is_some() {
            pending.extend(def.defs("Rules")?.into_iter().rev());
        } else if seen.insert(def) {
            rules.push(def);
        } else {
            warnings.push(def.warning(format!(
                "`{combiner}` lists the rule `{def}` more than once; only the first counts"
            )));
        }
    }
    bail!(combiner, "the groups of `{combiner}` come to more than {MAX_ENTRIES} entries")
}
