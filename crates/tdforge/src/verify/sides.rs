//! Running one call with each tool, and comparing what they wrote.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use driver::files::to_path;
use tools::equivalence;
use wait4::Wait4;

use super::calls::BuildCall;
use crate::fork::{FALLBACK_VARIABLE, VERIFYING};

pub const SIDES: [&str; 2] = ["reference", "tdforge"];

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

pub struct Run {
    pub cost: Cost,
    /// What it said, if it failed.
    pub failure: Option<String>,
    /// Each correction that it listed: the name and the place.
    pub corrections: Vec<(String, String)>,
    /// Holds what it wrote.
    pub folder: PathBuf,
}

pub fn run_side(tool: &Path, is_tdforge: bool, call: &BuildCall, folder: PathBuf) -> io::Result<Run> {
    fs::create_dir_all(&folder)?;
    let log = folder.with_extension("log");
    let mut command = Command::new(tool);
    command.envs(call.environment.iter().map(|(name, value)| (name, to_path(value))));
    // The tables must be tdforge's own, even where a build would not use them.
    command.env_remove(FALLBACK_VARIABLE).env_remove(VERIFYING);
    if is_tdforge {
        command.arg("-list-corrections").env(VERIFYING, "1");
    }
    // `LLVM_TABLEGEN_FLAGS` may hold this flag of ours.
    let is_known = |argument: &&String| is_tdforge || !argument.trim_start_matches('-').starts_with("llvm=");
    command
        .args(call.arguments.iter().filter(is_known).map(|argument| to_path(argument)))
        .current_dir(&call.folder);
    command
        .arg("-o")
        .arg(folder.join(to_path(&call.output).file_name().unwrap_or_default()))
        .env("TDFORGE_CACHE", "");
    let ended =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?.wait4()?;
    let cost = Cost {
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_bytes: ended.rusage.maxrss,
    };
    let said = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    let first_error =
        said.lines().find(|line| line.contains("error")).or(said.lines().next()).unwrap_or_default();
    let listed = said.lines().filter_map(|line| line.rsplit_once(": correction: "));
    Ok(Run {
        cost,
        corrections: listed.map(|(place, name)| (name.into(), place.into())).collect(),
        failure: (!ended.status.success()).then(|| format!("{}: {first_error}", ended.status)),
        folder,
    })
}

fn excerpt(side: &str, path: &Path, text: &[u8], line: usize) -> String {
    const SHOWN: usize = 200;
    let content =
        String::from_utf8_lossy(text.split(|byte| *byte == b'\n').nth(line - 1).unwrap_or_default());
    format!(
        "  {side}: {}:{line}\n    {}\n",
        path.display(),
        content.trim().chars().take(SHOWN).collect::<String>()
    )
}

/// What is wrong, or nothing if the outputs are equivalent.
pub fn compare(call: &BuildCall, runs: &[Run; 2]) -> io::Result<String> {
    let failures = SIDES
        .iter()
        .zip(runs)
        .filter_map(|(side, run)| Some(format!("  {side} failed, {}\n", run.failure.as_ref()?)));
    let mut report: String = failures.collect();
    if !report.is_empty() {
        return Ok(report);
    }
    let action = crate::actions::all()
        .find(|action| call.arguments.iter().any(|word| word.trim_start_matches('-') == action.flag));
    let is_cpp = action.is_some_and(|action| action.writes_cpp);
    let mut names = BTreeSet::new();
    for run in runs {
        names.extend(fs::read_dir(&run.folder)?.flatten().map(|entry| entry.file_name()));
    }
    for name in names {
        let paths = [0, 1].map(|side| runs[side].folder.join(&name));
        if let Some(side) = paths.iter().position(|path| !path.exists()) {
            report += &format!("  {} did not write {}\n", SIDES[side], name.display());
            continue;
        }
        let texts = [fs::read(&paths[0])?, fs::read(&paths[1])?];
        if let Some(lines) = equivalence::first_difference([&texts[0], &texts[1]], is_cpp) {
            report.extend([0, 1].map(|side| excerpt(SIDES[side], &paths[side], &texts[side], lines[side])));
        }
    }
    Ok(report)
}
