//! Finds the enums, tables and indexes, and sorts their rows.

use std::cmp::Ordering;

use gen_api::Job;
use rustc_hash::FxHashMap;
use td_records::{Class, Record, RecordId, Records};
use td_source::{Diagnostic, Result, Span, bail, collect_all};

use super::column::{Column, ColumnKind, Declared, Enumeration};
use super::order::compared_keys;

pub struct Plan<'r> {
    pub enumerations: Vec<Enumeration<'r>>,
    pub tables: Vec<Table<'r>>,
}

pub struct Table<'r> {
    pub name: String,
    pub guard: String,
    pub row_type: &'r str,
    pub records: Vec<Record<'r>>,
    pub columns: Vec<Column<'r>>,
    /// Positions in `records`, in the order of the output.
    pub rows: Vec<usize>,
    pub lookups: Vec<Lookup>,
    /// If the primary key is the position: the record at each, as in `rows`.
    pub slots: Option<Vec<Option<usize>>>,
}

pub struct Lookup {
    pub name: String,
    place: Span,
    /// Positions in the table's `columns`.
    pub key: Vec<usize>,
    /// For each part of the key, the name of its parameter.
    pub parameters: Vec<String>,
    /// Positions in the table's `rows`, sorted by the key. `None` if the table itself is.
    pub index: Option<Vec<usize>>,
    /// The positions in the table's `records` of the least and greatest keys.
    pub bounds: (usize, usize),
    /// Whether the keys are consecutive numbers.
    pub is_dense: bool,
    pub early_out: bool,
    pub returns_range: bool,
}

impl Lookup {
    /// Whether it finds the row by subtraction.
    pub fn is_direct(&self) -> bool {
        self.is_dense && !self.early_out
    }

    /// Whether the function has a variable or a type of its own with this name.
    fn declares(&self, name: &str) -> bool {
        match name {
            "Table" => true,
            "Index" | "IndexType" => self.index.is_some(),
            "Key" | "KeyType" | "Comp" => !self.is_direct(),
            "Idx" => !self.returns_range,
            "It" => self.returns_range,
            _ => false,
        }
    }
}

/// A lookup function as the description asks for it.
struct Request<'a> {
    name: String,
    key: Vec<&'a str>,
    place: Span,
    is_primary: bool,
    early_out: bool,
    returns_range: bool,
    error: &'a dyn Fn(String) -> Diagnostic,
}

impl<'r> Plan<'r> {
    pub fn build(job: &Job<'_, 'r>) -> Result<Self> {
        let records = job.records;
        let enum_defs = records.defs_of("GenericEnum")?;
        let mut enumerations = collect_all(enum_defs.iter().map(|&def| generic_enum(job, def)))?;
        let by_def = enum_defs.iter().map(|def| def.id()).zip(&enumerations).collect();

        let table_defs = records.defs_of("GenericTable")?;
        let mut tables = collect_all(table_defs.iter().map(|&def| generic_table(job, def, &by_def)))?;
        let positions: FxHashMap<Record, usize> = table_defs.iter().copied().zip(0..).collect();
        collect_all(records.defs_of("SearchIndex")?.into_iter().map(|def| {
            let Some(&position) = positions.get(&def.def("Table")?) else {
                return Err(def
                    .field_error("Table", format!("the `Table` of `{def}` is not a `GenericTable`"))
                    .into());
            };
            let request = Request {
                name: def.name().into(),
                key: def.strings("Key")?,
                place: def.span(),
                is_primary: false,
                early_out: def.bit("EarlyOut")?,
                returns_range: false,
                error: &|message| def.field_error("Key", message),
            };
            tables[position].add_lookup(job, request)
        }))?;

        if job.release.has_sparse_tables() {
            collect_all(tables.iter_mut().zip(&table_defs).map(|(table, &def)| table.spread_out(def)))?;
        }

        if let Some(base) = records.class("SearchableTable") {
            for class in records.classes().into_iter().filter(|&class| class != base) {
                if class.is_a(base) && class.parents().count() == 1 {
                    enumerations.extend(class_enum(class)?);
                    tables.push(class_table(job, class)?);
                }
            }
        }
        tables.iter_mut().for_each(|table| table.name_parameters(job));
        Ok(Plan { enumerations, tables })
    }
}

