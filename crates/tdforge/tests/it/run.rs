//! Running the binary on files in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run {
            status: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Run {
    /// Standard output of a run that must succeed.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    /// Standard error of a run that must fail, with the folder of the examples left out.
    #[track_caller]
    pub fn errors(self) -> String {
        assert_eq!((self.status, &*self.stdout), (1, ""), "{}", self.stderr);
        self.stderr.replace(&format!("{}{}", examples().display(), std::path::MAIN_SEPARATOR), "")
    }
}

pub fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("examples")
}

/// Whether a program that a test needs is installed. If not, it says that the test is skipped.
#[cfg(unix)]
pub fn has_program(name: &str) -> bool {
    use std::io::Write;

    let is_installed = Command::new(name).arg("--version").output().is_ok();
    if !is_installed {
        // The harness would hide an `eprintln!`.
        _ = writeln!(std::io::stderr(), "skipped a test: {name} is not installed");
    }
    is_installed
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    /// A folder that holds `test.td`.
    pub fn with(description: impl AsRef<[u8]>) -> Folder {
        let folder = Folder::new();
        folder.write("test.td", description);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Through a shell of its own: a file that this process holds open, as another test forks, cannot be run.
    #[cfg(unix)]
    pub fn write_script(&self, name: &str, commands: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        assert!(
            Command::new("sh")
                .args(["-c", write])
                .arg(self.path(name))
                .arg(commands)
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// tdforge in this folder, with shell-quoted arguments.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tdforge"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path()).env_remove("TDFORGE_CACHE");
        command.env_remove("TDFORGE_LLVM").env_remove("TDFORGE_FALLBACK").env_remove("TDFORGE_ACCEPTED");
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }
}

/// Runs tdforge on `description`, saved as `test.td`, with the examples on the include path.
pub fn run(arguments: &str, description: &str) -> Run {
    Folder::with(description)
        .command(arguments)
        .arg("-I")
        .arg(examples())
        .arg("test.td")
        .output()
        .unwrap()
        .into()
}
