//! Handing a call to the tree's own llvm-tblgen.

use std::collections::BTreeSet;
use std::io;
use std::process::{Command, ExitStatus, Stdio};

use driver::files::{from_os, to_path};
use driver::identity::Identity;
use driver::output::{Transaction, is_stream};
use driver::{Lookups, depfile};
use td_source::{Error, Result, text};

use crate::call::{Outcome, Streams};
use crate::command_line::Call;
use crate::report::Status;

pub const VARIABLE: &str = "TDFORGE_FALLBACK";
/// Set for the fallback, so that a copy of tdforge, or a script around it, does not go on without end.
const IS_FALLBACK: &str = "TDFORGE_IS_FALLBACK";

pub struct Fallback(String);

/// As a shell gives it.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(Status::Failed as i32)
}

impl Fallback {
    pub fn from_environment() -> Result<Option<Fallback>> {
        let named =
            |variable| std::env::var_os(variable).filter(|path| !path.is_empty()).map(|path| from_os(&path));
        let own = || Identity::of(&from_os(std::env::current_exe().ok()?.as_os_str()));
        let is_own = |path: &String| own().is_some_and(|own| Identity::of(path) == Some(own));
        match named(IS_FALLBACK).or_else(|| named(VARIABLE).filter(is_own)) {
            Some(path) => Err(Error::unplaced(format!(
                "{VARIABLE} names `{path}`, which is tdforge itself; it must name the tree's own llvm-tblgen"
            ))),
            None => Ok(named(VARIABLE).map(Fallback)),
        }
    }

    fn command(&self, call: &Call) -> Command {
        let mut command = Command::new(to_path(&self.0));
        command
            .args(call.tblgen_arguments.iter().map(|argument| to_path(argument)))
            .env(IS_FALLBACK, &self.0);
        command
    }

    fn cannot_run(&self, error: io::Error, reason: &Error) -> Error {
        let failure = Error::unplaced(format!("cannot run `{}`, which {VARIABLE} names: {error}", self.0));
        let first = reason.diagnostics().iter().take(1);
        first.fold(failure, |failure, reason| {
            failure.note(None, format!("it is needed here: {}", reason.message))
        })
    }

    /// The tool lists only the description's files. Its output also depends on itself, and on what led to it.
    fn complete_depfile(&self, call: &Call, lookups: &Lookups) -> Result<()> {
        let Some(path) = call.depfile.as_ref().filter(|path| !is_stream(path)) else { return Ok(()) };
        let Ok(written) = std::fs::read(to_path(path)) else { return Ok(()) };
        let tool = Some(self.0.clone()).filter(|tool| to_path(tool).is_file());
        let inputs: BTreeSet<String> = lookups.found().into_iter().chain(tool).collect();
        let more = depfile::rule("", &inputs)?;
        let rule = [text::from_bytes(&written).trim_end(), more.trim_start_matches(':')].concat();
        let mut transaction = Transaction::default();
        transaction.add(path, &rule, false)?;
        transaction.commit()
    }

    /// Gives the tool this process's streams, and returns its exit status. `reason` is why tdforge refused the call.
    pub fn run(&self, call: &Call, lookups: &Lookups, reason: &Error) -> Result<i32> {
        let mut command = self.command(call);
        #[cfg(unix)]
        if call.depfile.is_none() {
            return Err(self.cannot_run(std::os::unix::process::CommandExt::exec(&mut command), reason));
        }
        let status = command.status().map_err(|error| self.cannot_run(error, reason))?;
        if status.success() {
            self.complete_depfile(call, lookups)?;
        }
        Ok(exit_code(status))
    }

    /// For a line of a batch, whose streams must wait for their turn.
    pub fn run_line(
        &self,
        call: &Call,
        lookups: &Lookups,
        reason: &Error,
        streams: Streams,
    ) -> Result<Outcome> {
        let ran = self
            .command(call)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| self.cannot_run(error, reason))?;
        if !ran.stdout.is_empty() {
            streams("-", &text::from_bytes(&ran.stdout))?;
        }
        let mut messages = text::from_bytes(&ran.stderr).into_owned();
        if ran.status.success() {
            self.complete_depfile(call, lookups)?;
        } else if messages.is_empty() {
            let silent =
                Error::unplaced(format!("`{}` failed for `{}`, {}", self.0, call.output, ran.status));
            messages = call.reporter.render(silent.diagnostics(), &Default::default());
        }
        Ok(Outcome {
            status: if ran.status.success() { Status::Succeeded } else { Status::Failed },
            messages,
        })
    }
}
