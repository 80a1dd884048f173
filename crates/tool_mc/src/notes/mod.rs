//! What a target's hand-written C++ does, as notes files state it.

mod checks;
pub(crate) mod expression;
pub(crate) mod format;
pub(crate) mod hooks;
pub(crate) mod template;

use std::ops::Range;

use llvm_model::Models;
use serde::Deserialize;
use td_source::{Diagnostic, Result, SourceMap, Span};
use toml::Spanned;

use expression::{Expression, Variable};
pub use format::Endian;
use format::{Layer, TableNote};
use hooks::{Arguments, Hooks};

const VERSION: i64 = 1;

/// Each target's name, and the text of its notes.
const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/notes.rs"));

/// The name under which a target's notes are looked for.
pub fn file_name(target: &str) -> String {
    format!("{target}.notes.toml")
}

pub fn built_in(target: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|its| its.0 == target).map(|its| its.1)
}

/// Some files, of which a later one overrides those before it.
#[derive(Default)]
pub struct Notes {
    /// Each with where it starts in `sources`.
    layers: Vec<(Layer, u32)>,
    sources: SourceMap,
}

fn span(start: u32, range: Range<usize>) -> Span {
    Span { start: start + range.start as u32, end: start + range.end as u32 }
}

impl Notes {
    /// For printing this module's diagnostics.
    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }

    pub fn add(&mut self, path: &str, text: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Head {
            version: Option<Spanned<i64>>,
        }
        let start = self.sources.add(path.into(), text.into(), None).start;
        let error = |range, message: &str| Diagnostic::error(span(start, range), message);
        let syntax = |its: toml::de::Error| error(its.span().unwrap_or(0..0), its.message());
        match toml::from_str::<Head>(text).map_err(syntax)?.version {
            None => {
                return Err(error(0..0, &format!("a notes file starts with `version = {VERSION}`")).into());
            }
            Some(found) if *found.get_ref() != VERSION => {
                let message =
                    format!("these notes have version {found}, but this tdforge reads version {VERSION}");
                return Err(error(found.span(), &message).into());
            }
            Some(_) => {}
        }
        let layer: Layer = toml::from_str(text).map_err(syntax)?;
        if layer.inherit == Some(false) {
            self.layers.clear();
        }
        self.layers.push((layer, start));
        checks::names(self)
    }

    /// Warnings about what the last file names and the description lacks.
    pub fn unmatched(&self, models: &Models) -> Vec<Diagnostic> {
        checks::unmatched(self, models)
    }

    pub(crate) fn get<'n, T>(&'n self, read: impl Fn(&'n Layer) -> Option<T>) -> Option<T> {
        self.layers.iter().rev().find_map(|(layer, _)| read(layer))
    }

    pub(crate) fn hook<'n, T>(
        &'n self,
        section: impl Fn(&'n Layer) -> &'n Hooks<T>,
        call: &str,
    ) -> Option<(&'n [T], Arguments<'n>)> {
        self.get(|layer| hooks::find(section(layer), call))
    }

    /// In the order in which they are tried.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &TableNote> {
        self.layers.iter().rev().flat_map(|(layer, _)| &layer.tables).map(Spanned::get_ref)
    }

    /// Features that the target's C++ turns on, each with its condition.
    pub(crate) fn implied(&self) -> impl Iterator<Item = (&str, &Expression)> {
        self.layers
            .iter()
            .flat_map(|(layer, _)| &layer.implied)
            .map(|(name, condition)| (name.get_ref().as_str(), condition))
    }

    pub fn endian(&self) -> Option<Endian> {
        self.get(|layer| layer.endian)
    }
}

/// What a name means in a printer.
pub(crate) fn printer_variable(name: &str) -> Option<Expression> {
    let number = |stem: &str| match name.strip_prefix(stem)? {
        "" => Some(0),
        digits => digits.parse::<u8>().ok().map(usize::from),
    };
    Some(Expression::Variable(match name {
        "register" => Variable::IsRegister,
        "aliases" => Variable::Aliases,
        _ => (number("x").map(Variable::Part))
            .or(number("field").map(Variable::Field))
            .or(number("op").map(Variable::Operand))?,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_notes_are_well_formed() {
        assert!(!BUILT_IN.is_empty());
        for (target, text) in BUILT_IN {
            assert_eq!(Notes::default().add(target, text), Ok(()), "{target}");
        }
    }
}
