//! Tests of the binary, one module for each area. `UPDATE_EXPECT=1` rewrites the snapshots.

mod assembly;
mod cache;
mod combiner;
mod compiled;
mod damage;
mod driver;
mod encodings;
mod explore;
mod instr_info;
mod intrinsics;
mod language;
mod limits;
mod machine_code;
mod machine_corrections;
mod manual;
mod match_table;
mod patterns;
mod registers;
mod run;
mod scheduling;
mod searchable;
mod selection;
mod standalone;
mod verify;
mod wren;
mod x86;
