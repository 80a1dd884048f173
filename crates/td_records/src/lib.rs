//! Evaluated records: the frozen arrays, the handles that read them, and set expressions.
//! It must not know how records were made, nor any of LLVM's classes.
//!
//! Models and backends use the handles: [`Records`], [`Record`], [`Class`] and [`Value`]. They are small,
//! `Copy`, and compare by identity. The evaluator builds the flat arrays behind them, in [`store`].

mod bits;
mod class;
mod instances;
mod order;
mod pattern;
mod record;
mod records;
mod sets;
pub mod store;
mod value;

pub use bits::{Bit, BitRun, Bits};
pub use class::{Class, Type};
pub use order::{compare_numeric, sort_by_name};
pub use pattern::Pattern;
pub use record::{Field, FieldKey, FieldValue, Record};
pub use records::Records;
pub use sets::{RecordSet, SetGenerator, SetOperator, Sets};
pub use store::{ClassId, RecordId};
pub use value::{Dag, Kind, List, Value};

/// Implements `Eq` and `Hash` for a handle by its `id`.
macro_rules! compare_by_id {
    ($($handle:ident),+) => {$(
        impl PartialEq for $handle<'_> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id
            }
        }

        impl Eq for $handle<'_> {}

        impl std::hash::Hash for $handle<'_> {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }

        impl std::fmt::Debug for $handle<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )+};
}

compare_by_id!(Record, Class, Type, Value, Dag, List, Bits);
