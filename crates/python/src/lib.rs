//! `tdforge._native`: the public library as Python classes. tdforge/_native.pyi has their documentation.
//! It must not know anything but that library.
//!
//! Each object shares the description, and holds only a number in it. Plain data becomes the tuples of `_data.py`.

mod data;
mod instruction;
mod record;
mod records;
mod value;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::instruction::Instruction;
    #[pymodule_export]
    use super::record::Record;
    #[pymodule_export]
    use super::records::{Records, load};
    #[pymodule_export]
    use super::value::Dag;
}

type Shared = std::sync::Arc<api::public::Description>;
