//! The releases of LLVM that tdforge serves, and every difference between them.
//!
//! Other crates ask for a difference by its name, never by a release's number. This one knows no other crate.

mod differences;
mod marks;
pub mod removed;

pub use marks::{Evidence, evidence_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Release {
    Llvm22 = 22,
    Llvm23 = 23,
}

impl Release {
    /// Oldest first.
    pub const ALL: [Release; 2] = [Release::Llvm22, Release::Llvm23];
    /// For a description that shows no release.
    pub const DEFAULT: Release = Release::Llvm22;
    pub const OLDEST: Release = Self::ALL[0];
    pub const NEWEST: Release = Self::ALL[Self::ALL.len() - 1];

    pub fn major(self) -> u32 {
        self as u32
    }

    pub fn nearest(major: u32) -> Release {
        Self::ALL.into_iter().find(|release| release.major() >= major).unwrap_or(Self::NEWEST)
    }

    /// The version of LLVM that the tables are checked against.
    pub fn reference_version(self) -> &'static str {
        match self {
            Release::Llvm22 => "22.1.8",
            Release::Llvm23 => "23.1.4",
        }
    }
}
