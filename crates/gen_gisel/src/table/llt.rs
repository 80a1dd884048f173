//! Low-level types: a value's shape and, with `-gisel-extended-llt`, what kind of number it holds.

use cpp_writer::Put;
use gen_api::Job;
use llvm_model::value_types::{ValueTypeId, ValueTypes};
use llvm_release::Release;
use td_source::Result;

/// What a scalar, or each element of a vector, holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Any,
    Integer,
    /// In the usual format for its size.
    Float,
    BFloat,
    DoubleDouble,
}

/// Sizes are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "LLTCodeGen")]
pub enum Llt {
    Pointer { address_space: u32, size: u32 },
    Scalar(Number, u32),
    Vector { is_scalable: bool, count: u32, element: Number, element_size: u32 },
}

/// Refuses `-gisel-extended-llt` for a release whose `LLT` could not hold the table's types.
pub fn check_extended_option(job: &Job) -> Result<()> {
    if job.options.gisel_extended_llt && !job.release.has_extended_llts() {
        let message = format!("LLVM {} has no `-gisel-extended-llt`", job.release.major());
        return Err(job.records.error(message).note(None, "leave it out, or give `--llvm=23`").into());
    }
    Ok(())
}

impl Number {
    fn of(types: &ValueTypes, id: ValueTypeId) -> Number {
        let scalar = &types[types[id].element.unwrap_or(id)];
        match scalar.name {
            "bf16" => Number::BFloat,
            "ppcf128" => Number::DoubleDouble,
            _ if scalar.is_float => Number::Float,
            _ => Number::Integer,
        }
    }

    fn prefix(self, size: u32) -> &'static str {
        match (self, size) {
            (Number::Any, _) => "s",
            (Number::Integer, _) => "i",
            (Number::Float, 80) => "x86fp",
            (Number::Float, _) => "f",
            (Number::BFloat, _) => "bf",
            (Number::DoubleDouble, _) => "ppcf",
        }
    }

    fn constructor(self, size: u32) -> String {
        let semantics = match (self, size) {
            (Number::Integer, _) => {
                return format!("LLT(LLT::Kind::INTEGER, ElementCount::getFixed(0), {size})");
            }
            (Number::BFloat, _) => "BFloat",
            (Number::DoubleDouble, _) => "PPCDoubleDouble",
            (Number::Float, 16) => "IEEEhalf",
            (Number::Float, 32) => "IEEEsingle",
            (Number::Float, 64) => "IEEEdouble",
            (Number::Float, 80) => "x87DoubleExtended",
            (Number::Float, 128) => "IEEEquad",
            _ => return format!("LLT::scalar({size})"),
        };
        format!("LLT(LLT::Kind::FLOAT, ElementCount::getFixed(0), {size}, LLT::FpSemantics::S_{semantics})")
    }
}

impl Llt {
    /// Unless `is_extended`, only the shape.
    pub fn of(types: &ValueTypes, id: ValueTypeId, is_extended: bool) -> Option<Llt> {
        let ty = &types[id];
        let number = if is_extended { Number::of(types, id) } else { Number::Any };
        match ty.element {
            Some(element) if ty.is_scalable || ty.element_count != 1 => Some(Llt::Vector {
                is_scalable: ty.is_scalable,
                count: ty.element_count,
                element: number,
                element_size: types[element].size as u32,
            }),
            _ => (ty.is_integer || ty.is_float).then_some(Llt::Scalar(number, ty.size as u32)),
        }
    }

    pub fn size(self) -> u32 {
        match self {
            Llt::Pointer { size, .. } | Llt::Scalar(_, size) => size,
            Llt::Vector { count, element_size, .. } => count.wrapping_mul(element_size),
        }
    }

    /// Whether it says more than how many bits and elements there are.
    pub(super) fn is_exact(self) -> bool {
        !matches!(self, Llt::Scalar(Number::Any, _) | Llt::Vector { element: Number::Any, .. })
    }

    /// Ascends as the release's list of type objects does.
    pub(super) fn sort_key(self, release: Release) -> [u32; 5] {
        if !release.has_extended_llts() {
            return match self {
                Llt::Pointer { address_space, size } => [0, address_space, size, 0, 0],
                Llt::Scalar(_, size) => [1, size, 0, 0, 0],
                Llt::Vector { is_scalable, count, element_size, .. } => {
                    [2, is_scalable.into(), count, element_size, 0]
                }
            };
        }
        let kind = |number: Number| (number as u32).min(Number::Float as u32);
        match self {
            Llt::Scalar(number, size) => [kind(number), size, number as u32, 0, 0],
            Llt::Pointer { address_space, size } => [3, size, address_space, 0, 0],
            Llt::Vector { is_scalable, count, element, element_size } => {
                [4 + kind(element), element_size, element as u32, count, is_scalable.into()]
            }
        }
    }

    pub(super) fn constructor(self, release: Release) -> String {
        match self {
            Llt::Pointer { address_space, size } => format!("LLT::pointer({address_space}, {size})"),
            Llt::Scalar(number, size) => number.constructor(size),
            Llt::Vector { is_scalable, count, element, element_size } => {
                let element = match release.has_extended_llts() {
                    true => element.constructor(element_size),
                    false => element_size.to_string(),
                };
                let kind = if is_scalable { "Scalable" } else { "Fixed" };
                format!("LLT::vector(ElementCount::get{kind}({count}), {element})")
            }
        }
    }
}

/// Its enumerator.
impl Put for Llt {
    fn put(&self, out: &mut String) {
        let (prefix, count, number, size) = match *self {
            Llt::Pointer { address_space, size } => ("GILLT_p", Some(address_space), Number::Any, size),
            Llt::Scalar(number, size) => ("GILLT_", None, number, size),
            Llt::Vector { is_scalable, count, element, element_size } => {
                (if is_scalable { "GILLT_nxv" } else { "GILLT_v" }, Some(count), element, element_size)
            }
        };
        out.push_str(prefix);
        count.iter().for_each(|count| count.put(out));
        out.push_str(number.prefix(size));
        size.put(out);
    }
}