fn filter_class<'r>(def: Record<'r>) -> Result<Class<'r>> {
    let (records, name): (&Records, _) = (def.records(), def.string("FilterClass")?);
    records.class(name).ok_or_else(|| {
        let error = def
            .field_error("FilterClass", format!("`{def}` lists the defs of `{name}`, which is not a class"));
        error.suggest(name, records.classes().iter().map(|class| class.name())).into()
    })
}

fn generic_enum<'r>(job: &Job, def: Record<'r>) -> Result<Enumeration<'r>> {
    let fields = (def.optional_string("NameField")?, def.optional_string("ValueField")?);
    let mut enumeration = enumeration(def.name().into(), def.name().into(), filter_class(def)?, fields)?;
    if job.release.has_enum_underlying_types() {
        enumeration.underlying_type = def.optional_string("UnderlyingType")?.unwrap_or_default();
    }
    Ok(enumeration)
}

fn class_enum(class: Class) -> Result<Option<Enumeration>> {
    let text = |field| class.get(field).and_then(|value| value.as_str());
    let Some(name_field) = text("EnumNameField") else { return Ok(None) };
    let fields = (Some(name_field), text("EnumValueField"));
    enumeration(format!("{class}Values"), class.name().to_ascii_uppercase(), class, fields).map(Some)
}

fn enumeration<'r>(
    name: String,
    guard: String,
    class: Class<'r>,
    (name_field, value_field): (Option<&str>, Option<&str>),
) -> Result<Enumeration<'r>> {
    let [name_field, value_field] = [name_field, value_field].map(|field| field.filter(|it| !it.is_empty()));
    let mut members = collect_all(class.defs().into_iter().map(|def| {
        let name = name_field.map_or(Ok(def.name()), |field| def.string(field))?;
        Ok((def.id(), name, value_field.map_or(Ok(0), |field| def.int(field))?))
    }))?;
    if value_field.is_none() {
        members.sort_by_key(|&(_, name, _)| name);
        members.iter_mut().zip(0..).for_each(|(member, value)| member.2 = value);
    }
    Ok(Enumeration {
        name,
        guard,
        underlying_type: "",
        positions: members.iter().map(|member| member.0).zip(0..).collect(),
        members: members.into_iter().map(|(_, name, value)| (name, value)).collect(),
    })
}

fn generic_table<'r>(
    job: &Job<'_, 'r>,
    def: Record<'r>,
    enumerations: &FxHashMap<RecordId, &Enumeration<'r>>,
) -> Result<Table<'r>> {
    let class = filter_class(def)?;
    let mut rows = class.defs();
    if let Some(filter) = def.optional_string("FilterClassField")? {
        let kept = rows.iter().map(|&row| Ok(row.bit(filter)?.then_some(row)));
        rows = kept.filter_map(Result::transpose).collect::<Result<_>>()?;
    }
    if rows.is_empty() {
        bail!(def, "the table `{def}` would be empty: no def of `{class}` belongs in it");
    }
    let columns = collect_all(
        def.strings("Fields")?
            .into_iter()
            .map(|name| Column::read(def.name(), name, declared_type(def, name, enumerations)?, &rows)),
    )?;
    let mut table =
        Table::new(def.name().into(), def.name().into(), def.string("CppTypeName")?, rows, columns);
    if def.get_set("PrimaryKey").is_some() {
        let request = Request {
            name: def.string("PrimaryKeyName")?.into(),
            key: def.strings("PrimaryKey")?,
            place: def.span(),
            is_primary: true,
            early_out: def.bit("PrimaryKeyEarlyOut")?,
            returns_range: def.bit("PrimaryKeyReturnRange")?,
            error: &|message| def.field_error("PrimaryKey", message),
        };
        table.add_lookup(job, request)?;
    }
    Ok(table)
}

fn declared_type<'a, 'r>(
    table: Record<'r>,
    column: &str,
    enumerations: &FxHashMap<RecordId, &'a Enumeration<'r>>,
) -> Result<Declared<'a, 'r>> {
    let field = format!("TypeOf_{column}");
    let Some(value) = table.get(field.as_str()) else { return Ok(Declared::Nothing) };
    if value.as_str() == Some("code") {
        return Ok(Declared::Code);
    }
    let found = value.as_str().and_then(|name| enumerations.get(&table.records().def(name)?.id()));
    found.map(|&enumeration| Declared::Enumeration(enumeration)).ok_or_else(|| {
        let message = format!(
            "`{field}` must be \"code\" or the name of a `GenericEnum`, but it is `{}`",
            value.brief()
        );
        table.field_error(field.as_str(), message).into()
    })
}

