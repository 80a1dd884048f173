//! Writing a call's files: all of them or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use td_source::{Error, Result, text};
use tempfile::{NamedTempFile, TempPath};

use crate::files::to_path;
use crate::identity::{folder_of, link_target};

fn write_error(path: &str, error: io::Error) -> Error {
    Error::unplaced(format!(
        "cannot write {}: {error}",
        if path == "-" { "to standard output".into() } else { format!("`{path}`") }
    ))
}

/// A reader that has seen enough, such as `head`, is no failure.
fn stream(mut sink: impl Write, bytes: &[u8]) -> io::Result<()> {
    sink.write_all(bytes).and_then(|()| sink.flush()).or_else(|error| match error.kind() {
        ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })
}

/// Writes to a path that [`is_stream`].
pub fn write_stream(path: &str, content: &str) -> Result<()> {
    let bytes = text::to_bytes(content);
    let written = match path {
        "-" => stream(io::stdout().lock(), &bytes),
        _ => File::options().append(true).open(to_path(path)).and_then(|device| stream(device, &bytes)),
    };
    written.map_err(|error| write_error(path, error))
}

/// Whether `path` is standard output, a device or a pipe, which must be written to and not replaced.
pub fn is_stream(path: &str) -> bool {
    let names_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"]
        .iter()
        .any(|start| path.starts_with(start));
    path == "-"
        || names_descriptor
        || fs::metadata(to_path(path)).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn holds(path: &Path, bytes: &[u8]) -> io::Result<bool> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() != bytes.len() as u64 {
        return Ok(false);
    }
    let mut buffer = vec![0; 1 << 16];
    for expected in bytes.chunks(buffer.len()) {
        let found = &mut buffer[..expected.len()];
        file.read_exact(found)?;
        if found != expected {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A new file in the folder of `place`, which goes when it is dropped.
fn beside<T>(place: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    let made = tempfile::Builder::new().prefix(".tdforge-").make_in(folder_of(place), make);
    made.map_err(|error| match error.kind() {
        ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        // The error itself names the temporary file, which the user does not know.
        kind => kind.into(),
    })
}

struct Staged {
    /// As the user wrote it.
    path: String,
    place: PathBuf,
    content: TempPath,
    is_new: bool,
}

/// Writes the content beside its place. `None` if the file there is to stay.
fn stage(path: &str, content: &str, only_if_changed: bool) -> io::Result<Option<Staged>> {
    let (place, bytes) = (link_target(to_path(path))?, text::to_bytes(content));
    let existing = fs::metadata(&place).ok();
    if existing.as_ref().is_some_and(fs::Metadata::is_dir) || path.ends_with(std::path::is_separator) {
        return Err(io::Error::other("it names a folder"));
    }
    if only_if_changed && holds(&place, &bytes).unwrap_or(false) {
        return Ok(None);
    }
    // An ordinary new file, so that the umask decides its permissions.
    let mut file = beside(&place, |path| File::create_new(path))?;
    file.as_file_mut().write_all(&bytes)?;
    if let Some(existing) = &existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok(Some(Staged { path: path.into(), place, content: file.into_temp_path(), is_new: existing.is_none() }))
}

/// Files that replace their places together, or not at all.
#[derive(Default)]
pub struct Transaction(Vec<Staged>);

impl Transaction {
    pub fn add(&mut self, path: &str, content: &str, only_if_changed: bool) -> Result<()> {
        self.0.extend(stage(path, content, only_if_changed).map_err(|error| write_error(path, error))?);
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        let (count, mut replaced) = (self.0.len(), Vec::<(PathBuf, bool, Option<TempPath>)>::new());
        for Staged { path, place, content, is_new } in self.0 {
            // Renaming can fail too, so a second link keeps the old file until the last is in place.
            let may_be_undone = !is_new && replaced.len() + 1 < count;
            let old =
                may_be_undone.then(|| beside(&place, |link| fs::hard_link(&place, link)).ok()).flatten();
            if let Err(refusal) = content.persist(&place) {
                for (place, is_new, old) in replaced {
                    match old {
                        Some(old) => _ = old.persist(place),
                        None if is_new => _ = fs::remove_file(place),
                        None => {}
                    }
                }
                return Err(write_error(&path, refusal.error));
            }
            replaced.push((place, is_new, old.map(NamedTempFile::into_temp_path)));
        }
        Ok(())
    }
}
