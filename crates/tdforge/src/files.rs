//! Reading descriptions from disk.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use source::{FileSystem, Found, Result, text};

use crate::command_line::usage_error;

/// An argument or a path as text, without loss on Unix.
pub fn from_os(name: &OsStr) -> String {
    text::from_bytes(name.as_encoded_bytes()).into_owned()
}

#[cfg(unix)]
pub fn to_path(name: &str) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&text::to_bytes(name)).into()
}

#[cfg(not(unix))]
pub fn to_path(name: &str) -> PathBuf {
    text::lossy(name).as_ref().into()
}

/// Stops just past the limit on source text, so that an endless input gets that limit's error.
fn read_bounded(input: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = syntax::MAX_SOURCE_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(expected.min(limit) as usize + 1);
    input.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read_standard_input() -> io::Result<Vec<u8>> {
    read_bounded(io::stdin().lock(), 0)
}

fn read(path: String) -> io::Result<Found> {
    let file = std::fs::File::open(to_path(&path))?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    Ok(Found { path, bytes: read_bounded(file, metadata.len())? })
}

pub fn read_main(input: &str) -> Result<Found> {
    let found = match input {
        "-" => read_standard_input().map(|bytes| Found { path: "<stdin>".into(), bytes }),
        path => read(path.to_owned()),
    };
    found.map_err(|error| usage_error(format!("cannot read `{input}`: {error}")))
}

/// The working folder, then each of these folders.
pub struct IncludePath<'a>(pub &'a [String]);

impl FileSystem for IncludePath<'_> {
    fn find(&self, name: &str) -> io::Result<Option<Found>> {
        self.find_checked(name, |_| Ok(()))
    }
}

impl IncludePath<'_> {
    /// `check` may refuse each path before it is tried.
    pub fn find_checked(
        &self,
        name: &str,
        check: impl Fn(&str) -> io::Result<()>,
    ) -> io::Result<Option<Found>> {
        let in_folders = self.0.iter().map(|folder| from_os(to_path(folder).join(to_path(name)).as_os_str()));
        for path in std::iter::once(name.to_owned()).chain(in_folders) {
            check(&path)?;
            match read(path) {
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory
                    ) => {}
                result => return result.map(Some),
            }
        }
        Ok(None)
    }
}
