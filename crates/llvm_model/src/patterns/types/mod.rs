//! The types that a node may have, and the rules that narrow them.

mod bits;
mod rules;
mod set;
mod universe;

pub(super) use bits::{TypeBits, modes_in};
pub(super) use rules::{Rule, RuleCache};
pub(super) use set::{ALL_MODES, Entries, TypeSet};
pub(super) use universe::Universe;
