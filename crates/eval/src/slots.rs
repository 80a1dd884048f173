//! A small cache in front of the layouts' hash tables, which are too many to stay near the processor.

use records::store::{LayoutId, Layouts};
use source::Symbol;

const SIZE: usize = 1 << 12;

pub(crate) struct SlotCache(Box<[(LayoutId, Symbol, Option<u32>); SIZE]>);

impl Default for SlotCache {
    fn default() -> Self {
        SlotCache(Box::new([(LayoutId::EMPTY, Symbol::EMPTY, None); SIZE]))
    }
}

impl SlotCache {
    #[inline]
    pub fn find(&mut self, layouts: &Layouts, layout: LayoutId, name: Symbol) -> Option<usize> {
        let entry = &mut self.0[layout.0.wrapping_mul(1597).wrapping_add(name.0) as usize % SIZE];
        if (entry.0, entry.1) != (layout, name) {
            *entry = (layout, name, layouts.slot(layout, name).map(|slot| slot as u32));
        }
        entry.2.map(|slot| slot as usize)
    }
}
