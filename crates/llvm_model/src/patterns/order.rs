//! The order in which the DAG selector tries patterns. It takes the first that matches.

use std::cmp::Reverse;

use rayon::prelude::*;
use td_source::Result;

use super::selection::{Pattern, Patterns};
use crate::Models;
use crate::instructions::Flag;

/// The least is tried first: scalars before vectors and integers before floats; then the largest source, the
/// cheapest result, the first written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub is_vector: bool,
    pub is_float: bool,
    pub complexity: Reverse<i32>,
    /// One for each instruction of the result, and ten more if it has a custom inserter.
    pub cost: u32,
    /// The sum of their `CodeSize`s.
    pub code_size: u32,
    pub serial: u32,
}

/// Positions in [`Patterns::all`] of [`Models::selector_patterns`], each with its rank, in the order tried.
pub struct SelectionOrder(Vec<(Rank, u32)>);

impl<'r> Models<'r> {
    /// The patterns in the form that this release's DAG selector takes.
    pub fn selector_patterns(&self) -> Result<&Patterns<'r>> {
        match self.release().selector_looks_up_types_by_mode() {
            true => self.patterns_for_all_modes(),
            false => self.patterns(),
        }
    }
}

impl SelectionOrder {
    pub(crate) fn build(models: &Models) -> Result<Self> {
        let (patterns, instructions) = (models.selector_patterns()?, models.instructions()?);
        let size_field = models.records().field("CodeSize");
        let rank = |pattern: &Pattern| {
            let root = patterns.source(pattern);
            let (mut cost, mut code_size) = (0, 0_u32);
            patterns.result(pattern).walk(|node| {
                if let Some(instruction) = node.instruction().and_then(|shape| instructions.get(shape.def)) {
                    cost += if instruction.is(Flag::CustomInserter) { 11 } else { 1 };
                    let own = instruction.def.get(size_field).and_then(|size| size.to_int());
                    code_size = code_size.wrapping_add(own.unwrap_or(0) as u32);
                }
            });
            let (is_vector, is_float) = (root.may_be(|ty| ty.is_vector), root.may_be(|ty| ty.is_float));
            let complexity = Reverse(pattern.complexity);
            Rank { is_vector, is_float, complexity, cost, code_size, serial: pattern.serial }
        };
        let numbered = patterns.all().par_iter().enumerate().with_min_len(1024);
        let mut ranked: Vec<_> = numbered.map(|(index, pattern)| (rank(pattern), index as u32)).collect();
        ranked.sort_unstable();
        Ok(SelectionOrder(ranked))
    }

    pub fn ranked(&self) -> &[(Rank, u32)] {
        &self.0
    }

    /// `patterns` are the [`Models::selector_patterns`].
    pub fn of<'a, 'r>(&'a self, patterns: &'a Patterns<'r>) -> impl Iterator<Item = &'a Pattern<'r>> {
        self.0.iter().map(|&(_, index)| &patterns.all()[index as usize])
    }
}
