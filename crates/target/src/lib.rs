//! Internal to tdforge: what records mean. Each model is built once, on first use, by [`Models`].

pub mod instructions;
mod models;
pub mod predicates;
mod target;

pub use models::Models;
pub use target::{Target, qualified_name};
