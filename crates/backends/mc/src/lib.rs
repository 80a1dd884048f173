//! Internal to tdforge: assembler and disassembler generators.

pub mod asm_matcher;
pub mod asm_writer;
pub mod compress;
pub mod decoder;
pub mod pseudo_lowering;
mod template;
mod webassembly;
pub mod x86;
