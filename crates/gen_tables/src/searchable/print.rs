//! Writes the tables and their lookup functions.

use std::collections::BTreeSet;

use cpp_writer::{Comment, CppWriter, put, w, wln};

use super::column::{Column, ColumnKind};
use super::plan::{Lookup, Plan, Table};

pub fn plan(plan: &Plan, out: &mut CppWriter) {
    let mut guards = BTreeSet::new();
    let mut guarded = |out: &mut CppWriter, guard: String, body: &dyn Fn(&mut CppWriter)| {
        wln!(out, "#ifdef {guard}");
        body(out);
        wln!(out, "#endif\n");
        guards.insert(guard);
    };
    for enumeration in &plan.enumerations {
        guarded(out, format!("GET_{}_DECL", enumeration.guard), &|out| {
            wln!(out, "enum {} {{", enumeration.name);
            enumeration.members.iter().for_each(|(name, value)| put!(out, "  ", name, " = ", value, ",\n"));
            wln!(out, "}};");
        });
    }
    for table in &plan.tables {
        let functions = || table.lookups.iter().map(|lookup| Function::new(table, lookup));
        guarded(out, format!("GET_{}_DECL", table.guard), &|out| {
            functions().for_each(|function| function.declaration(out));
        });
        guarded(out, format!("GET_{}_IMPL", table.guard), &|out| {
            rows(table, out);
            functions().for_each(|function| function.definition(out));
        });
    }
    guards.iter().for_each(|guard| wln!(out, "#undef {guard}"));
}

fn rows(table: &Table, out: &mut CppWriter) {
    wln!(out, "constexpr {} {}[] = {{", table.row_type, table.name);
    for (position, &row) in table.rows.iter().enumerate() {
        put!(out, "  { ");
        out.join(&table.columns, ", ", |out, column| put!(out, *column.cells[row]));
        put!(out, " }, // ", position, ' ', Comment(table.records[row].name()), '\n');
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
}

impl<'a, 'r> Function<'a, 'r> {
    fn new(table: &'a Table<'r>, lookup: &'a Lookup) -> Self {
        Function { table, lookup, key: lookup.key.iter().map(|&column| &table.columns[column]).collect() }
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

    fn definition(&self, out: &mut CppWriter) {
        let Function { table, lookup, .. } = self;
        wln!(out);
        self.signature(out);
        wln!(out, " {{");
        let (array, element) = match &lookup.index {
            Some(index) => {
                self.index(index, out);
                ("Index", "IndexType")
            }
            None => (table.name.as_str(), table.row_type),
        };
        let (name, cells) = (&lookup.parameters[0], &self.key[0].cells);
        let (least, greatest) = (&cells[lookup.bounds.0], &cells[lookup.bounds.1]);
        if lookup.early_out || lookup.is_dense {
            let ty = key_type(self.key[0], "const char *");
            wln!(out, "  if (({ty}){name} != std::clamp(({ty}){name}, ({ty}){least}, ({ty}){greatest}))");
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

    fn index(&self, index: &[usize], out: &mut CppWriter) {
        wln!(out, "  struct IndexType {{");
        self.key
            .iter()
            .for_each(|column| wln!(out, "    {} {};", key_type(column, "const char *"), column.name));
        wln!(out, "    unsigned _index;\n  }};\n  static const struct IndexType Index[] = {{");
        for &position in index {
            put!(out, "    { ");
            for column in &self.key {
                let (start, record) = (out.len(), self.table.rows[position]);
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
        for Column { name, kind, is_enumeration, .. } in &self.key {
            if *kind == ColumnKind::Text {
                wln!(out, "      int Cmp{name} = StringRef(LHS.{name}).compare(RHS.{name});");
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
        self.key.iter().for_each(|Column { name, .. }| w!(out, " ||\n      Key.{name} != Idx->{name}"));
        wln!(out, ")\n    return nullptr;\n");
        match self.lookup.index {
            Some(_) => wln!(out, "  return &{}[Idx->_index];", self.table.name),
            None => wln!(out, "  return &*Idx;"),
        }
    }
}
