//! Internal to tdforge: assembler and disassembler generators.

pub mod decoder;
pub mod pseudo_lowering;
mod template;
mod webassembly;
pub mod x86;
