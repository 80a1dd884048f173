//! `tdforge manual`: the manual page, shell completions and the reference in docs/, from the flag tables.

use clap::{Arg, ArgAction, Command, ValueHint};
use clap_complete::Shell;
use gen_api::{OPTIONS, OptionKind};

use crate::command_line::FLAGS;
use crate::report::Status;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    Man,
    Markdown,
    Cmake,
    Bash,
    Zsh,
    Fish,
    Powershell,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A manual page, a Markdown reference, the file that puts tdforge into a CMake build, or completions for a shell
    form: Form,
}

fn argument(name: &'static str, kind: OptionKind, help: &'static str, heading: &'static str) -> Arg {
    let argument = Arg::new(name).help(help).help_heading(heading);
    let argument = if let [letter] = name.as_bytes() {
        argument.short(char::from(*letter))
    } else {
        argument.long(name)
    };
    match kind {
        OptionKind::Switch(_) => argument.action(ArgAction::SetTrue),
        OptionKind::Choice(choices) => argument.value_name("CHOICE").value_parser(choices.to_vec()),
        OptionKind::Number => argument.value_name("N"),
        OptionKind::Text | OptionKind::List => argument.value_name("TEXT").value_hint(ValueHint::AnyPath),
    }
}

/// The whole command line as clap would see it. It describes; it does not parse.
fn description(subcommands: &Command) -> Command {
    let flags = FLAGS.iter().filter(|flag| !flag.help.is_empty()).map(|flag| {
        let argument = argument(flag.name, flag.kind, flag.help, "Flags");
        if flag.value.is_empty() { argument } else { argument.value_name(flag.value) }
    });
    subcommands
        .clone()
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .long_about(
            "Reads a TableGen description and writes the tables that LLVM is built from. A flag \
            takes one dash or two.",
        )
        .subcommand_required(false)
        .disable_help_flag(true)
        .arg(
            Arg::new("FILE")
                .help("The description (default: standard input)")
                .value_hint(ValueHint::FilePath),
        )
        .args(flags)
        .args(
            crate::actions::all()
                .map(|action| argument(action.flag, OptionKind::Switch(false), action.help, "Actions")),
        )
        .args(
            OPTIONS
                .iter()
                .map(|option| argument(option.flag, option.kind, option.help, "Options of actions")),
        )
}

fn markdown(subcommands: &Command) -> String {
    let mut text = String::from(
        "# Actions and options\n\n`tdforge manual markdown` writes this page. \
         [usage.md](usage.md) has the rules of the command line.\n",
    );
    for (title, rows) in crate::help::sections(subcommands) {
        text += &format!("\n## {title}\n\n| Name | Meaning |\n|---|---|\n");
        text.extend(
            rows.iter().map(|(usage, help)| format!("| `{}` | {help} |\n", usage.replace('|', "\\|"))),
        );
    }
    text + &format!(
        "\n## Accepted without effect\n\nThese flags of llvm-tblgen serve LLVM's own debugging support, \
         and have no meaning here:\n`{}`.\n\n\
         `-h`, `-help-hidden`, `-help-list` and `-help-list-hidden` are `-help`.\n",
        crate::help::ignored_flags().join("`, `")
    )
}

pub fn run(arguments: &Arguments, subcommands: &Command) -> Status {
    let mut bytes = Vec::new();
    let mut complete =
        |shell: Shell| clap_complete::generate(shell, &mut description(subcommands), "tdforge", &mut bytes);
    match arguments.form {
        Form::Bash => complete(Shell::Bash),
        Form::Zsh => complete(Shell::Zsh),
        Form::Fish => complete(Shell::Fish),
        Form::Powershell => complete(Shell::PowerShell),
        Form::Cmake => bytes = include_str!("../../../cmake/tdforge.cmake").into(),
        Form::Markdown => bytes = markdown(subcommands).into(),
        // Writing to a vector cannot fail.
        Form::Man => _ = clap_mangen::Man::new(description(subcommands)).render(&mut bytes),
    }
    crate::report::print(&String::from_utf8_lossy(&bytes))
}
