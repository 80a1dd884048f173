//! Generators for LLVM IR: intrinsics, attributes, value types, library calls and DXIL operations.
//! It must not know another generator, the command line or the file system.

pub mod attributes;
pub mod dxil;
mod function_names;
pub mod intrinsics;
pub mod libcalls;
pub mod library_info;
pub mod value_types;
