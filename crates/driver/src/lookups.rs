//! The search along the include path, and the one record of it, which the cache and the depfile both read.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use llvm_tree::stock::content_hash;
use serde::{Deserialize, Serialize};
use td_source::{FileSystem, Found};

use crate::files::{from_os, read, to_path};

/// Is asked for a path before the disk is. It may give the content, refuse, or hide the file with `NotFound`.
pub type Overlay = Arc<dyn Fn(&str) -> io::Result<Option<Vec<u8>>> + Send + Sync>;

pub(crate) fn read_through(overlay: Option<&Overlay>, path: &str) -> io::Result<Found> {
    match overlay.map_or(Ok(None), |overlay| overlay(path))? {
        Some(bytes) => Ok(Found { path: path.into(), bytes }),
        None => read(path.into()),
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lookup {
    pub name: String,
    /// `None` if it is nowhere.
    pub path: Option<String>,
    /// A hash, if those are asked for.
    pub content: Option<u128>,
}

/// Looks in the working folder, then in each folder of the include path.
pub struct Lookups {
    include_path: Vec<String>,
    overlay: Option<Overlay>,
    pub(crate) hashes_content: bool,
    made: Mutex<Vec<Lookup>>,
    /// By name, what [`peek`](Self::peek) has read.
    peeked: Mutex<HashMap<String, Found>>,
    /// By path, what [`hash_at`](Self::hash_at) has found, here or in a [`fresh`](Self::fresh) copy.
    hashes: Arc<Mutex<HashMap<String, Option<u128>>>>,
}

/// Whether the way to `path` is barred, by a folder that cannot be read or by a loop of links. A file that is
/// there but cannot be read is another matter: to pass over it would take a different file in silence.
fn is_unreachable(path: &str, error: &io::Error) -> bool {
    error.raw_os_error().is_some() && std::fs::metadata(to_path(path)).is_err()
}

fn places<'a>(name: &'a str, folders: &'a [String]) -> impl Iterator<Item = String> + 'a {
    let in_folder = |folder: &String| from_os(to_path(folder).join(to_path(name)).as_os_str());
    std::iter::once(name.to_owned()).chain(folders.iter().map(in_folder))
}

impl Lookups {
    pub fn new(include_path: &[String], overlay: Option<Overlay>) -> Self {
        let (made, peeked, hashes) = Default::default();
        Lookups { include_path: include_path.to_vec(), overlay, hashes_content: false, made, peeked, hashes }
    }

    /// The same search, with a record of its own.
    pub fn fresh(&self) -> Self {
        let (hashes, hashes_content) = (Arc::clone(&self.hashes), self.hashes_content);
        Lookups { hashes, hashes_content, ..Self::new(&self.include_path, self.overlay.clone()) }
    }

    pub(crate) fn made(&self) -> MutexGuard<'_, Vec<Lookup>> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks for `name`, unless that has been done.
    pub(crate) fn ensure(&self, name: &str) {
        if !self.made().iter().any(|lookup| lookup.name == name) {
            // Whoever needs the file will report that it cannot be read.
            let _ = self.find(name);
        }
    }

    /// The path of each file that was found.
    pub fn found(&self) -> Vec<String> {
        self.made().iter().filter_map(|lookup| lookup.path.clone()).collect()
    }

    /// Finds a file and keeps it for the next lookup, since a pipe can be read only once.
    pub(crate) fn peek(&self, name: &str) -> io::Result<Option<Found>> {
        let found = self.find(name)?;
        self.peeked().extend(found.clone().map(|found| (name.to_owned(), found)));
        Ok(found)
    }

    /// A lookup that stays off the record.
    pub(crate) fn glance(&self, name: &str) -> io::Result<Lookup> {
        let was_peeked = self.peeked().contains_key(name);
        let found = self.find(name)?;
        let lookup = self.made().pop().expect("a search that succeeds is recorded");
        // A pipe can be read only once.
        let is_only_chance = |found: &Found| was_peeked || !to_path(&found.path).is_file();
        self.peeked().extend(found.filter(is_only_chance).map(|found| (name.to_owned(), found)));
        Ok(lookup)
    }

    /// Strikes out the lookups from `first` on, and keeps the `files` that they found for the next.
    pub(crate) fn take_back(&self, first: usize, files: Vec<Found>) {
        let names = self.made().split_off(first).into_iter().filter(|it| it.path.is_some()).map(|it| it.name);
        self.peeked().extend(names.zip(files));
    }

    fn peeked(&self) -> MutexGuard<'_, HashMap<String, Found>> {
        self.peeked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks at one path only.
    pub(crate) fn find_at(&self, path: &str) -> io::Result<Option<Found>> {
        self.search(path, &[])
    }

    /// The hash of the file at `path`. The calls of a batch share the work, and each keeps its own record.
    pub(crate) fn hash_at(&self, path: &str) -> io::Result<Option<u128>> {
        let hashes = || self.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        let known = hashes().get(path).copied();
        let read = || self.try_path(path).map(|found| found.map(|found| content_hash(&found.bytes)));
        let content = known.map_or_else(read, Ok)?;
        if known.is_none() {
            hashes().insert(path.into(), content);
        }
        self.made().push(Lookup { name: path.into(), path: content.map(|_| path.into()), content });
        Ok(content)
    }

    /// As [`hash_at`](Self::hash_at), for a step of a search.
    pub(crate) fn hash_if_reachable(&self, path: &str) -> io::Result<Option<u128>> {
        match self.hash_at(path) {
            Err(error) if is_unreachable(path, &error) => {
                self.made().push(Lookup { name: path.into(), path: None, content: None });
                Ok(None)
            }
            result => result,
        }
    }

    /// The path of the file that a search would find, without reading it.
    pub(crate) fn place(&self, name: &str) -> io::Result<Option<String>> {
        for path in places(name, &self.include_path) {
            let given = self.overlay.as_ref().map_or(Ok(None), |overlay| overlay(&path))?;
            if given.is_some() || to_path(&path).metadata().is_ok_and(|found| !found.is_dir()) {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The same search along another include path.
    pub fn along(&self, include_path: &[String]) -> Self {
        Lookups { include_path: include_path.to_vec(), ..self.fresh() }
    }

    /// The path and the hash of the file that a search finds.
    pub(crate) fn hash(&self, name: &str) -> io::Result<Option<(String, u128)>> {
        let with_hash = |path: String| Ok(self.hash_if_reachable(&path)?.map(|hash| (path, hash)));
        places(name, &self.include_path).find_map(|path| with_hash(path).transpose()).transpose()
    }

    fn search(&self, name: &str, folders: &[String]) -> io::Result<Option<Found>> {
        let mut tries = places(name, folders).filter_map(|path| match self.try_path(&path) {
            Err(error) if is_unreachable(&path, &error) => None,
            result => result.transpose(),
        });
        let peeked = self.peeked().remove(name);
        let found = peeked.map(Ok).or_else(|| tries.next()).transpose()?;
        let path = found.as_ref().map(|found| found.path.clone());
        let content = found.as_ref().filter(|_| self.hashes_content).map(|found| content_hash(&found.bytes));
        self.made().push(Lookup { name: name.into(), path, content });
        Ok(found)
    }

    fn try_path(&self, path: &str) -> io::Result<Option<Found>> {
        use ErrorKind::{IsADirectory, NotADirectory, NotFound};
        match read_through(self.overlay.as_ref(), path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => Ok(None),
            result => result.map(Some),
        }
    }
}

impl FileSystem for Lookups {
    fn find(&self, name: &str) -> io::Result<Option<Found>> {
        self.search(name, &self.include_path)
    }

    fn other_spelling(&self, name: &str) -> Option<String> {
        let mut folders = std::iter::once("").chain(self.include_path.iter().map(String::as_str));
        folders.find_map(|folder| crate::spelling::other_spelling(&to_path(folder), name))
    }
}
