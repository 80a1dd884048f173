//! `tdforge export`.

use driver::identity::refuse_overlap;
use driver::output::{Transaction, is_stream, write_stream};
use td_source::Result;

use crate::input::Input;
use crate::report::{Reporter, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write to FILE
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: String,
    #[command(flatten)]
    input: Input,
}

pub fn run(Arguments { output, input }: &Arguments) -> Result<Status> {
    let Some(evaluation) = input.load()? else { return Ok(Status::Failed) };
    let sources = evaluation.records().sources();
    let text = match api::internal::with_records(&evaluation, api::internal::export) {
        Ok(text) => text,
        Err(error) => {
            Reporter::default().print(&api::internal::diagnostics_of(error, sources), sources);
            return Ok(Status::Failed);
        }
    };
    if is_stream(output) {
        return write_stream(output, &text).map(|()| Status::Succeeded);
    }
    refuse_overlap(&[output], evaluation.inputs().iter().map(String::as_str))?;
    let mut transaction = Transaction::default();
    transaction.add(output, &text, false)?;
    transaction.commit().map(|()| Status::Succeeded)
}
