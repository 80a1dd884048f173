//! Assembly strings as lists of C++ statements.

use std::sync::Arc;

use cpp_writer::{CppWriter, keeping_escapes, put};
use indexmap::IndexSet;
use llvm_model::instructions::{Instruction, select_variant};
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::{Result, collect_all, id_type};

use super::Writer;

id_type! {
    /// One statement.
    pub CommandId
}

#[doc(alias = "AsmWriterInst")]
pub struct Printed<'a, 'r> {
    pub instruction: &'a Instruction<'r>,
    /// The text before the first operand.
    pub mnemonic: String,
    /// An index into [`Commands::lists`]: what follows the mnemonic.
    pub list: usize,
}

#[derive(Default)]
pub struct Commands {
    code: IndexSet<String, FxBuildHasher>,
    /// In the order of first use. Each ends with `return;`.
    pub lists: Vec<Vec<CommandId>>,
}

impl Commands {
    pub fn code(&self, command: CommandId) -> &str {
        &self.code[command.index()]
    }

    fn intern(&mut self, code: &str) -> CommandId {
        CommandId::new(self.code.get_index_of(code).unwrap_or_else(|| self.code.insert_full(code.into()).0))
    }
}

/// The instructions that have an assembly string, in opcode order.
pub fn read<'a, 'r>(all: &'a [Instruction<'r>], writer: &Writer) -> Result<(Vec<Printed<'a, 'r>>, Commands)> {
    let mut commands = Commands::default();
    // By the operand list's address and the text after the mnemonic.
    let mut seen: FxHashMap<usize, FxHashMap<String, usize>> = FxHashMap::default();
    let printable = all.iter().filter(|its| !its.asm_string.is_empty() && its.name != "PHI");
    let printed = collect_all(printable.map(|instruction| {
        let text = select_variant(instruction.def, instruction.asm_string, writer.variant)?;
        let mut parser = Parser { instruction, writer, rest: &text };
        let mnemonic = unescape(parser.literal()?);
        let similar = seen.entry(Arc::as_ptr(&instruction.operands).addr()).or_default();
        let list = match similar.get(parser.rest) {
            Some(&list) => list,
            None => {
                let rest = parser.rest.to_owned();
                let list = parser.commands(&mut commands)?;
                commands.lists.push(list);
                *similar.entry(rest).or_insert(commands.lists.len() - 1)
            }
        };
        Ok(Printed { instruction, mnemonic, list })
    }))?;
    Ok((printed, commands))
}

struct Parser<'a, 'r> {
    instruction: &'a Instruction<'r>,
    writer: &'a Writer,
    rest: &'a str,
}

impl<'a> Parser<'a, '_> {
    fn fail<T>(&self, problem: &str) -> Result<T> {
        let Instruction { def, name, .. } = self.instruction;
        Err(def.field_error("AsmString", format!("the assembly string of `{name}` {problem}")).into())
    }

    fn commands(&mut self, commands: &mut Commands) -> Result<Vec<CommandId>> {
        let (mut list, mut code) = (Vec::new(), CppWriter::new());
        while !self.rest.is_empty() {
            code.clear();
            match self.literal()?.as_str() {
                "" => self.operand(&mut code)?,
                special @ ("'" | "\\") => put!(code, "O << '\\", special, "';"),
                single if single.len() == 1 && single != "\r" => put!(code, "O << '", single, "';"),
                text => put!(code, "O << \"", keeping_escapes(text), "\";"),
            }
            list.push(commands.intern(&code));
        }
        list.push(commands.intern("return;"));
        Ok(list)
    }

    /// The text up to the next operand, with C++ escapes.
    fn literal(&mut self) -> Result<String> {
        let mut text = String::new();
        loop {
            let special =
                self.rest.bytes().position(|byte| matches!(byte, b'$' | b'\\' | b'\n' | b'\t' | b'"'));
            let (plain, rest) = self.rest.split_at(special.unwrap_or(self.rest.len()));
            text.push_str(plain);
            self.rest = rest;
            let (meaning, length) = match rest.as_bytes() {
                [b'\n', ..] => ("\\n", 1),
                [b'\t', ..] => ("\\t", 1),
                [b'"', ..] => ("\\\"", 1),
                [b'\\', b'n' | b't', ..] => (&rest[..2], 2),
                [b'\\', b'$' | b'{' | b'|' | b'}' | b'\\', ..] | [b'$', b'$', ..] => (&rest[1..2], 2),
                [b'\\', ..] => {
                    return self.fail("has a backslash before something other than n, t, $, {, |, } or \\");
                }
                _ => return Ok(text),
            };
            text.push_str(meaning);
            self.rest = &rest[length..];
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
    fn operand(&mut self, code: &mut CppWriter) -> Result<()> {
        self.skip('$');
        let braced = self.skip('{');
        let name = self.word();
        let modifier = (braced && self.skip(':')).then(|| self.word());
        if modifier == Some("") || braced && !self.skip('}') {
            return self.fail("has a `${` that is not `${name}` or `${name:modifier}`");
        }
        if !name.is_empty() {
            let operands = &self.instruction.operands;
            let unknown = || operands.unknown(self.instruction.def, "AsmString", name);
            let operand = &operands[operands.position(name).ok_or_else(unknown)?];
            let address = if operand.is_pc_relative() { "Address, " } else { "" };
            put!(code, operand.print_method, "(MI, ", address, operand.flat, ", ");
        } else if modifier.is_some() {
            code.push_str("PrintSpecial(MI, ");
        } else {
            return self.fail("has a `$` without an operand's name; write `$$` for a dollar sign");
        }
        put!(code, self.writer.subtarget_argument(), "O");
        if let Some(modifier) = modifier {
            put!(code, ", \"", modifier, "\"");
        }
        code.push_str(");");
        Ok(())
    }
}

/// Undoes C's one-letter escapes.
fn unescape(text: String) -> String {
    const LETTERS: &str = "abefnrtv\"'\\";
    const MEANINGS: &[u8] = b"\x07\x08\x1b\x0c\n\r\t\x0b\"'\\";
    if !text.contains('\\') {
        return text;
    }
    let mut result = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let escape = characters.next_if(|&next| character == '\\' && LETTERS.contains(next));
        result
            .push(escape.and_then(|letter| LETTERS.find(letter)).map_or(character, |at| MEANINGS[at].into()));
    }
    result
}
