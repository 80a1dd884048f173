//! Assembly strings as lists of text and operands.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::{Result, collect_all, id_type};

use super::WriterSettings;
use crate::Models;
use crate::instructions::{Instruction, OpcodeId, note_escaped_bar, select_variant};

id_type! {
    /// See [`Writer::text`].
    pub TextId
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece<'r> {
    Text(TextId),
    /// `$name` or `${name:modifier}`, with the flat number of its first slot and its `PrintMethod`.
    Operand {
        flat: usize,
        method: &'r str,
        pc_relative: bool,
        modifier: Option<TextId>,
    },
    /// `${:name}`.
    Special(TextId),
}

#[doc(alias = "AsmWriterInst")]
pub struct Printed {
    pub opcode: OpcodeId,
    /// The text before the first operand.
    pub mnemonic: String,
    /// An index into [`Writer::lists`]: what follows the mnemonic.
    pub list: usize,
}

#[derive(Default)]
pub struct Writer<'r> {
    /// The instructions that have an assembly string, in opcode order.
    pub printed: Vec<Printed>,
    /// In the order of first use.
    pub lists: Vec<Vec<Piece<'r>>>,
    texts: IndexSet<String, FxBuildHasher>,
}

impl<'r> Writer<'r> {
    pub(crate) fn build(models: &Models<'r>, number: usize) -> Result<Self> {
        let (all, settings) = (models.instructions()?.all(), WriterSettings::read(models, number)?);
        all.iter().for_each(|its| note_escaped_bar(models, its.def, its.asm_string));
        let mut writer = Writer::default();
        // By the operand list's address and the text after the mnemonic.
        let mut seen: FxHashMap<usize, FxHashMap<String, usize>> = FxHashMap::default();
        let printable = all.iter().filter(|its| !its.asm_string.is_empty() && its.name != "PHI");
        let printed = collect_all(printable.map(|instruction| {
            let text = select_variant(instruction.def, instruction.asm_string, settings.variant)?;
            let mut parser = Parser { instruction, rest: &text };
            let mnemonic = parser.literal()?;
            let similar = seen.entry(Arc::as_ptr(&instruction.operands).addr()).or_default();
            let list = match similar.get(parser.rest) {
                Some(&list) => list,
                None => {
                    let rest = parser.rest.to_owned();
                    let list = parser.pieces(&mut writer)?;
                    writer.lists.push(list);
                    *similar.entry(rest).or_insert(writer.lists.len() - 1)
                }
            };
            Ok(Printed { opcode: instruction.opcode, mnemonic, list })
        }))?;
        Ok(Writer { printed, ..writer })
    }

    pub fn text(&self, id: TextId) -> &str {
        &self.texts[id.index()]
    }

    pub fn of(&self, opcode: OpcodeId) -> Option<&Printed> {
        self.printed.binary_search_by_key(&opcode, |its| its.opcode).ok().map(|at| &self.printed[at])
    }

    fn intern(&mut self, text: &str) -> TextId {
        TextId::new(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }
}

struct Parser<'a, 'r> {
    instruction: &'a Instruction<'r>,
    rest: &'a str,
}

impl<'a, 'r> Parser<'a, 'r> {
    fn fail<T>(&self, problem: &str) -> Result<T> {
        let Instruction { def, name, .. } = self.instruction;
        Err(def.field_error("AsmString", format!("the assembly string of `{name}` {problem}")).into())
    }

    fn pieces(&mut self, writer: &mut Writer) -> Result<Vec<Piece<'r>>> {
        let mut list = Vec::new();
        while !self.rest.is_empty() {
            list.push(match self.literal()?.as_str() {
                "" => self.operand(writer)?,
                text => Piece::Text(writer.intern(text)),
            });
        }
        Ok(list)
    }

    /// The text up to the next operand.
    fn literal(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            let special = self.rest.bytes().position(|byte| matches!(byte, b'$' | b'\\'));
            let (plain, rest) = self.rest.split_at(special.unwrap_or(self.rest.len()));
            text.push_str(plain);
            self.rest = rest;
            let meaning = match rest.as_bytes() {
                [b'\\', b'n', ..] => "\n",
                [b'\\', b't', ..] => "\t",
                [b'\\', b'$' | b'{' | b'|' | b'}' | b'\\', ..] | [b'$', b'$', ..] => &rest[1..2],
                [b'\\', ..] => {
                    return self.fail("has a backslash before something other than n, t, $, {, |, } or \\");
                }
                _ => return Ok(text),
            };
            text.push_str(meaning);
            self.rest = &rest[2..];
        }
    }

    fn skip(&mut self, prefix: char) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let length =
            self.rest.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        let word;
        (word, self.rest) = self.rest.split_at(length);
        word
    }

    /// `$name`, `${name}`, `${name:modifier}` or `${:special}`.
    fn operand(&mut self, writer: &mut Writer) -> Result<Piece<'r>> {
        self.skip('$');
        let braced = self.skip('{');
        let name = self.word();
        let modifier = (braced && self.skip(':')).then(|| self.word());
        if modifier == Some("") || braced && !self.skip('}') {
            return self.fail("has a `${` that is not `${name}` or `${name:modifier}`");
        }
        match (name, modifier.map(|modifier| writer.intern(modifier))) {
            ("", Some(special)) => Ok(Piece::Special(special)),
            ("", None) => self.fail("has a `$` without an operand's name; write `$$` for a dollar sign"),
            (_, modifier) => {
                let operands = &self.instruction.operands;
                let unknown = || operands.unknown(self.instruction.def, "AsmString", name);
                let operand = &operands[operands.position(name).ok_or_else(unknown)?];
                let (flat, method) = (operand.flat, operand.print_method);
                Ok(Piece::Operand { flat, method, pc_relative: operand.is_pc_relative(), modifier })
            }
        }
    }
}
