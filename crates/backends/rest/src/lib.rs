//! Internal to tdforge: generators that need no target.

pub mod attributes;
mod common;
pub mod ctags;
pub mod directives;
pub mod dxil;
pub mod intrinsics;
pub mod libcalls;
pub mod library_info;
pub mod options;
pub mod target_parser;
pub mod value_types;
