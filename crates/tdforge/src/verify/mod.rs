//! `tdforge verify`: runs a build's calls with tdforge and with a reference, and compares the outputs.

mod calls;
mod fork;
mod ninja;
mod sides;

use std::fs;
use std::io;
use std::num::NonZero;
use std::path::PathBuf;

use driver::files::to_path;
use driver::threads::Threads;
use indexmap::IndexMap;
use rayon::prelude::*;
use td_source::{Error, Result};

use crate::fork::FALLBACK_VARIABLE;
use crate::report::Status;
use calls::BuildCall;
use fork::Standing;
use ninja::Build;
use sides::{Cost, Run, SIDES, compare, run_side};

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
    /// Record the changed actions whose calls are equivalent, so that tdforge runs them. The reference must be built
    /// from this tree
    #[arg(long)]
    accept: bool,
    /// With --accept: also those whose calls are corrected, once you have read their differences
    #[arg(long, requires = "accept")]
    accept_corrected: bool,
    /// How many calls to run at once [default: one for each core]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    threads: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Equivalent,
    Corrected,
    /// They differ, but the build leaves the call to the fork's own tool.
    Forks,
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

/// The report, and each call's verdict. `has_own_tool` is whether the build has a tool for what tdforge refuses.
fn verify(
    calls: &[&BuildCall],
    standings: &[Standing],
    has_own_tool: bool,
    tools: [PathBuf; 2],
) -> io::Result<(String, Vec<Verdict>)> {
    let scratch = tempfile::Builder::new().prefix("tdforge-verify-").tempdir()?;
    let progress = crate::batch::progress_bar(calls.len() * 2);
    let run_both = |(number, call): (usize, &&BuildCall)| {
        progress.set_message(format!("running {}", call.name));
        let side = |side: usize| {
            let run = run_side(
                &tools[side],
                side == 1,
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
    let check = |((call, runs), standing): ((&&BuildCall, &[Run; 2]), &Standing)| {
        progress.set_message(format!("comparing {}", call.name));
        let (mut verdict, mut lines) = judge(compare(call, runs)?, &runs[1]);
        if let (Verdict::Different, Some(refusal)) = (verdict, &standing.refusal) {
            if has_own_tool && runs[0].failure.is_none() {
                verdict = Verdict::Forks;
            }
            if runs[1].failure.is_none() {
                lines += &format!("  {refusal}\n");
            }
        }
        if verdict == Verdict::Equivalent {
            runs.iter().try_for_each(|run| fs::remove_dir_all(&run.folder))?;
        }
        progress.inc(1);
        Ok((verdict, lines))
    };
    let reports: Vec<(Verdict, String)> =
        calls.par_iter().zip(&runs).zip(standings).map(check).collect::<io::Result<_>>()?;
    progress.finish_and_clear();

    let (mut text, mut totals) = (String::new(), [Cost::default(); 2]);
    for ((BuildCall { name, .. }, runs), (verdict, report)) in calls.iter().zip(&runs).zip(&reports) {
        let verdict = match verdict {
            Verdict::Equivalent => "equivalent",
            Verdict::Corrected => "corrected ",
            Verdict::Forks => "fork's    ",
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
    if count(Verdict::Forks) > 0 {
        text += &format!("{} left to the fork's own tool.\n", count(Verdict::Forks));
    }
    if equivalent < calls.len() {
        text += &format!("The outputs that are not equivalent are kept in {}\n", scratch.keep().display());
    }
    let ratio = |of: fn(Cost) -> f64| of(totals[0]) / of(totals[1]).max(f64::MIN_POSITIVE);
    let (time, memory) = (ratio(|cost| cost.cpu_seconds), ratio(|cost| cost.peak_bytes as f64));
    text += &format!(
        "The reference took {time:.1}x the CPU time of tdforge, and {memory:.1}x the peak memory.\n"
    );
    Ok((text, reports.iter().map(|(verdict, _)| *verdict).collect()))
}

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    let fail = |error: io::Error| Error::unplaced(error.to_string());
    let build = Build::open(&std::path::absolute(to_path(&arguments.build_dir)).map_err(fail)?)?;
    let calls::Calls { found, mut skipped } = calls::find(&build)?;
    let selects =
        |text: &String| arguments.filter.is_empty() || arguments.filter.iter().any(|its| text.contains(its));
    let is_wanted = |call: &&BuildCall| {
        call.arguments.iter().filter(|word| word.contains("-gen-")).chain([&call.name]).any(selects)
    };
    let (calls, left_out): (Vec<_>, Vec<_>) = found.iter().partition(is_wanted);
    // Any call may be the one that shows a change to matter.
    skipped.retain(|(command, _)| arguments.accept || selects(command));
    let mut text: String =
        skipped.iter().map(|(command, why)| format!("SKIPPED     {command}\n  {why}\n")).collect();
    if calls.is_empty() && skipped.is_empty() {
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
    let standings = fork::standings(&[&calls[..], if arguments.accept { &left_out } else { &[] }].concat())?;
    if arguments.accept {
        fork::refuse_stale(&reference, &build.folder, &standings)?;
    }
    let has_own_tool = build.setting("TDFORGE_EXECUTABLE").is_some()
        || std::env::var_os(FALLBACK_VARIABLE).is_some_and(|path| !path.is_empty());
    let _allowance = threads.start_pool(arguments.threads);
    let tools = [reference, std::env::current_exe().map_err(fail)?];
    let (report, verdicts) = verify(&calls, &standings, has_own_tool, tools).map_err(fail)?;
    text += &report;

    let verdict_of =
        |(at, standing): (usize, _)| Some((Option::as_ref(standing)?, verdicts.get(at).copied()));
    let evidence: Vec<_> =
        standings.iter().map(|standing| &standing.changed).enumerate().filter_map(verdict_of).collect();
    let is_acceptable = |(standing, verdict): (&Standing, &Verdict)| {
        standing.refusal.is_some() && matches!(verdict, Verdict::Equivalent | Verdict::Corrected)
    };
    let waiting = standings.iter().zip(&verdicts).filter(|call| is_acceptable(*call)).count();
    let mut accepted = Ok(String::new());
    if !skipped.is_empty() {
        let so = if arguments.accept { ", so nothing is accepted" } else { "" };
        text += &format!("{} skipped: such a call is not checked{so}.\n", skipped.len());
    } else if arguments.accept {
        accepted = fork::accept(&evidence, arguments.accept_corrected);
    } else if waiting > 0 {
        text += &format!(
            "tdforge refuses {waiting} of the calls that agree, as the tree has changed; see `--accept`.\n"
        );
    }
    let has_failed = !skipped.is_empty() || verdicts.contains(&Verdict::Different);
    let status = crate::report::print(&(text + accepted.as_deref().unwrap_or_default()));
    accepted.map(|_| if has_failed { Status::Failed } else { status })
}
