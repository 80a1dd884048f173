//! `--help` and `--version`.

use clap::Command;
use gen_api::{OPTIONS, OptionKind};

use crate::command_line::FLAGS;

pub fn version() -> String {
    let served = llvm_release::Release::ALL.map(|release| release.reference_version()).join(" and ");
    format!("tdforge {}\nWrites tables for LLVM version {served}\n", env!("CARGO_PKG_VERSION"))
}

fn usage(name: &str, kind: OptionKind, value: &str) -> String {
    match kind {
        OptionKind::Switch(true) => format!("-{name}=false"),
        OptionKind::Switch(false) => format!("-{name}"),
        _ if !value.is_empty() => format!("-{name} {value}"),
        OptionKind::Number => format!("-{name}=N"),
        OptionKind::Text => format!("-{name}=TEXT"),
        OptionKind::List => format!("-{name}=A,B"),
        OptionKind::Choice(choices) => format!("-{name}={}", choices.join("|")),
    }
}

/// Each section's title, and its flags with what they do.
pub fn sections(subcommands: &Command) -> [(&'static str, Vec<(String, String)>); 4] {
    let general = FLAGS.iter().filter(|flag| !flag.help.is_empty());
    let backend_row = |option: &gen_api::OptionSpec| {
        let default = if option.kind == OptionKind::Switch(true) { "; on by default" } else { "" };
        (usage(option.flag, option.kind, ""), format!("{} ({}{default})", option.help, option.action))
    };
    let summary = |command: &Command| {
        (command.get_name().into(), command.get_about().map(ToString::to_string).unwrap_or_default())
    };
    [
        ("Subcommands", subcommands.get_subcommands().map(summary).collect()),
        ("Flags", general.map(|flag| (usage(flag.name, flag.kind, flag.value), flag.help.into())).collect()),
        (
            "Actions",
            crate::actions::all().map(|action| (format!("-{}", action.flag), action.help.into())).collect(),
        ),
        ("Options of actions", OPTIONS.iter().map(backend_row).collect()),
    ]
}

pub fn ignored_flags() -> Vec<String> {
    FLAGS.iter().filter(|flag| flag.help.is_empty()).map(|flag| format!("-{}", flag.name)).collect()
}

pub fn text(subcommands: &Command) -> String {
    let mut text = String::from(
        "Reads a TableGen description and writes the tables that LLVM is built from.\n\n\
         Usage: tdforge [ACTION] [FLAGS] [FILE]\n       tdforge SUBCOMMAND --help\n\n\
         Without FILE it reads standard input. A flag takes one dash or two. @PATH stands for the\n\
         arguments in the file PATH.\n",
    );
    for (title, rows) in sections(subcommands) {
        let width = rows.iter().map(|(usage, _)| usage.len()).max().unwrap_or(0);
        text += &format!("\n{title}:\n");
        text.extend(rows.iter().map(|(usage, help)| format!("  {usage:width$}  {help}\n")));
    }
    text + &format!("\nAccepted from llvm-tblgen, without effect:\n  {}\n", ignored_flags().join(" "))
}
