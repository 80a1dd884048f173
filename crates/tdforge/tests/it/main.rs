//! Tests of the binary, one module for each area. `UPDATE_EXPECT=1` rewrites the snapshots.

mod assembly;
mod encodings;
mod instr_info;
mod language;
mod machine_code;
mod registers;
mod run;
mod scheduling;
mod wren;
mod x86;
