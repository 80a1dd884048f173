//! The table of rules. A new rule is a file and a row.

mod alias_lacks_feature;
mod alias_may_lack_feature;
mod build_warning;
mod contested_encoding;
mod contradictory_flags;
mod contradictory_predicates;
mod corrected_table;
mod discarded_requires;
mod disjoint_tie;
mod duplicate_alias;
mod duplicate_encoding;
mod duplicate_pattern;
mod duplicate_syntax;
mod immediate_out_of_range;
mod mismatched_predicate;
mod narrow_immediate_field;
mod narrow_register_field;
mod never_decoded;
mod overridden_requires;
mod overwritten_operand;
mod pattern_lacks_feature;
mod shadowed_pattern;
mod unencoded_operand;
mod unknown_rule;
mod unprinted_operand;
mod unscheduled_instruction;
mod unset_bits;
mod unterminated_branch;
mod untyped_pattern;
mod unused_class;
mod variant_without_default;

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

/// Predicates, patterns, assembly, encodings, flags, scheduling, and the rest.
pub const RULES: &[&Rule] = &[
    &discarded_requires::RULE,
    &overridden_requires::RULE,
    &alias_lacks_feature::RULE,
    &alias_may_lack_feature::RULE,
    &contradictory_predicates::RULE,
    &mismatched_predicate::RULE,
    &pattern_lacks_feature::RULE,
    &duplicate_pattern::RULE,
    &shadowed_pattern::RULE,
    &untyped_pattern::RULE,
    &immediate_out_of_range::RULE,
    &duplicate_alias::RULE,
    &duplicate_syntax::RULE,
    &duplicate_encoding::RULE,
    &contested_encoding::RULE,
    &never_decoded::RULE,
    &overwritten_operand::RULE,
    &unencoded_operand::RULE,
    &unprinted_operand::RULE,
    &narrow_immediate_field::RULE,
    &narrow_register_field::RULE,
    &unset_bits::RULE,
    &contradictory_flags::RULE,
    &unterminated_branch::RULE,
    &disjoint_tie::RULE,
    &unscheduled_instruction::RULE,
    &variant_without_default::RULE,
    &unused_class::RULE,
    &corrected_table::RULE,
    &build_warning::RULE,
    &unknown_rule::RULE,
];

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
