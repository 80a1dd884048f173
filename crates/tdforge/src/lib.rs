//! A fast replacement for llvm-tblgen, and a library that reads LLVM's TableGen descriptions.
//!
//! [`load`] evaluates a description. Its [`Records`] give each [`Record`] with typed values and places, and a target's
//! [`Instruction`]s, [`Register`]s and [`Feature`]s.
//!
//! ```
//! let description = tdforge::load("../../examples/wren/Wren.td")?;
//! let records = description.records();
//! assert_eq!(records.get("ADD").unwrap().int("Size")?, 4);
//! for instruction in records.instructions()? {
//!     if let Some(encoding) = instruction.encoding()? {
//!         println!("{instruction}: {:#x} under {:#x}", encoding.r#match, encoding.mask);
//!     }
//! }
//! # Ok::<(), tdforge::Error>(())
//! ```
//!
//! [`main!`] makes a program with tdforge's whole command line, its cache and its diagnostics, and with [`Action`]s of
//! your own. `examples/backend` is one.

#![warn(missing_docs)]

mod actions;
mod backend;
mod batch;
mod cache;
mod call;
mod check;
mod command_line;
mod diff;
mod explore;
mod export;
mod fmt;
mod fork;
mod help;
mod input;
mod machine_code;
mod manual;
#[doc(hidden)]
pub mod process;
mod report;
mod server;
mod subcommands;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

/// For the fuzzer.
#[doc(hidden)]
pub use actions::ACTIONS;
pub use api::public::*;
pub use backend::{Action, Backend, Job};
use command_line::Request;
use driver::{files, threads};
use report::Reporter;

/// The command line starts with the program's name.
fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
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
    let least = subcommands::failure(&arguments);
    ExitCode::from(status.unwrap_or_else(|error| Reporter::default().fail(error).max(least)) as u8)
}
