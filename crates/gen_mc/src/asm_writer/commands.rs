//! The pieces of assembly strings as C++ statements.

use std::borrow::Cow;

use cpp_writer::{CppWriter, keeping_escapes, put};
use indexmap::IndexSet;
use llvm_model::writer::{self, Piece};
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::id_type;

use super::Writer;

id_type! {
    /// One statement.
    pub CommandId
}

#[derive(Default)]
pub struct Commands {
    code: IndexSet<String, FxBuildHasher>,
    /// One for each list of the model. Each ends with `return;`.
    pub lists: Vec<Vec<CommandId>>,
}

impl Commands {
    pub(super) fn write(model: &writer::Writer, writer: &Writer) -> Self {
        let (mut commands, mut known) = (Commands::default(), FxHashMap::default());
        let end = commands.intern("return;".into());
        for pieces in &model.lists {
            let command = |&piece| {
                *known.entry(piece).or_insert_with(|| commands.intern(statement(piece, model, writer)))
            };
            let list = pieces.iter().map(command).chain([end]).collect();
            commands.lists.push(list);
        }
        commands
    }

    pub fn code(&self, command: CommandId) -> &str {
        &self.code[command.index()]
    }

    fn intern(&mut self, code: String) -> CommandId {
        CommandId::new(self.code.insert_full(code).0)
    }
}

fn statement(piece: Piece, model: &writer::Writer, writer: &Writer) -> String {
    let mut code = CppWriter::new();
    let modifier = match piece {
        Piece::Text(text) => {
            return match escape(model.text(text)).as_str() {
                special @ ("'" | "\\") => format!("O << '\\{special}';"),
                single if single.len() == 1 && single != "\r" => format!("O << '{single}';"),
                text => format!("O << \"{}\";", keeping_escapes(text)),
            };
        }
        Piece::Operand { flat, method, pc_relative, modifier } => {
            put!(code, method, "(MI, ", if pc_relative { "Address, " } else { "" }, flat, ", ");
            modifier
        }
        Piece::Special(name) => {
            code.push_str("PrintSpecial(MI, ");
            Some(name)
        }
    };
    put!(code, writer.subtarget_argument(), "O");
    if let Some(modifier) = modifier {
        put!(code, ", \"", model.text(modifier), "\"");
    }
    code.push_str(");");
    code.into_string()
}

fn escape(text: &str) -> String {
    text.replace('\n', "\\n").replace('\t', "\\t").replace('"', "\\\"")
}

/// What the table of mnemonics holds. As in a statement, a backslash of the text starts a C escape.
pub fn stored_mnemonic(text: &str) -> Cow<'_, str> {
    if text.contains('\\') { unescape(&escape(text)).into() } else { text.into() }
}

/// Undoes C's one-letter escapes.
fn unescape(text: &str) -> String {
    const LETTERS: &str = "abefnrtv\"'\\";
    const MEANINGS: &[u8] = b"\x07\x08\x1b\x0c\n\r\t\x0b\"'\\";
    let mut result = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let escape = characters.next_if(|&next| character == '\\' && LETTERS.contains(next));
        result
            .push(escape.and_then(|letter| LETTERS.find(letter)).map_or(character, |at| MEANINGS[at].into()));
    }
    result
}
