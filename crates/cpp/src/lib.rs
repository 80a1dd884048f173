//! Internal to tdforge: the C++ writer and the table builders that backends share.

mod escape;
mod writer;

pub use escape::{Comment, Escaped, Quoted};
pub use writer::{CppWriter, Put};
