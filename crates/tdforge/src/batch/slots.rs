//! A limit on how many threads do something at once.

use std::sync::{Condvar, Mutex, PoisonError};

pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

pub struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(count: usize) -> Self {
        Slots { free: Mutex::new(count), freed: Condvar::new() }
    }

    /// Waits for a slot, unless it stops being `needed` first.
    pub fn take(&self, needed: impl Fn() -> bool) -> Option<Slot<'_>> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let mut free = self
            .freed
            .wait_while(free, |free| *free == 0 && needed())
            .unwrap_or_else(PoisonError::into_inner);
        needed().then(|| {
            *free -= 1;
            Slot(self)
        })
    }

    pub fn wait(&self) -> Slot<'_> {
        self.take(|| true).expect("it is always needed")
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_all();
    }
}
