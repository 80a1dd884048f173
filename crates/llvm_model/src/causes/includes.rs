//! Errors in a sound file that was included twice, or too early.

use std::path::Path;

use td_source::{Diagnostic, File, SourceMap, Span, Subject};

use super::{is_error, is_llvms};

const BASE: &str = "llvm/Target/Target.td";

/// Moves such an error to the `include` that is to blame, and drops all that comes after it.
pub(super) fn blame(diagnostics: &mut Vec<Diagnostic>, sources: &SourceMap) {
    let cause_of = |(at, error): (usize, &Diagnostic)| {
        let span = error.span.filter(|_| is_error(error))?;
        let cause = repeated(error, span, sources).or_else(|| early(error, span, sources))?;
        Some((at, cause.note(span, &error.message)))
    };
    if let Some((at, cause)) = diagnostics.iter().enumerate().find_map(cause_of) {
        diagnostics.splice(at.., [cause]);
    }
}

/// The file that holds `span`, then each that includes it.
fn nesting(span: Span, sources: &SourceMap) -> impl Iterator<Item = &File> {
    std::iter::successors(Some(sources.file_of(span)), |file| Some(sources.file_of(file.included_at?)))
}

/// A definition clashes with itself.
fn repeated(error: &Diagnostic, span: Span, sources: &SourceMap) -> Option<Diagnostic> {
    let place = |span: Span| (span.start - sources.file_of(span).start, &sources.file_of(span).text);
    let mut mentioned = error.notes.iter().filter_map(|note| note.span);
    let twin = mentioned.find(|&other| other.start < span.start && place(other) == place(span))?;
    let first_of = |file: &File| {
        nesting(twin, sources).find(|other| other.start < file.start && other.text == file.text)
    };
    let (second, first) = nesting(span, sources).map_while(|file| Some((file, first_of(file)?))).last()?;
    let message = format!(
        "`{}` is included a second time; delete this, or guard the file with `#ifndef`",
        second.name()
    );
    let cause = second.included_at?.error(message);
    Some(first.included_at.into_iter().fold(cause, |cause, at| cause.note(at, "it is first included here")))
}

/// One of LLVM's files for targets lacks a name, and the file that they all build on has not been read.
fn early(error: &Diagnostic, span: Span, sources: &SourceMap) -> Option<Diagnostic> {
    let Subject::Unknown { .. } = error.subject.as_deref()? else { return None };
    let outermost = nesting(span, sources).take_while(|file| is_llvms(file, sources)).last()?;
    let include = outermost.included_at.filter(|&at| sources.text(at).contains("\"llvm/Target/"))?;
    // The lexer may have opened a later file already.
    let mut earlier = sources.files().iter().filter(|file| file.start <= span.start);
    let lacks_base = !earlier.any(|file| Path::new(file.path()).ends_with(BASE));
    lacks_base.then(|| include.error(format!("`{}` needs `{BASE}`; include that first", outermost.name())))
}
