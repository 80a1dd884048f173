//! The table of rules. A new rule is a file and a row.

use td_source::{Diagnostic, Error, Result, Severity};

use crate::Context;
use crate::finding::Findings;

pub struct Rule {
    pub name: &'static str,
    pub is_default: bool,
    /// A phrase that names the mistake.
    pub summary: &'static str,
    /// Markdown: what follows from the mistake, and what the rule leaves alone.
    pub explanation: &'static str,
    /// An addition to `examples/wren` that has the mistake, and the same put right. The tests run both.
    pub bad: &'static str,
    pub good: &'static str,
    pub(crate) needs_target: bool,
    pub(crate) check: fn(&Context, &mut Findings) -> Result<()>,
}

macro_rules! rules {
    ($($module:ident,)+) => {
        $(mod $module;)+
        pub const RULES: &[&Rule] = &[$(&$module::RULE),+];
    };
}

rules! {
    discarded_requires,
    overridden_requires,
    alias_lacks_feature,
    contradictory_predicates,
    mismatched_predicate,
    pattern_lacks_feature,
    duplicate_pattern,
    shadowed_pattern,
    untyped_pattern,
    immediate_out_of_range,
    duplicate_alias,
    duplicate_syntax,
    duplicate_encoding,
    never_decoded,
    overwritten_operand,
    unencoded_operand,
    unprinted_operand,
    narrow_immediate_field,
    narrow_register_field,
    unset_bits,
    contradictory_flags,
    disjoint_tie,
    unscheduled_instruction,
    variant_without_default,
    unused_class,
    corrected_table,
    build_warning,
    unknown_rule,
}

impl Rule {
    pub fn named(name: &str) -> Result<&'static Rule, Diagnostic> {
        RULES.iter().copied().find(|rule| rule.name == name).ok_or_else(|| {
            let names = RULES.iter().map(|rule| rule.name);
            Diagnostic::error(None, format!("there is no rule `{name}`")).suggest(name, names)
        })
    }

    /// Its section of the manual, in Markdown.
    pub fn explain(&self) -> String {
        let Rule { name, summary, explanation, .. } = self;
        let (bad, good) = (self.bad.trim(), self.good.trim());
        let state = if self.is_default { "On by default" } else { "On request" };
        format!(
            "### {name}\n\n{summary}. {state}.\n\n{explanation}\n\n\
             ```tablegen\n// Bad\n{bad}\n```\n\n```tablegen\n// Good\n{good}\n```\n"
        )
    }

    /// For a model that the rule needs, but none of the build's generators do.
    pub(crate) fn not_run(&self, error: Error) -> Diagnostic {
        let cause = &error.diagnostics()[0];
        let message = format!("the rule `{}` did not run: {}", self.name, cause.message);
        Diagnostic::new(Severity::Note, cause.span, message)
    }
}

/// Which rules run.
#[derive(Clone)]
pub struct RuleSet(Vec<bool>);

impl Default for RuleSet {
    fn default() -> Self {
        RuleSet(RULES.iter().map(|rule| rule.is_default).collect())
    }
}

impl RuleSet {
    /// `name` is a rule's, or `all`.
    pub fn set(&mut self, name: &str, is_on: bool) -> Result<()> {
        if name != "all" {
            Rule::named(name)?;
        }
        let named = self.0.iter_mut().zip(RULES).filter(|(_, rule)| name == "all" || rule.name == name);
        named.for_each(|(state, _)| *state = is_on);
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static Rule> {
        RULES.iter().zip(&self.0).filter_map(|(&rule, &is_on)| is_on.then_some(rule))
    }
}
