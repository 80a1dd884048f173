//! Writes the tables and their lookup functions.

use std::collections::BTreeSet;

use cpp_writer::{Comment, CppWriter, StringPool, put, w, wln};
use gen_api::Job;

use super::column::{Column, ColumnKind};
use super::plan::{Lookup, Plan, Table};

pub fn plan(job: &Job, plan: &Plan, out: &mut CppWriter) {
    let mut guards = BTreeSet::new();
    let mut guarded = |out: &mut CppWriter, guard: String, body: &dyn Fn(&mut CppWriter)| {
        wln!(out, "#ifdef {guard}");
        body(out);
        wln!(out, "#endif\n");
        guards.insert(guard);
    };
    for enumeration in &plan.enumerations {
        guarded(out, format!("GET_{}_DECL", enumeration.guard), &|out| {
            let base = if enumeration.underlying_type.is_empty() { "" } else { " : " };
            wln!(out, "enum {}{base}{} {{", enumeration.name, enumeration.underlying_type);
            enumeration.members.iter().for_each(|(name, value)| put!(out, "  ", name, " = ", value, ",\n"));
            wln!(out, "}};");
        });
    }
    for table in &plan.tables {
        let functions = || table.lookups.iter().map(|lookup| Function::new(job, table, lookup));
        let has_pool =
            job.release.pools_table_strings() && table.columns.iter().any(|it| it.kind == ColumnKind::Text);
        let getter = format!("StringRef get{}Str(StringTable::Offset", table.row_type);
        guarded(out, format!("GET_{}_DECL", table.guard), &|out| {
            functions().for_each(|function| function.declaration(out));
            if has_pool {
                wln!(out, "{getter});");
            }
        });
        guarded(out, format!("GET_{}_IMPL", table.guard), &|out| {
            let (mut pool, mut definitions) = (has_pool.then(StringPool::new), CppWriter::new());
            rows(table, &mut pool, out);
            functions().for_each(|function| function.definition(&mut pool, &mut definitions));
            if let Some(pool) = pool {
                pool.write_table(out, &format!("{}Strings", table.name), job.options.long_string_literals);
                wln!(out, "\n{getter} Offset) {{\n  return {}Strings[Offset];\n}}", table.name);
            }
            out.push_str(&definitions);
        });
    }
    guards.iter().for_each(|guard| wln!(out, "#undef {guard}"));
}

fn put_pooled(out: &mut CppWriter, pool: &mut StringPool, text: &str) {
    put!(out, pool.add(text), " /* \"", Comment(text), "\" */");
}

fn rows(table: &Table, pool: &mut Option<StringPool>, out: &mut CppWriter) {
    wln!(out, "constexpr {} {}[] = {{", table.row_type, table.name);
    let slots = table.slots.clone().unwrap_or_else(|| table.rows.iter().copied().map(Some).collect());
    for (position, slot) in slots.into_iter().enumerate() {
        put!(out, "  { ");
        out.join(table.columns.iter().enumerate(), ", ", |out, (number, column)| {
            match (slot, pool.as_mut().zip(slot.and_then(|row| column.texts.get(row)))) {
                (_, Some((pool, &(text, false)))) => put_pooled(out, pool, text),
                (Some(row), _) => put!(out, *column.cells[row]),
                // The key of an empty slot is not its position.
                (None, _) if number == table.lookups[0].key[0] => put!(out, "0x", u8::from(position == 0)),
                (None, _) => put!(out, "{}"),
            }
        });
        put!(
            out,
            " }, // ",
            position,
            ' ',
            Comment(slot.map_or("is empty", |row| table.records[row].name())),
            '\n'
        );
    }
    wln!(out, "}};");
}

