//! The machine: reading and writing files, the cache and threads, and [`Evaluation`], which owns what they yield.
//!
//! It must not know the command line, nor any generator.

pub mod cache;
pub mod cleanup;
pub mod depfile;
mod description;
mod evaluation;
pub mod files;
pub mod identity;
mod lookups;
pub mod memory;
mod opened;
pub mod output;
mod release;
pub mod revision;
pub mod root;
mod spelling;
pub mod threads;
pub mod tree;

pub use description::Description;
pub use evaluation::{Evaluation, Sharing};
pub use lookups::{Lookups, Overlay};
pub use opened::Opened;
pub use release::dialect;
