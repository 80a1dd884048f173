//! Registers, in layers. Each is a model of its own, so a backend pays only for those it asks for.
//!
//! | Model | Answers | Needs |
//! |---|---|---|
//! | [`Registers`] | names, numbers, tuples | |
//! | [`DeclaredClasses`] | the members and types of the classes as written | registers |
//! | [`SubRegisters`] | every part of every register; the indices | registers |
//! | [`RegisterClasses`] | all classes, inferred ones too, numbered; subclasses | the above |
//! | [`ClassProjections`] | which class holds the parts of which | classes |
//! | [`RegisterUnits`] | overlap, super-registers | sub-registers |
//! | [`Lanes`] | lane masks, all compositions of indices | units |
//! | [`Pressure`] | weights and pressure sets | units, classes |

mod by_mode;
mod classes;
mod compositions;
mod declared;
mod inference;
mod intervals;
mod lanes;
mod list;
mod naming;
mod overruns;
mod partition;
mod pressure;
mod projections;
mod sub_registers;
mod tuples;
mod units;
mod weights;

pub use by_mode::{RegisterByHwMode, class_contains};
pub use classes::RegisterClasses;
pub use compositions::{Compositions, SubRegRange};
pub use declared::{ClassTraits, DeclaredClasses, RegSize, RegisterClass};
pub use lanes::{LaneMask, LaneStep, Lanes};
pub use list::{Register, RegisterSets, Registers};
pub use overruns::overruns;
pub use pressure::{Pressure, PressureSet};
pub use projections::ClassProjections;
pub use sub_registers::{SubRegIndex, SubRegisters};
pub use units::{RegisterUnit, RegisterUnits, UnitId};

/// `MCPhysReg` has 16 bits, and 0 is not a register.
const MAX_REGISTERS: usize = u16::MAX as usize;

/// The generated tables hold all three kinds of id in 16 bits.
macro_rules! short_id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(transparent)]
        pub struct $name(u16);

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u16)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

short_id! {
    /// A position in [`Registers`].
    RegisterId
}

short_id! {
    /// A position among the sub-register indices: the declared ones in name order, then the inferred ones.
    SubRegIndexId
}

short_id! {
    /// A position in [`RegisterClasses`], which is also the value of the class's `RegClassID` enumerator.
    RegClassId
}

impl RegisterId {
    /// The value of the enumerator. 0 is `NoRegister`.
    #[inline]
    pub const fn number(self) -> usize {
        self.index() + 1
    }
}

impl SubRegIndexId {
    /// The value of the enumerator. 0 is `NoSubRegister`.
    #[inline]
    pub const fn number(self) -> usize {
        self.index() + 1
    }
}

/// `Namespace::Name`, or the bare name if the namespace is empty. It displays, and `put!` takes it.
#[derive(Clone, Copy)]
pub struct Qualified<'a>(pub &'a str, pub &'a str);

impl std::fmt::Display for Qualified<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}{}", self.0, if self.0.is_empty() { "" } else { "::" }, self.1)
    }
}

impl cpp_writer::Put for Qualified<'_> {
    #[inline]
    fn put(&self, out: &mut String) {
        if !self.0.is_empty() {
            out.push_str(self.0);
            out.push_str("::");
        }
        out.push_str(self.1);
    }
}

impl<'r> Qualified<'r> {
    /// A record's name, in its `Namespace` if it has that field.
    pub fn of(def: td_records::Record<'r>) -> td_source::Result<Self> {
        Ok(Qualified(def.optional_string("Namespace")?.unwrap_or(""), def.name()))
    }
}