/// The older form: a class that derives from `SearchableTable` is a table of all its fields.
fn class_table<'r>(job: &Job<'_, 'r>, class: Class<'r>) -> Result<Table<'r>> {
    let (name, rows) = (format!("{class}sList"), class.defs());
    if rows.is_empty() {
        bail!(class.span(), "the table `{name}` would be empty: there is no def of `{class}`");
    }
    let is_setting = |name: &str| matches!(name, "SearchableFields" | "EnumNameField" | "EnumValueField");
    let fields = class.fields().map(|field| field.name).filter(|it| !it.contains(':') && !is_setting(it));
    let columns = collect_all(fields.map(|field| Column::read(&name, field, Declared::Nothing, &rows)))?;
    let mut table = Table::new(name, class.name().to_ascii_uppercase(), class.name(), rows, columns);
    let listed = class.get("SearchableFields").and_then(|value| value.as_list());
    let Some(keys) = listed.and_then(|list| list.iter().map(|key| key.as_str()).collect::<Option<Vec<_>>>())
    else {
        bail!(class.span(), "`{class}` must set `SearchableFields` to a list of field names");
    };
    for key in keys {
        let request = Request {
            name: format!("lookup{class}By{key}"),
            key: vec![key],
            place: class.span(),
            is_primary: false,
            early_out: false,
            returns_range: false,
            error: &|message| class.span().error(message),
        };
        table.add_lookup(job, request)?;
    }
    Ok(table)
}

