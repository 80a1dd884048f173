//! The tables that only LLVM's X86 target uses.

pub(crate) mod decoder;
mod exceptions;
pub mod fold_tables;
mod format;
pub mod instr_mapping;
pub mod mnemonic_tables;
mod operand;
