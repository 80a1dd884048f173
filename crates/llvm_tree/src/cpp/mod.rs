//! As much of C++ as plain data needs. Whatever lies beyond that is an error, never a guess.

pub mod constants;
pub mod expression;
pub mod outline;
pub mod preprocess;
pub mod tokens;
