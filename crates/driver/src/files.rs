//! Reading descriptions from disk.

use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;

use td_source::{Error, Found, Result, text};

use crate::lookups::{Overlay, read_through};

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

/// The path without links and `..`, if there is such a file.
pub fn real_path(path: &str) -> Option<PathBuf> {
    to_path(path).canonicalize().ok()
}

/// Stops just past the limit on source text, so that an endless input gets that limit's error.
fn read_bounded(input: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = td_source::MAX_SOURCE_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(expected.min(limit) as usize + 1);
    input.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

/// A standard stream as a file. Rust's own handles take a closed stream for one that works.
#[cfg(unix)]
pub(crate) fn strict(stream: impl std::os::fd::AsFd) -> io::Result<std::fs::File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
pub(crate) fn strict<T>(stream: T) -> io::Result<T> {
    Ok(stream)
}

fn read_standard_input() -> io::Result<Vec<u8>> {
    read_bounded(strict(io::stdin())?, 0)
}

pub(crate) fn read(path: String) -> io::Result<Found> {
    let file = std::fs::File::open(to_path(&path))?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    Ok(Found { path, bytes: read_bounded(file, metadata.len())? })
}

/// `-` is standard input.
pub fn read_input(input: &str) -> Result<Found> {
    read_main(input, None)
}

pub(crate) fn read_main(input: &str, overlay: Option<&Overlay>) -> Result<Found> {
    let found = match input {
        "-" => read_standard_input().map(|bytes| Found { path: "<stdin>".into(), bytes }),
        path => read_through(overlay, path),
    };
    found.map_err(|error| Error::unplaced(format!("cannot read `{input}`: {error}")))
}

/// Reads a text file that lists arguments; `-` is standard input.
pub fn read_listing(path: &str) -> io::Result<String> {
    let bytes = if path == "-" { read_standard_input()? } else { read(path.into())?.bytes };
    text::of_listing(bytes).map_err(io::Error::other)
}
