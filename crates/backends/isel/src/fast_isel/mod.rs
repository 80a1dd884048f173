//! `-gen-fast-isel`: functions that select one instruction for one operation on registers and constants.

mod plan;
mod print;

use backend::{Job, Output};
use source::Result;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let plan = plan::Plan::build(job)?;
    let title = format!("The FastISel instruction selector of {}", job.models.target()?.name);
    out.main.banner(&title, job.records.input_path());
    print::plan(&plan, &mut out.main);
    Ok(())
}
