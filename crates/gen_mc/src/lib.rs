//! Generators for machine code: assembler, printer, encoder, disassembler, compression and X86's tables.
//! It must not know another generator, the command line or the file system.

pub mod asm_matcher;
pub mod asm_writer;
pub mod compress;
pub mod decoder;
pub mod emitter;
mod fixed_register;
pub mod pseudo_lowering;
mod template;
mod webassembly;
pub mod x86;
