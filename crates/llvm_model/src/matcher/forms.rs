//! Every way to write an instruction: its own assembly string and its aliases, in each syntax.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{Field, Record, Value};
use td_source::{Diagnostic, Error, Result};

use super::Settings;
use super::shape::{Draft, Piece, Shape, Want};
use super::tokens::{Syntax, Token};
use crate::Models;
use crate::aliases::Alias;
use crate::instructions::{Flag, Instruction, OpcodeId, note_escaped_bar, select_variant};
use crate::predicates::FeatureBits;
use crate::registers::{RegisterId, Registers};

/// `MnemonicTable` stores a length in a `char`.
const LONGEST_MNEMONIC: usize = 127;

#[derive(Clone, Copy)]
#[doc(alias = "MatchableInfo")]
pub struct Form<'r> {
    pub opcode: OpcodeId,
    /// The def with that opcode.
    pub instruction: Record<'r>,
    /// The `InstAlias`, if the form is one.
    pub alias: Option<Record<'r>>,
    pub variant: usize,
    /// These three are indexes into the lists in [`Forms`].
    pub mnemonic: usize,
    pub shape: usize,
    pub features: usize,
    /// The target's function that fills the `MCInst`, or empty.
    pub converter: &'r str,
}

#[derive(Default)]
pub struct Forms<'r> {
    pub list: Vec<Form<'r>>,
    /// In lower case.
    pub mnemonics: IndexSet<String, FxBuildHasher>,
    pub shapes: Vec<Shape<'r>>,
    pub feature_sets: IndexSet<Vec<Record<'r>>, FxBuildHasher>,
    pub tokens: IndexSet<String, FxBuildHasher>,
    /// The registers that assembly strings spell out.
    pub fixed_registers: IndexSet<RegisterId, FxBuildHasher>,
    pub has_deprecation: bool,
}

pub(super) fn intern(strings: &mut IndexSet<String, FxBuildHasher>, text: &str) -> usize {
    strings.get_index_of(text).unwrap_or_else(|| strings.insert_full(text.into()).0)
}

impl<'r> Forms<'r> {
    pub(super) fn collect(models: &Models<'r>, settings: &Settings<'r>, prefix: &str) -> Result<Self> {
        let (instructions, aliases) = (models.instructions()?, models.aliases()?);
        let aliases =
            td_source::collect_all(aliases.iter().map(|(_, alias)| alias.as_ref().map_err(Clone::clone)))?;
        let own = instructions.all().iter().filter(|its| !its.is(Flag::CodeGenOnly)).map(|its| (its, None));
        let others = aliases.into_iter().map(|alias| (&instructions[alias.opcode], Some(alias)));
        let variant_name = models.records().field("AsmVariantName");
        let mut sources = Vec::new();
        for (instruction, alias) in own.chain(others).filter(|its| its.0.name.starts_with(prefix)) {
            let def = alias.map_or(instruction.def, |alias| alias.def);
            sources.push(Source { def, instruction, alias, only_in: def.string(variant_name)? });
        }

        let mut collector = Collector::new(models, settings)?;
        let mut errors = Vec::new();
        for syntax in &settings.syntaxes {
            for source in
                sources.iter().filter(|source| source.only_in.is_empty() || source.only_in == syntax.name)
            {
                errors.extend(
                    collector.add(source, syntax).err().into_iter().flat_map(Error::into_diagnostics),
                );
            }
            // The next syntax would mostly repeat them.
            Error::if_any(std::mem::take(&mut errors))?;
        }
        collector.forms.list.append(&mut collector.two_operand_forms);
        Ok(collector.forms)
    }
}

struct Source<'a, 'r> {
    def: Record<'r>,
    instruction: &'a Instruction<'r>,
    alias: Option<&'a Alias<'r>>,
    /// The name of its one syntax, or empty.
    only_in: &'r str,
}

impl Source<'_, '_> {
    fn error(&self, problem: &str) -> Error {
        let error = match self.alias {
            Some(alias) => alias.error(problem),
            None => self
                .def
                .field_error("AsmString", format!("the assembly string of `{}` {problem}", self.def))
                .note(None, "`let isCodeGenOnly = true` hides an instruction from the assembler"),
        };
        error.into()
    }
}

