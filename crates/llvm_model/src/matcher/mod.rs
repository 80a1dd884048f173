//! The assembler's view of a target: every way to write an instruction, in the order in which they are tried.

mod classes;
mod forms;
mod order;
mod register_sets;
mod shape;
mod tokens;

use td_records::Record;
use td_source::Result;

pub use classes::{Class, Classes, Kind};
pub use forms::{Form, Forms};
pub use shape::{ResultOperand, Shape, Want};
pub use tokens::{Syntax, Token};

use crate::Models;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MatcherOptions {
    /// Which of the target's `AssemblyParsers`.
    pub parser: usize,
    /// Only the instructions whose names start with this.
    pub prefix: String,
}

/// The selected `AsmParser`, and the target's syntaxes.
pub struct Settings<'r> {
    pub def: Record<'r>,
    pub mnemonic_first: bool,
    pub near_misses: bool,
    pub parses_all_operands: bool,
    pub syntaxes: Vec<Syntax<'r>>,
    pub mnemonic_aliases: Vec<Record<'r>>,
}

impl<'r> Settings<'r> {
    fn read(models: &Models<'r>, options: &MatcherOptions) -> Result<Self> {
        let target = models.target()?;
        let def = target.asm_parser(options.parser)?;
        let matches_all = options.prefix.is_empty();
        Ok(Settings {
            def,
            mnemonic_first: def.bit("HasMnemonicFirst")?,
            near_misses: def.bit("ReportMultipleNearMisses")?,
            parses_all_operands: def.bit("CallCustomParserForAllOperands")?,
            syntaxes: target.asm_parser_variants()?.into_iter().map(Syntax::read).collect::<Result<_>>()?,
            mnemonic_aliases: if matches_all {
                models.records().defs_of_optional("MnemonicAlias")
            } else {
                Vec::new()
            },
        })
    }
}

pub struct Matcher<'r> {
    pub settings: Settings<'r>,
    /// In the order of matching.
    pub forms: Forms<'r>,
    pub classes: Classes<'r>,
    /// By shape: the class of each parsed operand.
    pub operand_classes: Vec<Vec<usize>>,
}

impl<'r> Matcher<'r> {
    pub(crate) fn build(models: &Models<'r>, options: &MatcherOptions) -> Result<Self> {
        let settings = Settings::read(models, options)?;
        let mut forms = Forms::collect(models, &settings, &options.prefix)?;
        let classes = Classes::build(models, &forms)?;
        let operand_classes = classes.resolve(&forms)?;
        order::sort(
            models.records(),
            &mut forms,
            &operand_classes,
            settings.def.bit("PreferSmallerInstructions")?,
        )?;
        Ok(Matcher { settings, forms, classes, operand_classes })
    }
}
