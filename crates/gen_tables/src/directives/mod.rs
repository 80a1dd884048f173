//! `-gen-directive-decl` and `-gen-directive-impl`: a language of directives and clauses, such as OpenMP.

mod compound;
mod declarations;
mod front_ends;
mod functions;
mod model;
mod properties;

use gen_api::{Job, Output};
use td_source::Result;

use model::Language;

pub fn declarations(job: &Job, out: &mut Output) -> Result<()> {
    let language = Language::read(job)?;
    out.main.banner("Directives and clauses: declarations", job.records.input_name());
    out.main.include_guard(&format!("LLVM_{}_INC", language.name), |out| declarations::write(out, &language))
}

pub fn definitions(job: &Job, out: &mut Output) -> Result<()> {
    let language = Language::read(job)?;
    out.main.banner("Directives and clauses: definitions", job.records.input_name());
    front_ends::write(&mut out.main, &language)?;
    out.main.section("GEN_DIRECTIVES_IMPL", |out| functions::write(out, &language))
}
