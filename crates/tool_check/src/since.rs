//! Which findings an earlier version of a description had too. Lines move and anonymous records are renumbered, so
//! a finding is known by its rule and its message.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, SourceMap};

use crate::{Finding, Rule};

/// For each rule and message, the text of each line that had it.
#[derive(Default)]
pub struct Baseline(FxHashMap<Key, Vec<String>>);

type Key = (&'static str, String);

fn key(rule: &Rule, diagnostic: &Diagnostic) -> Key {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| Regex::new("anonymous_[0-9]+").expect("it is valid"));
    (rule.name, NUMBERED.replace_all(&diagnostic.message, "anonymous").into())
}

fn line_text(diagnostic: &Diagnostic, sources: &SourceMap) -> String {
    let line = diagnostic.span.map(|span| sources.locate(span)).map_or("", |at| at.file.line(at.line));
    line.split_whitespace().collect()
}

impl Baseline {
    pub fn new(findings: &[Finding], sources: &SourceMap) -> Self {
        let mut baseline = Baseline::default();
        for finding in findings {
            let Some(rule) = finding.rule else { continue };
            for each in std::iter::once(&finding.diagnostic).chain(&finding.repeats) {
                baseline.0.entry(key(rule, each)).or_default().push(line_text(each, sources));
            }
        }
        baseline
    }

    /// Errors are always kept. Each old finding excuses one, and first one whose line reads the same.
    pub fn keep_new(mut self, findings: Vec<Finding>, sources: &SourceMap) -> Vec<Finding> {
        let mut pass = |findings: Vec<Finding>, needs_same_line: bool| -> Vec<Finding> {
            let keep = |mut finding: Finding| {
                let Some(rule) = finding.rule else { return Some(finding) };
                let all = std::iter::once(finding.diagnostic).chain(finding.repeats);
                let mut new = all.filter(|each| {
                    let Some(lines) = self.0.get_mut(&key(rule, each)) else { return true };
                    let own = line_text(each, sources);
                    let old = lines.iter().position(|line| !needs_same_line || *line == own);
                    old.map(|at| lines.swap_remove(at)).is_none()
                });
                finding.diagnostic = new.next()?;
                finding.repeats = new.collect();
                Some(finding)
            };
            findings.into_iter().filter_map(keep).collect()
        };
        let unmatched = pass(findings, true);
        pass(unmatched, false)
    }
}
