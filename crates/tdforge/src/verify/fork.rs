//! What a fork's changes mean for the verdicts, and `--accept`, which records the harmless ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use driver::Lookups;
use driver::files::{from_os, to_path};
use driver::output::Transaction;
use driver::tree::acceptance::{self, Acceptances, State};
use driver::tree::{self, Changes};
use td_source::{Error, Result};

use super::Verdict;
use super::calls::BuildCall;
use crate::command_line::{self, Call, Request};

/// A call whose action is compiled from changed files.
pub struct Changed {
    changes: Changes,
    description: String,
    /// Taken before the tools run, so that an edit in the meantime is not accepted.
    state: State,
}

#[derive(Default)]
pub struct Standing {
    /// Why tdforge would refuse the call in a build.
    pub refusal: Option<String>,
    pub changed: Option<Changed>,
}

/// The call, with paths that hold in any folder.
fn parse(call: &BuildCall) -> Option<Call> {
    let absolute = |path: &str| from_os(call.folder.join(to_path(path)).as_os_str());
    let argument =
        |word: &String| word.strip_prefix('@').map_or(word.clone(), |path| format!("@{}", absolute(path)));
    let arguments = call.arguments.iter().map(argument).collect();
    let Request::Call(mut parsed) = command_line::parse(arguments, Vec::new).ok()? else { return None };
    let description = &mut parsed.description;
    description
        .include_path
        .iter_mut()
        .chain([&mut description.input])
        .for_each(|path| *path = absolute(path));
    let variable = call.environment.iter().rfind(|(name, _)| name == "TDFORGE_LLVM");
    description.llvm = description.llvm.or_else(|| variable?.1.parse().ok());
    Some(*parsed)
}

pub fn standings(calls: &[&BuildCall]) -> Result<Vec<Standing>> {
    let mut states = BTreeMap::<_, State>::new();
    let standing = |call: &&BuildCall| {
        let Some(call) = parse(call) else { return Ok(Standing::default()) };
        let (description, lookups) = (&call.description, Lookups::new(&call.description.include_path, None));
        let first_message = |error: Error| Some(error.into_diagnostics().into_iter().next()?.message);
        let refusal = crate::fork::admit(&call, &lookups).err().and_then(first_message);
        let inspection =
            tree::inspect(description, call.action.flag, &lookups).ok().filter(|_| call.unknown.is_none());
        let Some(changes) = inspection.and_then(|inspection| inspection.changes) else {
            return Ok(Standing { refusal, changed: None });
        };
        let key = (changes.tree.clone(), changes.release, call.action.flag);
        let state = states.get(&key).cloned().map_or_else(|| State::of(&changes, &lookups), Ok)?;
        states.insert(key, state.clone());
        let description = acceptance::description_name(&description.input);
        Ok(Standing { refusal, changed: Some(Changed { changes, description, state }) })
    };
    calls.iter().map(standing).collect()
}

/// The build's own tool proves nothing about an edit that it was not built from.
pub fn refuse_stale(reference: &Path, build: &Path, standings: &[Standing]) -> Result<()> {
    let modified = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
    let is_the_builds = reference.canonicalize().ok().zip(build.canonicalize().ok());
    let is_the_builds = is_the_builds.is_some_and(|(reference, build)| reference.starts_with(build));
    let Some(built) = modified(reference).filter(|_| is_the_builds) else { return Ok(()) };
    let changed = standings.iter().filter_map(|standing| standing.changed.as_ref());
    let sources = changed.flat_map(|changed| changed.state.sources(&changed.changes.tree));
    match sources.into_iter().find(|place| modified(&to_path(place)) > Some(built)) {
        Some(place) => Err(Error::unplaced(format!(
            "`{}` is older than `{place}`; build it again before accepting anything",
            reference.display()
        ))),
        None => Ok(()),
    }
}

/// A call of a changed action, and its verdict unless the filter left it out.
pub type Evidence<'a> = (&'a Changed, Option<Verdict>);

/// Records one action, and says what became of it.
fn record(file: &mut Acceptances, action: &str, calls: &[Evidence], with_corrected: bool) -> String {
    let with = |wanted: &[Option<Verdict>]| -> BTreeSet<String> {
        let selected = calls.iter().filter(|(_, verdict)| wanted.contains(verdict));
        selected.map(|(changed, _)| changed.description.clone()).collect()
    };
    let list =
        |descriptions: &BTreeSet<String>| Vec::from_iter(descriptions.iter().map(String::as_str)).join(", ");
    let different = with(&[Some(Verdict::Different), Some(Verdict::Forks)]);
    if !different.is_empty() {
        file.withdraw(action);
        return format!("not accepted  -{action}: it differs for {}\n", list(&different));
    }
    let corrected = if with_corrected { BTreeSet::new() } else { with(&[Some(Verdict::Corrected)]) };
    let run = &with(&[Some(Verdict::Equivalent), Some(Verdict::Corrected)]) - &corrected;
    let partly_run = &run & &with(&[None]);
    let accepted = &run - &partly_run;
    let mut text = String::new();
    for (verdict, descriptions, reason) in [
        ("accepted", &accepted, ""),
        ("not accepted", &partly_run, ": the filter left out some of its calls"),
        ("not accepted", &corrected, ": a correction could hide the change's effect"),
    ] {
        text.extend(
            (!descriptions.is_empty())
                .then(|| format!("{verdict:12}  -{action} for {}{reason}\n", list(descriptions))),
        );
    }
    if !(accepted.is_empty() && partly_run.is_empty() && corrected.is_empty()) {
        file.accept(action, calls[0].0.state.clone(), accepted);
    }
    text
}

/// Writes the acceptances, and says what they are.
pub fn accept(evidence: &[Evidence], with_corrected: bool) -> Result<String> {
    let mut by_file = BTreeMap::<String, BTreeMap<&str, Vec<Evidence>>>::new();
    for call @ (Changed { changes, .. }, _) in evidence {
        by_file
            .entry(acceptance::path(&changes.tree))
            .or_default()
            .entry(&changes.action)
            .or_default()
            .push(*call);
    }
    if by_file.is_empty() {
        return Ok("There is nothing to accept: no action of these calls has changed.\n".into());
    }
    let mut text = String::from("\n");
    for (path, actions) in by_file {
        let mut file = Acceptances::load(&path, &Lookups::new(&[], None))?;
        let before = file.to_text();
        text.extend(actions.iter().map(|(action, calls)| record(&mut file, action, calls, with_corrected)));
        if file.to_text() != before {
            let mut transaction = Transaction::default();
            let elsewhere =
                |error: Error| error.note(None, "TDFORGE_ACCEPTED=FILE keeps the acceptances elsewhere");
            transaction
                .add(&path, &file.to_text(), false)
                .and_then(|()| transaction.commit())
                .map_err(elsewhere)?;
            text += &format!("Wrote {path}. Commit it; if the build uses tdforge.cmake, run CMake again.\n");
        }
    }
    if !with_corrected && evidence.iter().any(|(_, verdict)| *verdict == Some(Verdict::Corrected)) {
        text +=
            "If the kept outputs differ only by the corrections, `--accept-corrected` accepts those too.\n";
    }
    Ok(text)
}
