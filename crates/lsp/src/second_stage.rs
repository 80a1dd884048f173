//! The generators' errors and `check`'s findings.
//!
//! They come from another process, since the models take seconds to build, and more memory than the records. An edit
//! can end that process at any point, and its memory goes back to the system.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use driver::files::to_path;
use driver::{Description, Overlay};
use serde::{Deserialize, Serialize};
use td_source::{Diagnostic, Error, Result, SourceMap};

use crate::diagnostics::Placed;
use crate::files::{Buffers, Setup, identity, overlay};
use crate::text::Text;

#[derive(Serialize, Deserialize)]
struct Order {
    input: String,
    include_path: Vec<String>,
    defines: Vec<String>,
    quiet_about_unused_arguments: bool,
    llvm: Option<u32>,
    buffers: Vec<(String, String)>,
}

/// What the other process has found.
#[derive(Default)]
pub struct Report(Vec<Placed>);

impl Report {
    pub fn add(&mut self, diagnostic: &Diagnostic, rule: Option<&str>, sources: &SourceMap) {
        self.0.extend(Placed::new(diagnostic, rule, sources));
    }
}

/// The other process's whole job. `check` must report all that evaluating the description says, and may add to it.
pub fn run(check: impl FnOnce(Description, Overlay) -> Result<Report>) -> Result<()> {
    let failure =
        |error: serde_json::Error| Error::unplaced(format!("cannot talk to the language server: {error}"));
    let Order { input, include_path, defines, quiet_about_unused_arguments, llvm, buffers } =
        serde_json::from_reader(io::stdin().lock()).map_err(failure)?;
    let description = Description { input, include_path, defines, quiet_about_unused_arguments, llvm };
    let buffers = buffers.into_iter().map(|(path, text)| (path, Arc::new(Text::new(text)))).collect();
    let Report(mut found) = check(description, overlay(buffers))?;
    found.iter_mut().flat_map(Placed::places).for_each(|place| place.path = identity(&to_path(&place.path)));
    serde_json::to_writer(io::BufWriter::new(io::stdout().lock()), &found).map_err(failure)
}

/// Ends the process when it is dropped.
pub(crate) struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// `done` is called on another thread, with `None` if the process has failed or was ended.
pub(crate) fn start(
    mut command: Command,
    setup: &Setup,
    buffers: Buffers,
    done: impl FnOnce(Option<Vec<Placed>>) + Send + 'static,
) -> io::Result<Running> {
    let Description { input, include_path, defines, quiet_about_unused_arguments, llvm } =
        setup.description.clone();
    // Includes are looked for in the working folder first, so that must be one that they would be found in anyway.
    command.current_dir(setup.folders().find(|folder| folder.is_dir()).unwrap_or(to_path("/")));
    let mut running = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    let pipes = running.0.stdin.take().zip(running.0.stdout.take());
    let talk = move || {
        let ((mut to, mut from), mut answer) = (pipes?, Vec::new());
        let buffers = buffers.into_iter().map(|(path, text)| (path, text.as_str().into())).collect();
        let order = Order { input, include_path, defines, quiet_about_unused_arguments, llvm, buffers };
        to.write_all(&serde_json::to_vec(&order).ok()?).ok()?;
        drop((to, order));
        from.read_to_end(&mut answer).ok()?;
        serde_json::from_slice(&answer).ok()
    };
    std::thread::Builder::new().spawn(move || done(talk()))?;
    Ok(running)
}
