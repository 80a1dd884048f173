//! Whether a file parses by itself, and what the parser reads in it.

use td_source::{Diagnostic, Error, Found, Result, SourceMap, Symbols, text};
use td_syntax::tree::Statement;
use td_syntax::{Consumer, EmptyFiles, Input};

#[derive(Default)]
struct Reader {
    symbols: Symbols,
    errors: Vec<Diagnostic>,
}

impl Consumer for Reader {
    fn symbols(&mut self) -> &mut Symbols {
        &mut self.symbols
    }

    fn warn(&mut self, _: Diagnostic) {}

    fn fail(&mut self, error: Error) {
        self.errors.extend(error.into_diagnostics());
    }

    fn consume(&mut self, _: &[Statement], _: &SourceMap) -> bool {
        const MOST_ERRORS: usize = 20;
        self.errors.len() < MOST_ERRORS
    }
}

/// Every name, string and code block that the parser meets with no macro defined.
pub fn meaning(text: &str) -> Result<Vec<String>> {
    let main = Found { path: String::new(), bytes: text::to_bytes(text).into() };
    let input = Input { dialect: Default::default(), main, defines: &[], files: &EmptyFiles };
    let mut reader = Reader::default();
    td_syntax::parse(input, None, &mut SourceMap::default(), &mut reader)?;
    Error::if_any(reader.errors)?;
    let symbols = reader.symbols;
    Ok((0..symbols.count()).map(|index| symbols.get(td_source::Symbol::new(index)).into()).collect())
}
