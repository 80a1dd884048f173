//! The types that a node may have, and the rules that narrow them.

mod rules;
mod set;
mod universe;

pub(super) use rules::{Rule, RuleCache};
pub(super) use set::{TypeBits, TypeSet, modes_in};
pub(super) use universe::Universe;
