//! Printing diagnostics, and the exit status.

use std::collections::HashSet;
use std::io::Write;

use anstream::{AutoStream, ColorChoice};
use td_source::{Diagnostic, Error, Severity, SourceMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Succeeded = 0,
    Failed = 1,
    /// For `diff`, whose 1 means a change.
    Troubled = 2,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Human,
    Json,
}

#[derive(Clone, Copy, Default)]
pub struct Reporter {
    pub format: Format,
    /// `None`: on a terminal.
    pub color: Option<bool>,
    pub lists_corrections: bool,
}

impl Reporter {
    /// For a command line that does not parse.
    pub fn guessed_from(arguments: &[String]) -> Reporter {
        let wants_json = arguments.join("=").contains("-diagnostic-format=json");
        Reporter { format: if wants_json { Format::Json } else { Format::Human }, ..Reporter::default() }
    }

    pub fn render(self, diagnostics: &[Diagnostic], sources: &SourceMap) -> String {
        if diagnostics.is_empty() {
            return String::new();
        }
        let color =
            self.color.unwrap_or_else(|| AutoStream::choice(&std::io::stderr()) != ColorChoice::Never);
        let render = |diagnostic| match self.format {
            Format::Human => td_source::render_human(diagnostic, sources, color),
            Format::Json => td_source::render_json(diagnostic, sources),
        };
        // A generator may meet one place many times.
        let mut listed = HashSet::new();
        let is_shown = |diagnostic: &&Diagnostic| {
            diagnostic.severity != Severity::Correction
                || self.lists_corrections && listed.insert((diagnostic.span, diagnostic.message.clone()))
        };
        diagnostics.iter().filter(is_shown).map(render).collect()
    }

    pub fn prepare_for_lack_of_memory(self) {
        let plain = Reporter { color: Some(false), ..self };
        driver::memory::prepare_for_exhaustion(|message| {
            plain.render(&[Diagnostic::error(None, message)], &SourceMap::default())
        });
    }

    pub fn print(self, diagnostics: &[Diagnostic], sources: &SourceMap) {
        to_standard_error(&self.render(diagnostics, sources));
    }

    /// Prints an error that has no place in a description.
    pub fn fail(self, error: Error) -> Status {
        self.print(error.diagnostics(), &SourceMap::default());
        Status::Failed
    }
}

pub fn to_standard_error(text: &str) {
    if !text.is_empty() {
        // There is nowhere to report that standard error cannot be written.
        let _ = AutoStream::always(std::io::stderr().lock()).write_all(&td_source::text::to_bytes(text));
    }
}

/// Writes an answer to standard output.
pub fn print(text: &str) -> Status {
    driver::output::write_stream("-", text)
        .map_or_else(|error| Reporter::default().fail(error), |()| Status::Succeeded)
}
