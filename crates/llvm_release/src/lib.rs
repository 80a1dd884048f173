//! The releases of LLVM that tdforge serves, and every difference between them.
//!
//! Other crates ask for a difference by its name, never by a release's number. This one knows no other crate.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Release {
    #[default]
    Llvm22,
}

impl Release {
    /// The version of LLVM that the tables are checked against.
    pub fn reference_version(self) -> &'static str {
        match self {
            Release::Llvm22 => "22.1.8",
        }
    }
}
