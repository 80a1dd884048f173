//! The cache's folder: where it is, what it holds, and its size limit.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use td_source::{Error, Result};

use super::counts::{self, Counts};
use super::lock::Lock;

const DEFAULT_LIMIT: u64 = 2 << 30;
const IN_BUILD_FOLDER: &str = "tdforge-cache";

/// How many files of one kind a key can have.
pub(super) const SLOTS: u8 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Records,
    Checkpoint,
    Outputs,
    Model,
    Partial,
    Lock,
    Counts,
}

impl Kind {
    const EXTENSIONS: [(Kind, &str); 7] = [
        (Kind::Records, "records"),
        (Kind::Checkpoint, "checkpoint"),
        (Kind::Outputs, "outputs"),
        (Kind::Model, "model"),
        (Kind::Partial, "partial"),
        (Kind::Lock, "lock"),
        (Kind::Counts, "counts"),
    ];

    /// How many entries of one key are kept, so that going back to an earlier text is a hit.
    pub fn variants(self) -> u8 {
        match self {
            Kind::Records | Kind::Model => 2,
            Kind::Checkpoint => 3,
            Kind::Outputs => 4,
            Kind::Partial | Kind::Lock | Kind::Counts => 0,
        }
    }
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub limit: u64,
}

/// A file that the cache made.
struct Item {
    path: PathBuf,
    kind: Kind,
    bytes: u64,
    used: SystemTime,
}

#[derive(Default)]
pub struct Usage {
    pub entries: usize,
    pub bytes: u64,
    pub counts: Counts,
}

/// Someone else's `CMakeCache.txt`, say in `/tmp`, must not make us trust the folder beside it.
fn is_own_build_folder(folder: &Path) -> bool {
    let Ok(mark) = folder.join("CMakeCache.txt").metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&mark) != rustix::process::geteuid().as_raw() {
        return false;
    }
    mark.is_file()
}

impl Folder {
    /// The cache of a call that writes into the folder `written`. `None` if it is to have none.
    pub fn find(written: Option<&Path>) -> Result<Option<Folder>> {
        let in_build = || {
            let written = written?.canonicalize().ok()?;
            Some(written.ancestors().find(|folder| is_own_build_folder(folder))?.join(IN_BUILD_FOLDER))
        };
        let path = match std::env::var_os("TDFORGE_CACHE") {
            Some(named) => (!named.is_empty()).then(|| named.into()),
            None => in_build(),
        };
        let Some(path) = path else { return Ok(None) };
        let limit = match std::env::var("TDFORGE_CACHE_SIZE").ok().filter(|size| !size.is_empty()) {
            None => DEFAULT_LIMIT,
            Some(size) => parse_size::Config::new().with_binary().parse_size(&size).map_err(|_| {
                Error::unplaced(format!(
                    "TDFORGE_CACHE_SIZE must be a size such as `500M` or `4G`, not `{size}`"
                ))
            })?,
        };
        Ok(Some(Folder { path, limit }))
    }

    pub(super) fn file(&self, key: u128, slot: u8, kind: Kind) -> PathBuf {
        let extension = Kind::EXTENSIONS[kind as usize].1;
        self.path.join(format!("{:032x}.{extension}", key ^ u128::from(slot)))
    }

    /// Only files named as the cache names them, so that no other file in the folder is ever removed.
    fn items(&self) -> Vec<Item> {
        let item = |found: fs::DirEntry| {
            let name = found.file_name();
            let (key, extension) = name.to_str()?.split_once('.')?;
            let (kind, _) = Kind::EXTENSIONS.into_iter().find(|(_, its)| *its == extension)?;
            let is_ours = key.len() == 32 && u128::from_str_radix(key, 16).is_ok();
            let metadata = found.metadata().ok().filter(|_| is_ours)?;
            let bytes = if kind == Kind::Counts { 0 } else { metadata.len() };
            Some(Item { path: found.path(), kind, bytes, used: metadata.modified().ok()? })
        };
        fs::read_dir(&self.path).into_iter().flatten().flatten().filter_map(item).collect()
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        for item in self.items() {
            usage.entries += usize::from(item.kind.variants() > 0);
            usage.bytes += item.bytes;
            if let Some(Ok(counts)) = (item.kind == Kind::Counts).then(|| counts::read(&item.path)) {
                usage.counts.hits += counts.hits;
                usage.counts.misses += counts.misses;
                usage.counts.record_hits += counts.record_hits;
            }
        }
        usage
    }

    /// Users who cannot write one another's files each get their own. Returns whether it could be done.
    pub fn count(&self, change: impl Fn(&mut Counts)) -> bool {
        (0..SLOTS).any(|slot| counts::update(&self.file(0, slot, Kind::Counts), &change).is_ok())
    }

    /// Removes all that it can, and names the first file that it cannot.
    pub fn clear(&self) -> Result<()> {
        let refusal = |item: &Item| {
            let error = item.remove().err()?;
            Some(Error::unplaced(format!("cannot remove `{}`: {error}", item.path.display())))
        };
        self.items().iter().filter_map(refusal).reduce(|first, _| first).map_or(Ok(()), Err)
    }

    /// After storing `bytes`. Measuring the folder after each entry would cost more than most calls.
    pub(super) fn charge(&self, bytes: u64) {
        let spend = |counts: &mut Counts| {
            let left = counts.room.checked_sub(bytes).filter(|_| counts.limit == self.limit);
            // Other users may be filling the folder too.
            counts.room = left.unwrap_or_else(|| self.trim().min(self.limit / u64::from(SLOTS)));
            counts.limit = self.limit;
        };
        if !self.count(spend) {
            self.trim();
        }
    }

    /// If the entries do not fit, removes those used longest ago until a tenth is free. Returns the room left.
    fn trim(&self) -> u64 {
        let mut items = self.items();
        let mut total: u64 = items.iter().map(|item| item.bytes).sum();
        if total > self.limit {
            items.sort_by_key(|item| item.used);
            for item in items.iter().filter(|item| item.kind != Kind::Counts) {
                if total > self.limit - self.limit / 10 && item.remove().is_ok() {
                    total -= item.bytes;
                }
            }
        }
        self.limit.saturating_sub(total)
    }
}

impl Item {
    fn remove(&self) -> io::Result<()> {
        if self.kind == Kind::Lock {
            Lock::sweep(&self.path);
            return Ok(());
        }
        fs::remove_file(&self.path)
            .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}
