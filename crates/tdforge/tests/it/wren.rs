//! Running an action on the example processor, with additions.

use crate::run::{Run, run};

/// Line numbers in messages count from the start of `additions`, plus one.
pub fn with(action: &str, additions: &str) -> Run {
    run(action, &format!("include \"wren/Wren.td\"\n{additions}\n"))
}

/// The names of the corrections that a call lists, each with its line if that is in `test.td`.
#[track_caller]
pub fn corrections(action: &str, additions: &str) -> Vec<String> {
    let run = with(&format!("{action} -list-corrections"), additions);
    assert_eq!(run.status, 0, "{}", run.stderr);
    let name = |line: &str| {
        let (place, name) = line.split_once(": correction: ")?;
        Some(match place.strip_prefix("test.td:").and_then(|rest| rest.split_once(':')) {
            Some((line, _column)) => format!("{name} at {line}"),
            None => name.to_owned(),
        })
    };
    run.stderr.lines().filter_map(name).collect()
}

/// The messages in `stderr`, without their excerpts. Places inside the example lose their line numbers.
pub fn headlines(stderr: &str) -> String {
    let headline = |line: &str| {
        let at = ["error: ", "warning: ", "note: "].iter().filter_map(|kind| line.find(kind)).min()?;
        let place = if line.starts_with("test.td") { &line[..at] } else { "" };
        (!line.contains("included from")).then(|| format!("{place}{}\n", &line[at..]))
    };
    stderr.lines().filter_map(headline).collect()
}

/// The messages for each of several faulty additions.
#[track_caller]
pub fn mistakes(action: &str, additions: &[&str]) -> String {
    additions
        .iter()
        .map(|addition| headlines(&with(action, addition).errors()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// From the line that holds `start` to the next that holds `end`, without the indent that all share, as in a snapshot.
#[track_caller]
pub fn excerpt(output: &str, start: &str, end: &str) -> String {
    let from = output.find(start).unwrap_or_else(|| panic!("no `{start}` in:\n{output}"));
    let to = from + output[from..].find(end).unwrap() + end.len();
    let lines = output[output[..from].rfind('\n').map_or(0, |at| at + 1)..to].split('\n');
    let indents = lines.clone().filter_map(|line| line.find(|c| c != ' '));
    let indent = indents.min().unwrap_or(0);
    lines.map(|line| format!("{}\n", line.get(indent..).unwrap_or(""))).collect()
}
