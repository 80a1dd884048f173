//! Writing C++: a buffer, escaping, shared table builders, and the orders of LLVM's sorts and hash tables.
//! It must not know records.

mod escape;
mod macros;
mod sort;
mod string_switch;
mod types;
mod writer;

pub use sort::{std_sort, std_stable_sort};
pub use string_switch::write_string_switch;
mod sequences;
mod string_map;
mod string_pool;

pub use escape::{
    Comment, Escaped, Literal, LiteralBody, Quoted, keeping_escapes, put_escaped_bytes, without_numbering,
};
pub use macros::{default_macro, ifdef};
pub use sequences::SequenceTable;
pub use string_map::string_map_order;
pub use string_pool::StringPool;
pub use types::unsigned_type_for;
pub use writer::{CppWriter, Put};
