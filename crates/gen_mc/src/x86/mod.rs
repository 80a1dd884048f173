//! The tables that only LLVM's X86 target uses.

pub(crate) mod decoder;
mod exceptions;
mod fold_flags;
pub mod fold_tables;
mod format;
pub mod instr_mapping;
pub mod mnemonic_tables;
mod operand;
