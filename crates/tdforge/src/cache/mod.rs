//! Evaluated descriptions kept on disk, for builds that start one process for each output.
//!
//! Nothing here can fail a call: whatever goes wrong, the description is evaluated as if there were no
//! cache.

mod entry;
pub mod folder;

use std::fs::{self, File};
use std::path::Path;

use eval::{Evaluated, Settings};
use source::{FileSystem, Found};
use xxhash_rust::xxh3::xxh3_128;

use crate::command_line::Description;
use entry::Recorder;
use folder::Folder;

/// Names the entry. What the files hold is checked when the entry is read.
fn key(description: &Description) -> u128 {
    let working_folder = std::env::current_dir().unwrap_or_default();
    xxh3_128(format!("{} {working_folder:?} {description:?}", env!("TDFORGE_BUILD")).as_bytes())
}

/// Waits until no other call is writing the entry. The system frees the lock if its holder is killed.
fn lock(path: &Path) -> std::io::Result<File> {
    let file = File::options().create(true).append(true).open(path)?;
    file.lock().map(|()| file)
}

/// The description's records, and whether they came from the cache.
pub fn evaluate(
    folder: &Folder,
    description: &Description,
    main: Found,
    files: &dyn FileSystem,
    settings: Settings,
) -> (Evaluated, bool) {
    let key = key(description);
    let path = folder.entry_path(key);
    let load = || entry::load(&path, key, &main, files);
    let mut turn = None;
    let found = load().or_else(|| {
        turn = fs::create_dir_all(&folder.path).and_then(|()| lock(&path.with_extension(folder::LOCK))).ok();
        turn.as_ref().and_then(|_| load())
    });
    if let Some(evaluated) = found {
        folder::mark_used(&path);
        return (evaluated, true);
    }

    let recorder = Recorder::new(&main, files);
    let evaluated =
        eval::evaluate(eval::Input { main, defines: &description.defines, files: &recorder }, settings);
    if turn.is_some() {
        let partial = path.with_extension(folder::PARTIAL);
        if entry::save(&partial, key, recorder, &evaluated)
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
