//! Internal to tdforge: assembler and disassembler generators.
