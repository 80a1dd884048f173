//! Writing a call's files: all of them or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use td_source::{Error, Result, text};
use tempfile::{NamedTempFile, TempPath};

use crate::cleanup;
use crate::files::{strict, to_path};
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
        "-" => strict(io::stdout()).and_then(|sink| stream(sink, &bytes)),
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

enum Content {
    /// In a file that will take the output's name.
    Beside(TempPath),
    /// For a file that must be written where it is.
    InMemory(Vec<u8>),
}

struct Staged {
    /// As the user wrote it.
    path: String,
    place: PathBuf,
    content: Content,
    is_new: bool,
}

/// Whether a new file in its place would part it from its other names, or from its owner.
#[cfg(unix)]
fn is_shared(file: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.nlink() > 1 || file.uid() != rustix::process::geteuid().as_raw()
}

#[cfg(not(unix))]
fn is_shared(_: &fs::Metadata) -> bool {
    false
}

/// Whether the folder forbids a new file or a rename, as it does for a file that is mounted there.
fn is_refusal_of_folder(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy
    )
}

fn write_beside(place: &Path, bytes: &[u8], existing: Option<&fs::Metadata>) -> io::Result<TempPath> {
    let mut file = cleanup::uninterrupted(|| {
        // An ordinary new file, so that the umask decides its permissions.
        beside(place, |path| File::create_new(path)).inspect(|file| cleanup::remove_if_cut_short(file.path()))
    })?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok(file.into_temp_path())
}

/// `None` if the file there is to stay.
fn stage(path: &str, content: &str, only_if_changed: bool) -> io::Result<Option<Staged>> {
    let (place, bytes) = (link_target(to_path(path))?, text::to_bytes(content));
    let existing = fs::metadata(&place).ok();
    if existing.as_ref().is_some_and(fs::Metadata::is_dir) || path.ends_with(std::path::is_separator) {
        return Err(io::Error::other("it names a folder"));
    }
    if only_if_changed && holds(&place, &bytes).unwrap_or(false) {
        return Ok(None);
    }
    let content = match &existing {
        None => Content::Beside(write_beside(&place, &bytes, None)?),
        Some(existing) => {
            // A rename would replace a read-only file too.
            File::options().write(true).open(&place)?;
            match (!is_shared(existing)).then(|| write_beside(&place, &bytes, Some(existing))) {
                Some(Ok(file)) => Content::Beside(file),
                Some(Err(error)) if !is_refusal_of_folder(&error) => return Err(error),
                _ => Content::InMemory(bytes.into_owned()),
            }
        }
    };
    Ok(Some(Staged { path: path.into(), place, content, is_new: existing.is_none() }))
}

/// What puts an output back as it was.
enum Undo {
    Remove,
    /// A second link to the old file.
    Rename(TempPath),
    Rewrite(Vec<u8>, SystemTime),
}

impl Undo {
    fn apply(self, place: &Path) {
        match self {
            Undo::Remove => _ = fs::remove_file(place),
            Undo::Rename(old) => _ = old.persist(place),
            Undo::Rewrite(bytes, modified) => {
                // If a limit stopped the new content, it stops the old at the same place.
                let _ = overwrite(place, &bytes);
                let _ = File::options().write(true).open(place).and_then(|file| file.set_modified(modified));
            }
        }
    }
}

/// It cuts the file last, so that the old content still has its room if the disk is full.
fn overwrite(place: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(place)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

/// The outputs that have changed so far.
type Changes = Vec<(PathBuf, Undo)>;

impl Staged {
    fn put_in_place(self, is_last: bool, changes: &mut Changes) -> io::Result<()> {
        let Staged { place, content, is_new, .. } = self;
        let bytes = match content {
            Content::InMemory(bytes) => bytes,
            Content::Beside(file) => {
                let link = || beside(&place, |link| fs::hard_link(&place, link)).ok();
                let undo = match (is_last, is_new) {
                    (true, _) => None,
                    (false, true) => Some(Undo::Remove),
                    (false, false) => link().map(|old| Undo::Rename(old.into_temp_path())),
                };
                match file.persist(&place) {
                    Ok(()) => {
                        changes.extend(undo.map(|undo| (place, undo)));
                        return Ok(());
                    }
                    Err(refusal) if !is_new && is_refusal_of_folder(&refusal.error) => {
                        fs::read(refusal.path)?
                    }
                    Err(refusal) => return Err(refusal.error),
                }
            }
        };
        if let (Ok(old), Ok(modified)) =
            (fs::read(&place), fs::metadata(&place).and_then(|its| its.modified()))
        {
            changes.push((place.clone(), Undo::Rewrite(old, modified)));
        }
        overwrite(&place, &bytes)
    }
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
        let count = self.0.len();
        cleanup::uninterrupted(|| {
            let mut changes = Changes::new();
            for (index, staged) in self.0.into_iter().enumerate() {
                let path = staged.path.clone();
                if let Err(error) = staged.put_in_place(index + 1 == count, &mut changes) {
                    changes.into_iter().for_each(|(place, undo)| undo.apply(&place));
                    return Err(write_error(&path, error));
                }
            }
            Ok(())
        })
    }
}
