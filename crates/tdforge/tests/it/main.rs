//! Tests of the binary, one module for each area. `UPDATE_EXPECT=1` rewrites the snapshots.

mod assembly;
mod combiner;
mod cache;
mod driver;
mod encodings;
mod explore;
mod instr_info;
mod language;
mod machine_code;
mod patterns;
mod registers;
mod run;
mod scheduling;
mod searchable;
mod selection;
mod wren;
mod x86;
