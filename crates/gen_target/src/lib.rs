//! Generators for a target's registers, instructions and calling conventions.
//! It must not know another generator, the command line or the file system.

pub mod calling_conv;
pub mod instr_docs;
pub mod instr_info;
pub mod register_info;
