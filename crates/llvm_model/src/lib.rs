//! What records mean to LLVM: registers, instructions, encodings, scheduling, intrinsics and patterns.
//! It must not know which generator or tool asks.

pub mod aliases;
pub mod bounded;
pub mod causes;
pub mod compression;
pub mod decoder;
pub mod encodings;
pub mod hw_modes;
pub mod instructions;
pub mod intrinsics;
pub mod matcher;
pub mod memo;
mod models;
mod node_properties;
pub mod patterns;
mod per_options;
pub mod predicates;
mod ranks;
pub mod registers;
pub mod scheduling;
pub mod sd_nodes;
mod target;
pub mod value_types;
pub mod writer;

pub use models::Models;
pub use node_properties::NodeProperties;
pub use ranks::ranks;
pub use target::{Target, qualified_name};

/// Two defs that clash, the earlier first. The error belongs at the later one.
fn in_written_order<'r>(
    a: td_records::Record<'r>,
    b: td_records::Record<'r>,
) -> (td_records::Record<'r>, td_records::Record<'r>) {
    if a.serial() <= b.serial() { (a, b) } else { (b, a) }
}
