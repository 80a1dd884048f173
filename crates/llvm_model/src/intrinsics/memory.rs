//! What an intrinsic may do to memory.

use llvm_tree::data::MemoryLocations;

/// A fork's own locations count as `Other`, since no property can name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryLocation {
    Arguments,
    Inaccessible,
    Errno,
    Other,
    Target0,
    Target1,
}

impl MemoryLocation {
    pub const ALL: [Self; 6] =
        [Self::Arguments, Self::Inaccessible, Self::Errno, Self::Other, Self::Target0, Self::Target1];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
}

/// Two bits for each location: the lower for reading, the higher for writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemoryEffects(u32);

impl MemoryEffects {
    pub const NONE: Self = Self(0);
    pub const READ: Self = Self(0x555);
    pub const WRITE: Self = Self(0xAAA);
    pub const ANY: Self = Self(0xFFF);

    /// Reading and writing at one location.
    pub const fn only(location: MemoryLocation) -> Self {
        Self(3 << (2 * location as u32))
    }

    /// The integer form that LLVM's `MemoryEffects` takes, in a tree with these locations.
    pub fn bits(self, locations: &MemoryLocations) -> u32 {
        let location = |number| match number {
            _ if number == locations.arguments => MemoryLocation::Arguments,
            _ if number == locations.inaccessible => MemoryLocation::Inaccessible,
            _ if number == locations.target[0] => MemoryLocation::Target0,
            _ if number == locations.target[1] => MemoryLocation::Target1,
            _ => MemoryLocation::Other,
        };
        locations
            .all
            .clone()
            .map(|number| (self.0 >> (2 * location(number) as u32) & 3) << (2 * number))
            .sum()
    }

    pub fn reads(self) -> bool {
        self & Self::READ != Self::NONE
    }

    pub fn writes(self) -> bool {
        self & Self::WRITE != Self::NONE
    }

    pub fn at(self, location: MemoryLocation) -> Access {
        let there = self & Self::only(location);
        Access { reads: there.reads(), writes: there.writes() }
    }
}

impl std::ops::BitAnd for MemoryEffects {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl std::ops::BitOr for MemoryEffects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
