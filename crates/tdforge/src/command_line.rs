//! llvm-tblgen's command line. Its long flags take one dash or two, which rules out the usual parsers.

use std::collections::VecDeque;

use driver::Description;
use driver::files::{from_os, read_listing, to_path};
use driver::output::is_stream;
use gen_api::{OPTIONS, OptionKind, Options};
use td_source::{Diagnostic, Error, Result};

use crate::actions::{ACTIONS, Action};
use crate::report::{Format, Reporter};

#[derive(Clone)]
pub struct Call {
    pub description: Description,
    pub action: &'static Action,
    pub options: Options,
    /// `-` is standard output.
    pub output: String,
    pub depfile: Option<String>,
    /// The response files, and the batch file, that the arguments came from.
    pub argument_files: Vec<String>,
    /// The arguments for llvm-tblgen: as they were given, unless they hold flags of tdforge's own.
    pub tblgen_arguments: Vec<String>,
    /// About the first flag or value that is not known. A fork's tool may know it; the rest is then only a guess.
    pub unknown: Option<Error>,
    pub write_if_changed: bool,
    pub time_phases: bool,
    pub reporter: Reporter,
}

pub enum Request {
    Call(Box<Call>),
    Help,
    Version,
}

pub struct Flag {
    pub name: &'static str,
    pub kind: OptionKind,
    /// What the value is called in the help.
    pub value: &'static str,
    /// Empty for a flag of llvm-tblgen that has no meaning here.
    pub help: &'static str,
}

const SWITCH: OptionKind = OptionKind::Switch(false);

const fn flag(name: &'static str, kind: OptionKind, value: &'static str, help: &'static str) -> Flag {
    Flag { name, kind, value, help }
}

#[rustfmt::skip]
pub const FLAGS: &[Flag] = &[
    flag("o", OptionKind::Text, "FILE", "Write to FILE, not to standard output"),
    flag("I", OptionKind::Text, "DIR", "Look for included files in DIR too"),
    flag("D", OptionKind::Text, "MACRO", "Define MACRO for #ifdef"),
    flag("d", OptionKind::Text, "FILE", "Write the files that were read to FILE, as a Make rule"),
    flag("llvm", OptionKind::Number, "N", "Write the tables of LLVM N (default: the release that the inputs show)"),
    flag("write-if-changed", SWITCH, "", "Leave an output alone if it would not change"),
    flag("no-warn-on-unused-template-args", SWITCH, "", "Do not warn about template arguments that are never used"),
    flag("time-phases", SWITCH, "", "Print how long each phase took"),
    flag("list-corrections", SWITCH, "", "Name each place where the output corrects a fault of llvm-tblgen"),
    flag("color", SWITCH, "", "Colour the diagnostics (default: on a terminal)"),
    flag("diagnostic-format", OptionKind::Choice(&["human", "json"]), "", "How to print diagnostics"),
    flag("help", SWITCH, "", "Print this help"),
    flag("version", SWITCH, "", "Print the version"),
    flag("crash-diagnostics-dir", OptionKind::Text, "", ""),
    flag("debug-counter", OptionKind::Text, "", ""),
    flag("debug-counter-break-on-last", SWITCH, "", ""),
    flag("disable-symbolication", SWITCH, "", ""),
    flag("info-output-file", OptionKind::Text, "", ""),
    flag("print-all-options", SWITCH, "", ""),
    flag("print-debug-counter", SWITCH, "", ""),
    flag("print-debug-counter-queries", SWITCH, "", ""),
    flag("print-options", SWITCH, "", ""),
    flag("rng-seed", OptionKind::Text, "", ""),
    flag("sort-timers", SWITCH, "", ""),
    flag("stats", SWITCH, "", ""),
    flag("stats-json", SWITCH, "", ""),
    flag("track-memory", SWITCH, "", ""),
];

/// Those that llvm-tblgen lacks, and that it can do without.
const OWN_FLAGS: [&str; 3] = ["llvm", "list-corrections", "diagnostic-format"];

const OTHER_NAMES_FOR_HELP: [&str; 4] = ["h", "help-hidden", "help-list", "help-list-hidden"];

/// Splits a line as a POSIX shell would. On Windows a backslash is part of a path, not an escape.
pub fn split_words(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { shlex::split(&line.replace('\\', "/")) } else { shlex::split(line) }
}

