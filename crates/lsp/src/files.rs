//! The files of a description, with the editor's text in the place of what is saved.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use driver::files::{from_os, to_path};
use driver::{Description, Lookups, Opened, Overlay};
use td_eval::Dialect;
use td_source::{FileSystem, Found};
use xxhash_rust::xxh3::xxh3_64;

use crate::text::Text;

/// The open files, by path.
pub type Buffers = HashMap<String, Arc<Text>>;

/// The one path by which the server knows a file, which need not be saved yet.
pub fn identity(path: &Path) -> String {
    let unsaved = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    from_os(path.canonicalize().ok().or_else(unsaved).unwrap_or(path.into()).as_os_str())
}

pub fn overlay(buffers: Buffers) -> Overlay {
    Arc::new(move |path| Ok(buffers.get(&identity(&to_path(path))).map(|text| text.as_str().into())))
}

/// All that decides a project's records, but for the text.
pub struct Setup {
    /// The path of its root.
    pub root: String,
    pub description: Description,
    pub dialect: Dialect,
}

impl Setup {
    pub fn new(mut description: Description, buffers: &Buffers) -> Setup {
        let input = to_path(&description.input);
        let root = if buffers.contains_key(&description.input) {
            description.input.clone()
        } else {
            identity(&input)
        };
        // For the includes that are yet to be typed.
        let likely = if input.is_absolute() { driver::root::likely_folders(&input) } else { Vec::new() };
        let given = description.include_path.iter().filter_map(|it| std::path::absolute(to_path(it)).ok());
        let folders = itertools::Itertools::unique(given.chain(likely));
        description.include_path = folders.map(|folder| from_os(folder.as_os_str())).collect();
        let opened = Opened::new(&description, Some(overlay(buffers.clone())));
        Setup { root, dialect: opened.map(|opened| opened.dialect()).unwrap_or_default(), description }
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.description.include_path.iter().map(|folder| to_path(folder))
    }

    /// Of all its files, found without evaluating.
    pub fn included_paths(&self, buffers: &Buffers) -> Vec<String> {
        let (files, defines) = (&Files::new(self, buffers), &self.description.defines);
        if let Ok(Some(main)) = files.read(None) {
            td_syntax::follow_includes(td_syntax::Input { dialect: self.dialect, main, defines, files });
        }
        files.lookups().drain(..).filter_map(|lookup| Some(lookup.found?.0)).collect()
    }

    /// The path of the file that an `include` means. The server's working folder has no part in that.
    pub fn resolve(&self, name: &str, is_open: impl Fn(&str) -> bool) -> Option<String> {
        let name = to_path(name);
        let mut places =
            self.folders().map(|folder| folder.join(&name)).chain(name.is_absolute().then(|| name.clone()));
        places
            .find(|place| place.is_file() || is_open(&from_os(place.as_os_str())))
            .map(|place| identity(&place))
    }
}

/// What was found for a name.
#[derive(Clone)]
pub struct Lookup {
    /// `None` for the root.
    name: Option<String>,
    /// With a hash of its content.
    pub found: Option<(String, u64)>,
    /// Of a file that was not open.
    stamp: Option<(SystemTime, u64)>,
}

fn stamp(path: &str) -> Option<(SystemTime, u64)> {
    let metadata = to_path(path).metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

pub struct Files<'a> {
    setup: &'a Setup,
    buffers: &'a Buffers,
    lookups: Mutex<Vec<Lookup>>,
}

impl<'a> Files<'a> {
    pub fn new(setup: &'a Setup, buffers: &'a Buffers) -> Self {
        Files { setup, buffers, lookups: Mutex::default() }
    }

    /// All so far.
    pub fn lookups(&self) -> MutexGuard<'_, Vec<Lookup>> {
        self.lookups.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn path_of(&self, name: Option<&str>) -> Option<String> {
        let Some(name) = name else { return Some(self.setup.root.clone()) };
        self.setup.resolve(name, |path| self.buffers.contains_key(path))
    }

    /// Without a name, the root.
    pub fn read(&self, name: Option<&str>) -> io::Result<Option<Found>> {
        let path = self.path_of(name);
        let buffer = path.as_ref().and_then(|path| self.buffers.get(path));
        let stamp = path.as_deref().filter(|_| buffer.is_none()).and_then(stamp);
        let result = match (path, buffer) {
            (Some(path), Some(text)) => Ok(Some(Found { path, bytes: text.as_str().into() })),
            (Some(path), None) => Lookups::new(&[], None).find(&path),
            (None, _) => Ok(None),
        };
        let found = result.iter().flatten().next().map(|found| (found.path.clone(), xxh3_64(&found.bytes)));
        self.lookups().push(Lookup { name: name.map(Into::into), found, stamp });
        result
    }

    /// Makes a lookup again. `None` if it now has another result.
    pub fn repeat(&self, lookup: &Lookup) -> Option<Option<Found>> {
        let found = self.read(lookup.name.as_deref()).unwrap_or(None);
        self.lookups().last().is_some_and(|new| new.found == lookup.found).then_some(found)
    }

    pub fn is_unchanged(&self, lookup: &Lookup) -> bool {
        let is_untouched = |(path, _): &(String, u64)| {
            lookup.stamp.is_some() && !self.buffers.contains_key(path) && stamp(path) == lookup.stamp
        };
        lookup.found.as_ref().is_some_and(is_untouched) || self.repeat(lookup).is_some()
    }
}

impl FileSystem for Files<'_> {
    fn find(&self, name: &str) -> io::Result<Option<Found>> {
        self.read(Some(name))
    }

    fn other_spelling(&self, name: &str) -> Option<String> {
        Lookups::new(&self.setup.description.include_path, None).other_spelling(name)
    }
}
