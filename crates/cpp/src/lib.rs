//! Internal to tdforge: the C++ writer and the table builders that backends share.

mod escape;
mod sort;
mod string_switch;
mod types;
mod writer;

pub use sort::{std_sort, std_stable_sort};
pub use string_switch::write_string_switch;
mod sequences;
mod string_map;
mod string_pool;

pub use escape::{Comment, Escaped, Literal, Quoted, keeping_escapes, put_escaped_bytes};
pub use sequences::SequenceTable;
pub use string_map::string_map_order;
pub use string_pool::StringPool;
pub use types::unsigned_type_for;
pub use writer::{CppWriter, Put};
