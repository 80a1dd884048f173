//! The cache's folder: what it holds, and its size limit.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use td_source::{Error, Result};

const ENTRY: &str = "records";
pub const PARTIAL: &str = "partial";
pub const LOCK: &str = "lock";

const DEFAULT_LIMIT: u64 = 2 << 30;

pub struct Folder {
    pub path: PathBuf,
    pub limit: u64,
}

/// A file that the cache made.
struct Item {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
}

/// The oldest entries go first when the folder is too large.
pub fn mark_used(entry: &Path) {
    let _ = File::options().append(true).open(entry).and_then(|file| file.set_modified(SystemTime::now()));
}

impl Folder {
    /// `None` if there is to be no cache.
    pub fn from_environment() -> Result<Option<Folder>> {
        let Some(path) = std::env::var_os("TDFORGE_CACHE").filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let limit = match std::env::var("TDFORGE_CACHE_SIZE").ok().filter(|size| !size.is_empty()) {
            None => DEFAULT_LIMIT,
            Some(size) => parse_size::Config::new().with_binary().parse_size(&size).map_err(|_| {
                Error::unplaced(format!(
                    "TDFORGE_CACHE_SIZE must be a size such as `500M` or `4G`, not `{size}`"
                ))
            })?,
        };
        Ok(Some(Folder { path: path.into(), limit }))
    }

    pub(super) fn entry_path(&self, key: u128) -> PathBuf {
        self.path.join(format!("{key:032x}.{ENTRY}"))
    }

    /// Only files named as the cache names them, so that no other file in the folder is ever removed.
    fn items(&self) -> Vec<Item> {
        let item = |found: fs::DirEntry| {
            let name = found.file_name();
            let (key, kind) = name.to_str()?.split_once('.')?;
            let is_ours = key.len() == 32
                && u128::from_str_radix(key, 16).is_ok()
                && [ENTRY, PARTIAL, LOCK].contains(&kind);
            let metadata = found.metadata().ok().filter(|_| is_ours)?;
            Some(Item { path: found.path(), bytes: metadata.len(), used: metadata.modified().ok()? })
        };
        fs::read_dir(&self.path).into_iter().flatten().flatten().filter_map(item).collect()
    }

    pub fn usage(&self) -> Usage {
        let items = self.items();
        let entries =
            items.iter().filter(|item| item.path.extension().is_some_and(|kind| kind == ENTRY)).count();
        Usage { entries, bytes: items.iter().map(|item| item.bytes).sum() }
    }

    pub fn clear(&self) -> Result<()> {
        self.items().iter().try_for_each(|Item { path, .. }| {
            remove(path)
                .map_err(|error| Error::unplaced(format!("cannot remove `{}`: {error}", path.display())))
        })
    }

    /// Removes the entries used longest ago until the rest fit.
    pub(super) fn trim(&self) {
        let mut items = self.items();
        items.sort_by_key(|item| std::cmp::Reverse(item.used));
        let mut total = 0;
        for item in items.iter().filter(|item| item.bytes > 0) {
            total += item.bytes;
            if total > self.limit {
                let _ = remove(&item.path);
            }
        }
    }
}

/// Removes the files of an entry, unless a call is writing it.
fn remove(any_of_them: &Path) -> std::io::Result<()> {
    let lock = File::options().create(true).append(true).open(any_of_them.with_extension(LOCK))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    [ENTRY, PARTIAL, LOCK].into_iter().try_for_each(|kind| {
        match fs::remove_file(any_of_them.with_extension(kind)) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    })
}
