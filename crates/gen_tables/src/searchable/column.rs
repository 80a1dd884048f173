//! One field of a table's records: its C++ text, and its sort order, in each row.

use std::borrow::Cow;

use cpp_writer::Quoted;
use gen_api::ranks;
use llvm_model::intrinsics::Intrinsic;
use rustc_hash::FxHashMap;
use td_records::{Bit, Kind, Record, RecordId, Value};
use td_source::{Diagnostic, Error, Result};

pub struct Enumeration<'r> {
    pub name: String,
    /// Empty if the compiler chooses.
    pub underlying_type: &'r str,
    pub guard: String,
    pub members: Vec<(&'r str, i64)>,
    pub positions: FxHashMap<RecordId, usize>,
}

/// What the table's `TypeOf_` field says of a column.
#[derive(Clone, Copy)]
pub enum Declared<'a, 'r> {
    Nothing,
    Code,
    Enumeration(&'a Enumeration<'r>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnKind {
    Text,
    Bit,
    Bits(usize),
    Intrinsic,
    Instruction,
    Enumerator,
}

pub struct Column<'r> {
    pub name: &'r str,
    pub kind: ColumnKind,
    /// Whether it was declared to hold enumerators, whatever else they are.
    pub is_enumeration: bool,
    /// By record, in the order that the records were given; so too `keys`.
    pub cells: Vec<Cow<'r, str>>,
    /// Numbers that give the order in which rows are listed; see [`super::order`].
    /// For bits and enumerators, their values.
    pub keys: Vec<i64>,
    /// For a column of text: each value as it stands, and whether it is C++.
    pub texts: Vec<(&'r str, bool)>,
}

impl<'r> Column<'r> {
    pub fn read(table: &str, name: &'r str, declared: Declared<'_, 'r>, rows: &[Record<'r>]) -> Result<Self> {
        let reader = Reader { table, name, rows };
        let values = reader.values()?;
        let kind = reader.kind(&values, declared)?;
        let defs = || values.iter().filter_map(|value| value.as_def());
        let (cells, keys): (Vec<Cow<str>>, Vec<i64>) = match (kind, declared) {
            (ColumnKind::Text, _) => {
                let is_code = matches!(declared, Declared::Code);
                let cells: Vec<Cow<str>> = values.iter().map(|&value| text_cell(value, is_code)).collect();
                let keys =
                    ranks(cells.iter().map(|cell| td_source::text::to_bytes(cell).to_ascii_uppercase()));
                (cells, keys)
            }
            (ColumnKind::Bit, _) => (values.iter().map(|value| value.as_bit() == Some(true)))
                .map(|bit| (if bit { "true" } else { "false" }.into(), i64::from(bit)))
                .unzip(),
            (ColumnKind::Bits(_), _) => {
                let numbers = values.iter().map(|value| value.as_bits().map_or(0, |bits| bits.known_u64()));
                numbers.map(|number| (hex_cell(number), number as i64)).unzip()
            }
            (ColumnKind::Intrinsic, _) => {
                let all = defs().map(Intrinsic::read).collect::<Result<Vec<_>>>()?;
                let keys = ranks(all.iter().map(|it| (it.target_prefix, &it.name)));
                (all.iter().map(|it| format!("Intrinsic::{}", it.enum_name).into()).collect(), keys)
            }
            (ColumnKind::Enumerator, Declared::Enumeration(enumeration)) => {
                reader.enumerators(defs(), enumeration)?
            }
            (ColumnKind::Instruction | ColumnKind::Enumerator, _) => {
                let is_pseudo = rows[0].records().field("isPseudo");
                let order = defs().map(|def| Ok((!def.bit(is_pseudo)?, def.name())));
                let keys = ranks(order.collect::<Result<Vec<_>>>()?.into_iter());
                (defs().map(|def| def.name().into()).collect(), keys)
            }
        };
        let is_enumeration = matches!(declared, Declared::Enumeration(_));
        let is_code = |value: &Value| matches!(declared, Declared::Code) || value.is_code();
        let texts = values.iter().filter_map(|value| Some((value.as_str()?, is_code(value)))).collect();
        Ok(Column { name, kind, is_enumeration, cells, keys, texts })
    }

    /// What an index holds for a record, unless that is the cell itself, in upper case if it is text.
    pub fn own_index_cell(&self, record: usize) -> Option<String> {
        match self.kind {
            ColumnKind::Text => super::literals::folded_literal(&self.cells[record]),
            ColumnKind::Enumerator if self.keys[record] < 0 => {
                Some(format!("(unsigned){}", self.cells[record]))
            }
            _ => None,
        }
    }

    pub fn needs_own_index_cells(&self) -> bool {
        (0..self.cells.len()).any(|record| self.own_index_cell(record).is_some())
    }
}

struct Reader<'a, 'r> {
    table: &'a str,
    name: &'r str,
    rows: &'a [Record<'r>],
}