/// The C++ type of a key field; a string's depends on where it stands.
fn key_type(column: &Column, string: &'static str) -> &'static str {
    match column.kind {
        ColumnKind::Text => string,
        ColumnKind::Bit => "bool",
        ColumnKind::Bits(0..=8) => "uint8_t",
        ColumnKind::Bits(9..=16) => "uint16_t",
        ColumnKind::Bits(17..=32) => "uint32_t",
        ColumnKind::Bits(_) => "uint64_t",
        ColumnKind::Intrinsic | ColumnKind::Instruction | ColumnKind::Enumerator => "unsigned",
    }
}

struct Function<'a, 'r> {
    table: &'a Table<'r>,
    lookup: &'a Lookup,
    key: Vec<&'a Column<'r>>,
    is_pooled: bool,
    names_clamp_type: bool,
}

impl<'a, 'r> Function<'a, 'r> {
    fn new(job: &Job, table: &'a Table<'r>, lookup: &'a Lookup) -> Self {
        let key = lookup.key.iter().map(|&column| &table.columns[column]).collect();
        let (is_pooled, names_clamp_type) =
            (job.release.pools_table_strings(), job.release.names_clamp_type());
        Function { table, lookup, key, is_pooled, names_clamp_type }
    }

    /// A field of a row or of an index's entry, as a value to compare.
    fn stored(&self, owner: &str, Column { name, kind, .. }: &Column) -> String {
        match self.is_pooled && *kind == ColumnKind::Text {
            true => format!("{}Strings[{owner}{name}]", self.table.name),
            false => format!("{owner}{name}"),
        }
    }

    fn parameters(&self) -> impl Iterator<Item = (&Column<'r>, &String)> {
        self.key.iter().copied().zip(&self.lookup.parameters)
    }

    fn signature(&self, out: &mut CppWriter) {
        if self.lookup.returns_range {
            w!(out, "llvm::iterator_range<const {} *> {}(", self.table.row_type, self.lookup.name);
        } else {
            w!(out, "const {} *{}(", self.table.row_type, self.lookup.name);
        }
        out.join(self.parameters(), ", ", |out, (column, name)| {
            w!(out, "{} {name}", key_type(column, "StringRef"))
        });
        w!(out, ")");
    }

    fn declaration(&self, out: &mut CppWriter) {
        self.signature(out);
        wln!(out, ";");
    }

    fn definition(&self, pool: &mut Option<StringPool>, out: &mut CppWriter) {
        let Function { table, lookup, .. } = self;
        wln!(out);
        self.signature(out);
        wln!(out, " {{");
        if let Some(slots) = &table.slots {
            let (name, field) = (&lookup.parameters[0], self.key[0].name);
            wln!(out, "  if ({name} >= {})\n    return nullptr;", slots.len());
            let entry = if name == "Entry" { "Row" } else { "Entry" };
            wln!(out, "  const auto *{entry} = &{}[{name}];", table.name);
            return wln!(out, "  return {entry}->{field} == {name} ? {entry} : nullptr;\n}}");
        }
        let (array, element) = match &lookup.index {
            Some(index) => {
                self.index(index, pool, out);
                ("Index", "IndexType")
            }
            None => (table.name.as_str(), table.row_type),
        };
        let (name, cells) = (&lookup.parameters[0], &self.key[0].cells);
        let (least, greatest) = (&cells[lookup.bounds.0], &cells[lookup.bounds.1]);
        if lookup.early_out || lookup.is_dense {
            let ty = key_type(self.key[0], "const char *");
            let (argument, cast) = match self.names_clamp_type {
                true => (format!("<{ty}>"), String::new()),
                false => (String::new(), format!("({ty})")),
            };
            wln!(
                out,
                "  if (({ty}){name} != std::clamp{argument}({cast}{name}, {cast}{least}, {cast}{greatest}))"
            );
            match lookup.returns_range {
                true => wln!(out, "    return llvm::make_range(std::end({array}), std::end({array}));\n"),
                false => wln!(out, "    return nullptr;\n"),
            }
        }
        if lookup.is_direct() {
            wln!(out, "  // The keys are consecutive.\n  auto Table = ArrayRef({array});");
            wln!(out, "  size_t Idx = {name} - {least};");
            match lookup.index {
                Some(_) => wln!(out, "  return &{}[Table[Idx]._index];", table.name),
                None => wln!(out, "  return &Table[Idx];"),
            }
        } else {
            self.key_and_order(element, out);
            wln!(out, "  auto Table = ArrayRef({array});");
            self.search(out);
        }
        wln!(out, "}}");
    }

    fn index(&self, index: &[usize], pool: &mut Option<StringPool>, out: &mut CppWriter) {
        wln!(out, "  struct IndexType {{");
        let string = if self.is_pooled { "unsigned" } else { "const char *" };
        self.key.iter().for_each(|column| wln!(out, "    {} {};", key_type(column, string), column.name));
        wln!(out, "    unsigned _index;\n  }};\n  static const struct IndexType Index[] = {{");
        for &position in index {
            put!(out, "    { ");
            for column in &self.key {
                let (start, record) = (out.len(), self.table.rows[position]);
                if let Some((pool, (text, _))) = pool.as_mut().zip(column.texts.get(record)) {
                    put_pooled(out, pool, &text.to_ascii_uppercase());
                    put!(out, ", ");
                    continue;
                }
                if let Some(cell) = column.own_index_cell(record) {
                    put!(out, cell, ", ");
                    continue;
                }
                put!(out, *column.cells[record], ", ");
                if column.kind == ColumnKind::Text {
                    out[start..].make_ascii_uppercase();
                }
            }
            put!(out, position, " },\n");
        }
        wln!(out, "  }};\n");
    }

    fn key_and_order(&self, element: &str, out: &mut CppWriter) {
        wln!(out, "  struct KeyType {{");
        self.key
            .iter()
            .for_each(|column| wln!(out, "    {} {};", key_type(column, "std::string"), column.name));
        w!(out, "  }};\n  KeyType Key = {{");
        out.join(self.parameters(), ", ", |out, (column, name)| {
            put!(out, name, if column.kind == ColumnKind::Text { ".upper()" } else { "" });
        });
        wln!(out, "}};\n  struct Comp {{");
        self.less_than(element, "KeyType", out);
        if self.lookup.returns_range {
            self.less_than("KeyType", element, out);
        }
        wln!(out, "  }};");
    }

    fn less_than(&self, left: &str, right: &str, out: &mut CppWriter) {
        wln!(out, "    bool operator()(const {left} &LHS, const {right} &RHS) const {{");
        for &column @ Column { name, kind, is_enumeration, .. } in &self.key {
            if *kind == ColumnKind::Text {
                if self.is_pooled {
                    for (side, ty) in [("LHS", left), ("RHS", right)] {
                        let owner = format!("{side}.");
                        let value = if ty == "KeyType" { owner + name } else { self.stored(&owner, column) };
                        wln!(out, "      StringRef {side}{name}Str = {value};");
                    }
                    wln!(out, "      int Cmp{name} = LHS{name}Str.compare(RHS{name}Str);");
                } else {
                    wln!(out, "      int Cmp{name} = StringRef(LHS.{name}).compare(RHS.{name});");
                }
                wln!(out, "      if (Cmp{name} < 0) return true;\n      if (Cmp{name} > 0) return false;");
            } else {
                let cast = if *is_enumeration { "(unsigned)" } else { "" };
                wln!(out, "      if ({cast}LHS.{name} < {cast}RHS.{name}) return true;");
                wln!(out, "      if ({cast}LHS.{name} > {cast}RHS.{name}) return false;");
            }
        }
        wln!(out, "      return false;\n    }}");
    }

    fn search(&self, out: &mut CppWriter) {
        if self.lookup.returns_range {
            wln!(out, "  auto It = std::equal_range(Table.begin(), Table.end(), Key, Comp());");
            wln!(out, "  return llvm::make_range(It.first, It.second);");
            return;
        }
        wln!(out, "  auto Idx = std::lower_bound(Table.begin(), Table.end(), Key, Comp());");
        w!(out, "  if (Idx == Table.end()");
        self.key
            .iter()
            .for_each(|column| w!(out, " ||\n      Key.{} != {}", column.name, self.stored("Idx->", column)));
        wln!(out, ")\n    return nullptr;\n");
        match self.lookup.index {
            Some(_) => wln!(out, "  return &{}[Idx->_index];", self.table.name),
            None => wln!(out, "  return &*Idx;"),
        }
    }
}
