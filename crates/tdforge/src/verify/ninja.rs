//! Asking Ninja for the commands of a build.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use driver::files::{from_os, read_listing, to_path};
use td_source::{Error, Result, text};

/// A folder that is configured for Ninja.
pub struct Build {
    pub folder: PathBuf,
    cmake_cache: String,
}

impl Build {
    pub fn open(folder: &Path) -> Result<Build> {
        if !folder.join("build.ninja").is_file() {
            let folder = folder.display();
            return Err(Error::unplaced(format!(
                "`{folder}` has no `build.ninja`; configure it with `-G Ninja`"
            )));
        }
        let cmake_cache =
            read_listing(&from_os(folder.join("CMakeCache.txt").as_os_str())).unwrap_or_default();
        Ok(Build { folder: folder.into(), cmake_cache })
    }

    /// A variable of CMake's cache.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let typed = self.cmake_cache.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        typed.split_once('=').map(|(_, value)| value).filter(|value| !value.is_empty())
    }

    /// Runs one of Ninja's tools, none of which builds or writes anything. Its lines are taken one at a time, since
    /// this process's peak memory would count towards that of each call.
    fn ask(&self, arguments: &[&str], mut take: impl FnMut(&str)) -> Result<()> {
        let program =
            self.setting("CMAKE_MAKE_PROGRAM").filter(|path| to_path(path).is_file()).unwrap_or("ninja");
        let failed = |why: &dyn std::fmt::Display| {
            Error::unplaced(format!(
                "cannot ask `{program}` for the commands in `{}`: {why}",
                self.folder.display()
            ))
        };
        let mut run = || {
            let mut errors = tempfile::tempfile()?;
            let mut command = Command::new(to_path(program));
            command.arg("-t").args(arguments.iter().map(|word| to_path(word))).current_dir(&self.folder);
            let mut ninja =
                command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?;
            for line in ninja.stdout.take().into_iter().flat_map(|lines| BufReader::new(lines).split(b'\n')) {
                take(text::from_bytes(&line?).trim_end_matches('\r'));
            }
            let (status, mut said) = (ninja.wait()?, Vec::new());
            std::io::Seek::rewind(&mut errors)
                .and_then(|()| errors.read_to_end(&mut said))
                .map(|_| (status, said))
        };
        match run().map_err(|error| failed(&error))? {
            (status, _) if status.success() => Ok(()),
            (status, said) => Err(failed(&format!("{status}: {}", String::from_utf8_lossy(&said).trim()))),
        }
    }

    /// Gives `take` every command, also those that `all` does not need, and some of them twice.
    pub fn commands(&self, mut take: impl FnMut(&str)) -> Result<()> {
        const COMMAND_LINE_BYTES: usize = if cfg!(windows) { 30_000 } else { 100_000 };
        let mut groups: Vec<(usize, Vec<String>)> = Vec::new();
        self.ask(&["targets", "depth", "1"], |line| {
            let root = line.rsplit_once(": ").map_or(line, |(root, _)| root);
            let (bytes, mut roots) =
                groups.pop_if(|(bytes, _)| *bytes < COMMAND_LINE_BYTES).unwrap_or_default();
            // Ninja drops the `./`, which keeps a name that starts with a dash from being a flag.
            roots.push(if root.starts_with('-') { format!("./{root}") } else { root.into() });
            groups.push((bytes + root.len() + 3, roots));
        })?;
        groups.iter().try_for_each(|(_, roots)| {
            let arguments: Vec<&str> =
                std::iter::once("commands").chain(roots.iter().map(String::as_str)).collect();
            self.ask(&arguments, &mut take)
        })
    }
}
