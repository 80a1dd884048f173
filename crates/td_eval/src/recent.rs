//! Small tables of recent answers. Each fits in the processor's cache, and forgets on a clash.

use td_records::store::{LayoutId, Layouts};
use td_source::Symbol;

pub(crate) struct Recent<T, const SIZE: usize>(Box<[([u32; 2], T); SIZE]>);

impl<T: Copy + Default, const SIZE: usize> Default for Recent<T, SIZE> {
    fn default() -> Self {
        // `Box::new` would build it on the stack, whose pages cost more than a small call's evaluation.
        let entries = vec![([u32::MAX; 2], T::default()); SIZE];
        Recent(entries.try_into().ok().expect("the length is right"))
    }
}

impl<T: Copy, const SIZE: usize> Recent<T, SIZE> {
    #[inline]
    fn place(key: [u32; 2]) -> usize {
        key[0].wrapping_mul(1597).wrapping_add(key[1]) as usize % SIZE
    }

    #[inline]
    pub fn get(&self, key: [u32; 2]) -> Option<T> {
        let (its_key, answer) = self.0[Self::place(key)];
        (its_key == key).then_some(answer)
    }

    #[inline]
    pub fn set(&mut self, key: [u32; 2], answer: T) -> T {
        self.0[Self::place(key)] = (key, answer);
        answer
    }
}

/// In front of the layouts' hash tables, which are too many to stay near the processor.
pub(crate) type Slots = Recent<Option<u32>, 4096>;

impl Slots {
    #[inline(always)]
    pub fn find(&mut self, layouts: &Layouts, layout: LayoutId, name: Symbol) -> Option<usize> {
        self.get([layout.0, name.0])
            .unwrap_or_else(|| self.learn(layouts, layout, name))
            .map(|slot| slot as usize)
    }

    #[inline(never)]
    fn learn(&mut self, layouts: &Layouts, layout: LayoutId, name: Symbol) -> Option<u32> {
        self.set([layout.0, name.0], layouts.slot(layout, name).map(|slot| slot as u32))
    }
}
