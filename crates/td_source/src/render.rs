//! Diagnostics as text for people and as JSON for tools.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::text::{lossy, stood_for};
use crate::{Diagnostic, Note, Severity, SourceMap, Span};

/// The `include` statements that led to `span`, innermost first.
fn includes(sources: &SourceMap, span: Option<Span>) -> impl Iterator<Item = Note> {
    // An include cycle would otherwise list itself up to the depth limit.
    const SHOWN: usize = 12;
    let includer = |span: &Span| sources.file_of(*span).included_at;
    std::iter::successors(span.as_ref().and_then(includer), includer)
        .take(SHOWN)
        .map(|span| Note { span: Some(span), message: "included from here".into() })
}

/// `FILE:LINE:COLUMN: error: MESSAGE`, an excerpt, the notes, and the chain of includes.
pub fn render_human(diagnostic: &Diagnostic, sources: &SourceMap, color: bool) -> String {
    let mut printer = Printer { sources, color, out: String::new() };
    printer.heading(diagnostic.severity, diagnostic.span, &diagnostic.message);
    let mut elsewhere = Vec::new();
    if let Some(span) = diagnostic.span {
        let line_of = |span: Span| (sources.file_index(span), sources.locate(span).line);
        let beside: Vec<_>;
        (beside, elsewhere) = diagnostic.labels.iter().partition(|(at, _)| line_of(*at) == line_of(span));
        printer.excerpt(diagnostic.severity, span, &beside);
    }
    let labels = elsewhere.iter().map(|(span, text)| (Some(*span), text));
    for (span, message) in labels.chain(diagnostic.notes.iter().map(|note| (note.span, &note.message))) {
        printer.heading(Severity::Note, span, message);
        if let Some(span) = span {
            printer.excerpt(Severity::Note, span, &[]);
        }
    }
    if diagnostic.severity == Severity::Error {
        for note in includes(sources, diagnostic.span) {
            printer.heading(Severity::Note, note.span, &note.message);
        }
    }
    printer.out
}

struct Printer<'a> {
    sources: &'a SourceMap,
    color: bool,
    out: String,
}

impl Printer<'_> {
    fn heading(&mut self, severity: Severity, span: Option<Span>, message: &str) {
        let hue = match severity {
            Severity::Error => AnsiColor::BrightRed,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Note | Severity::Correction => AnsiColor::BrightCyan,
        };
        let [bold, hue] =
            if self.color { [Style::new().bold(), hue.on_default().bold()] } else { [Style::new(); 2] };
        let place = span.map_or("tdforge".into(), |span| {
            let at = self.sources.locate(span);
            format!("{}:{}:{}", printable(&at.file.path), at.line, at.column())
        });
        let _ = writeln!(
            self.out,
            "{bold}{place}:{bold:#} {hue}{}:{hue:#} {}",
            severity.as_str(),
            printable(message)
        );
    }

    /// The first line of `span`, underlined, with the labels that lie on it.
    fn excerpt(&mut self, severity: Severity, span: Span, labels: &[&(Span, String)]) {
        // Only this much of a very long line is shown on each side of the place.
        const REACH: usize = 400;
        let at = self.sources.locate(span);
        let line = at.file.line(at.line);
        let shown = || line.char_indices().filter(|(offset, _)| offset.abs_diff(at.offset_in_line) <= REACH);
        let text: String = shown().map(|(_, c)| printable_char(c)).collect();
        let position = |offset: usize| -> usize {
            shown().take_while(|(at, _)| *at < offset).map(|(_, c)| printable_char(c).len_utf8()).sum()
        };
        let range = |span: Span| {
            let start = self.sources.locate(span).offset_in_line;
            position(start)..position(start + span.end.saturating_sub(span.start) as usize)
        };
        let own_label = labels.iter().find(|(at, _)| *at == span).map(|(_, text)| text.as_str());
        let others = labels.iter().filter(|(at, _)| *at != span);
        let snippet = Snippet::source(&text)
            .line_start(at.line)
            .annotation(AnnotationKind::Primary.span(range(span)).label(own_label))
            .annotations(others.map(|(at, text)| AnnotationKind::Context.span(range(*at)).label(text)));
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note | Severity::Correction => Level::NOTE,
        };
        let renderer = if self.color { Renderer::styled() } else { Renderer::plain() };
        self.out += renderer.render(&[Group::with_level(level).element(snippet)]).trim_end();
        self.out.push('\n');
    }
}

/// Keeps a file's control characters away from the terminal.
fn printable_char(c: char) -> char {
    let unsafe_to_show = stood_for(c).is_some() || c.is_control() && !matches!(c, '\t' | '\n');
    if unsafe_to_show { char::REPLACEMENT_CHARACTER } else { c }
}

fn printable(text: &str) -> String {
    text.chars().map(printable_char).collect()
}

/// One line of JSON. docs/diagnostics.md gives the fields.
pub fn render_json(diagnostic: &Diagnostic, sources: &SourceMap) -> String {
    format!("{}\n", to_json(diagnostic, sources))
}

pub fn to_json(diagnostic: &Diagnostic, sources: &SourceMap) -> Value {
    let place = |span: Option<Span>, message: &str| -> Value {
        let location = span.map(|span| {
            let at = sources.locate(span);
            let excerpt = lossy(at.file.line(at.line));
            let length = sources.text(span).chars().count();
            json!({
                "file": lossy(&at.file.path),
                "line": at.line,
                "column": at.column(),
                "length": length,
                "excerpt": excerpt,
            })
        });
        json!({ "message": lossy(message), "location": location })
    };
    let notes = diagnostic.notes.iter().cloned().chain(includes(sources, diagnostic.span));
    let mut object = place(diagnostic.span, &diagnostic.message);
    object["severity"] = diagnostic.severity.as_str().into();
    object["labels"] = diagnostic.labels.iter().map(|(span, text)| place(Some(*span), text)).collect();
    object["notes"] = notes.map(|note| place(note.span, &note.message)).collect();
    object
}
