//! A fast replacement for llvm-tblgen.

pub mod actions;