/// The arguments with each `@FILE` replaced, and those files.
fn expand_response_files(arguments: Vec<String>) -> Result<(VecDeque<String>, Vec<String>)> {
    const MAX_FILES: usize = 1000;
    let (mut pending, mut expanded, mut files) = (VecDeque::from(arguments), VecDeque::new(), Vec::new());
    while let Some(argument) = pending.pop_front() {
        // As in llvm-tblgen, an argument that names no such file stands for itself, as in `-I @scope/include`.
        let exists = |path: &&str| *path == "-" || to_path(path).try_exists().unwrap_or(true);
        let Some(path) = argument.strip_prefix('@').filter(exists) else {
            expanded.push_back(argument);
            continue;
        };
        files.push(path.to_owned());
        if files.len() > MAX_FILES {
            return Err(Error::unplaced(format!(
                "`@{path}` names itself, or there are over {MAX_FILES} such files"
            )));
        }
        let text =
            read_listing(path).map_err(|error| Error::unplaced(format!("cannot read `{path}`: {error}")))?;
        let words = split_words(&text)
            .ok_or_else(|| Error::unplaced(format!("a quote in `{path}` is not closed")))?;
        words.into_iter().rev().for_each(|word| pending.push_front(word));
    }
    Ok((expanded, files))
}

fn kind_of(name: &str) -> Option<OptionKind> {
    let general = FLAGS.iter().find(|flag| flag.name == name).map(|flag| flag.kind);
    general.or_else(|| OPTIONS.iter().find(|option| option.flag == name).map(|option| option.kind))
}

fn unknown_flag(argument: &str, name: &str) -> Error {
    let names = FLAGS.iter().map(|flag| flag.name).chain(OPTIONS.iter().map(|option| option.flag));
    let hint = match td_source::closest(name, names.chain(crate::actions::all().map(|action| action.flag))) {
        Some(best) => format!("did you mean `-{best}`?"),
        None => "`--help` lists the flags".into(),
    };
    Error::unplaced(format!("there is no flag `{argument}`; {hint}"))
}

fn number(text: &str) -> Option<u32> {
    let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8), ("0", 8)];
    let prefixed = |(prefix, radix)| Some((text.strip_prefix(prefix).filter(|_| text != "0")?, radix));
    let (digits, radix) = prefixes.into_iter().find_map(prefixed).unwrap_or((text, 10));
    u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// The value of a flag, in one spelling for each meaning.
fn checked_value(
    name: &str,
    kind: OptionKind,
    attached: Option<&str>,
    rest: &mut VecDeque<String>,
) -> Result<String> {
    let value = match (kind, attached) {
        (OptionKind::Switch(_), None | Some("" | "1" | "true" | "True" | "TRUE")) => return Ok("true".into()),
        (OptionKind::Switch(_), Some("0" | "false" | "False" | "FALSE")) => return Ok("false".into()),
        (_, Some(value)) => value.to_owned(),
        (_, None) => rest.pop_front().ok_or_else(|| Error::unplaced(format!("`-{name}` needs a value")))?,
    };
    let wanted = match kind {
        OptionKind::Switch(_) => "`true` or `false`".into(),
        OptionKind::Number => match number(&value) {
            Some(number) => return Ok(number.to_string()),
            None => "a number".into(),
        },
        OptionKind::Choice(choices) if !choices.contains(&&*value) => {
            format!("one of {}", choices.join(", "))
        }
        _ => return Ok(value),
    };
    Err(Error::unplaced(format!("`-{name}` takes {wanted}, not `{value}`")))
}

