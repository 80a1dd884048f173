//! Finding the llvm-tblgen calls among a build's commands.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use driver::files::{from_os, read_listing, to_path};
use td_source::Result;

use super::ninja::Build;
use crate::command_line::split_words;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct BuildCall {
    /// The output's path in the build.
    pub name: String,
    pub folder: PathBuf,
    /// The `NAME=VALUE` words before the program.
    pub environment: Vec<(String, String)>,
    /// Without those that name files to write.
    pub arguments: Vec<String>,
    pub output: String,
}

#[derive(Default)]
pub struct Calls {
    pub found: BTreeSet<BuildCall>,
    /// Commands that seem to run llvm-tblgen but cannot be repeated, each with the reason.
    pub skipped: BTreeSet<(String, &'static str)>,
}

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "cmd", "call"];
/// How deep scripts and quoted commands may nest.
const MOST_NESTING: usize = 4;

/// Without its folder, `.exe` and a version such as `-22`.
fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.strip_suffix(".exe").unwrap_or(name);
    name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '.' | '-'))
}

fn flag_name(word: &str) -> Option<&str> {
    word.strip_prefix("--").or(word.strip_prefix('-'))
}

/// The commands that `&&`, `||` and `;` join.
fn steps(words: Vec<String>) -> Vec<Vec<String>> {
    let (mut steps, mut step) = (Vec::new(), Vec::new());
    for word in words {
        let is_operator = ["&&", "||", ";", "(", ")"].contains(&&*word);
        let bare = word.strip_suffix(';').unwrap_or(&word);
        step.extend((!is_operator).then(|| bare.to_owned()));
        if is_operator || bare.len() < word.len() {
            steps.push(std::mem::take(&mut step));
        }
    }
    steps.push(step);
    steps
}

struct Finder<'a> {
    build: &'a Build,
    /// The tools that CMake was told to use.
    configured: Vec<&'a str>,
    calls: Calls,
}

