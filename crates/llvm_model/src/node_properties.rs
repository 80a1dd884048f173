//! The `SDNP…` properties of nodes, intrinsics and complex patterns.

use td_records::Record;
use td_source::Result;

/// A set of properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeProperties(u16);

impl NodeProperties {
    pub const COMMUTATIVE: Self = Self(1);
    pub const ASSOCIATIVE: Self = Self(1 << 1);
    pub const HAS_CHAIN: Self = Self(1 << 2);
    pub const OUT_GLUE: Self = Self(1 << 3);
    pub const IN_GLUE: Self = Self(1 << 4);
    pub const OPTIONAL_IN_GLUE: Self = Self(1 << 5);
    pub const MAY_LOAD: Self = Self(1 << 6);
    pub const MAY_STORE: Self = Self(1 << 7);
    pub const SIDE_EFFECT: Self = Self(1 << 8);
    pub const MEMORY_OPERAND: Self = Self(1 << 9);
    pub const VARIADIC: Self = Self(1 << 10);

    /// Reads the record's `Properties`.
    pub fn read(record: Record) -> Result<Self> {
        let mut properties = Self::default();
        for property in record.defs("Properties")? {
            properties |= match property.name() {
                "SDNPCommutative" => Self::COMMUTATIVE,
                "SDNPAssociative" => Self::ASSOCIATIVE,
                "SDNPHasChain" => Self::HAS_CHAIN,
                "SDNPOutGlue" => Self::OUT_GLUE,
                "SDNPInGlue" => Self::IN_GLUE,
                "SDNPOptInGlue" => Self::OPTIONAL_IN_GLUE,
                "SDNPMayLoad" => Self::MAY_LOAD,
                "SDNPMayStore" => Self::MAY_STORE,
                "SDNPSideEffect" => Self::SIDE_EFFECT,
                "SDNPMemOperand" => Self::MEMORY_OPERAND,
                "SDNPVariadic" => Self::VARIADIC,
                _ => {
                    let message = format!(
                        "`{record}` has the property `{property}`, which this release of LLVM does not know"
                    );
                    return Err(record.field_error("Properties", message).into());
                }
            };
        }
        Ok(properties)
    }

    /// Whether it has any of `wanted`.
    #[inline]
    pub fn has(self, wanted: Self) -> bool {
        self.0 & wanted.0 != 0
    }

    #[inline]
    pub fn only(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    #[inline]
    pub fn without(self, dropped: Self) -> Self {
        Self(self.0 & !dropped.0)
    }
}

impl std::ops::BitOr for NodeProperties {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitOrAssign for NodeProperties {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
