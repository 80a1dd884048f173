//! Automata whose states are sets of bits, and the two actions that write them.

mod deterministic;
pub mod generic;
pub mod packetizer;
