//! `InstrMapping`s: functions from an opcode to a related one.
//!
//! Instructions that agree on the row fields form a row, and the column fields give each its column. The function
//! goes from a row's instruction in the key column to one in another column.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, put, w, wln};
use indexmap::IndexSet;
use itertools::Itertools;
use llvm_model::instructions::Instructions;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::{FieldKey, Record, Records, Value};
use td_source::{Result, Symbol, bail, collect_all};

use super::Plan;

pub struct Mapping<'r> {
    name: &'r str,
    column_fields: Vec<&'r str>,
    /// The values of the column fields in each column.
    columns: Vec<Vec<String>>,
    /// In opcode order: an instruction, and its relative in each column.
    rows: Vec<(Record<'r>, Vec<Option<Record<'r>>>)>,
}

/// A field that the description names, looked up once.
#[derive(Clone, Copy)]
struct NamedField<'r>(&'r str, Option<Symbol>);

impl FieldKey for NamedField<'_> {
    fn symbol(self, _: &Records) -> Option<Symbol> {
        self.1
    }

    fn name(&self) -> &str {
        self.0
    }
}

type Values<'r> = SmallVec<[Value<'r>; 4]>;

fn values_of<'r>(member: Record<'r>, fields: &[NamedField], mapping: Record) -> Result<Values<'r>> {
    let missing = |field: &NamedField| {
        let error = member
            .error(format!("`{member}` has no field `{}`, which the mapping `{mapping}` compares", field.0));
        error.note(mapping.span(), format!("`{mapping}` is defined here")).into()
    };
    fields.iter().map(|field| member.get(*field).ok_or_else(|| missing(field))).collect()
}

pub fn read<'r>(records: &'r Records, instructions: &Instructions<'r>) -> Result<Vec<Mapping<'r>>> {
    collect_all(
        records.defs_of_optional("InstrMapping").into_iter().map(|def| Mapping::read(def, instructions)),
    )
}

fn read_column(def: Record, field: &str, column: Value, width: usize) -> Result<Vec<String>> {
    match column.as_list().filter(|list| list.len() == width) {
        Some(list) => Ok(list.iter().map(Value::unquoted).collect()),
        None => {
            let message = format!(
                "a column of `{def}` needs a value for each of its {width} `ColFields`, and `{}` is not that",
                column.brief()
            );
            Err(def.field_error(field, message).into())
        }
    }
}

impl<'r> Mapping<'r> {
    fn read(def: Record<'r>, instructions: &Instructions<'r>) -> Result<Self> {
        let column_fields = def.strings("ColFields")?;
        let columns = def
            .list("ValueCols")?
            .iter()
            .map(|column| read_column(def, "ValueCols", column, column_fields.len()));
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        if columns.is_empty() {
            bail!(def, "the mapping `{def}` has no `ValueCols`, so it maps to nothing");
        }
        let mut mapping = Mapping { name: def.name(), column_fields, columns, rows: Vec::new() };
        mapping.rows = mapping.relate(def)?;
        let opcode = |member: Record| instructions.get(member).map(|instruction| instruction.opcode);
        mapping
            .rows
            .retain(|(key, relatives)| opcode(*key).is_some() && relatives.iter().any(Option::is_some));
        mapping.rows.sort_by_cached_key(|row| opcode(row.0));
        Ok(mapping)
    }

