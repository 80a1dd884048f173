//! Tests of the binary, one module for each area. `UPDATE_EXPECT=1` rewrites the snapshots.

mod assembly;
mod encodings;
mod language;
mod machine_code;
mod run;
mod x86;
