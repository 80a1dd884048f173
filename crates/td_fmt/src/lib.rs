//! The formatter: a file's text to changes of its white space. It must not know types, values or files.
//!
//! The tokens never change, so all that there is to decide is the *gap* before each. A pass over the lines keeps
//! each gap that is one of LLVM's habits and replaces the others. Passes run until one changes nothing, which is why
//! a second run changes nothing either.

mod columns;
mod indent;
mod pass;
mod spacing;
pub mod structure;
mod syntax;
mod tokens;
mod wrap;

use std::ops::{Range, RangeInclusive};

use td_source::{Diagnostic, Result, Span};

use crate::pass::Mends;
use crate::structure::Structure;
use crate::tokens::Tokens;

/// The columns that a line should fit in.
const WIDTH: u32 = 80;
const STEP: u32 = 2;

/// White space to put in the place of other white space.
#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// The changes, in order. With `lines`, which count from 1, only those on such a line.
///
/// The spans of its errors are offsets in `text`. It needs as much stack as the parser does.
pub fn edits(text: &str, lines: Option<&[RangeInclusive<usize>]>) -> Result<Vec<Edit>> {
    // No file of LLVM's needs half as many.
    const MOST_PASSES: usize = 16;
    let meaning = syntax::meaning(text)?;
    let tokens = Tokens::new(text, lines);
    let structure = Structure::new(text, &tokens.pieces());
    // Whether columns are aligned shows only once their lines are indented.
    let mut gaps = pass::run(&tokens.all, &structure, &tokens.gaps, Mends::Indentation);
    for _ in 0..MOST_PASSES {
        let next = pass::run(&tokens.all, &structure, &gaps, Mends::Everything);
        if std::mem::replace(&mut gaps, next) == gaps {
            break;
        }
    }
    let edits = tokens.edits(&gaps);
    // Text that a directive disables can open a string or a comment for us that the compiler never sees.
    if !edits.is_empty() && syntax::meaning(&apply(text, &edits)).ok() != Some(meaning) {
        let message = "this file cannot be formatted without changing its meaning; \
            look for an open `/*` or `[{` in a disabled region";
        return Err(Diagnostic::error(Span::default(), message).into());
    }
    Ok(edits)
}

pub fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result.extend([&text[done..edit.range.start], &edit.text]);
        done = edit.range.end;
    }
    result + &text[done..]
}
