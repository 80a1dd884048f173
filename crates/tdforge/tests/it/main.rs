//! Tests of the binary, one module for each area. `UPDATE_EXPECT=1` rewrites the snapshots.

mod language;
mod run;
