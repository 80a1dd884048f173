//! The calls that a build makes for a description, as the `CMakeLists.txt` beside its root gives them.

use driver::files::{from_os, to_path};
use driver::{Description, Lookups};
use td_source::{Diagnostic, Error, FileSystem, Result, Severity, text};
use tool_check::Generator;

use super::cmake::{self, TablegenCall};
use crate::command_line::{self, Call, Request};
use crate::fork;

fn parse(listed: &TablegenCall) -> Result<Call> {
    let arguments = listed.flags.iter().cloned().chain(["-o".into(), listed.output.clone()]).collect();
    match command_line::parse(arguments, Vec::new)? {
        Request::Call(call) => Ok(*call),
        _ => Err(Error::unplaced("it has no action")),
    }
}

/// Each call's output, and its command line.
fn calls(description: &Description, lookups: &Lookups) -> Result<Vec<(String, Result<Call>)>> {
    let root = std::path::absolute(to_path(&description.input)).unwrap_or_default();
    let path = from_os(root.with_file_name("CMakeLists.txt").as_os_str());
    let unreadable =
        |error: &dyn std::fmt::Display| Error::unplaced(format!("cannot read `{path}`: {error}"));
    let Some(found) = lookups.find(&path).map_err(|error| unreadable(&error))? else { return Ok(Vec::new()) };
    let mut listed =
        cmake::tablegen_calls(&text::of_listing(found.bytes).map_err(|error| unreadable(&error))?);
    listed.retain(|call| to_path(&call.input).file_name() == root.file_name());
    Ok(listed.iter().map(|call| (call.output.clone(), parse(call))).collect())
}

/// The macros that every call defines.
pub fn shared_defines(description: &Description, lookups: &Lookups) -> Vec<String> {
    let calls = calls(description, lookups).into_iter().flatten().filter_map(|(_, call)| call.ok());
    let in_both =
        |all: Vec<String>, more: Vec<String>| all.into_iter().filter(|it| more.contains(it)).collect();
    calls.map(|call| call.description.defines).reduce(in_both).unwrap_or_default()
}

/// With a note for each call that tdforge would not run on this description.
pub fn find(description: &Description, lookups: &Lookups) -> Result<(Vec<Generator>, Vec<Diagnostic>)> {
    let admit = |mut call: Call| {
        if let Some(name) = call.description.defines.iter().find(|it| !description.defines.contains(it)) {
            return Err(Error::unplaced(format!("it needs `-D {name}`")));
        }
        call.description = description.clone();
        let compiled_in = fork::admit(&call, &lookups.fresh())?.compiled_in;
        let (action, generate, output_stem) =
            (call.action.flag, call.action.generate, crate::call::output_stem(&call));
        Ok(Generator { action, generate, options: call.options, compiled_in, output_stem })
    };
    let (mut generators, mut notes) = (Vec::new(), Vec::new());
    for (output, call) in calls(description, lookups)? {
        match call.and_then(admit) {
            Ok(generator) => generators.push(generator),
            Err(reason) => {
                let message =
                    format!("the call for `{output}` is not checked: {}", reason.diagnostics()[0].message);
                notes.push(Diagnostic::new(Severity::Note, None, message));
            }
        }
    }
    Ok((generators, notes))
}
