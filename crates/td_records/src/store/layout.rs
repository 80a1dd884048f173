//! Which fields a record has, in order. Records that gained the same fields share a layout.

use std::sync::OnceLock;

use bytemuck::{CheckedBitPattern, NoUninit};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_source::{Flat, Symbol, stored_id_type};

use super::TypeId;

stored_id_type! {
    /// A sequence of field declarations.
    pub LayoutId
}

impl LayoutId {
    pub const EMPTY: LayoutId = LayoutId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct FieldDecl {
    pub name: Symbol,
    pub ty: TypeId,
    /// Declared with `field`, so that it need not resolve fully.
    pub may_stay_open: bool,
    padding: [u8; 3],
}

impl FieldDecl {
    pub fn new(name: Symbol, ty: TypeId, may_stay_open: bool) -> Self {
        FieldDecl { name, ty, may_stay_open, padding: [0; 3] }
    }
}

/// A layout is a prefix of a table, so that adding fields one by one takes linear time.
#[derive(Default, Serialize, Deserialize)]
struct Table {
    fields: Flat<[FieldDecl]>,
    /// Made on first use, since a generator reads few of the tables.
    #[serde(skip)]
    slots: OnceLock<FxHashMap<Symbol, u32>>,
}

#[derive(Serialize, Deserialize)]
pub struct Layouts {
    tables: Vec<Table>,
    /// The table and the number of fields.
    layouts: Flat<[[u32; 2]]>,
    extended: FxHashMap<(LayoutId, FieldDecl), LayoutId>,
    size: usize,
}

impl Default for Layouts {
    fn default() -> Self {
        Layouts {
            tables: vec![Table::default()],
            layouts: Flat::new(vec![[0, 0]]),
            extended: FxHashMap::default(),
            size: 0,
        }
    }
}

impl Layouts {
    pub(super) fn freeze(&mut self) {
        self.extended = FxHashMap::default();
    }

    /// How many declarations all tables hold.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn fields(&self, layout: LayoutId) -> &[FieldDecl] {
        let [table, len] = self.layouts[layout.index()];
        &self.tables[table as usize].fields[..len as usize]
    }

    #[inline]
    pub fn slot(&self, layout: LayoutId, name: Symbol) -> Option<usize> {
        let [table, len] = self.layouts[layout.index()];
        let Table { fields, slots } = &self.tables[table as usize];
        let slots = slots.get_or_init(|| fields.iter().map(|field| field.name).zip(0..).collect());
        slots.get(&name).filter(|slot| **slot < len).map(|slot| *slot as usize)
    }

    /// `layout` followed by `field`, which it must not have.
    pub fn extend(&mut self, layout: LayoutId, field: FieldDecl) -> LayoutId {
        *self.extended.entry((layout, field)).or_insert_with(|| {
            let [mut table, len] = self.layouts[layout.index()];
            let shared = &self.tables[table as usize].fields;
            if shared.len() > len as usize {
                let fields = shared[..len as usize].to_vec();
                self.size += fields.len();
                table = self.tables.len() as u32;
                self.tables.push(Table { fields: Flat::new(fields), slots: OnceLock::new() });
            }
            let own = &mut self.tables[table as usize];
            own.fields.to_mut().push(field);
            if let Some(slots) = own.slots.get_mut() {
                slots.insert(field.name, len);
            }
            self.size += 1;
            self.layouts.to_mut().push([table, len + 1]);
            LayoutId::new(self.layouts.len() - 1)
        })
    }
}
