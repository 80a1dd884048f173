//! `tdforge verify`: runs a build's calls with tdforge and with a reference, and compares the outputs.

mod ninja;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use driver::files::to_path;
use driver::threads::Threads;
use indexmap::IndexMap;
use rayon::prelude::*;
use td_source::{Error, Result};
use tools::equivalence;
use wait4::Wait4;

use crate::report::Status;
use ninja::BuildCall;

#[derive(clap::Args)]
pub struct Arguments {
    /// An LLVM build, configured for Ninja. It need not be built, and nothing is written into it
    build_dir: String,
    /// The llvm-tblgen to compare with
    #[arg(long, value_name = "PATH")]
    reference: String,
    /// Only the calls whose output or action contains this; repeatable
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// How many calls to run at once [default: one for each core]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    threads: Option<NonZero<usize>>,
}

const SIDES: [&str; 2] = ["reference", "tdforge"];
const FLAGS: [&[&str]; 2] = [&[], &["-list-corrections"]];

#[derive(Clone, Copy, Default)]
struct Cost {
    cpu_seconds: f64,
    peak_bytes: u64,
}

struct Run {
    cost: Cost,
    /// What it said, if it failed.
    failure: Option<String>,
    /// Each correction that it listed: the name and the place.
    corrections: Vec<(String, String)>,
    /// Holds what it wrote.
    folder: PathBuf,
}

