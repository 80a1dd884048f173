//! The program, with no action beyond those of llvm-tblgen.

tdforge::main!();