/// `subcommands` gives the names that a stray word may be a slip for.
pub fn parse(arguments: Vec<String>, subcommands: fn() -> Vec<String>) -> Result<Request> {
    let (mut rest, argument_files) = expand_response_files(arguments.clone())?;
    let (expanded, mut own) = (rest.clone(), Vec::new());
    let mut call = Call {
        description: Description::default(),
        action: &ACTIONS[0],
        options: Options::default(),
        output: "-".into(),
        depfile: None,
        argument_files,
        tblgen_arguments: arguments,
        unknown: None,
        write_if_changed: false,
        time_phases: false,
        reporter: Reporter::default(),
    };
    let (mut inputs, mut chosen) = (Vec::new(), None);
    while let Some(argument) = rest.pop_front() {
        let Some(flag) =
            argument.strip_prefix("--").or(argument.strip_prefix('-')).filter(|_| argument != "-")
        else {
            inputs.push(argument);
            continue;
        };
        let (name, attached) = match flag.split_once('=') {
            _ if flag.len() > 1 && flag.starts_with(['I', 'D']) => {
                (&flag[..1], Some(flag[1..].trim_start_matches('=')))
            }
            Some((name, value)) => (name, Some(value)),
            None => (flag, None),
        };
        if argument == "--" {
            inputs.extend(rest.drain(..));
        } else if name == "help" || OTHER_NAMES_FOR_HELP.contains(&name) {
            return Ok(Request::Help);
        } else if name == "version" {
            return Ok(Request::Version);
        } else if let Some(action) = crate::actions::all().find(|action| action.flag == flag) {
            if let Some(earlier) = chosen.replace(flag.to_owned()).filter(|earlier| earlier != flag) {
                return Err(Error::unplaced(format!(
                    "a call has one action, not `-{earlier}` and `-{flag}`; see `tdforge batch`"
                )));
            }
            call.action = action;
        } else {
            let (start, is_own) = (expanded.len() - rest.len() - 1, OWN_FLAGS.contains(&name));
            let kind = kind_of(name).ok_or_else(|| unknown_flag(&argument, name));
            match kind.and_then(|kind| checked_value(name, kind, attached, &mut rest)) {
                Ok(value) => call.set(name, value),
                Err(error) if is_own => return Err(error),
                Err(error) => _ = call.unknown.get_or_insert(error),
            }
            own.extend((start..expanded.len() - rest.len()).filter(|_| is_own));
        }
    }
    if !own.is_empty() {
        let kept = expanded.into_iter().enumerate().filter(|(at, _)| !own.contains(at));
        call.tblgen_arguments = kept.map(|(_, argument)| argument).collect();
    }
    if call.unknown.is_some() {
        // The other words may be values of the unknown flags.
        let input = inputs.iter().rfind(|input| input.ends_with(".td")).or(inputs.last());
        call.description.input = input.map_or("-".into(), Clone::clone);
        return Ok(Request::Call(Box::new(call)));
    }
    if let Some(path) =
        inputs.iter().filter(|its| !to_path(its).exists()).find_map(|its| its.strip_prefix('@'))
    {
        return Err(Error::unplaced(format!("cannot read `{path}`: there is no such response file")));
    }
    call.description.input = match &inputs[..] {
        [] => "-".into(),
        [input] => input.clone(),
        [first, second, ..] => {
            let error =
                Diagnostic::error(None, format!("a call has one input, not `{first}` and `{second}`"));
            return Err(error.suggest(first, subcommands().iter().map(String::as_str)).into());
        }
    };
    if call.depfile.is_some() && call.output == "-" {
        return Err(Error::unplaced("`-d` needs `-o`, to name the file that depends on the inputs"));
    }
    Ok(Request::Call(Box::new(call)))
}

impl Call {
    /// Where the part of the output with this suffix goes.
    pub fn extra_output(&self, suffix: &str) -> String {
        if is_stream(&self.output) {
            return self.output.clone();
        }
        from_os(to_path(&self.output).with_extension("").as_os_str()) + suffix
    }

    /// Every file and stream that the call writes.
    pub fn outputs(&self) -> impl Iterator<Item = String> {
        let extra = self.action.extra_suffixes.iter().map(|suffix| self.extra_output(suffix));
        std::iter::once(self.output.clone()).chain(extra).chain(self.depfile.clone())
    }

    /// The names of the files that options ask for.
    pub fn option_files(&self) -> impl Iterator<Item = &str> {
        [&*self.options.gisel_coverage_file, &self.options.x86_exceptions]
            .into_iter()
            .filter(|path| !path.is_empty())
    }

    fn set(&mut self, name: &str, value: String) {
        let is_on = value == "true";
        match name {
            "o" => self.output = value,
            "d" => self.depfile = Some(value).filter(|path| !path.is_empty()),
            "I" => self.description.include_path.push(value),
            "D" => self.description.defines.push(value),
            "llvm" => self.description.llvm = value.parse().ok(),
            "write-if-changed" => self.write_if_changed = is_on,
            "no-warn-on-unused-template-args" => self.description.quiet_about_unused_arguments = is_on,
            "time-phases" => self.time_phases = is_on,
            "list-corrections" => self.reporter.lists_corrections = is_on,
            "color" => self.reporter.color = Some(is_on),
            "diagnostic-format" => {
                self.reporter.format = if value == "json" { Format::Json } else { Format::Human }
            }
            _ => self.options.set(name, &value),
        }
    }
}
