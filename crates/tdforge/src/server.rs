//! `tdforge lsp`: its flags, and its second stage.

use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::Command;

use driver::root::{self, Hints};
use driver::threads::Threads;
use driver::{Description, Evaluation, Opened, Sharing};
use lsp::second_stage::Report;
use lsp::{Framing, Log};
use td_source::{Error, Result};

use crate::report::Status;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum InputStyle {
    Standard,
    Delimited,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Verbosity {
    Error,
    Info,
    Verbose,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Look for included files in DIR too
    #[arg(short = 'I', long = "tablegen-extra-dir", value_name = "DIR")]
    include_path: Vec<String>,
    /// Define MACRO for #ifdef
    #[arg(short = 'D', value_name = "MACRO")]
    defines: Vec<String>,
    /// Take roots and include paths from this LLVM build, or from this tablegen_compile_commands.yml
    #[arg(long = "build", visible_alias = "tablegen-compilation-database", value_name = "PATH")]
    builds: Vec<String>,
    /// Read the language of LLVM N [default: the release that the inputs show]
    #[arg(long, value_name = "N")]
    llvm: Option<u32>,
    /// Run neither the generators nor the rules of `check`
    #[arg(long)]
    no_check: bool,
    /// What to write to standard error
    #[arg(long, value_enum, default_value = "error")]
    log: Verbosity,
    /// Indent the JSON
    #[arg(long)]
    pretty: bool,
    /// With `delimited`, a line `// -----` ends each message, which then needs no header
    #[arg(long, value_enum, default_value = "standard")]
    input_style: InputStyle,
    /// Short for --input-style=delimited --pretty --log=verbose
    #[arg(long)]
    lit_test: bool,
    /// Some clients pass this. There is no other way to talk.
    #[arg(long, hide = true)]
    stdio: bool,
    #[arg(long, hide = true)]
    second_stage: bool,
}

/// Makes a command line of `tblgen-lsp-server` one of ours. An editor's extension may let its user choose the program,
/// but not a subcommand.
pub fn adapt_command_line(program: &OsStr, arguments: &mut Vec<String>) {
    let has_its_name = Path::new(program)
        .file_stem()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"tblgen-lsp-server"));
    let has_its_flag = |first: &String| first.starts_with("--tablegen-") || first.starts_with("-tablegen-");
    if arguments.first().is_none_or(|first| first != "lsp") {
        if !has_its_name && !arguments.first().is_some_and(has_its_flag) {
            return;
        }
        arguments.insert(0, "lsp".into());
    }
    // LLVM's programs take a long flag with one dash too.
    let is_long = |flag: &&mut String| {
        ["-tablegen-", "-log", "-pretty", "-input-style", "-lit-test"]
            .iter()
            .any(|start| flag.starts_with(start))
    };
    arguments.iter_mut().filter(is_long).for_each(|flag| flag.insert(0, '-'));
}

impl Arguments {
    fn locate(&self, file: &str) -> Description {
        let (include_path, defines) = (self.include_path.clone(), self.defines.clone());
        let given = Description {
            input: file.into(),
            include_path,
            defines,
            llvm: self.llvm,
            ..Description::default()
        };
        // A build need not exist yet, nor know the file.
        let mut builds = self.builds.iter().map(|build| Some(build.as_str())).chain([None]);
        let roots =
            builds.find_map(|build| root::candidates(given.clone(), Hints { build, root: None }).ok());
        let description = roots.into_iter().flatten().next().map_or(given, |root| root.description);
        crate::check::with_shared_defines(description)
    }
}

fn second_stage(threads: Threads) -> Result<()> {
    // SAFETY: it only changes this thread's priority, which the others inherit. Typing comes first.
    #[cfg(unix)]
    unsafe {
        libc::nice(10);
    }
    lsp::second_stage::run(|description, overlay| {
        let _allowance = threads.start_pool_for_call(crate::call::MOST_THREADS);
        // The process ends with its answer, so freeing the records would only take time.
        let evaluation =
            ManuallyDrop::new(Evaluation::load(Opened::new(&description, Some(overlay))?, Sharing::None));
        let mut report = Report::default();
        if evaluation.opened().unserved().is_some() {
            // The language is served, though the tables are not.
            evaluation
                .diagnostics()
                .iter()
                .for_each(|it| report.add(it, None, evaluation.records().sources()));
            return Ok(report);
        }
        for finding in crate::check::findings(&evaluation, &Default::default()) {
            report.add(
                &finding.to_diagnostic(),
                finding.rule.map(|rule| rule.name),
                evaluation.records().sources(),
            );
        }
        Ok(report)
    })
}

/// Huge pages and a store of freed memory suit a short run. Here they would keep memory from the system for hours.
fn spare_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    // SAFETY: it only sets a flag of the process.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 1_usize, 0_usize, 0_usize, 0_usize);
    }
}

pub fn run(arguments: &Arguments, threads: Threads) -> Result<Status> {
    spare_memory();
    if arguments.second_stage {
        return second_stage(threads).map(|()| Status::Succeeded);
    }
    let failure = |error| Error::unplaced(format!("cannot start the server: {error}"));
    let program = std::env::current_exe().map_err(failure)?;
    let command = || {
        let mut command = Command::new(&program);
        command.args(["lsp", "--second-stage"]);
        command
    };
    let is_delimited = arguments.lit_test || arguments.input_style == InputStyle::Delimited;
    let options = lsp::Options {
        framing: if is_delimited { Framing::Delimited } else { Framing::Standard },
        is_pretty: arguments.pretty || arguments.lit_test,
        log: match if arguments.lit_test { Verbosity::Verbose } else { arguments.log } {
            Verbosity::Error => Log::Errors,
            Verbosity::Info => Log::Work,
            Verbosity::Verbose => Log::Messages,
        },
        locate: &|file| arguments.locate(file),
        second_stage: (!arguments.no_check).then_some(&command),
    };
    Ok(if lsp::serve(&options).map_err(failure)? { Status::Succeeded } else { Status::Failed })
}