/// A form's shape and that of its two-operand alias; `None` if it cannot be matched.
type Shapes = Option<(usize, Option<usize>)>;

struct Collector<'a, 's, 'r> {
    forms: Forms<'r>,
    two_operand_forms: Vec<Form<'r>>,
    settings: &'s Settings<'r>,
    models: &'a Models<'r>,
    registers: &'a Registers<'r>,
    feature_bits: &'a FeatureBits<'r>,
    features_by_list: FxHashMap<Value<'r>, usize>,
    /// Instructions with the same operand list and tokens have the same shapes.
    shapes_by_key: FxHashMap<Vec<u8>, Shapes>,
    key: Vec<u8>,
    converter: Field,
    two_operand: Field,
    predicates: Field,
    deprecation: [Field; 2],
}

impl<'a, 's, 'r> Collector<'a, 's, 'r> {
    fn new(models: &'a Models<'r>, settings: &'s Settings<'r>) -> Result<Self> {
        let field = |name| models.records().field(name);
        Ok(Collector {
            forms: Forms::default(),
            two_operand_forms: Vec::new(),
            settings,
            models,
            registers: models.registers()?,
            feature_bits: models.assembler_features()?,
            features_by_list: FxHashMap::default(),
            shapes_by_key: FxHashMap::default(),
            key: Vec::new(),
            converter: field("AsmMatchConverter"),
            two_operand: field("TwoOperandAliasConstraint"),
            predicates: field("Predicates"),
            deprecation: ["DeprecatedFeatureMask", "ComplexDeprecationPredicate"].map(field),
        })
    }

    fn add(&mut self, source: &Source<'a, 'r>, syntax: &Syntax) -> Result<()> {
        let &Source { def, instruction, alias, .. } = source;
        let written = alias.map_or(instruction.asm_string, |alias| alias.asm_string);
        note_escaped_bar(self.models, def, written);
        let text = select_variant(def, written, syntax.number)?;
        let tokens = syntax.split(&text).map_err(|problem| source.error(problem))?;
        let (mnemonic, tokens) =
            self.take_mnemonic(&text, &tokens, syntax).map_err(|problem| source.error(problem))?;

        let mut converter = instruction.def.string(self.converter)?;
        let shapes = match alias {
            None => self.instruction_shapes(source, tokens, syntax, !converter.is_empty())?,
            Some(alias) => {
                if !def.bit("UseInstAsmMatchConverter")? {
                    converter = "";
                }
                let pieces = self.pieces(source, tokens, syntax)?;
                let draft = Draft::of_alias(alias, instruction, &pieces, !self.settings.near_misses)?;
                Some((self.add_shape(def, draft), None))
            }
        };
        let Some((shape, two_operand)) = shapes else { return Ok(()) };

        let deprecation = self.deprecation.iter().find_map(|&field| def.get(field));
        self.forms.has_deprecation |= deprecation.is_some_and(|value| value.as_str() != Some(""));
        let mnemonic = intern(&mut self.forms.mnemonics, &mnemonic.to_ascii_lowercase());
        let form = Form {
            opcode: instruction.opcode,
            instruction: instruction.def,
            alias: alias.map(|alias| alias.def),
            variant: syntax.number,
            mnemonic,
            shape,
            features: self.features(def)?,
            converter,
        };
        self.forms.list.push(form);
        self.two_operand_forms.extend(two_operand.map(|shape| Form { shape, ..form }));
        Ok(())
    }

