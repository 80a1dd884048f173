//! `-print-records`, `-print-enums`, `-print-sets` and `-null-backend`.

use cpp_writer::{put, wln};
use gen_api::{Job, Output};
use td_records::Sets;
use td_records::store::Printer;
use td_source::{Diagnostic, Result, bail};

pub fn records(job: &Job, out: &mut Output) -> Result<()> {
    let (store, out) = (job.records.store(), &mut out.main);
    put!(out, "------------- Classes -----------------\n");
    for class in job.records.classes() {
        put!(out, "class ");
        if Printer::new(store, out).class(class.id()).overflowed() {
            bail!(class.span(), "`{class}` is too large to print");
        }
    }
    put!(out, "------------- Defs -----------------\n");
    for def in job.records.defs() {
        put!(out, "def ");
        if Printer::new(store, out).record(def.id()).overflowed() {
            bail!(def, "`{def}` is too large to print");
        }
    }
    Ok(())
}

pub fn enums(job: &Job, out: &mut Output) -> Result<()> {
    let name = &job.options.class;
    if name.is_empty() {
        return Err(Diagnostic::error(None, "`-print-enums` needs `-class=NAME`").into());
    }
    let Some(class) = job.records.class(name) else {
        let known = job.records.classes().into_iter().map(|class| class.name());
        return Err(Diagnostic::error(None, format!("there is no class `{name}`"))
            .suggest(name, known)
            .into());
    };
    class.defs().iter().for_each(|def| put!(out.main, def.name(), ", "));
    wln!(out.main);
    Ok(())
}

pub fn sets(job: &Job, out: &mut Output) -> Result<()> {
    let mut sets = Sets::new(job.records).with_expander("Set", "Elements");
    for set in job.records.defs_of("Set")? {
        put!(out.main, set.name(), " = [");
        sets.expand(set)?
            .iter()
            .flat_map(|members| members.iter())
            .for_each(|member| put!(out.main, " ", member.name()));
        put!(out.main, " ]\n");
    }
    Ok(())
}

pub fn nothing(_: &Job, _: &mut Output) -> Result<()> {
    Ok(())
}
