//! Internal to tdforge: what records mean. Each model is built once, on first use, by [`Models`].

mod models;

pub use models::Models;
