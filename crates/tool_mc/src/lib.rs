//! Decoding, encoding and the map of opcodes, straight from the models that the generators print.
//! It must not know any one target, the generators, the command line or the file system.
//!
//! What a target's hand-written C++ does comes from its [`Notes`]. An answer that rests on C++ which they do not
//! cover lists that among its doubts.

pub mod answers;
mod compression;
mod decode;
mod doubt;
mod encode;
pub mod hex;
mod machine;
pub mod notes;
pub mod opcodes;
mod operands;
mod plan;
mod registers;
mod setting;
mod subtarget;
mod tables;

pub use decode::{Decoded, Undecoded};
pub use doubt::Doubt;
pub use encode::{Assembler, Encoded};
pub use machine::{Choices, Machine};
pub use notes::{Endian, Notes};
