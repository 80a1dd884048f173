//! Internal to tdforge: bytes to tokens to a syntax tree. It follows includes and `#ifdef`, and knows
//! nothing of types or values.

mod lexer;
mod parser;
pub mod tree;

pub use bumpalo::Bump as Arena;
use source::{Diagnostic, FileSystem, Found, SourceMap, Symbols};

/// How deep expressions, types and statements may nest.
pub const MAX_NESTING: usize = 1000;
/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// How many `include`s a description may run.
pub const MAX_INCLUDES: usize = 20_000;
/// How many bytes all inclusions may have together.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

pub struct Input<'a> {
    pub main: Found,
    pub defines: &'a [String],
    pub files: &'a dyn FileSystem,
}

pub struct Parsed<'t> {
    /// If there is an error, the top-level statements before it.
    pub statements: Vec<tree::Statement<'t>>,
    pub warnings: Vec<Diagnostic>,
    pub error: Option<source::Error>,
}

pub fn parse<'t>(
    input: Input,
    arena: &'t Arena,
    sources: &mut SourceMap,
    symbols: &mut Symbols,
) -> Parsed<'t> {
    let mut lexer = lexer::Lexer::new(input.files, arena, sources, symbols);
    let mut statements = Vec::new();
    let result = lexer
        .start(input.main, input.defines)
        .and_then(|()| parser::file(&mut lexer, arena, &mut statements));
    Parsed { statements, warnings: lexer.warnings, error: result.err() }
}
