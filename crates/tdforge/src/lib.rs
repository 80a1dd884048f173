//! A fast replacement for llvm-tblgen. The command line is the interface; see the README.

mod actions;
mod batch;
mod cache;
mod call;
mod check;
mod command_line;
mod explore;
mod fmt;
mod fork;
mod help;
mod input;
mod manual;
mod report;
mod server;
mod subcommands;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

/// For the fuzzer.
#[doc(hidden)]
pub use actions::ACTIONS;
use command_line::Request;
use driver::{files, threads};
use report::Reporter;

/// Runs the program on a command line that starts with its own name. Call it once, first thing in `main`:
/// it may take over inherited file descriptors, and it may exit the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let threads = threads::Threads::from_environment();
    let mut arguments = arguments.into_iter();
    let program = arguments.next().unwrap_or_default();
    let mut arguments: Vec<String> = arguments.map(|argument| files::from_os(&argument)).collect();
    server::adapt_command_line(&program, &mut arguments);
    Reporter::guessed_from(&arguments).prepare_for_lack_of_memory();
    let status = threads::with_deep_stack(|| {
        if subcommands::is_subcommand(&arguments) {
            return subcommands::run(&arguments, threads);
        }
        match command_line::parse(arguments.clone(), subcommands::names) {
            Ok(Request::Call(call)) => call::run_and_exit(&call, threads),
            Ok(Request::Help) => report::print(&help::text(&subcommands::all())),
            Ok(Request::Version) => report::print(&help::version()),
            Err(error) => Reporter::guessed_from(&arguments).fail(error),
        }
    });
    ExitCode::from(status.unwrap_or_else(|error| Reporter::default().fail(error)) as u8)
}
