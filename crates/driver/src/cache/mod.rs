//! Evaluated descriptions kept on disk, for builds that start one process for each output.
//!
//! Nothing here can fail a call: whatever goes wrong, the description is evaluated as if there were no
//! cache.

mod entry;
mod folder;

use std::fmt::Debug;
use std::fs::{self, File};
use std::path::Path;

use td_eval::Evaluated;
use td_source::Found;
use xxhash_rust::xxh3::xxh3_128;

use crate::Lookups;
pub use folder::{Folder, Usage};

/// Differs between any two builds of the program.
fn executable_identity() -> Option<String> {
    // Not every linker gives a program an id.
    let by_file = || {
        let file = std::env::current_exe().ok()?.metadata().ok()?;
        Some(format!("{} {:?}", file.len(), file.modified().ok()?))
    };
    buildid::build_id().map(|id| format!("{id:?}")).or_else(by_file)
}

/// Names the entry. What the files hold is checked when the entry is read.
fn key(description: &impl Debug) -> Option<u128> {
    let working_folder = std::env::current_dir().unwrap_or_default();
    Some(xxh3_128(format!("{} {working_folder:?} {description:?}", executable_identity()?).as_bytes()))
}

/// Waits until no other call is writing the entry. The system frees the lock if its holder is killed.
fn lock(path: &Path) -> std::io::Result<File> {
    let file = File::options().create(true).append(true).open(path)?;
    file.lock().map(|()| file)
}

/// The description's records, and whether they came from the cache. `description` is all that decides them, but
/// for the files.
pub(crate) fn evaluate(
    folder: &Folder,
    description: &impl Debug,
    main: Found,
    lookups: &mut Lookups,
    evaluate: impl FnOnce(Found, &Lookups) -> Evaluated,
) -> (Evaluated, bool) {
    lookups.hashes_content = true;
    let lookups = &*lookups;
    let Some(key) = key(description) else { return (evaluate(main, lookups), false) };
    let (path, main_hash, before) = (folder.entry_path(key), xxh3_128(&main.bytes), lookups.made().len());
    let load = || {
        let loaded = entry::load(&path, key, (&main, main_hash), lookups);
        if loaded.is_none() {
            // A stale entry may name files that are no longer included.
            lookups.made().truncate(before);
        }
        loaded
    };
    let mut turn = None;
    let found = load().or_else(|| {
        turn = fs::create_dir_all(&folder.path).and_then(|()| lock(&path.with_extension(folder::LOCK))).ok();
        turn.as_ref().and_then(|_| load())
    });
    if let Some(evaluated) = found {
        folder::mark_used(&path);
        return (evaluated, true);
    }

    let evaluated = evaluate(main, lookups);
    if turn.is_some() {
        let partial = path.with_extension(folder::PARTIAL);
        if entry::save(&partial, key, main_hash, &lookups.made()[before..], &evaluated)
            .and_then(|()| fs::rename(&partial, &path))
            .is_err()
        {
            let _ = fs::remove_file(partial);
        }
        drop(turn);
        folder.trim();
    }
    (evaluated, false)
}
