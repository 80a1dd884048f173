//! Writing a call's files: all of them or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use source::{Error, Result, text};
use tempfile::TempPath;

use crate::command_line::usage_error;
use crate::files::to_path;
use crate::report::{Reporter, Status};

pub struct OutputFile<'a> {
    /// `-` is standard output.
    pub path: String,
    pub content: &'a str,
    pub only_if_changed: bool,
}

fn write_error(path: &str, error: io::Error) -> Error {
    usage_error(format!(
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

pub fn print(text: &str) -> Status {
    let file = OutputFile { path: "-".into(), content: text, only_if_changed: false };
    write_all(&[file]).map_or_else(|error| Reporter::default().fail(error), |()| Status::Succeeded)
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

/// Follows symbolic links, even to a file that does not exist yet.
fn link_target(mut path: PathBuf) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.parent().unwrap_or(Path::new("")).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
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

/// Writes the content beside its place. `None` if the file there is to stay.
fn stage(file: &OutputFile) -> io::Result<Option<(TempPath, PathBuf)>> {
    let (path, bytes) = (link_target(to_path(&file.path))?, text::to_bytes(file.content));
    let existing = fs::metadata(&path).ok();
    if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
        return Err(ErrorKind::IsADirectory.into());
    }
    if file.only_if_changed && holds(&path, &bytes).unwrap_or(false) {
        return Ok(None);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // An ordinary new file, so that the umask decides its permissions.
    let mut staged = tempfile::Builder::new()
        .prefix(".tdforge-")
        .make_in(folder, |path| File::create_new(path))
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => io::Error::other("its folder does not exist"),
            // The error itself names the temporary file, which the user does not know.
            kind => kind.into(),
        })?;
    staged.as_file_mut().write_all(&bytes)?;
    if let Some(existing) = existing {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    Ok(Some((staged.into_temp_path(), path)))
}

/// No file is replaced until every one has been written in full.
pub fn write_all(files: &[OutputFile]) -> Result<()> {
    let (streams, regular): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_stream(&file.path));
    let staged = regular.iter().map(|file| stage(file).map_err(|error| write_error(&file.path, error)));
    let staged = staged.collect::<Result<Vec<_>>>()?;
    for file in streams {
        let bytes = text::to_bytes(file.content);
        let written = match &*file.path {
            "-" => stream(io::stdout().lock(), &bytes),
            path => {
                File::options().append(true).open(to_path(path)).and_then(|device| stream(device, &bytes))
            }
        };
        written.map_err(|error| write_error(&file.path, error))?;
    }
    for (file, (temporary, path)) in
        regular.iter().zip(staged).filter_map(|(file, staged)| Some((file, staged?)))
    {
        temporary.persist(path).map_err(|error| write_error(&file.path, error.error))?;
    }
    Ok(())
}
