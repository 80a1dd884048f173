//! Bytes to tokens to a syntax tree. It follows includes and `#ifdef`.
//! It must not know types or values.

mod lexer;
mod parser;
pub mod tree;
mod walk;

pub use lexer::{Boundary, EmptyFiles, KEYWORDS, Kind, Piece, PieceKind, Position, leading_includes, pieces};
use td_source::{Diagnostic, Error, FileSystem, Found, Result, SourceMap, Symbols};

/// How deep expressions, types and statements may nest.
pub const MAX_NESTING: usize = 1000;
/// How deep includes may nest.
pub const MAX_INCLUDE_DEPTH: usize = 200;
/// How many `include`s a description may run.
pub const MAX_INCLUDES: usize = 20_000;

/// Which forms the language has, and how some evaluate. `llvm_release` explains each.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub sort_and_switch: bool,
    pub let_append: bool,
    pub let_ranges_in_angles: bool,
    pub let_ranges_in_braces: bool,
    pub converts_parent_arguments: bool,
    pub prints_bit_operators_bare: bool,
}

/// Every form is accepted.
impl Default for Dialect {
    fn default() -> Self {
        Dialect {
            sort_and_switch: true,
            let_append: true,
            let_ranges_in_angles: true,
            let_ranges_in_braces: true,
            converts_parent_arguments: true,
            prints_bit_operators_bare: true,
        }
    }
}

pub struct Input<'a> {
    pub dialect: Dialect,
    pub main: Found,
    pub defines: &'a [String],
    pub files: &'a dyn FileSystem,
}

/// Takes a description's top-level statements as they are parsed.
pub trait Consumer {
    /// Where names and strings are interned.
    fn symbols(&mut self) -> &mut Symbols;
    fn warn(&mut self, warning: Diagnostic);
    /// A syntax error. The statement that has it comes next, with a [`tree::Broken`] for what was left out.
    fn fail(&mut self, _: Error) {}
    /// The next few statements, whose tree is gone afterwards. Returns whether to go on.
    fn consume(&mut self, statements: &[tree::Statement], sources: &SourceMap) -> bool;
    /// It has had all that comes before the boundary, and nothing after it.
    fn reach(&mut self, _: &Boundary) {}
}

/// Keeps nothing of the tree.
impl Consumer for Symbols {
    fn symbols(&mut self) -> &mut Symbols {
        self
    }

    fn warn(&mut self, _: Diagnostic) {}

    fn consume(&mut self, _: &[tree::Statement], _: &SourceMap) -> bool {
        true
    }
}

/// Gives `consumer` every top-level statement and every syntax error. It fails only if it cannot start.
///
/// With `from`, it starts at a position that [suits](Position::suits) the root, after those included files.
pub fn parse(
    input: Input,
    from: Option<(&Position, Vec<Found>)>,
    sources: &mut SourceMap,
    consumer: &mut dyn Consumer,
) -> Result<()> {
    let texts = typed_arena::Arena::new();
    let mut lexer = lexer::Lexer::new(input.files, &texts, sources, consumer);
    match from {
        Some((position, included)) => lexer.resume(input.main, position, included)?,
        None => lexer.start(input.main, input.defines)?,
    }
    parser::file(&mut lexer, input.dialect);
    Ok(())
}

/// Looks up each file that the description includes, until a lookup fails. No dialect changes which those are.
pub fn follow_includes(input: Input) {
    let (texts, mut sources, mut symbols) =
        (typed_arena::Arena::new(), SourceMap::default(), Symbols::default());
    let mut lexer = lexer::Lexer::new(input.files, &texts, &mut sources, &mut symbols);
    if lexer.start(input.main, input.defines).is_ok() {
        lexer.next();
        while lexer.token.kind != Kind::End && !lexer.token.hides_text() {
            lexer.next();
        }
    }
}
