//! Internal to tdforge: GlobalISel generators.

pub mod combiner;
pub mod selector;
mod table;
