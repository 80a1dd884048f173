//! The flat arrays that hold a description. Only the evaluator and the listings work at this level.

mod history;
mod layout;
mod nodes;
mod op;
mod print;
mod runs;
mod types;
mod value_id;

use bytemuck::{CheckedBitPattern, NoUninit};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_source::{Flat, Span, Symbol, Symbols, stored_id_type};

pub use history::{Event, History, Step, StepId};
pub use layout::{FieldDecl, LayoutId, Layouts};
pub use nodes::{Node, Nodes, Vacancy, Var, VarId, uses};
pub use op::Op;
pub use print::Printer;
pub use runs::{Run, RunBuilder, runs_of};
pub use types::{AncestryId, TypeId, TypeKind, Types};
pub use value_id::{Tag, ValueId};

stored_id_type! {
    /// A def. Ids are dense, but follow neither name nor creation order.
    pub RecordId
}

stored_id_type! {
    /// A class.
    pub ClassId
}

#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct RecordData {
    pub name: Symbol,
    pub layout: LayoutId,
    /// Where the field values start in [`Store::rows`].
    pub row: u32,
    pub parents: AncestryId,
    pub history: StepId,
    /// Rises with the order of creation.
    pub serial: u32,
    pub anonymous: bool,
    /// False for a def that was begun but is no part of the description.
    pub listed: bool,
    pub padding: [u8; 2],
}

/// A template argument of a class or multiclass.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Parameter {
    /// As written.
    pub name: Symbol,
    /// Its variable, named `Class:name`.
    pub var: VarId,
    pub ty: TypeId,
    pub default: ValueId,
    pub span: Span,
}

#[derive(Serialize, Deserialize)]
pub struct ClassData {
    pub name: Symbol,
    pub span: Span,
    pub forward_declarations: Vec<Span>,
    pub parameters: Vec<Parameter>,
    pub layout: LayoutId,
    pub values: Flat<[ValueId]>,
    pub parents: AncestryId,
    /// The class itself and all that it derives from, sorted.
    pub lineage: Vec<ClassId>,
    pub history: StepId,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Store {
    pub symbols: Symbols,
    pub nodes: Nodes,
    pub types: Types,
    pub layouts: Layouts,
    pub history: History,
    pub classes: Vec<ClassData>,
    pub class_by_name: FxHashMap<Symbol, ClassId>,
    pub records: Flat<[RecordData]>,
    pub rows: Flat<[ValueId]>,
    /// Indexed by symbol: the def's id plus one, or zero. It may be shorter than the symbols.
    pub def_by_name: Flat<[u32]>,
    /// The top-level `defvar`s and `defset`s, in the order of definition.
    pub globals: Vec<(Symbol, ValueId)>,
}

impl Store {
    /// Once a description has much text, sets aside address space so that the large arrays seldom move.
    /// Pages cost nothing until they are used.
    pub fn reserve_for(&mut self, source_bytes: usize) {
        const MUCH_TEXT: usize = 256 << 10;
        const VALUES: usize = 16 << 20;
        if source_bytes > MUCH_TEXT {
            self.rows.reserve_total(VALUES);
            self.nodes.reserve(VALUES / 2);
            self.history.reserve(VALUES / 32);
            self.records.reserve_total(VALUES / 64);
        }
    }

    /// Frees what only evaluation needs. Nothing may be added afterwards.
    pub(crate) fn freeze(&mut self) {
        self.symbols.freeze();
        self.nodes.freeze();
        self.types.freeze();
        self.layouts.freeze();
    }

    #[inline]
    pub fn def(&self, name: Symbol) -> Option<RecordId> {
        self.def_by_name.get(name.index()).and_then(|entry| entry.checked_sub(1)).map(RecordId)
    }

    /// The four-byte words of all values and fields, which are most of its size.
    pub fn value_words(&self) -> usize {
        self.rows.len() + self.nodes.size()
    }

    /// Makes a finished def part of the description.
    pub fn list_def(&mut self, id: RecordId) {
        let record = &mut self.records.to_mut()[id.index()];
        record.listed = true;
        if self.def_by_name.len() <= record.name.index() {
            self.def_by_name.to_mut().resize(self.symbols.count(), 0);
        }
        self.def_by_name.to_mut()[record.name.index()] = id.0 + 1;
    }

    #[inline]
    pub fn record(&self, id: RecordId) -> &RecordData {
        &self.records[id.index()]
    }

    #[inline]
    pub fn class(&self, id: ClassId) -> &ClassData {
        &self.classes[id.index()]
    }

    pub fn record_name(&self, id: RecordId) -> &str {
        self.symbols.get(self.record(id).name)
    }

    pub fn class_name(&self, id: ClassId) -> &str {
        self.symbols.get(self.class(id).name)
    }

    #[inline]
    pub fn row(&self, id: RecordId) -> &[ValueId] {
        let record = self.record(id);
        &self.rows[record.row as usize..][..self.layouts.fields(record.layout).len()]
    }

    #[inline]
    pub fn field(&self, id: RecordId, name: Symbol) -> Option<ValueId> {
        let record = self.record(id);
        self.layouts.slot(record.layout, name).map(|slot| self.rows[record.row as usize + slot])
    }

    /// The text of a string or code value.
    #[inline]
    pub fn text(&self, value: ValueId) -> Option<&str> {
        value.as_symbol().map(|symbol| self.symbols.get(symbol))
    }

    /// Whether `value` is finished and of just this type. For a def it does not look, and says no.
    #[inline]
    pub fn has_exact_type(&self, value: ValueId, ty: TypeId) -> bool {
        match value.tag() {
            Tag::Int => ty == TypeId::INT,
            Tag::String | Tag::Code => ty == TypeId::STRING,
            Tag::Constant => ty == TypeId::BIT,
            Tag::Closed => self.nodes.node(value).ty == ty,
            Tag::Def | Tag::Var | Tag::Open => false,
        }
    }

    /// `None` for `?`, which fits every type.
    #[inline]
    pub fn type_of(&self, value: ValueId) -> Option<TypeId> {
        Some(match value.tag() {
            Tag::Constant if value == ValueId::UNSET => return None,
            Tag::Constant => TypeId::BIT,
            Tag::Int => TypeId::INT,
            Tag::String | Tag::Code => TypeId::STRING,
            Tag::Def => self.types.type_of(self.record(RecordId(value.payload())).parents),
            Tag::Var => self.nodes.var(VarId(value.payload())).ty,
            Tag::Closed | Tag::Open => self.nodes.node(value).ty,
        })
    }
}
