//! Selection patterns, in layers. Each is a model of its own, so a backend pays only for those it asks for.
//!
//! | Model | Answers | Needs |
//! |---|---|---|
//! | [`WrittenPatterns`] | each record's trees, expanded and typed | instructions, declared classes, intrinsics |
//! | [`InferredFlags`] | which instructions load, store or have side effects | written patterns |
//! | [`Patterns`] | also commuted and reassociated forms; for each hardware mode, or for all | both |
//! | [`SelectionOrder`] | which the DAG selector tries first | patterns |
//!
//! A record goes through `parse`, `operands`, `expand` and `pairing`. To infer types, `constraints` flattens a tree
//! into rules over interned type sets, and `solver` repeats them until nothing changes. If that fails, the record is
//! read again with the origin of each type kept, and `explain` puts the conflict into words.

mod constraints;
mod definitions;
mod expand;
mod explain;
mod flags;
mod forest;
mod forms;
mod fragments;
mod inference;
mod memo;
mod modal_types;
mod modes;
mod operands;
mod order;
mod outputs;
mod pairing;
mod parse;
mod probe;
mod result_counts;
mod roles;
mod selection;
mod session;
mod solver;
mod types;
mod variants;
mod view;
mod vocabulary;
mod written;

pub use explain::diagnostic_at_word;
pub use flags::InferredFlags;
pub use forest::{FragmentId, Op, Scope};
pub use forms::Forms;
pub use fragments::{Fragment, ImmediateKind, Test};
pub use modal_types::{ModalType, ModalTypes};
pub use modes::{Condition, ConditionId};
pub use order::{Rank, SelectionOrder};
pub use probe::TypeProbe;
pub use selection::{Pattern, Patterns};
pub use view::{NodeRef, PredicateCall};
pub use vocabulary::{
    ComplexPattern, InstructionShape, IntrinsicInfo, Leaf, LeafKind, OperandType, Vocabulary,
};
pub use written::{Untyped, WrittenPatterns};

/// Of one pattern, with its fragments expanded.
const MAX_DEPTH: usize = 256;

/// Of all the alternatives, or all the variants, of one pattern.
const MAX_NODES: usize = 1 << 21;
