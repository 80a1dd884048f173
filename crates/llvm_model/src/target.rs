//! The description's one def of class `Target`.

use td_records::{Record, Records};
use td_source::{Error, Result, bail};

use crate::Models;

#[derive(Clone, Copy)]
#[doc(alias = "CodeGenTarget")]
pub struct Target<'r> {
    pub def: Record<'r>,
    pub name: &'r str,
}

/// The classes whose defs' names become C++ identifiers, and so are written without escapes.
const IDENTIFIERS: [&str; 12] = [
    "HwMode",
    "Instruction",
    "RegAltNameIndex",
    "RegClassByHwMode",
    "Register",
    "RegisterBank",
    "RegisterByHwMode",
    "RegisterClass",
    "RegisterTuples",
    "SchedMachineModel",
    "SubRegIndex",
    "Target",
];

/// Refuses a name that could end, start or prolong a comment, a string or a line.
fn check_names(records: &Records) -> Result<()> {
    let is_markup = |byte: u8| byte < b' ' || matches!(byte, b'\\' | b'/' | b'*' | b'"');
    let odd = records
        .unsorted_defs()
        .filter(|def| def.name().bytes().fold(false, |any, byte| any | is_markup(byte)));
    let error = |def: Record| {
        let class = IDENTIFIERS.iter().find(|class| def.is_a(class))?;
        Some(def.error(format!("{:?} cannot name a `{class}`, since it is no C++ identifier", def.name())))
    };
    Error::if_any(odd.filter_map(error).collect())
}

impl<'r> Target<'r> {
    pub(crate) fn build(models: &Models<'r>) -> Result<Self> {
        let records = models.records();
        let mut defs = records.defs_of_optional("Target");
        defs.sort_by_key(|def| def.serial());
        models.remembered(("checked names", ()), || check_names(records))?;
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
