//! A lock file that exists only while it is held. The system frees it if its holder is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

pub struct Lock {
    path: PathBuf,
    _held: Handle,
}

/// Another user's file may be open for reading only, which is enough to lock it.
fn open(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path).or_else(|_| File::open(path))
}

impl Lock {
    pub fn take(path: PathBuf) -> io::Result<Lock> {
        loop {
            let file = open(&path)?;
            file.lock()?;
            if let Some(lock) = Lock::of(file, &path)? {
                return Ok(lock);
            }
        }
    }

    /// Removes the file if its holder is gone.
    pub fn sweep(path: &Path) {
        let _ = File::open(path).map(|file| file.try_lock().map(|()| Lock::of(file, path)));
    }

    /// `None` if the file was removed before it was locked.
    fn of(locked: File, path: &Path) -> io::Result<Option<Lock>> {
        let held = Handle::from_file(locked)?;
        match Handle::from_path(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            named => Ok((named? == held).then(|| Lock { path: path.into(), _held: held })),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
