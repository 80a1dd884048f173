//! Evaluating a project again after an edit, from a checkpoint before the edited file.

use std::sync::Arc;

use td_eval::checkpoint::{Checkpoint, Position, Progress, Start};
use td_eval::{Input, Settings};
use td_source::{Found, Image, Span};

use crate::diagnostics::Placed;
use crate::files::{Buffers, Files, Lookup, Setup};
use crate::snapshot::Snapshot;

/// Less text than this is evaluated about as fast as a checkpoint is loaded.
const WORTH_KEEPING: usize = 64 << 10;

/// Where the user is at work.
#[derive(Clone, Default)]
pub struct Focus {
    pub path: String,
    /// The first byte that the latest edit changed.
    pub offset: usize,
}

/// A checkpoint. A project has one, since each takes about as much memory as the records before it.
pub struct Kept {
    state: Image,
    position: Position,
    /// The root's is not among them, unless an error may point into it.
    lookups: Vec<Lookup>,
    checks_root: bool,
}

impl Kept {
    fn new(checkpoint: &Checkpoint, files: &Files) -> Option<Kept> {
        let (position, mut left) = (checkpoint.boundary.position()?, checkpoint.boundary.files_before());
        let is_before =
            |lookup: &&Lookup| left.checked_sub(lookup.found.iter().len()).map(|rest| left = rest).is_some();
        let checks_root = checkpoint.has_errors();
        let lookups =
            files.lookups().iter().take_while(is_before).skip(usize::from(!checks_root)).cloned().collect();
        // Room for most states, so that it is not copied as it grows.
        let mut bytes = Vec::with_capacity(checkpoint.value_words() * 16);
        td_source::image::write(checkpoint.state(), &mut bytes).ok()?;
        let range = 0..bytes.len();
        Some(Kept { state: Image::new(Arc::new(bytes), range), position, lookups, checks_root })
    }

    /// `None` if any text before it has changed.
    fn start(&self, root: &Found, files: &Files) -> Option<Start> {
        let found: Vec<_> = self.lookups.iter().map(|lookup| files.repeat(lookup)).collect::<Option<_>>()?;
        let included: Vec<Found> = found.into_iter().skip(self.checks_root.into()).flatten().collect();
        let is_text =
            |file: &Found| td_source::text::of_file(file.bytes.iter().take(2).copied().collect()).is_ok();
        let applies = self.position.suits(root) && included.iter().all(is_text);
        applies.then(|| Start::new(&self.state, self.position.clone(), included))?
    }
}

pub struct Job<'a> {
    pub setup: &'a Setup,
    pub buffers: &'a Buffers,
    pub focus: &'a Focus,
    pub is_cancelled: &'a dyn Fn() -> bool,
    /// Gets the diagnostics so far, once evaluation has passed the edit and gone on to another file.
    pub on_passing_focus: &'a dyn Fn(Vec<Placed>),
}

/// For a question that is asked once.
pub fn evaluate_once(setup: &Setup, buffers: &Buffers) -> Result<Snapshot, String> {
    Job { setup, buffers, focus: &Focus::default(), is_cancelled: &|| false, on_passing_focus: &|_| {} }
        .run(&mut None)
}

impl Job<'_> {
    /// It needs a deep stack. If it is cancelled, the snapshot lacks the rest of the description.
    pub fn run(&self, kept: &mut Option<Kept>) -> Result<Snapshot, String> {
        let (Setup { root, description, dialect }, files) =
            (self.setup, &Files::new(self.setup, self.buffers));
        let main = files.read(None).map_err(|error| format!("cannot read `{root}`: {error}"))?;
        let main = main.ok_or_else(|| format!("there is no file `{root}` any more"))?;
        let start = kept.as_ref().and_then(|kept| kept.start(&main, files));
        if start.is_none() {
            files.lookups().truncate(1);
            *kept = None;
        } else if kept.as_ref().is_some_and(|kept| kept.checks_root) {
            files.lookups().remove(1);
        }
        let mut keep = |checkpoint: &Checkpoint| {
            if self.is_worth_keeping(checkpoint, kept.is_some()) {
                *kept = None;
                *kept = Kept::new(checkpoint, files);
            }
        };
        let (mut has_passed, mut has_told) = (false, false);
        let mut watch = |&Progress { sources, diagnostics, next }: &Progress| {
            let file = sources.file_of(next);
            if file.path() == self.focus.path {
                has_passed |= next.end.saturating_sub(file.start) as usize >= self.focus.offset;
            } else if has_passed && !std::mem::replace(&mut has_told, true) {
                (self.on_passing_focus)(
                    diagnostics.iter().filter_map(|it| Placed::new(it, None, sources)).collect(),
                );
            }
            !(self.is_cancelled)()
        };
        let settings = Settings {
            warn_on_unused_template_arguments: !description.quiet_about_unused_arguments,
            record_provenance: true,
            omits_details: true,
            keep_going: true,
            saves_address_space: driver::memory::is_tight(),
        };
        let input = Input { dialect: *dialect, main, defines: &description.defines, files };
        let mut evaluated = td_eval::evaluate_watched(input, settings, start, &mut keep, &mut watch);
        llvm_model::causes::trace(&mut evaluated.diagnostics, &evaluated.records);
        Ok(Snapshot::new(evaluated, std::mem::take(&mut files.lookups())))
    }

    fn is_worth_keeping(&self, checkpoint: &Checkpoint, has_one: bool) -> bool {
        let (boundary, Span { start: next, .. }) = (checkpoint.boundary, checkpoint.boundary.next);
        let (before, entered) = boundary.sources().files().split_at(boundary.files_before());
        let is_at_focus = if self.focus.path == self.setup.root {
            next < td_source::INCLUDES_START && (next as usize <= self.focus.offset || !has_one)
        } else {
            // A file with a guard is entered again and again.
            let is_focus = |file: &td_source::File| file.path() == self.focus.path;
            entered.iter().any(is_focus) && !before.iter().any(is_focus)
        };
        is_at_focus && before[1..].iter().map(|file| file.text.len()).sum::<usize>() >= WORTH_KEEPING
    }
}
