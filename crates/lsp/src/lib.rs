//! The language server. It must not know flags, nor any generator or rule.
//!
//! Each open file belongs to a *project*: the description that includes it. An edit makes the projects that read the
//! file stale. One thread evaluates them again, from a checkpoint before that file, into a *snapshot*, which is what
//! most requests are answered from. If that has no error, another process runs the [`second_stage`].

mod diagnostics;
mod documents;
mod evaluation;
mod features;
mod files;
pub mod second_stage;
mod server;
mod snapshot;
mod syntax;
mod text;
mod transport;

use std::process::Command;

use driver::Description;
pub use server::serve;
pub use transport::Framing;

pub struct Options<'a> {
    pub framing: Framing,
    /// Whether to indent the JSON.
    pub is_pretty: bool,
    pub log: Log,
    /// The description that the file at an absolute path is part of.
    pub locate: &'a dyn Fn(&str) -> Description,
    /// A program that calls [`second_stage::run`].
    pub second_stage: Option<&'a dyn Fn() -> Command>,
}

/// What goes to standard error.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Log {
    Errors,
    /// Also each file's root, and how long evaluations take.
    Work,
    /// Also each message.
    Messages,
}
