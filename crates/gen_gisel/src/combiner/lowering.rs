//! What is known while a combine rule is described to the table.

use gen_api::Job;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result};

use super::code::Expansions;
use super::mir::{Fragment, Operation, Patterns};
use super::rule::CombineRule;
use crate::table::{Draft, InstructionId, Llt, OperandId};

/// What all the combiners of one file have in common.
pub struct Shared<'a, 'r> {
    pub job: Job<'a, 'r>,
    pub draft: Draft<'a, 'r>,
    pub texts: IndexSet<String>,
    pub predicates: IndexSet<String>,
    pub actions: IndexSet<String>,
}

impl<'a, 'r> Shared<'a, 'r> {
    pub fn new(job: &Job<'a, 'r>) -> Self {
        Shared {
            job: *job,
            draft: Draft::default(),
            texts: IndexSet::new(),
            predicates: IndexSet::new(),
            actions: IndexSet::new(),
        }
    }
}

/// A list of patterns that is being matched: the rule's own, or an alternative of a fragment.
pub struct Frame<'f, 'a, 'r> {
    pub patterns: &'f Patterns<'a, 'r>,
    pub is_seen: Vec<bool>,
    pub expansions: Expansions,
    /// For a fragment: its use, and the name of that.
    pub call: Option<(&'f Fragment<'a, 'r>, &'f Operation<'a, 'r>, &'f str)>,
}

/// One combine rule on its way into the table.
pub struct Lowering<'l, 'a, 'r> {
    pub rule: &'l CombineRule<'a, 'r>,
    pub shared: &'l mut Shared<'a, 'r>,
    pub warnings: &'l mut Vec<Diagnostic>,
    pub form: &'l [usize],
    pub operands: FxHashMap<String, OperandId>,
    pub instructions: Vec<(&'l str, InstructionId)>,
    pub intrinsic_count: usize,
    /// Why this form can never match.
    pub conflict: Option<Diagnostic>,
}

impl<'r> Lowering<'_, '_, 'r> {
    pub fn low_level(&self, def: Record<'r>) -> Result<Llt> {
        let types = self.shared.job.models.value_types()?;
        let message =
            || format!("`{def}` is not an integer, float or vector type, so an operand cannot have it");
        Llt::of(types, types.of(def)?, self.shared.job.options.gisel_extended_llt)
            .ok_or_else(|| self.rule.def.error(message()).into())
    }
}

pub fn unreachable_pattern(operation: &Operation, owner: Record) -> Diagnostic {
    let operands = operation.operands.iter().join(", ");
    owner.error(format!(
        "nothing leads from the root of `{owner}` to `({} {operands})`: no pattern reads its outputs",
        operation.def
    ))
}
