//! `tdforge export`. docs/export.schema.json describes what it writes.

use serde::Serialize;

use crate::public::{Condition, Encoding, Error, Instruction, Operand, Records, Result};

/// Goes up when a member is removed or changes its meaning. A new member does not change it.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Row {
    name: String,
    opcode: usize,
    assembly: String,
    size: i64,
    operands: Vec<Operand>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_variadic: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    encodings: Vec<Encoding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    flags: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    condition: Option<Condition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    predicates: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    implicit_defs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    implicit_uses: Vec<String>,
}

fn row(instruction: Instruction) -> Result<Row> {
    let names =
        |field| instruction.record().records(field).map(|all| all.iter().map(|it| it.to_string()).collect());
    Ok(Row {
        name: instruction.to_string(),
        opcode: instruction.opcode(),
        assembly: instruction.assembly(),
        size: instruction.size(),
        operands: instruction.operands(),
        is_variadic: instruction.is_variadic(),
        encodings: instruction.encodings()?,
        flags: instruction.flags()?,
        condition: instruction.condition()?,
        predicates: names("Predicates")?,
        implicit_defs: names("Defs")?,
        implicit_uses: names("Uses")?,
    })
}

fn json(value: impl Serialize) -> Result<String> {
    serde_json::to_string(&value).map_err(|error| Error::new(error.to_string()))
}

/// An item on each line, so that two exports can be compared.
fn add_list<T: Serialize>(
    out: &mut String,
    name: &str,
    items: impl IntoIterator<Item = Result<T>>,
) -> Result<()> {
    *out += &format!(",\n\"{name}\":[");
    for (index, item) in items.into_iter().enumerate() {
        *out += if index > 0 { ",\n" } else { "\n" };
        *out += &json(item?)?;
    }
    out.push(']');
    Ok(())
}

/// The whole document.
pub fn export(records: Records) -> Result<String> {
    let (target, llvm) = (json(records.target()?)?, records.llvm());
    let mut out =
        format!(r#"{{"format":"tdforge-export","version":{VERSION},"target":{target},"llvm":{llvm}"#);
    add_list(&mut out, "features", records.features()?.into_iter().map(Ok))?;
    add_list(&mut out, "registers", records.registers()?.into_iter().map(Ok))?;
    add_list(&mut out, "register_classes", records.register_classes()?.into_iter().map(Ok))?;
    add_list(&mut out, "instructions", records.instructions()?.into_iter().map(row))?;
    Ok(out + "}\n")
}
