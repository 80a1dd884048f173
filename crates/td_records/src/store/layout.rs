//! Which fields a record has, in order. Records that gained the same fields share a layout.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use td_source::{Symbol, stored_id_type};

use super::TypeId;

stored_id_type! {
    /// A sequence of field declarations.
    pub LayoutId
}

impl LayoutId {
    pub const EMPTY: LayoutId = LayoutId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldDecl {
    pub name: Symbol,
    pub ty: TypeId,
    /// Declared with `field`, so that it need not resolve fully.
    pub may_stay_open: bool,
}

/// A layout is a prefix of a table, so that adding fields one by one takes linear time.
#[derive(Default, Serialize, Deserialize)]
struct Table {
    fields: Vec<FieldDecl>,
    slots: FxHashMap<Symbol, u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Layouts {
    tables: Vec<Table>,
    /// The table and the number of fields.
    layouts: Vec<(u32, u32)>,
    #[serde(skip)]
    extended: FxHashMap<(LayoutId, FieldDecl), LayoutId>,
    size: usize,
}

impl Default for Layouts {
    fn default() -> Self {
        Layouts {
            tables: vec![Table::default()],
            layouts: vec![(0, 0)],
            extended: FxHashMap::default(),
            size: 0,
        }
    }
}

impl Layouts {
    /// How many declarations all tables hold.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn fields(&self, layout: LayoutId) -> &[FieldDecl] {
        let (table, len) = self.layouts[layout.index()];
        &self.tables[table as usize].fields[..len as usize]
    }

    #[inline]
    pub fn slot(&self, layout: LayoutId, name: Symbol) -> Option<usize> {
        let (table, len) = self.layouts[layout.index()];
        self.tables[table as usize].slots.get(&name).filter(|slot| **slot < len).map(|slot| *slot as usize)
    }

    /// `layout` followed by `field`, which it must not have.
    pub fn extend(&mut self, layout: LayoutId, field: FieldDecl) -> LayoutId {
        *self.extended.entry((layout, field)).or_insert_with(|| {
            let (mut table, len) = self.layouts[layout.index()];
            let shared = &self.tables[table as usize].fields;
            if shared.len() > len as usize {
                let fields = shared[..len as usize].to_vec();
                let slots = fields.iter().zip(0..).map(|(field, slot)| (field.name, slot)).collect();
                self.size += fields.len();
                table = self.tables.len() as u32;
                self.tables.push(Table { fields, slots });
            }
            let own = &mut self.tables[table as usize];
            own.fields.push(field);
            own.slots.insert(field.name, len);
            self.size += 1;
            self.layouts.push((table, len + 1));
            LayoutId::new(self.layouts.len() - 1)
        })
    }
}
