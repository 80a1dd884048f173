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
mod llt;
mod order;
mod rule;
mod tree;

pub use actions::{Action, ActionId, Ending, FlagChanges, Renderer, TypeRef};
pub use bytes::Names;
pub use checks::{Bound, Test, name_key};
pub use draft::{Draft, InstructionId, OperandId};
pub use executor::{CodePredicate, Executor, Features, PredicateKind};
pub use llt::Llt;
pub use rule::{Header, Rule};
pub use tree::Table;
