//! Low-level types: GlobalISel knows a value's shape, but not whether it is an integer or a float.

use cpp_writer::Put;
use llvm_model::value_types::{ValueTypeId, ValueTypes};

/// It orders as LLVM's list of type objects does. Sizes are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "LLTCodeGen")]
pub enum Llt {
    Pointer { address_space: u32, size: u32 },
    Scalar(u32),
    Vector { is_scalable: bool, count: u32, element_size: u32 },
}

impl Llt {
    pub fn of(types: &ValueTypes, id: ValueTypeId) -> Option<Llt> {
        let ty = &types[id];
        match ty.element {
            Some(element) if ty.is_scalable || ty.element_count != 1 => Some(Llt::Vector {
                is_scalable: ty.is_scalable,
                count: ty.element_count,
                element_size: types[element].size as u32,
            }),
            _ => (ty.is_integer || ty.is_float).then_some(Llt::Scalar(ty.size as u32)),
        }
    }

    pub fn size(self) -> u32 {
        match self {
            Llt::Pointer { size, .. } | Llt::Scalar(size) => size,
            Llt::Vector { count, element_size, .. } => count.wrapping_mul(element_size),
        }
    }

    pub fn constructor(self) -> String {
        match self {
            Llt::Pointer { address_space, size } => format!("LLT::pointer({address_space}, {size})"),
            Llt::Scalar(size) => format!("LLT::scalar({size})"),
            Llt::Vector { is_scalable, count, element_size } => {
                format!(
                    "LLT::vector(ElementCount::get{}({count}), {element_size})",
                    if is_scalable { "Scalable" } else { "Fixed" }
                )
            }
        }
    }
}

/// Its enumerator.
impl Put for Llt {
    fn put(&self, out: &mut String) {
        let (prefix, number, size) = match *self {
            Llt::Pointer { address_space, size } => ("GILLT_p", Some(address_space), size),
            Llt::Scalar(size) => ("GILLT_", None, size),
            Llt::Vector { is_scalable: true, count, element_size } => {
                ("GILLT_nxv", Some(count), element_size)
            }
            Llt::Vector { count, element_size, .. } => ("GILLT_v", Some(count), element_size),
        };
        out.push_str(prefix);
        number.iter().for_each(|number| number.put(out));
        out.push('s');
        size.put(out);
    }
}
