//! `-gen-fast-isel`: functions that select one instruction for one operation on registers and constants.

mod plan;
mod print;

use gen_api::{Job, Output};
use td_source::Result;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let mut plan = plan::Plan::build(job)?;
    out.diagnostics.append(&mut plan.corrections);
    let title = format!("The FastISel instruction selector of {}", job.models.target()?.name);
    out.main.banner(&title, job.records.input_name());
    print::plan(&plan, &mut out.main);
    Ok(())
}