impl<'r> Reader<'_, 'r> {
    fn error(&self, row: Record, problem: &str) -> Diagnostic {
        let Reader { table, name, .. } = self;
        row.field_error(*name, format!("the table `{table}` needs `{name}` of `{row}`, but {problem}"))
    }

    fn values(&self) -> Result<Vec<Value<'r>>> {
        let mut errors = Vec::new();
        let mut values = Vec::with_capacity(self.rows.len());
        for &row in self.rows {
            let Some(value) = row.get(self.name) else {
                let error = self.error(row, "there is no such field");
                return Err(error.suggest(self.name, row.fields().map(|field| field.name)).into());
            };
            match value.kind() {
                Kind::Unset => errors.push(self.error(row, "it is not set")),
                Kind::Bits(bits) if bits.any_unset() || !value.is_concrete() => {
                    errors.push(self.error(row, "not all of its bits are set"));
                }
                Kind::Bits(bits)
                    if bits.len() > 64 && bits.iter().skip(64).any(|bit| bit == Bit::Known(true)) =>
                {
                    errors.push(self.error(row, "its value does not fit in 64 bits"));
                }
                _ => values.push(value),
            }
        }
        Error::if_any(errors).map(|()| values)
    }

    fn kind(&self, values: &[Value<'r>], declared: Declared) -> Result<ColumnKind> {
        let all_are = |class: &str| {
            let class = self.rows[0].records().class(class);
            values.iter().all(|value| value.as_def().is_some_and(|def| def.is(class)))
        };
        let record_kind = if all_are("Intrinsic") {
            Some(ColumnKind::Intrinsic)
        } else if all_are("Instruction") {
            Some(ColumnKind::Instruction)
        } else {
            matches!(declared, Declared::Enumeration(_)).then_some(ColumnKind::Enumerator)
        };
        let kind_of = |row: Record, value: Value| {
            let problem = match (value.kind(), record_kind) {
                (Kind::Def(_), Some(kind)) => return Ok(kind),
                (_, Some(_)) => "it is not a record, as its `TypeOf_` field says".into(),
                (Kind::Str(_), _) => return Ok(ColumnKind::Text),
                (Kind::Bit(_), _) => return Ok(ColumnKind::Bit),
                (Kind::Bits(bits), _) => return Ok(ColumnKind::Bits(bits.len())),
                (Kind::Def(_), _) => {
                    format!("it is a record; name its `GenericEnum` in the table's `TypeOf_{}`", self.name)
                }
                (Kind::Int(_), _) => "it is an `int`, which has no width; declare it as `bits<N>`".into(),
                _ => format!("a table cannot hold `{}`", value.brief()),
            };
            Err(self.error(row, &problem))
        };
        let kind = kind_of(self.rows[0], values[0])?;
        for (&row, &value) in self.rows.iter().zip(values) {
            if kind_of(row, value)? != kind {
                return Err(self
                    .error(row, &format!("its type differs from that in `{}`", self.rows[0]))
                    .into());
            }
        }
        Ok(kind)
    }

    fn enumerators(
        &self,
        defs: impl Iterator<Item = Record<'r>>,
        enumeration: &Enumeration<'r>,
    ) -> Result<(Vec<Cow<'r, str>>, Vec<i64>)> {
        let cell = |(def, &row): (Record, &Record)| {
            let Some(&position) = enumeration.positions.get(&def.id()) else {
                return Err(self
                    .error(row, &format!("`{def}` is not in the enum `{}`", enumeration.name))
                    .into());
            };
            let (name, value) = enumeration.members[position];
            Ok((Cow::Borrowed(name), value))
        };
        defs.zip(self.rows).map(cell).collect()
    }
}

/// Backslashes pass through, since descriptions write C++ escapes in these strings.
fn text_cell(value: Value, is_code: bool) -> Cow<str> {
    let text = value.as_str().unwrap_or_default();
    if is_code || value.is_code() {
        text.into()
    } else if stays_inside_quotes(text) {
        ["\"", text, "\""].concat().into()
    } else {
        Quoted(text).to_string().into()
    }
}

fn stays_inside_quotes(text: &str) -> bool {
    let mut escaped = false;
    for byte in text.bytes() {
        if matches!(byte, b'\n' | b'\r') || (byte == b'"' && !escaped) {
            return false;
        }
        escaped = byte == b'\\' && !escaped;
    }
    !escaped
}

fn hex_cell(number: u64) -> Cow<'static, str> {
    const SMALL: [&str; 10] = ["0x0", "0x1", "0x2", "0x3", "0x4", "0x5", "0x6", "0x7", "0x8", "0x9"];
    let small = usize::try_from(number).ok().and_then(|index| SMALL.get(index));
    small.map_or_else(|| format!("0x{number:X}").into(), |&text| text.into())
}
