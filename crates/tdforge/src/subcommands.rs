//! The commands that llvm-tblgen does not have.

use clap::{CommandFactory, Parser};

use crate::explore;
use crate::report::{Reporter, Status};
use driver::threads::Threads;

#[derive(Parser)]
#[command(name = "tdforge", disable_help_subcommand = true)]
pub enum Subcommand {
    /// Run many calls in one process, evaluating each description once
    Batch(crate::batch::Arguments),
    /// Report the generators' errors, and the mistakes that they let through
    Check(crate::check::Arguments),
    /// Say what a patch changed in a description
    Diff(crate::diff::Arguments),
    /// List where a name is defined and used
    Xref(explore::Xref),
    /// Explain how a record was made, or how a field got its value
    Why(explore::Why),
    /// List the defs that meet some conditions
    Query(explore::Query),
    /// Write a static site for reading a description
    Browse(explore::Browse),
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Lsp(crate::server::Arguments),
    /// Mend the indentation, spacing and overlong lines of .td files
    Fmt(crate::fmt::Arguments),
    /// Write a target's instructions, encodings, registers and features as JSON
    Export(crate::export::Arguments),
    /// Turn bytes into instructions
    Decode(crate::machine_code::Decode),
    /// Turn instructions into bytes
    Encode(crate::machine_code::Encode),
    /// Show which opcodes are taken and which are free
    Opcodes(crate::machine_code::Opcodes),
    /// Compare tdforge with llvm-tblgen on every call of an LLVM build
    Verify(crate::verify::Arguments),
    /// Say whether a call is for tdforge or for a fork's own llvm-tblgen
    Route(crate::fork::route::Arguments),
    /// Print the manual page, completions for a shell, or the CMake file
    Manual(crate::manual::Arguments),
    /// Show the cache of a build folder, or the one that TDFORGE_CACHE names, or clear it
    Cache(crate::cache::Arguments),
}

pub fn all() -> clap::Command {
    Subcommand::command()
}

pub fn names() -> Vec<String> {
    all().get_subcommands().map(|command| command.get_name().into()).collect()
}

pub fn is_subcommand(arguments: &[String]) -> bool {
    arguments.first().is_some_and(|first| <Subcommand as clap::Subcommand>::has_subcommand(first))
}

/// The exit status of a command line that fails. For `diff`, 1 means a change.
pub fn failure(arguments: &[String]) -> Status {
    if arguments.first().is_some_and(|first| first == "diff") { Status::Troubled } else { Status::Failed }
}

pub fn run(arguments: &[String], threads: Threads) -> Status {
    let result = match Subcommand::try_parse_from(
        std::iter::once("tdforge").chain(arguments.iter().map(String::as_str)),
    ) {
        Ok(Subcommand::Batch(arguments)) => crate::batch::run(&arguments, threads),
        Ok(Subcommand::Check(arguments)) => crate::check::run(&arguments, threads),
        Ok(Subcommand::Diff(arguments)) => crate::diff::run(&arguments),
        Ok(Subcommand::Xref(arguments)) => explore::xref(&arguments),
        Ok(Subcommand::Why(arguments)) => explore::why(&arguments),
        Ok(Subcommand::Query(arguments)) => explore::query(&arguments),
        Ok(Subcommand::Browse(arguments)) => explore::browse(&arguments),
        Ok(Subcommand::Lsp(arguments)) => crate::server::run(&arguments, threads),
        Ok(Subcommand::Fmt(arguments)) => Ok(crate::fmt::run(&arguments)),
        Ok(Subcommand::Export(arguments)) => crate::export::run(&arguments),
        Ok(Subcommand::Decode(arguments)) => crate::machine_code::decode(&arguments),
        Ok(Subcommand::Encode(arguments)) => crate::machine_code::encode(&arguments),
        Ok(Subcommand::Opcodes(arguments)) => crate::machine_code::opcodes(&arguments),
        Ok(Subcommand::Verify(arguments)) => crate::verify::run(&arguments, threads),
        Ok(Subcommand::Route(arguments)) => crate::fork::route::run(&arguments),
        Ok(Subcommand::Manual(arguments)) => Ok(crate::manual::run(&arguments, &all())),
        Ok(Subcommand::Cache(arguments)) => crate::cache::run(&arguments),
        Err(error) => {
            let _ = error.print();
            Ok(if error.use_stderr() { failure(arguments) } else { Status::Succeeded })
        }
    };
    result.unwrap_or_else(|error| Reporter::default().fail(error).max(failure(arguments)))
}
