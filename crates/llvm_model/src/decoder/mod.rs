//! The disassembler's view of a target: tables of encodings, a decision tree for each, and recipes for the operands.

mod catalog;
mod operands;
mod tree;

use itertools::Itertools;
use td_source::{Diagnostic, Error, Result};

pub use catalog::{Encoding, SoftFail, TableKey};
pub use operands::{OperandStep, Reading, Recipe, described_steps, own_method};
pub use tree::{Branch, Choice, Conflicts, EncodingId, with_cut_field};

use crate::Models;
use crate::predicates::FeatureTest;
use catalog::Catalog;

/// Which tables get an encoding that is the same in all hardware modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SharedEncodings {
    /// That of each mode which chooses any encoding.
    #[default]
    InEveryMode,
    /// That of each mode which chooses an encoding in the same namespace.
    InModesOfNamespace,
    InDefaultMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DecoderOptions {
    /// Recipes leave out an operand whose bits are all fixed.
    pub skips_constant_operands: bool,
    /// Recipes leave out an operand that no field encodes. Otherwise that is an error.
    pub skips_operands_without_bits: bool,
    pub shared_encodings: SharedEncodings,
}

impl DecoderOptions {
    /// For a reader that does not know the build's flags. It accepts what any of them do, and has the same trees.
    pub const LENIENT: Self = DecoderOptions {
        skips_constant_operands: false,
        skips_operands_without_bits: true,
        shared_encodings: SharedEncodings::InEveryMode,
    };
}

pub struct Table<'r> {
    pub key: TableKey<'r>,
    pub members: Vec<EncodingId>,
    pub tree: Choice,
}

pub struct Decoder<'r> {
    /// The instructions' in opcode order, then the additional ones.
    pub encodings: Vec<Encoding<'r>>,
    /// In the order of their keys.
    pub tables: Vec<Table<'r>>,
    /// Each is a list of tests that must all hold.
    pub conditions: Vec<Vec<FeatureTest<'r>>>,
    pub recipes: Vec<Recipe<'r>>,
    /// No tree has these.
    pub conflicts: Conflicts,
}

impl<'r> Decoder<'r> {
    pub(crate) fn build(models: &Models<'r>, options: DecoderOptions) -> Result<Self> {
        let Catalog { encodings, tables, conditions, recipes } = Catalog::build(models, options)?;
        let patterns = encodings.iter().map(|encoding| &encoding.required).collect_vec();
        let mut conflicts = Vec::new();
        let table = |(key, members): (_, Vec<_>)| {
            let (tree, groups) = tree::build(&patterns, members.clone());
            conflicts.extend(groups);
            Table { key, members, tree }
        };
        let tables = tables.into_iter().map(table).collect();
        Ok(Decoder {
            encodings,
            tables,
            conditions: conditions.into_iter().collect(),
            recipes: recipes.into_iter().collect(),
            conflicts: conflicts.into_iter().unique().collect(),
        })
    }

    /// An error for each of the [`conflicts`](Self::conflicts).
    pub fn require_no_conflict(&self) -> Result<()> {
        let report = |group: &Vec<EncodingId>| {
            conflict(group.iter().map(|&id| &self.encodings[id as usize]).collect())
        };
        Error::if_any(self.conflicts.iter().map(report).collect())
    }
}

fn conflict(mut group: Vec<&Encoding>) -> Diagnostic {
    const MOST_SHOWN: usize = 12;
    group.sort_by_key(|encoding| encoding.def.serial());
    let unshown = group.len().saturating_sub(MOST_SHOWN);
    group.truncate(MOST_SHOWN);
    let (last, others) = (group[group.len() - 1], &group[..group.len() - 1]);
    let mut names = others.iter().map(|other| format!("`{other}`")).join(", ");
    if unshown > 0 {
        names += &format!(" and {unshown} more");
    }
    let mut error = last.def.error(format!("the disassembler cannot tell `{last}` from {names}"));
    for other in others {
        error = error.note(other.def.span(), format!("`{other}` is defined here"));
    }
    let width = group.iter().map(|encoding| encoding.required.width).max().unwrap_or(0);
    let rows = group.iter().map(|encoding| format!("\n  {:>width$}  {encoding}", encoding.required)).join("");
    error
        .note(None, format!("their bits, most significant first, with `.` for an open bit:{rows}"))
        .note(None, "change a fixed bit, or give one of them another `DecoderNamespace` or `isAsmParserOnly`")
}
