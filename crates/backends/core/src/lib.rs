//! Internal to tdforge: register, encoder and table generators.

pub mod emitter;
pub mod searchable;
pub mod register_info;
