//! The description's one def of class `Target`.

use records::Record;
use source::{Result, bail};

use crate::Models;

#[derive(Clone, Copy)]
pub struct Target<'r> {
    pub def: Record<'r>,
    pub name: &'r str,
}

impl<'r> Target<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let mut defs = records.defs_of_optional("Target");
        defs.sort_by_key(|def| def.serial());
        match defs[..] {
            [def] => Ok(Target { def, name: def.name() }),
            [] => bail!(records, "this action needs a def of class `Target`, and the description has none"),
            [first, second, ..] => Err(second
                .error(format!("`{second}` is a second def of class `Target`; a description has exactly one"))
                .note(first.span(), format!("the first is `{first}`"))
                .into()),
        }
    }

    /// Its `InstrInfo`.
    pub fn instruction_set(&self) -> Result<Record<'r>> {
        self.def.def("InstructionSet")
    }

    /// Whether `Inst{0}` is the most significant bit of an encoding.
    pub fn is_little_endian_encoding(&self) -> Result<bool> {
        self.instruction_set()?.bit("isLittleEndianEncoding")
    }

    pub fn guesses_instruction_properties(&self) -> Result<bool> {
        self.instruction_set()?.bit("guessInstructionProperties")
    }

    pub fn allows_register_renaming(&self) -> Result<bool> {
        Ok(self.def.int("AllowRegisterRenaming")? != 0)
    }

    /// The one that `-asmparsernum` selects.
    pub fn asm_parser(&self, number: usize) -> Result<Record<'r>> {
        self.nth("AssemblyParsers", "-asmparsernum", number)
    }

    pub fn asm_parser_variants(&self) -> Result<Vec<Record<'r>>> {
        self.def.defs("AssemblyParserVariants")
    }

    /// The one that `-asmwriternum` selects.
    pub fn asm_writer(&self, number: usize) -> Result<Record<'r>> {
        self.nth("AssemblyWriters", "-asmwriternum", number)
    }

    fn nth(&self, field: &str, flag: &str, number: usize) -> Result<Record<'r>> {
        let all = self.def.defs(field)?;
        all.get(number).copied().ok_or_else(|| {
            let (name, count) = (self.name, all.len());
            let message =
                format!("`{flag}` is {number}, counting from 0, but `{field}` of `{name}` lists {count}");
            self.def.field_error(field, message).into()
        })
    }
}

/// `Namespace::Name`, or the bare name of a record with no namespace.
pub fn qualified_name(def: Record) -> String {
    match def.get("Namespace").and_then(|namespace| namespace.as_str()) {
        None | Some("") => def.name().into(),
        Some(namespace) => format!("{namespace}::{def}"),
    }
}
