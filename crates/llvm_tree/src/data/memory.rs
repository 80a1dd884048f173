//! `ModRef.h`: the kinds of memory that an intrinsic's effects tell apart.

use std::ops::RangeInclusive;

use td_source::{Error, Result};

use crate::cpp::constants::{enum_body, enumerators, lacks};
use crate::cpp::tokens::Token;

pub const ENUM: [&str; 3] = ["enum", "class", "IRMemLocation"];

/// The header's functions that llvm-tblgen may run, which `tools/stock_hashes` checks. A fork with a new location
/// tends to add and edit others.
#[rustfmt::skip]
pub const USED_FUNCTIONS: [&str; 25] = [
    "CaptureInfo", "MemoryEffectsBase", "all", "argMemOnly", "createFromIntValue", "doesNotAccessMemory",
    "getLocationPos", "getModRef", "getWithModRef", "getWithoutLoc", "inaccessibleMemOnly",
    "inaccessibleOrArgMemOnly", "isModSet", "isNoModRef", "isRefSet", "locations", "none", "onlyReadsMemory",
    "onlyWritesMemory", "operator", "readOnly", "setModRef", "toIntValue", "unknown", "writeOnly",
];

/// The numbers of the locations. Each has two bits of a 32-bit word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryLocations {
    pub all: RangeInclusive<u32>,
    pub arguments: u32,
    pub inaccessible: u32,
    pub target: [u32; 2],
}

impl Default for MemoryLocations {
    fn default() -> Self {
        MemoryLocations { all: 0..=5, arguments: 0, inaccessible: 1, target: [4, 5] }
    }
}

pub(super) fn read(path: &str, code: &[Token]) -> Result<MemoryLocations> {
    let known = enumerators(&code[enum_body(code, &ENUM).ok_or_else(|| lacks(path, ENUM[2]))?])?;
    let value = |name| known.get(name).map(|&value| value.min(16) as u32).ok_or_else(|| lacks(path, name));
    let all = value("First")?..=value("Last")?;
    let named = [
        value("ArgMem")?,
        value("InaccessibleMem")?,
        value("TargetMem0")?,
        value("TargetMem1")?,
        value("Other")?,
    ];
    let has_own_place = |(at, number): (usize, &u32)| all.contains(number) && !named[..at].contains(number);
    if *all.end() > 15 || !named.iter().enumerate().all(has_own_place) {
        return Err(Error::unplaced(format!(
            "cannot read `{path}` with certainty: each location needs a number of its own, from `First` to `Last` \
             and below 16"
        )));
    }
    Ok(MemoryLocations { all, arguments: named[0], inaccessible: named[1], target: [named[2], named[3]] })
}
