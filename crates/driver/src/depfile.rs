//! The Make rule that tells a build which files a call read.
//!
//! Make and Ninja read some characters differently, and Ninja has no way to write others. Then Make's spelling
//! wins: Ninja takes it for a file that is missing and repeats the call, where Make would stop or go stale.

use std::collections::BTreeSet;

use td_source::{Error, Result};

use crate::files::from_os;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Target,
    Prerequisite,
}

fn escape(path: &str, role: Role) -> Result<String> {
    if path.contains(['\n', '\r']) || path.ends_with('\\') {
        return Err(Error::unplaced(format!(
            "a depfile cannot name {path:?}, which has a line break or ends in a backslash"
        )));
    }
    let looks_like_assignment = ["=", "+=", "?=", "!="].iter().any(|operator| path.starts_with(operator));
    let mut escaped = String::from(if looks_like_assignment { "./" } else { "" });
    for (at, c) in path.char_indices() {
        // How many times Make takes away half of the backslashes before this character.
        let rounds = match (c, role) {
            (':', _) if cfg!(windows) && at == 1 => 0,
            (' ' | '\t' | '#' | ':', _) | ('%', Role::Target) | ('|', Role::Prerequisite) => 1,
            (';', _) => 2,
            _ => 0,
        };
        for _ in 0..rounds {
            let backslashes = escaped.chars().rev().take_while(|c| *c == '\\').count();
            escaped.extend(std::iter::repeat_n('\\', backslashes + 1));
        }
        match (c, role) {
            ('$', _) => escaped += "$$",
            ('=', Role::Target) => escaped += "$(strip =)",
            _ => escaped.push(c),
        }
    }
    Ok(escaped)
}

/// Make takes the rule for an assignment if its first prerequisite has a `=`, and no escape serves Ninja too. So
/// another file goes first: if need be this program, on which the output does depend.
fn prerequisites(inputs: &BTreeSet<String>) -> Result<Vec<String>> {
    let mut words: Vec<String> =
        inputs.iter().map(|input| escape(input, Role::Prerequisite)).collect::<Result<_>>()?;
    words.sort_by_key(|word| word.contains('='));
    if words.first().is_some_and(|first| first.contains('=')) {
        let program = std::env::current_exe().ok().map(|path| from_os(path.as_os_str()));
        let program = program.filter(|path| !path.contains('='));
        // `$^` is empty here for Make, and a blank for Ninja. CMake 4 takes it for a missing file.
        words.insert(0, program.map_or(Ok("$^".into()), |path| escape(&path, Role::Prerequisite))?);
    }
    Ok(words)
}

pub fn rule(output: &str, inputs: &BTreeSet<String>) -> Result<String> {
    let mut words = prerequisites(inputs)?;
    words.insert(0, escape(output, Role::Target)? + ":");
    Ok(words.join(" ") + "\n")
}
