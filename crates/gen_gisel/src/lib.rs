//! Generators for GlobalISel: the selector, combiners and register banks.
//! It must not know another generator, the command line or the file system.

pub mod combiner;
pub mod register_bank;
pub mod selector;
mod table;
