//! Generators for processors: features, scheduling, packetizers, fusion, counters and target parsers.
//! It must not know another generator, the command line or the file system.

pub mod automata;
pub mod exegesis;
pub mod macro_fusion;
pub mod subtarget;
pub mod target_parser;
