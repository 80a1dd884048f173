//! The list of patterns for `-instrument-coverage`.

use cpp_writer::{CppWriter, put};
use indexmap::IndexMap;
use llvm_model::patterns::Pattern;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::step::{Matcher, MatcherOp};

/// What `-instrument-coverage` reports when a pattern matches.
#[derive(Default)]
pub struct Coverage {
    /// Each pattern's text, with the place where it is written.
    pub entries: IndexMap<String, String>,
    /// By the address of the pattern.
    numbers: FxHashMap<usize, usize>,
}

impl Coverage {
    pub fn new(context: &Context, matcher: &Matcher) -> Self {
        let mut coverage = Coverage::default();
        matcher.walk(&mut |step| match step {
            MatcherOp::MorphNode(node) => coverage.add(context, node.pattern.0),
            MatcherOp::Complete(complete) => coverage.add(context, complete.1.0),
            _ => {}
        });
        coverage
    }

    fn add(&mut self, context: &Context, pattern: &Pattern) {
        let mut text = CppWriter::new();
        context.patterns.source(pattern).write_for_coverage(&mut text);
        put!(text, " -> ");
        context.patterns.result(pattern).write_for_coverage(&mut text);
        let entry = self.entries.entry(text.into_string());
        self.numbers.insert(std::ptr::from_ref(pattern).addr(), entry.index());
        entry.or_insert_with(|| {
            // A def in a multiclass is placed at its `defm`.
            let span = pattern.record.spans().get(1).copied().unwrap_or(pattern.record.span());
            let place = context.records.sources().locate(span);
            format!("{}:{}", place.file.path(), place.line)
        });
    }

    pub fn number(&self, pattern: &Pattern) -> usize {
        self.numbers[&std::ptr::from_ref(pattern).addr()]
    }
}
