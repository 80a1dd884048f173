//! What llvm-tblgen is compiled from: the plain data that tdforge reads, and the code that it can only compare.
//!
//! Paths are relative to a tree's `llvm` folder, with `/` between their parts. It must not know any record, and
//! it opens no file itself.

mod cpp;
pub mod data;
pub mod fingerprint;
pub mod links;
pub mod stock;