    fn relate(&self, def: Record<'r>) -> Result<Vec<(Record<'r>, Vec<Option<Record<'r>>>)>> {
        let records = def.records();
        let filter = def.string("FilterClass")?;
        let Some(class) = records.class(filter) else {
            let error = def.field_error(
                "FilterClass",
                format!("`{def}` maps instructions of the class `{filter}`, which is not defined"),
            );
            return Err(error.suggest(filter, records.classes().iter().map(|class| class.name())).into());
        };
        let named = |names: &[&'r str]| {
            names.iter().map(|&name| NamedField(name, name.symbol(records))).collect::<Vec<_>>()
        };
        let (row_fields, column_fields) = (named(&def.strings("RowFields")?), named(&self.column_fields));
        let key_column = read_column(def, "KeyCol", def.value("KeyCol")?, column_fields.len())?;

        // For some values of the column fields: whether they are the key, and the first column that they are.
        let mut roles: FxHashMap<Values, (bool, Option<usize>)> = FxHashMap::default();
        // The occupant of each cell, and a second one if it has two.
        let mut cells: FxHashMap<(Values, usize), (Record, Option<Record>)> = FxHashMap::default();
        let mut keys = Vec::new();
        for member in class.defs() {
            let row = values_of(member, &row_fields, def)?;
            let (is_key, column) =
                *roles.entry(values_of(member, &column_fields, def)?).or_insert_with_key(|values| {
                    let texts: Vec<_> = values.iter().map(|value| value.unquoted()).collect();
                    (texts == key_column, self.columns.iter().position(|column| *column == texts))
                });
            keys.extend(is_key.then(|| (member, row.clone())));
            if let Some(column) = column {
                cells
                    .entry((row, column))
                    .and_modify(|cell| cell.1 = cell.1.or(Some(member)))
                    .or_insert((member, None));
            }
        }
        let firsts: Vec<_> = self
            .columns
            .iter()
            .filter_map(|column| self.columns.iter().position(|other| other == column))
            .collect();
        let relatives = |(key, row): (Record<'r>, Values<'r>)| {
            let mut cell = (row, 0);
            let relative = |&column: &usize| {
                cell.1 = column;
                match cells.get(&cell) {
                    Some(&(first, Some(second))) => {
                        let (row, column) = (cell.0.iter().join(", "), self.columns[column].join(", "));
                        let error = def.error(format!(
                            "`{def}` cannot choose between `{first}` and `{second}` for `{key}`"
                        ));
                        Err(error
                            .note(
                                second.span(),
                                format!("both are in the row [{row}] and the column [{column}]"),
                            )
                            .into())
                    }
                    found => Ok(found.map(|cell| cell.0)),
                }
            };
            Ok((key, firsts.iter().map(relative).collect::<Result<_>>()?))
        };
        keys.into_iter().map(relatives).collect()
    }
}

pub fn print(plan: &Plan, mappings: &[Mapping], out: &mut CppWriter) {
    if mappings.is_empty() {
        return;
    }
    let mut enums: BTreeMap<&str, IndexSet<&str>> = BTreeMap::new();
    for mapping in mappings {
        for (at, field) in mapping.column_fields.iter().enumerate() {
            enums.entry(field).or_default().extend(mapping.columns.iter().map(|column| &*column[at]));
        }
    }
    out.section("GET_INSTRMAP_INFO", |out| {
        out.namespace(&format!("llvm::{}", plan.namespace), |out| {
            for (field, values) in enums {
                wln!(out, "enum {field} {{");
                values.iter().for_each(|value| wln!(out, "  {field}_{value},"));
                wln!(out, "}};\n");
            }
            mappings.iter().for_each(|mapping| function(plan, mapping, out));
        });
    });
}

fn function(plan: &Plan, Mapping { name, column_fields, columns, rows }: &Mapping, out: &mut CppWriter) {
    let Plan { namespace, opcode_type, release, .. } = plan;
    let (comment, unmapped, other_column) = match release.marks_unmapped_with_list_end() {
        true => (
            "-1 if the opcode has no relatives, INSTRUCTION_LIST_END if it has only others.",
            "INSTRUCTION_LIST_END",
            "llvm_unreachable(\"the mapping has no such column\")",
        ),
        false => ("-1 if the opcode has no such relative.", "(uint16_t)-1U", "return -1"),
    };
    let result = if release.has_wide_opcode_parameters() { "int32_t" } else { "int" };
    w!(out, "// {comment}\nLLVM_READONLY {result} {name}({opcode_type} Opcode");
    if columns.len() > 1 {
        column_fields.iter().for_each(|field| w!(out, ", enum {field} in{field}"));
    }
    wln!(out, ") {{\n  using namespace {namespace};");
    if rows.is_empty() {
        return wln!(out, "  return -1;\n}}\n");
    }
    wln!(out, "  static constexpr {opcode_type} Table[][{}] = {{", columns.len() + 1);
    for (key, relatives) in rows {
        put!(out, "    { ", key.name());
        relatives.iter().for_each(|relative| put!(out, ", ", relative.map_or(unmapped, Record::name)));
        out.push_str(" },\n");
    }
    wln!(
        out,
        "  }};

  unsigned mid;
  unsigned start = 0;
  unsigned end = {};
  while (start < end) {{
    mid = start + (end - start) / 2;
    if (Opcode == Table[mid][0])
      break;
    if (Opcode < Table[mid][0])
      end = mid;
    else
      start = mid + 1;
  }}
  if (start == end)
    return -1;",
        rows.len()
    );
    if columns.len() == 1 {
        return wln!(out, "  return Table[mid][1];\n}}\n");
    }
    for (at, column) in columns.iter().enumerate() {
        let tests =
            column_fields.iter().zip(column).map(|(field, value)| format!("in{field} == {field}_{value}"));
        wln!(out, "  if ({})\n    return Table[mid][{}];", tests.format(" && "), at + 1);
    }
    wln!(out, "  {other_column};\n}}\n");
}