    /// The mnemonic, and the tokens that are matched as operands.
    fn take_mnemonic<'t, 'x>(
        &self,
        text: &str,
        tokens: &'t [Token<'x>],
        syntax: &Syntax,
    ) -> Result<(&'x str, &'t [Token<'x>]), &'static str> {
        let first = tokens.first().ok_or("is empty")?.text;
        match (first.starts_with('$'), self.settings.mnemonic_first) {
            _ if text.contains('\n') => Err("has several lines"),
            _ if !syntax.comment_start.is_empty() && text.contains(syntax.comment_start) => {
                Err("holds a comment")
            }
            (true, true) => Err("starts with an operand, not with a mnemonic"),
            (true, false) => Ok(("", tokens)),
            _ if td_source::text::to_bytes(first).len() > LONGEST_MNEMONIC => {
                Err("has a mnemonic of more than 127 bytes")
            }
            (false, true) => Ok((first, &tokens[1..])),
            (false, false) => Ok((first, tokens)),
        }
    }

    fn instruction_shapes(
        &mut self,
        source: &Source<'a, 'r>,
        tokens: &[Token],
        syntax: &Syntax,
        converts: bool,
    ) -> Result<Shapes> {
        let (instruction, constraint) = (source.instruction, source.def.string(self.two_operand)?);
        self.key.clear();
        self.key.extend(Arc::as_ptr(&instruction.operands).addr().to_le_bytes());
        // Bytes from 0xFC up occur in no text.
        for text in [constraint, syntax.register_prefix] {
            self.key.extend_from_slice(text.as_bytes());
            self.key.push(0xFC + u8::from(converts));
        }
        for token in tokens {
            self.key.extend_from_slice(token.text.as_bytes());
            self.key.push(0xFE + u8::from(token.isolated));
        }
        if let Some(&known) = self.shapes_by_key.get(&self.key) {
            return Ok(known);
        }

        // Only a converter of the target's own can deal with an operand that is written twice.
        let is_repeat = |(at, token): (usize, &Token)| {
            token.text.starts_with('$') && tokens[..at].iter().any(|earlier| earlier.text == token.text)
        };
        let shapes = if !converts && tokens.iter().enumerate().any(is_repeat) {
            tokens.iter().for_each(|&token| _ = self.fixed_register(token, syntax));
            None
        } else {
            let draft = Draft::of_instruction(instruction, &self.pieces(source, tokens, syntax)?)?;
            let shorter =
                (!constraint.is_empty()).then(|| draft.clone().without_source(instruction, constraint));
            Some((
                self.add_shape(source.def, draft),
                shorter.transpose()?.map(|draft| self.add_shape(source.def, draft)),
            ))
        };
        self.shapes_by_key.insert(self.key.clone(), shapes);
        Ok(shapes)
    }

    fn add_shape(&mut self, def: Record, draft: Draft<'r>) -> usize {
        if draft.corrects_a_tie {
            self.models.warn(Diagnostic::correction("tie-after-compound-output", def.span()));
        }
        self.forms.shapes.push(draft.finish());
        self.forms.shapes.len() - 1
    }

    fn fixed_register(&mut self, token: Token, syntax: &Syntax) -> Option<RegisterId> {
        let name = token
            .text
            .strip_prefix(syntax.register_prefix)
            .filter(|name| token.isolated && !name.is_empty())?;
        let register =
            match syntax.register_prefix.is_empty() && name.bytes().any(|byte| byte.is_ascii_uppercase()) {
                true => self.registers.with_asm_name(&name.to_ascii_lowercase())?,
                false => self.registers.with_asm_name(name)?,
            };
        self.forms.fixed_registers.insert(register);
        Some(register)
    }

    fn pieces<'t>(
        &mut self,
        source: &Source,
        tokens: &[Token<'t>],
        syntax: &Syntax,
    ) -> Result<Vec<Piece<'t, 'r>>> {
        let piece = |&token: &Token<'t>| match (self.fixed_register(token, syntax), token.operand_name()) {
            (Some(register), _) => Ok((token, Some(Want::Register(register)))),
            (None, None) => Ok((token, Some(Want::Token(intern(&mut self.forms.tokens, token.text))))),
            (None, Some(name)) if name.contains(':') => Err(source
                .error(&format!("has the modifier in `{}`, which the assembler cannot match", token.text))),
            (None, Some(_)) => Ok((token, None)),
        };
        tokens.iter().map(piece).collect()
    }

    fn features(&mut self, def: Record<'r>) -> Result<usize> {
        let list = def.value(self.predicates)?;
        if let Some(&known) = self.features_by_list.get(&list) {
            return Ok(known);
        }
        let mut predicates = def.defs(self.predicates)?;
        predicates.retain(|&predicate| self.feature_bits.bit(predicate).is_some());
        Ok(*self.features_by_list.entry(list).or_insert(self.forms.feature_sets.insert_full(predicates).0))
    }
}
