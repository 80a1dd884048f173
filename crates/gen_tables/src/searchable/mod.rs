//! `-gen-searchable-tables`: constant tables of records, with functions that look rows up by key.

mod column;
mod literals;
mod order;
mod plan;
mod print;

use gen_api::{Job, Output};
use td_source::Result;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let plan = plan::Plan::build(job)?;
    out.main.banner("Searchable tables", job.records.input_name());
    print::plan(job, &plan, &mut out.main);
    Ok(())
}