fn compare<'a>(columns: impl Iterator<Item = &'a Vec<i64>>, a: usize, b: usize) -> Ordering {
    let mut orders = columns.map(|keys| keys[a].cmp(&keys[b]));
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl<'r> Table<'r> {
    fn new(
        name: String,
        guard: String,
        row_type: &'r str,
        records: Vec<Record<'r>>,
        columns: Vec<Column<'r>>,
    ) -> Self {
        let mut rows: Vec<usize> = (0..records.len()).collect();
        // Rows that differ only in the case of a string, or in which alias of an enumerator they name, tie.
        cpp_writer::std_sort(&mut rows, |&a, &b| {
            compare(columns.iter().map(|column| &column.keys), a, b).is_lt()
        });
        Table { name, guard, row_type, records, columns, rows, lookups: Vec::new(), slots: None }
    }

    fn add_lookup(&mut self, job: &Job<'_, 'r>, request: Request) -> Result<()> {
        let key = self.key_columns(&request)?;
        let columns = || key.iter().map(|&column| &self.columns[column]);
        let compared = collect_all(columns().map(|column| compared_keys(job.models, column, &self.records)))?;
        let mut index = self.positions_by(columns().map(|column| &column.keys));
        if compared.iter().any(Option::is_some) {
            let keys =
                compared.iter().zip(columns()).map(|(keys, column)| keys.as_ref().unwrap_or(&column.keys));
            let listed = std::mem::replace(&mut index, self.positions_by(keys));
            if listed != index {
                job.models.warn(Diagnostic::correction("key-order", request.place));
            }
        }
        let is_pooled =
            |column: &Column| column.kind == ColumnKind::Text && job.release.pools_table_strings();
        let needs_own_cells = |column: &Column| !is_pooled(column) && column.needs_own_index_cells();
        if !request.is_primary && columns().any(needs_own_cells) {
            job.models.warn(Diagnostic::correction("index-cell", request.place));
        }
        let sorted: Vec<usize> = index.iter().map(|&position| self.rows[position]).collect();
        let Request { name, place, is_primary, early_out, returns_range, .. } = request;
        let is_dense = matches!(key[..], [only] if self.is_dense(job, &self.columns[only], &sorted)?);
        if returns_range && (is_dense || early_out) {
            job.models.warn(Diagnostic::correction("range-lookup", place));
        }
        let lookup = Lookup {
            name,
            place,
            key,
            parameters: Vec::new(),
            index: (!is_primary).then_some(index),
            bounds: (sorted[0], sorted[sorted.len() - 1]),
            is_dense: is_dense && !returns_range,
            early_out,
            returns_range,
        };
        if is_primary {
            self.rows = sorted;
        }
        self.lookups.push(lookup);
        Ok(())
    }

    fn name_parameters(&mut self, job: &Job) {
        for lookup in &mut self.lookups {
            for &column in &lookup.key {
                let name = self.columns[column].name;
                let is_declared = if self.slots.is_some() { name == "Entry" } else { lookup.declares(name) };
                let is_taken = is_declared || name == self.name;
                if is_taken {
                    job.models.warn(Diagnostic::correction("key-name", lookup.place));
                }
                lookup.parameters.push([name, if is_taken { "Wanted" } else { "" }].concat());
            }
        }
    }

    /// Gives the table a slot for each value of its key, if it allows that and has only one narrow key.
    fn spread_out(&mut self, def: Record) -> Result<()> {
        const MOST_BITS: usize = 12;
        let [Lookup { key, index: None, returns_range: false, .. }] = &self.lookups[..] else {
            return Ok(());
        };
        let column = &self.columns[key[0]];
        let (ColumnKind::Bits(width @ ..=MOST_BITS), 1) = (column.kind, key.len()) else { return Ok(()) };
        if def.bit("DisallowSparseTable")? {
            return Ok(());
        }
        let mut slots = vec![None; 1 << width];
        for &row in &self.rows {
            let (key, name) = (column.keys[row], &self.name);
            let Some(slot) = slots.get_mut(key as usize) else {
                bail!(self.records[row], "the key {key} does not fit in the {width} bits of `{name}`");
            };
            if let Some(other) = slot.replace(row) {
                let [first, second] = [other, row].map(|row| self.records[row]);
                let message =
                    format!("`{first}` and `{second}` both have the key {key} in the sparse table `{name}`");
                return Err(second
                    .error(message)
                    .note(first.span(), format!("`{first}` is defined here"))
                    .into());
            }
        }
        self.slots = Some(slots);
        Ok(())
    }

    /// Positions in `rows`, sorted by some columns' keys. Rows that tie keep their order.
    fn positions_by<'a>(&self, keys: impl Iterator<Item = &'a Vec<i64>> + Clone) -> Vec<usize> {
        let mut positions: Vec<usize> = (0..self.rows.len()).collect();
        positions.sort_by(|&a, &b| compare(keys.clone(), self.rows[a], self.rows[b]));
        positions
    }

    fn key_columns(&self, request: &Request) -> Result<Vec<usize>> {
        let Request { name: lookup, error, .. } = request;
        if request.key.is_empty() {
            return Err(error(format!("the key of `{lookup}` has no fields")).into());
        }
        collect_all(request.key.iter().enumerate().map(|(place, &name)| {
            let Some(position) = self.columns.iter().position(|column| column.name == name) else {
                let message = format!(
                    "the key of `{lookup}` has `{name}`, which is not in the `Fields` of `{}`",
                    self.name
                );
                return Err(error(message)
                    .suggest(name, self.columns.iter().map(|column| column.name))
                    .into());
            };
            let problem = match self.columns[position].kind {
                ColumnKind::Bits(65..) => "a key field can have at most 64 bits",
                ColumnKind::Text if request.is_primary => "a string can be the key of a `SearchIndex` only",
                ColumnKind::Text if request.early_out && place == 0 => {
                    "an early out needs a number to compare"
                }
                _ => return Ok(position),
            };
            Err(error(format!("`{lookup}` cannot search by `{name}`: {problem}")).into())
        }))
    }

    fn is_dense(&self, job: &Job<'_, 'r>, column: &Column, sorted: &[usize]) -> Result<bool> {
        let number = |row: usize| -> Result<Option<i64>> {
            Ok(match column.kind {
                ColumnKind::Bits(_) | ColumnKind::Enumerator => Some(column.keys[row]),
                ColumnKind::Instruction => {
                    let def = self.records[row].def(column.name)?;
                    job.models.instructions()?.get(def).map(|its| its.opcode.index() as i64)
                }
                _ => None,
            })
        };
        let Some(first) = number(sorted[0])? else { return Ok(false) };
        for (&row, offset) in sorted.iter().zip(0..) {
            if number(row)? != Some(first.wrapping_add(offset)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
