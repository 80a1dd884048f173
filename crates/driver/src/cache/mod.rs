//! Work that is kept for later calls: outputs, models, records, and checkpoints of the evaluator.
//!
//! A key says what was asked for. What the files hold is compared when an entry is read. Nothing here can fail a
//! call: whatever goes wrong, the work is done as if there were no cache.

pub(crate) mod checkpoints;
mod counts;
mod entry;
mod folder;
mod inputs;
mod lock;
mod models;
pub(crate) mod outputs;
pub(crate) mod records;
mod shelf;

use std::fmt::Debug;

use llvm_release::Release;
use td_eval::checkpoint::{Checkpoint, Start};
use td_eval::{Evaluated, Input, Settings};
use td_source::Found;
use xxhash_rust::xxh3::xxh3_128;

use crate::Lookups;
use crate::files::to_path;
pub use counts::Counts;
pub use folder::{Folder, Usage};
pub(crate) use models::ModelMemos;
pub use outputs::{Product, Recalled};
pub use shelf::Memory;

/// Differs between any two builds of the program.
fn executable_identity() -> Option<String> {
    // Not every linker gives a program an id.
    let by_file = || {
        let file = std::env::current_exe().ok()?.metadata().ok()?;
        Some(format!("{} {:?}", file.len(), file.modified().ok()?))
    };
    buildid::build_id().map(|id| format!("{id:?}")).or_else(by_file)
}

/// How much of an evaluation was done before.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    Nothing,
    /// All up to a checkpoint, after this many included files.
    Files(usize),
    Records,
}

/// All that decides an evaluation.
pub(crate) struct Task<'a> {
    pub root: &'a Found,
    pub root_hash: u128,
    pub release: Release,
    pub defines: &'a [String],
    pub settings: Settings,
    pub lookups: &'a Lookups,
}

impl Task<'_> {
    pub fn evaluate(&self, start: Option<Start>, keep: &mut dyn FnMut(&Checkpoint)) -> Evaluated {
        let (dialect, main) = (crate::dialect(self.release), self.root.clone());
        let input = Input { dialect, main, defines: self.defines, files: self.lookups };
        td_eval::evaluate_from(input, self.settings, start, keep)
    }

    fn key(&self, purpose: impl Debug) -> Option<u128> {
        let all = (executable_identity()?, self.release, self.defines, self.settings, purpose);
        Some(xxh3_128(format!("{all:?}").as_bytes()))
    }

    /// For large entries. One checkout's take the place of its own older ones, and not of another's.
    fn key_with_place(&self, purpose: &str) -> Option<u128> {
        self.key((purpose, std::path::absolute(to_path(&self.root.path)).ok()?))
    }
}
