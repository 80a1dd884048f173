//! Comments that silence a place: `// tdforge: allow(rule, rule)`.

use rustc_hash::FxHashMap;
use td_source::{File, SourceMap, Span};

use crate::Finding;
use crate::facts::text;

/// One name in such a comment.
pub struct Allowance<'a> {
    pub rule: &'a str,
    pub span: Span,
    /// The line that it covers: its own if that has code, or else the next that does.
    line: usize,
}

const MARK: &str = "tdforge:";

pub fn allowances<'a>(file: &'a File, sources: &SourceMap) -> Vec<Allowance<'a>> {
    let mut found: Vec<Allowance> = Vec::new();
    if !file.text.contains(MARK) {
        return found;
    }
    let span_of = |part: &str| text::span_of(file, part);
    let line_of = |part: &str| sources.locate(span_of(part)).line;
    let (mut last_code, mut settled) = (None, 0);
    for (is_comment, piece) in text::pieces(&file.text) {
        if !is_comment {
            found[settled..].iter_mut().for_each(|waiting| waiting.line = line_of(piece));
            (last_code, settled) = (Some(piece), found.len());
            continue;
        }
        for rest in piece.split(MARK).skip(1) {
            let list =
                rest.trim_start().strip_prefix("allow").and_then(|it| it.trim_start().strip_prefix('('));
            let names = list.and_then(|list| list.split_once(')')).into_iter().flat_map(|it| it.0.split(','));
            let line = line_of(piece);
            found.extend(names.map(str::trim).map(|rule| Allowance { rule, span: span_of(rule), line }));
            if last_code.is_some_and(|code| line_of(code) == line) {
                settled = found.len();
            }
        }
    }
    found
}

pub fn unsilenced(mut findings: Vec<Finding>, sources: &SourceMap) -> Vec<Finding> {
    let mut by_file = FxHashMap::default();
    findings.retain(|finding| {
        let mut is_silenced = |span: Span| {
            let of_file = by_file.entry(sources.file_index(span));
            of_file.or_insert_with(|| allowances(sources.file_of(span), sources)).iter().any(|allowance| {
                finding.rule.is_some_and(|rule| rule.name == allowance.rule)
                    && allowance.line == sources.locate(span).line
            })
        };
        !finding.diagnostic.span.iter().chain(&finding.anchors).any(|&span| is_silenced(span))
    });
    findings
}
