//! The files of a git revision, read through the user's `git`. Nothing in the repository changes.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use td_source::{Error, Result, text};

use crate::Overlay;
use crate::files::{from_os, to_path};

pub struct Revision {
    top: PathBuf,
    tree: String,
    reader: Mutex<(Child, BufReader<ChildStdout>)>,
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A hook inherits these as paths from the top of the working tree, which `-C` would break.
    command.arg("-C").arg(folder).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").stdin(Stdio::null());
    command
}

fn cannot_run(error: io::Error) -> Error {
    Error::unplaced(format!("cannot run `git`: {error}"))
}

/// The line that git prints, or else its complaint.
fn ask(folder: &Path, arguments: &[&str]) -> Result<std::result::Result<String, String>> {
    let output = git(folder).args(arguments).output().map_err(cannot_run)?;
    let line = |bytes| text::from_bytes(bytes).lines().next().unwrap_or_default().to_owned();
    Ok(if output.status.success() { Ok(line(&output.stdout)) } else { Err(line(&output.stderr)) })
}

/// With the links of its folders resolved, as far as those still exist.
fn place_of(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolved = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    Ok(path.ancestors().skip(1).find_map(resolved).unwrap_or(path.clone()))
}

impl Revision {
    /// The revision `name` of the repository that holds `file`.
    pub fn open(name: &str, file: &str) -> Result<Self> {
        let place = place_of(&to_path(file)).unwrap_or_default();
        let folder = place.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let top = ask(folder, &["rev-parse", "--show-toplevel"])?
            .map_err(|why| Error::unplaced(format!("`{file}` is not in a git working tree: {why}")))?;
        let top = to_path(&top).canonicalize().unwrap_or(to_path(&top));
        let tree = ask(&top, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{tree}}")])?
            .map_err(|_| {
                Error::unplaced(format!("the repository `{}` has no revision `{name}`", top.display()))
            })?;
        let mut child = git(&top)
            .args(["cat-file", "--batch", "--follow-symlinks"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(cannot_run)?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Revision { top, tree, reader: Mutex::new((child, output)) })
    }

    /// The kind of object at a path from the top, and its content.
    fn object(&self, path: &Path) -> io::Result<Option<(String, Vec<u8>)>> {
        let name = path.iter().map(from_os).collect::<Vec<_>>().join("/");
        if name.contains(['\n', '\r']) || name.starts_with("../") {
            return Ok(None);
        }
        let (child, output) = &mut *self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let request = format!("{}:{name}\n", self.tree);
        child.stdin.as_mut().expect("it is piped").write_all(&text::to_bytes(&request))?;
        let mut header = Vec::new();
        if output.read_until(b'\n', &mut header)? == 0 {
            return Err(io::Error::other("`git cat-file` has ended"));
        }
        let header = text::from_bytes(&header);
        let mut words = header.trim_end().rsplit(' ');
        let (Some(Ok(size)), Some(kind)) = (words.next().map(str::parse::<usize>), words.next()) else {
            return Ok(None);
        };
        let mut bytes = vec![0; size + 1];
        output.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some((kind.into(), bytes)))
    }

    /// Whether git keeps no versions of the file: it is ignored, as a build's are, or is in another repository.
    fn is_foreign(&self, inner: &Path) -> bool {
        let is_nested =
            |folder: &Path| folder != Path::new("") && self.top.join(folder).join(".git").exists();
        let is_ignored = || {
            let output = git(&self.top).args(["check-ignore", "-q", "--"]).arg(inner).output();
            output.is_ok_and(|output| output.status.success())
        };
        self.top.join(inner).is_file() && (inner.ancestors().any(is_nested) || is_ignored())
    }

    /// The content that the file had, or `NotFound`. `None` if it is not the repository's.
    pub fn read(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        let place = place_of(&to_path(path))?;
        let Ok(inner) = place.strip_prefix(&self.top) else { return Ok(None) };
        match self.object(inner)? {
            Some((kind, bytes)) if kind == "blob" => Ok(Some(bytes)),
            // A link that leads out of the repository.
            Some((kind, _)) if kind == "symlink" => Ok(None),
            _ if self.is_foreign(inner) => Ok(None),
            _ => Err(io::Error::new(ErrorKind::NotFound, "that revision has no such file")),
        }
    }

    pub fn into_overlay(self) -> Overlay {
        Arc::new(move |path| self.read(path))
    }
}

impl Drop for Revision {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.reader.get_mut().unwrap_or_else(PoisonError::into_inner).0.wait();
    }
}
