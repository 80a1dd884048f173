//! Finding the llvm-tblgen calls of a build that CMake configured for Ninja.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use driver::files::read_listing;
use driver::files::{from_os, to_path};
use td_source::{Error, Result, text};

use crate::command_line::split_words;

pub struct BuildCall {
    pub folder: PathBuf,
    /// Without those that name files to write.
    pub arguments: Vec<String>,
    pub output: String,
}

fn unescape(value: &str) -> String {
    value.split("$$").map(|part| part.replace("$ ", " ").replace("$:", ":")).collect::<Vec<_>>().join("$")
}

fn parse_call(folder: &Path, words: &[String]) -> Option<BuildCall> {
    let (mut arguments, mut output, mut words) = (Vec::new(), None, words.iter());
    while let Some(word) = words.next() {
        match word.strip_prefix("--").or(word.strip_prefix('-')) {
            Some("o") => output = words.next().cloned(),
            Some("d") => _ = words.next(),
            Some("write-if-changed") => {}
            _ => arguments.push(word.clone()),
        }
    }
    Some(BuildCall { folder: folder.into(), arguments, output: output? })
}

/// The calls in a command of the form `cd FOLDER && PROGRAM ARGUMENTS && ...`.
fn calls_in(command: &str, build: &Path, is_tablegen: &impl Fn(&str) -> bool) -> Vec<BuildCall> {
    let inner =
        command.split_once("cmd.exe /C \"").and_then(|(_, inner)| inner.strip_suffix('"')).unwrap_or(command);
    let (mut folder, mut calls) = (build.to_owned(), Vec::new());
    for step in split_words(inner).unwrap_or_default().split(|word| word == "&&") {
        match step {
            [program, .., path] if program == "cd" => folder = build.join(to_path(path)),
            [program, words @ ..] if is_tablegen(program) => calls.extend(parse_call(&folder, words)),
            _ => {}
        }
    }
    calls
}

/// The file's lines, with those that end in `$` joined to the next. They are read one at a time, since this
/// process's peak memory would count towards that of each call.
fn logical_lines(path: &Path) -> io::Result<impl Iterator<Item = String> + use<>> {
    let mut physical = BufReader::new(File::open(path)?).split(b'\n').map_while(io::Result::ok);
    Ok(std::iter::from_fn(move || {
        let mut line = text::from_bytes(physical.next()?.trim_ascii_end()).into_owned();
        while line.bytes().rev().take_while(|byte| *byte == b'$').count() % 2 == 1 {
            line.pop();
            line += &text::from_bytes(physical.next().unwrap_or_default().trim_ascii());
        }
        Some(line)
    }))
}

pub fn calls(build: &Path) -> Result<Vec<BuildCall>> {
    let cache = read_listing(&from_os(build.join("CMakeCache.txt").as_os_str())).unwrap_or_default();
    let configured =
        cache.lines().find_map(|line| Some(line.strip_prefix("LLVM_TABLEGEN:")?.split_once('=')?.1));
    let is_tablegen = |program: &str| {
        let stem = from_os(to_path(program).file_stem().unwrap_or_default());
        Some(program) == configured || ["llvm-tblgen", "llvm-min-tblgen", "tdforge"].contains(&&*stem)
    };
    let (mut files, mut next, mut calls) = (vec!["build.ninja".to_owned()], 0, Vec::new());
    while let Some(name) = files.get(next).cloned() {
        next += 1;
        let lines = logical_lines(&build.join(to_path(&name))).map_err(|error| {
            Error::unplaced(format!(
                "cannot read `{name}` in `{}`: {error}; configure it with `-G Ninja`",
                build.display()
            ))
        })?;
        for line in lines {
            if let Some(command) = line.trim_start().strip_prefix("COMMAND = ") {
                calls.extend(calls_in(&unescape(command), build, &is_tablegen));
            }
            let included = line.strip_prefix("include ").or(line.strip_prefix("subninja ")).map(unescape);
            files.extend(included.filter(|name| !files.contains(name)));
        }
    }
    Ok(calls)
}
