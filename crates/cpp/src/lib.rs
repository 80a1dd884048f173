//! Internal to tdforge: the C++ writer and the table builders that backends share.

mod escape;
mod string_switch;
mod types;
mod writer;

pub use escape::{Comment, Escaped, Quoted};
pub use string_switch::write_string_switch;
pub use types::unsigned_type_for;
pub use writer::{CppWriter, Put};
