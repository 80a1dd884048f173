//! Internal to tdforge: register, encoder and table generators.

pub mod searchable;
pub mod emitter;
