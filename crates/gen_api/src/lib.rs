//! What a generator is given and what it returns, and the generators' options.
//! It must not know any one generator.

mod comparing;
pub mod defs;
mod options;

use cpp_writer::CppWriter;
use llvm_model::Models;
use llvm_release::Release;
use llvm_tree::data::CompiledIn;
use td_records::Records;
use td_source::{Diagnostic, FileSystem, Result};

pub use comparing::Same;
pub use llvm_model::ranks;
pub use options::{OPTIONS, OptionKind, OptionSpec, Options};

/// A backend.
pub type Generate = fn(&Job, &mut Output) -> Result<()>;

/// One call's view of a description.
#[derive(Clone, Copy)]
pub struct Job<'a, 'r> {
    pub records: &'r Records,
    pub models: &'a Models<'r>,
    pub release: Release,
    pub options: &'a Options,
    /// The lists and constants of the LLVM tree.
    pub compiled_in: &'a CompiledIn,
    /// For the files that options name.
    pub files: &'a dyn FileSystem,
    /// The output file's name without its folder and extension; `-` for standard output.
    pub output_stem: &'a str,
}

#[derive(Default)]
pub struct Output {
    pub main: CppWriter,
    /// More files, each named by the suffix that replaces the main file's extension.
    pub extra: Vec<(String, CppWriter)>,
    /// Warnings and notes. They are printed even if the backend then fails.
    pub diagnostics: Vec<Diagnostic>,
    /// A debugging dump, for standard error.
    pub debug: CppWriter,
    /// Only the diagnostics are read, so a backend may skip the printing that cannot fail.
    pub is_discarded: bool,
}
