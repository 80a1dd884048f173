//! The public library: what the `tdforge` crate offers, and what the Python package and `export` are made from.
//! It must not know a generator or the command line, and no signature outside [`internal`] names an internal type.

#![warn(missing_docs)]

mod description;
mod encoding;
mod error;
mod export;
mod feature;
mod instruction;
mod record;
mod register;
mod value;

/// The names that the `tdforge` crate offers.
pub mod public {
    pub use crate::description::{Description, Loader, Records, load};
    pub use crate::encoding::{BitString, Encoding, EncodingField};
    pub use crate::error::{Diagnostic, Error, Place, Result, Severity};
    pub use crate::feature::{Condition, Feature};
    pub use crate::instruction::{Instruction, Operand, OperandPart};
    pub use crate::record::Record;
    pub use crate::register::{Register, RegisterClass, SubRegister};
    pub use crate::value::{Bit, Bits, Dag, Expression, List, Value};
}

/// For the command line and the Python package.
pub mod internal {
    pub use crate::description::with_records;
    pub use crate::error::diagnostics_of;
    pub use crate::export::export;
    pub use crate::instruction::instruction_at;
    pub use crate::record::{record_at, record_number};
    pub use crate::value::{dag_at, dag_number};
    pub use td_records::store::ValueId as DagNumber;
}

/// Runs `work` with the stack that the deepest description needs. A panic becomes an error.
fn guarded<T>(work: impl FnOnce() -> public::Result<T>) -> public::Result<T> {
    driver::threads::with_deep_stack(work).map_err(public::Error::unplaced)?
}

/// Bytes that are not UTF-8 become U+FFFD.
fn owned(text: &str) -> String {
    td_source::text::lossy(text).into_owned()
}
