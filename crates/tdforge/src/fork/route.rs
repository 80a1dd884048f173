//! `tdforge route`: tells a build system which tool a call is for, before anything is built.

use driver::Lookups;
use driver::files::{from_os, to_path};
use td_source::{Error, Result};

use crate::command_line::{self, Request};
use crate::report::{self, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// The call's arguments
    #[arg(required = true, allow_hyphen_values = true, trailing_var_arg = true, value_name = "ARGUMENT")]
    call: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let Request::Call(call) = command_line::parse(arguments.call.clone(), Vec::new)? else {
        return Err(Error::unplaced("`route` needs the arguments of a call"));
    };
    let lookups = Lookups::new(&call.description.include_path, None);
    let (tool, reason, assumptions) = match super::admit(&call, &lookups) {
        Ok(admitted) => ("tdforge", None, admitted.compiled_in.assumptions),
        Err(error) => ("llvm-tblgen", error.into_diagnostics().into_iter().next(), Vec::new()),
    };
    let absolute = |path: &String| Some(from_os(std::path::absolute(to_path(path)).ok()?.as_os_str()));
    let answer = serde_json::json!({
        "tool": tool,
        "reason": reason.map(|reason| reason.message).unwrap_or_default(),
        "files": lookups.found().iter().filter_map(absolute).collect::<std::collections::BTreeSet<_>>(),
        "undefined": assumptions.iter().map(|assumption| &assumption.name).collect::<Vec<_>>(),
    });
    Ok(report::print(&format!("{answer:#}\n")))
}
