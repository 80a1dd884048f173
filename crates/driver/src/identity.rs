//! Telling when two paths name one file, so that an output never lands on an input or on another output.

use std::path::{Path, PathBuf};
use std::{fs, io};

use file_id::FileId;
use td_source::{Error, Result};

use crate::files::to_path;

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Follows symbolic links, even to a file that does not exist yet.
pub fn link_target(mut path: PathBuf) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.parent().unwrap_or(Path::new("")).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// A name in a folder, whether or not a file has it. It stays the same when the file is replaced.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Entry {
    folder: FileId,
    name: std::ffi::OsString,
}

impl Entry {
    /// `None` if no file can be there.
    pub fn of(path: &str) -> Option<Entry> {
        let target = link_target(to_path(path)).ok()?;
        Some(Entry {
            folder: file_id::get_file_id(folder_of(&target)).ok()?,
            name: target.file_name()?.into(),
        })
    }
}

/// The same for every path and every link to a file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    Existing(FileId),
    Future(Entry),
}

impl Identity {
    pub fn of(path: &str) -> Option<Identity> {
        let existing = file_id::get_file_id(to_path(path)).ok().map(Identity::Existing);
        existing.or_else(|| Entry::of(path).map(Identity::Future))
    }
}

pub fn refuse_overlap<'a>(outputs: &[&str], inputs: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut seen: Vec<(Identity, &str)> = Vec::new();
    let earlier = |seen: &[(Identity, &str)], identity: &Identity| {
        seen.iter().find(|(its, _)| its == identity).map(|(_, path)| (*path).to_owned())
    };
    for (identity, &output) in outputs.iter().filter_map(|path| Some((Identity::of(path)?, path))) {
        if let Some(first) = earlier(&seen, &identity) {
            return Err(Error::unplaced(format!(
                "`{first}` and `{output}` are one file, but the call writes both"
            )));
        }
        seen.push((identity, output));
    }
    seen.retain(|(identity, _)| matches!(identity, Identity::Existing(_)));
    for input in inputs.take_while(|_| !seen.is_empty()) {
        if let Some(output) = Identity::of(input).and_then(|identity| earlier(&seen, &identity)) {
            return Err(Error::unplaced(format!(
                "cannot write `{output}`: that would replace the input `{input}`"
            )));
        }
    }
    Ok(())
}