fn run_side(tool: &Path, flags: &[&str], call: &BuildCall, folder: PathBuf) -> io::Result<Run> {
    fs::create_dir_all(&folder)?;
    let log = folder.with_extension("log");
    let mut command = Command::new(tool);
    // `LLVM_TABLEGEN_FLAGS` may hold this flag of ours.
    let is_known =
        |argument: &&String| !flags.is_empty() || !argument.trim_start_matches('-').starts_with("llvm=");
    command
        .args(flags)
        .args(call.arguments.iter().filter(is_known).map(|argument| to_path(argument)))
        .current_dir(&call.folder);
    command
        .arg("-o")
        .arg(folder.join(to_path(&call.output).file_name().unwrap_or_default()))
        .env_remove("TDFORGE_CACHE");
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
fn compare(call: &BuildCall, runs: &[Run; 2]) -> io::Result<String> {
    let failures = SIDES
        .iter()
        .zip(runs)
        .filter_map(|(side, run)| Some(format!("  {side} failed, {}\n", run.failure.as_ref()?)));
    let mut report: String = failures.collect();
    if !report.is_empty() {
        return Ok(report);
    }
    let action = crate::actions::ACTIONS
        .iter()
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

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Equivalent,
    Corrected,
    Different,
}

/// The verdict and its lines, given what [`compare`] found.
fn judge(difference: String, ours: &Run) -> (Verdict, String) {
    const PLACES_SHOWN: usize = 3;
    if difference.is_empty() {
        return (Verdict::Equivalent, difference);
    }
    if ours.failure.is_some() || ours.corrections.is_empty() {
        return (Verdict::Different, difference);
    }
    let mut by_name = IndexMap::<&str, Vec<&str>>::new();
    ours.corrections.iter().for_each(|(name, place)| by_name.entry(name).or_default().push(place));
    let mut lines = String::new();
    for (name, places) in by_name {
        lines.extend(places.iter().take(PLACES_SHOWN).map(|place| format!("  {name}: {place}\n")));
        if places.len() > PLACES_SHOWN {
            lines += &format!("  {name}: {} more places\n", places.len() - PLACES_SHOWN);
        }
    }
    (Verdict::Corrected, lines)
}

fn costs(costs: [Cost; 2]) -> String {
    let show = |side: usize| {
        format!("{} {:7.2} s {:5} MB", SIDES[side], costs[side].cpu_seconds, costs[side].peak_bytes >> 20)
    };
    format!("{}  {}", show(0), show(1))
}

fn verify(calls: &[(String, BuildCall)], tools: [PathBuf; 2]) -> io::Result<(String, Status)> {
    let scratch = tempfile::Builder::new().prefix("tdforge-verify-").tempdir()?;
    let progress = crate::batch::progress_bar(calls.len() * 2);
    let run_both = |(number, (name, call)): (usize, &(String, BuildCall))| {
        progress.set_message(format!("running {name}"));
        let side = |side: usize| {
            let run = run_side(
                &tools[side],
                FLAGS[side],
                call,
                scratch.path().join(number.to_string()).join(SIDES[side]),
            );
            run.map_err(|error| io::Error::other(format!("cannot run `{}`: {error}", tools[side].display())))
        };
        Ok([side(0)?, side(1).inspect(|_| progress.inc(1))?])
    };
    // Comparing waits until all have run, since a child starts with this process's peak memory as its own.
    let runs: Vec<[Run; 2]> =
        calls.par_iter().enumerate().with_max_len(1).map(run_both).collect::<io::Result<_>>()?;
    let check = |((name, call), runs): (&(String, BuildCall), &[Run; 2])| {
        progress.set_message(format!("comparing {name}"));
        let (verdict, lines) = judge(compare(call, runs)?, &runs[1]);
        if verdict == Verdict::Equivalent {
            runs.iter().try_for_each(|run| fs::remove_dir_all(&run.folder))?;
        }
        progress.inc(1);
        Ok((verdict, lines))
    };
    let reports: Vec<(Verdict, String)> =
        calls.par_iter().zip(&runs).map(check).collect::<io::Result<_>>()?;
    progress.finish_and_clear();

    let (mut text, mut totals) = (String::new(), [Cost::default(); 2]);
    for (((name, _), runs), (verdict, report)) in calls.iter().zip(&runs).zip(&reports) {
        let verdict = match verdict {
            Verdict::Equivalent => "equivalent",
            Verdict::Corrected => "corrected ",
            Verdict::Different => "DIFFERENT ",
        };
        text += &format!("{verdict}  {}  {name}\n{report}", costs([runs[0].cost, runs[1].cost]));
        for (total, run) in totals.iter_mut().zip(runs) {
            total.cpu_seconds += run.cost.cpu_seconds;
            total.peak_bytes = total.peak_bytes.max(run.cost.peak_bytes);
        }
    }
    let count = |wanted| reports.iter().filter(|(verdict, _)| *verdict == wanted).count();
    let (equivalent, corrected) = (count(Verdict::Equivalent), count(Verdict::Corrected));
    text += &format!("\n{:10}  {}  CPU time and peak memory\n", "in all", costs(totals));
    text += &format!("{equivalent} of {} calls are equivalent.\n", calls.len());
    if corrected > 0 {
        text += &format!(
            "{corrected} corrected: the reference is wrong there, as docs/differences.md explains.\n"
        );
    }
    if equivalent < calls.len() {
        text += &format!("The outputs that are not equivalent are kept in {}\n", scratch.keep().display());
    }
    let ratio = |of: fn(Cost) -> f64| of(totals[0]) / of(totals[1]).max(f64::MIN_POSITIVE);
    let (time, memory) = (ratio(|cost| cost.cpu_seconds), ratio(|cost| cost.peak_bytes as f64));
    text += &format!(
        "The reference took {time:.1}x the CPU time of tdforge, and {memory:.1}x the peak memory.\n"
    );
    Ok((text, if count(Verdict::Different) == 0 { Status::Succeeded } else { Status::Failed }))
}

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    let fail = |error: io::Error| Error::unplaced(error.to_string());
    let build = std::path::absolute(to_path(&arguments.build_dir)).map_err(fail)?;
    let named = ninja::calls(&build)?.into_iter().map(|call| {
        let output = call.folder.join(to_path(&call.output));
        (output.strip_prefix(&build).unwrap_or(&output).display().to_string(), call)
    });
    let is_wanted = |(name, call): &(String, BuildCall)| {
        let mut texts = call.arguments.iter().filter(|word| word.contains("-gen-")).chain([name]);
        arguments.filter.is_empty()
            || texts.any(|text| arguments.filter.iter().any(|filter| text.contains(filter)))
    };
    let mut calls: Vec<_> = named.filter(is_wanted).collect();
    calls.sort_by(|a, b| a.0.cmp(&b.0));
    if calls.is_empty() {
        let which = if arguments.filter.is_empty() { "" } else { " that the filter selects" };
        return Err(Error::unplaced(format!(
            "the build in `{}` has no llvm-tblgen call{which}",
            arguments.build_dir
        )));
    }
    // Each call runs in its own folder, but a bare name is for the search path.
    let mut reference = to_path(&arguments.reference);
    if reference.components().count() > 1 {
        reference = std::path::absolute(reference).map_err(fail)?;
    }
    let _allowance = threads.start_pool(arguments.threads);
    let (text, status) = verify(&calls, [reference, std::env::current_exe().map_err(fail)?]).map_err(fail)?;
    Ok(crate::report::print(&text).max(status))
}
