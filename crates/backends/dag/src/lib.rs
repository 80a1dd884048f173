//! Internal to tdforge: instruction, subtarget and scheduling generators.

pub mod automata;
pub mod calling_conv;
pub mod exegesis;
pub mod instr_docs;
pub mod instr_info;
pub mod macro_fusion;
pub mod register_bank;
pub mod sd_node_info;
pub mod subtarget;