impl Finder<'_> {
    fn is_tblgen(&self, word: &str) -> bool {
        let name = program_name(word);
        let is_named =
            name == "tdforge" || name.ends_with("llvm-tblgen") || name.ends_with("llvm-min-tblgen");
        !word.starts_with('-') && is_named || self.configured.contains(&word)
    }

    fn command(&mut self, command: &str, folder: &mut PathBuf, nesting: usize) {
        let has = |texts: &[&str]| texts.iter().any(|text| command.contains(text));
        // Most commands compile or link. A script's lines are few, and may only change the folder.
        if nesting == 0 && !has(&[".td", "tblgen", "tdforge", "gen-", ".sh", ".bat"]) {
            return;
        }
        let inner = command.split_once("cmd.exe /C \"").and_then(|(_, inner)| inner.strip_suffix('"'));
        match split_words(inner.unwrap_or(command)) {
            Some(words) => steps(words).iter().for_each(|step| self.step(step, folder, nesting)),
            None if has(&[".td"]) => _ = self.calls.skipped.insert((command.into(), "a quote is not closed")),
            None => {}
        }
    }

    fn step(&mut self, words: &[String], folder: &mut PathBuf, nesting: usize) {
        if let [program, .., path] = words
            && program == "cd"
        {
            return folder.push(to_path(path));
        }
        let is_description = |word: &String| word.ends_with(".td") || word.starts_with('@');
        let is_action =
            |word: &String| crate::actions::all().any(|action| flag_name(word) == Some(action.flag));
        let is_any_action =
            |word: &String| is_action(word) || flag_name(word).is_some_and(|its| its.starts_with("gen-"));
        // A launcher comes before the tool, and may name it among its own arguments.
        let is_program = |at: &usize| {
            let (before, after) = (at.checked_sub(1).map(|at| &*words[at]), &words[at + 1..]);
            let is_called = after.iter().any(is_any_action)
                || after.iter().any(is_description) && after.iter().any(|word| word.starts_with("-o"));
            self.is_tblgen(&words[*at]) && is_called && !matches!(before, Some("-o" | "-I" | "-d"))
        };
        let skipped = if let Some(at) = (0..words.len()).rfind(is_program) {
            self.call(&words[..at], &words[at + 1..], folder).err()
        } else if words.iter().any(is_action) && words.iter().any(is_description) {
            // clang-tblgen and mlir-tblgen share some flags.
            let is_other_tool = words.iter().any(|word| program_name(word).ends_with("-tblgen"));
            (!is_other_tool).then_some("its program is neither LLVM_TABLEGEN nor named llvm-tblgen")
        } else {
            self.nested(words, folder, nesting).err()
        };
        self.calls.skipped.extend(skipped.map(|reason| (words.join(" "), reason)));
    }

    /// Looks into `sh -c COMMAND`, and into scripts, where CMake puts long commands.
    fn nested(&mut self, words: &[String], folder: &Path, nesting: usize) -> Result<(), &'static str> {
        let is_script = |word: &&String| word.ends_with(".sh") || word.ends_with(".bat");
        let shell = words.iter().position(|word| SHELLS.contains(&program_name(word)));
        let text = match shell.map(|at| &words[at + 1..]) {
            Some([flag, command, ..]) if flag.starts_with('-') && flag.ends_with('c') => command.clone(),
            after_shell => {
                let Some(script) = after_shell.unwrap_or(words).first().filter(is_script) else {
                    return Ok(());
                };
                match read_listing(&from_os(folder.join(to_path(script)).as_os_str())) {
                    Ok(text) => text.replace("\\\n", ""),
                    Err(_) if script.contains("CMakeFiles") => return Err("its script cannot be read"),
                    // The build may write it.
                    Err(_) => return Ok(()),
                }
            }
        };
        if nesting == MOST_NESTING {
            return Err("its scripts nest too deeply");
        }
        let mut folder = folder.to_owned();
        text.lines().for_each(|line| self.command(line, &mut folder, nesting + 1));
        Ok(())
    }

    fn call(&mut self, before: &[String], after: &[String], folder: &Path) -> Result<(), &'static str> {
        let (mut arguments, mut output, mut words) = (Vec::new(), None, after.iter());
        while let Some(word) = words.next() {
            match flag_name(word).map(|flag| flag.split_once('=').map_or((flag, None), |(a, b)| (a, Some(b))))
            {
                Some(("o", attached)) => output = attached.or_else(|| words.next().map(|word| &**word)),
                Some(("d", attached)) => _ = attached.or_else(|| words.next().map(|word| &**word)),
                Some(("write-if-changed", _)) => {}
                None if word == ">" => output = words.next().map(|word| &**word),
                None if word.starts_with('>') => output = Some(&word[1..]),
                _ if word.starts_with(['$', '`', '|', '<'])
                    || word.starts_with("2>")
                    || word.contains("&&") =>
                {
                    return Err("only a shell can tell its arguments");
                }
                _ => arguments.push(word.clone()),
            }
        }
        let output = output.ok_or("it names no output")?.to_owned();
        let is_variable =
            |(name, _): &(&str, &str)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let assigned = before.iter().filter_map(|word| word.split_once('=')).filter(is_variable);
        let environment = assigned.map(|(name, value)| (name.into(), value.into())).collect();
        let path = folder.join(to_path(&output));
        let name = path.strip_prefix(&self.build.folder).unwrap_or(&path).display().to_string();
        self.calls.found.insert(BuildCall { name, folder: folder.into(), environment, arguments, output });
        Ok(())
    }
}

pub fn find(build: &Build) -> Result<Calls> {
    let settings = ["LLVM_TABLEGEN", "LLVM_TABLEGEN_EXE", "LLVM_HEADERS_TABLEGEN", "TDFORGE_EXECUTABLE"];
    let configured = settings.into_iter().filter_map(|name| build.setting(name)).collect();
    let mut finder = Finder { build, configured, calls: Calls::default() };
    build.commands(|command| finder.command(command, &mut build.folder.clone(), 0))?;
    Ok(finder.calls)
}
