//! The entries that one key has: the same work, done on different files.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use td_source::Image;
use td_source::image::{self, Owner};

use super::entry::{self, Payload};
use super::folder::{Folder, Kind, SLOTS};
use super::lock::Lock;

/// Shelves for calls in one process.
#[derive(Default)]
pub struct Memory(boxcar::Vec<InMemory>);

#[derive(Default)]
pub(super) struct InMemory {
    key: u128,
    turn: Mutex<()>,
    entries: boxcar::Vec<Owner>,
}

impl Memory {
    pub(super) fn shelf(&self, key: u128) -> Shelf<'_> {
        // If two threads add a shelf at once, both take the first.
        loop {
            match self.0.iter().find(|(_, shelf)| shelf.key == key) {
                Some((_, shelf)) => return Shelf::InMemory(shelf),
                None => self.0.push(InMemory { key, ..InMemory::default() }),
            };
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Shelf<'a> {
    InFolder(&'a Folder, Kind, u128),
    InMemory(&'a InMemory),
}

/// While it lives, other calls that want to fill the shelf wait. That only saves work: nothing relies on it.
#[expect(dead_code, reason = "dropping it is its use")]
pub(super) enum Turn<'a> {
    InFolder(Option<Lock>),
    InMemory(MutexGuard<'a, ()>),
}

pub(super) struct Entry<H> {
    pub header: H,
    payload: Payload,
    path: Option<PathBuf>,
}

impl<H> Entry<H> {
    pub fn checksum(&self) -> Option<u128> {
        self.payload.checksum()
    }

    /// The payload. A damaged entry is removed.
    pub fn open(&self) -> Option<Image> {
        let image = self.payload.check();
        let _ = self.path.as_ref().map(|path| match image {
            // The entries used longest ago go first.
            Some(_) => File::options().append(true).open(path)?.set_modified(SystemTime::now()),
            None => fs::remove_file(path),
        });
        image
    }
}

fn last_used(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|found| found.modified()).ok()
}

fn read<H: DeserializeOwned>(path: PathBuf, key: u128) -> Option<Entry<H>> {
    // SAFETY: the bytes of an entry are written once. It is only ever replaced by renaming, or removed.
    let mapped = unsafe { memmap2::Mmap::map(&File::open(&path).ok()?) }.ok()?;
    let Some((header, payload)) = entry::read(Arc::new(mapped), key) else {
        let _ = fs::remove_file(path);
        return None;
    };
    Some(Entry { header, payload, path: Some(path) })
}

impl<'a> Shelf<'a> {
    /// The one used last comes first.
    pub fn entries<H: DeserializeOwned>(self) -> Vec<Entry<H>> {
        match self {
            Shelf::InFolder(folder, kind, key) => (0..SLOTS)
                .map(|slot| folder.file(key, slot, kind))
                .filter_map(|path| Some((last_used(&path)?, path)))
                .sorted()
                .rev()
                .filter_map(|(_, path)| read(path, key))
                .collect(),
            Shelf::InMemory(shelf) => (shelf.entries.iter())
                .filter_map(|(_, bytes)| entry::read(bytes.clone(), shelf.key))
                .map(|(header, payload)| Entry { header, payload, path: None })
                .collect(),
        }
    }

    /// What `find` yields. If that is nothing even after waiting for other calls, it is this call's turn.
    pub fn find_or_turn<T>(self, mut find: impl FnMut() -> Option<T>) -> Result<T, Turn<'a>> {
        find().map(Ok).unwrap_or_else(|| {
            let turn = match self {
                Shelf::InFolder(folder, _, key) => {
                    let path = folder.file(key, 0, Kind::Lock);
                    Turn::InFolder(fs::create_dir_all(&folder.path).and_then(|()| Lock::take(path)).ok())
                }
                Shelf::InMemory(shelf) => {
                    Turn::InMemory(shelf.turn.lock().unwrap_or_else(PoisonError::into_inner))
                }
            };
            find().ok_or(turn)
        })
    }

    /// Returns the entry's checksum. A failure costs only time, so it is not reported.
    pub fn store(self, header: &impl Serialize, payload: &impl Serialize) -> Option<u128> {
        self.store_image(header, |out| image::write(payload, out))
    }

    pub fn store_image(
        self,
        header: &impl Serialize,
        payload: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Option<u128> {
        match self {
            Shelf::InFolder(folder, kind, key) => {
                store_in(folder, kind, key, |file| entry::write(file, key, header, payload))
            }
            Shelf::InMemory(shelf) => {
                let mut bytes = Vec::new();
                let checksum = entry::write(&mut bytes, shelf.key, header, payload).ok();
                checksum.inspect(|_| _ = shelf.entries.push(Arc::new(bytes)))
            }
        }
    }
}

/// In a folder with the sticky bit, another user's file cannot be replaced, so each step tries the next slot.
fn store_in(
    folder: &Folder,
    kind: Kind,
    key: u128,
    write: impl FnOnce(&mut File) -> io::Result<u128>,
) -> Option<u128> {
    fs::create_dir_all(&folder.path).ok()?;
    let (partial, mut file) =
        (0..SLOTS).map(|slot| folder.file(key, slot, Kind::Partial)).find_map(|path| {
            // This is what a killed writer left. A live one only loses its entry, or puts ours in place early.
            let _ = fs::remove_file(&path);
            File::create_new(&path).ok().map(|file| (path, file))
        })?;
    crate::cleanup::remove_if_cut_short(&partial);
    let written = write(&mut file).and_then(|checksum| Ok((checksum, file.stream_position()?)));
    drop(file);
    let mut places = (0..SLOTS)
        .map(|slot| (slot >= kind.variants(), folder.file(key, slot, kind)))
        .sorted_by_cached_key(|(is_spare, path)| (*is_spare, last_used(path)));
    let Some((checksum, bytes)) =
        written.ok().filter(|_| places.any(|(_, place)| fs::rename(&partial, place).is_ok()))
    else {
        return fs::remove_file(partial).ok().and(None);
    };
    folder.charge(bytes);
    Some(checksum)
}
