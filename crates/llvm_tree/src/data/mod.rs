//! The lists and constants that llvm-tblgen compiles in, which a fork may change without changing a generator.

mod features;
mod memory;
mod opcodes;
pub mod x86;

use td_source::{FileSystem, Found, Result};
use typed_arena::Arena;

use crate::cpp::preprocess::Preprocessor;
use crate::cpp::tokens::Token;
pub use features::FeatureLimits;
pub use memory::MemoryLocations;
pub(crate) use memory::{ENUM as MEMORY_ENUM, USED_FUNCTIONS as USED_MEMORY_FUNCTIONS};
pub use opcodes::FixedOpcodes;

/// In an order to read them in: the folds use the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DataFile {
    Opcodes,
    MemoryLocations,
    FeatureLimits,
    X86Contexts,
    X86FoldFlags,
    X86Folds,
    X86Mappings,
}

impl DataFile {
    pub const ALL: [DataFile; 7] = [
        Self::Opcodes,
        Self::MemoryLocations,
        Self::FeatureLimits,
        Self::X86Contexts,
        Self::X86FoldFlags,
        Self::X86Folds,
        Self::X86Mappings,
    ];

    pub fn path(self) -> &'static str {
        match self {
            Self::Opcodes => "include/llvm/Support/TargetOpcodes.def",
            Self::MemoryLocations => "include/llvm/Support/ModRef.h",
            Self::FeatureLimits => "include/llvm/TargetParser/SubtargetFeature.h",
            Self::X86Contexts => "include/llvm/Support/X86DisassemblerDecoderCommon.h",
            Self::X86FoldFlags => "include/llvm/Support/X86FoldTablesUtils.h",
            Self::X86Folds => "utils/TableGen/X86ManualFoldTables.def",
            Self::X86Mappings => "utils/TableGen/X86ManualInstrMapping.def",
        }
    }

    pub fn at(path: &str) -> Option<DataFile> {
        Self::ALL.into_iter().find(|file| file.path() == path)
    }

    /// Whether llvm-tblgen uses more of the file than its data, so that the rest must be compared.
    pub fn has_code(self) -> bool {
        matches!(self, Self::MemoryLocations | Self::X86Contexts | Self::X86FoldFlags)
    }
}

/// A macro that a `.def` file tests, and that was taken to be undefined.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub name: String,
    pub path: String,
    pub line: u32,
}

impl From<&Token<'_>> for Assumption {
    fn from(token: &Token) -> Self {
        Assumption { name: token.text.into(), path: token.path.into(), line: token.line }
    }
}

/// What a generator takes from the tree. The default is for a call without one.
#[derive(Clone, Debug, Default)]
pub struct CompiledIn {
    pub memory_locations: MemoryLocations,
    pub feature_limits: FeatureLimits,
    pub x86_contexts: Option<x86::Contexts>,
    /// Those of the file that the action reads.
    pub x86_exceptions: Option<Vec<x86::Exception>>,
    x86_fold_flags: x86::FoldFlagValues,
    pub assumptions: Vec<Assumption>,
}

impl CompiledIn {
    /// `includes` finds the files that a `.def` file includes.
    pub fn read(&mut self, file: DataFile, found: Found, includes: &dyn FileSystem) -> Result<()> {
        let (texts, path) = (Arena::new(), found.path.clone());
        let mut reader = Preprocessor::new(&texts, file.path().ends_with(".def").then_some(includes));
        let tokens = reader.tokenize(found)?;
        match file {
            // The models read these themselves. Here it counts that they can.
            DataFile::Opcodes => _ = opcodes::list(&mut reader, &tokens)?,
            DataFile::MemoryLocations => {
                self.memory_locations = memory::read(&path, &reader.header(&tokens)?)?
            }
            DataFile::FeatureLimits => self.feature_limits = features::read(&path, &reader.header(&tokens)?)?,
            DataFile::X86Contexts => self.x86_contexts = Some(x86::contexts(&path, &mut reader, &tokens)?),
            DataFile::X86FoldFlags => self.x86_fold_flags = x86::fold_flags(&path, &reader.header(&tokens)?)?,
            DataFile::X86Folds => {
                self.x86_exceptions = Some(x86::folds(&mut reader, &tokens, &self.x86_fold_flags)?)
            }
            DataFile::X86Mappings => self.x86_exceptions = Some(x86::mappings(&mut reader, &tokens)?),
        }
        self.assumptions.extend(reader.assumptions.iter().map(Assumption::from));
        Ok(())
    }
}

#[cfg(test)]
mod tests;
