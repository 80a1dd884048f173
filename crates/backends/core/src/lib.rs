//! Internal to tdforge: register, encoder and table generators.

pub mod emitter;
pub mod register_info;
pub mod searchable;
