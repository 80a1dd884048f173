//! The match table that the selector and the combiners share.
//!
//! A front end describes each rule to a [`Draft`], which becomes a [`Rule`]: a flat list of checks, and its actions
//! already as text. `order` sorts the rules, `tree` shares their checks, and `executor` prints the table with the
//! C++ around it.

mod actions;
mod bytes;
mod checks;
mod draft;
mod executor;
mod features;
mod ids;
mod llt;
mod order;
mod priority;
mod rule;
mod tree;
mod write_actions;
mod write_tree;

pub use actions::{Action, Ending, FlagChanges, Renderer, TypeRef};
pub use bytes::Names;
pub use checks::{Bound, Test, name_key};
pub use draft::Draft;
pub use executor::{CodePredicate, Executor, PredicateKind};
pub use features::Features;
pub use ids::{ActionId, InstructionId, OperandId};
pub use llt::{Llt, Number, check_extended_option};
pub use rule::{Header, Rule};
pub use tree::Table;
