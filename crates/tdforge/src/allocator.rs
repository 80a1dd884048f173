//! The binary's allocator: the first few megabytes are handed out in order, and the rest comes from mimalloc.
//!
//! mimalloc gives each size its own pages, so a small call would clear several times the memory that it needs.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering};

use mimalloc::MiMalloc;

const HUGE_PAGE: usize = 2 << 20;
const REGION: usize = 2 * HUGE_PAGE;
/// A larger block is likely to be a growing array, which would use up the region.
const LARGEST: usize = HUGE_PAGE / 4;

/// Must not move once it has allocated.
pub struct Allocator {
    /// Holds the region, which starts at the first boundary of a huge page.
    space: UnsafeCell<[u8; REGION + HUGE_PAGE]>,
    /// No live block reaches past this offset in the region.
    used: AtomicUsize,
}

// SAFETY: a thread owns a part of the region only by moving `used` over it atomically.
unsafe impl Sync for Allocator {}

impl Allocator {
    pub const fn new() -> Self {
        Allocator { space: UnsafeCell::new([0; REGION + HUGE_PAGE]), used: AtomicUsize::new(0) }
    }

    #[inline]
    fn start(&self) -> *mut u8 {
        self.space.get().cast::<u8>().map_addr(|address| address.next_multiple_of(HUGE_PAGE))
    }

    /// Where `block` is in the region, if it is there.
    #[inline]
    fn offset_of(&self, block: *mut u8) -> Option<usize> {
        Some(block.addr().wrapping_sub(self.start().addr())).filter(|offset| *offset < REGION)
    }

    #[inline]
    fn take(&self, layout: Layout) -> Option<*mut u8> {
        let may_fit = self.used.load(Ordering::Relaxed) < REGION - LARGEST / 8;
        if may_fit { self.take_from_region(layout) } else { None }
    }

    #[inline(never)]
    fn take_from_region(&self, layout: Layout) -> Option<*mut u8> {
        let aligned = |used: usize| (used + layout.align() - 1) & !(layout.align() - 1);
        let end = |used| Some(aligned(used) + layout.size()).filter(|end| *end <= REGION);
        if layout.size().max(layout.align()) > LARGEST {
            return None;
        }
        let before = self.used.fetch_update(Ordering::AcqRel, Ordering::Acquire, end).ok()?;
        #[cfg(target_os = "linux")]
        if before == 0 {
            // SAFETY: this is advice on memory that the allocator owns, and changes no content.
            unsafe { libc::madvise(self.start().cast(), REGION, libc::MADV_HUGEPAGE) };
        }
        Some(self.start().wrapping_add(aligned(before)))
    }

    /// Moves the end of a block, if it is the newest.
    fn move_end(&self, from: usize, to: usize) -> bool {
        self.used.load(Ordering::Relaxed) == from
            && to <= REGION
            && self.used.compare_exchange(from, to, Ordering::AcqRel, Ordering::Relaxed).is_ok()
    }

    /// As [`GlobalAlloc::realloc`], for the block at `offset`.
    #[inline(never)]
    unsafe fn resize(&self, offset: usize, layout: Layout, size: usize) -> *mut u8 {
        let block = self.start().wrapping_add(offset);
        if size <= LARGEST && self.move_end(offset + layout.size(), offset + size) || size <= layout.size() {
            return block;
        }
        // SAFETY: the caller vouches for the new layout, and the new block is the larger of the two.
        unsafe {
            let larger = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !larger.is_null() {
                larger.copy_from_nonoverlapping(block, layout.size());
            }
            larger
        }
    }
}

// SAFETY: blocks in the region never overlap (see `used`), and every other block is mimalloc's, which gets the
// caller's own arguments.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.take(layout).unwrap_or_else(|| unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let zeroed = self.take(layout).inspect(|block| unsafe { block.write_bytes(0, layout.size()) });
        zeroed.unwrap_or_else(|| unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.offset_of(block) {
            Some(offset) => _ = self.move_end(offset + layout.size(), offset),
            None => unsafe { MiMalloc.dealloc(block, layout) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match self.offset_of(block) {
            Some(offset) => unsafe { self.resize(offset, layout, size) },
            None => unsafe { MiMalloc.realloc(block, layout, size) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Allocates, resizes and frees at random, and returns how many blocks were in the region and outside it.
    fn churn(allocator: &Allocator, mut seed: u64) -> [usize; 2] {
        let mut below = |limit: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            (seed >> 33) as usize % limit
        };
        let (mut live, mut counts) = (Vec::<(*mut u8, Layout, u8)>::new(), [0, 0]);
        let holds = |block: *mut u8, size, byte| unsafe {
            std::slice::from_raw_parts(block, size) == vec![byte; size]
        };
        for _ in 0..6000 {
            let (size, byte) = (1 + below(3000), below(256) as u8);
            let (block, layout) = if live.is_empty() || below(2) == 0 {
                let layout = Layout::from_size_align(size, 1 << below(8)).unwrap();
                let block = unsafe { allocator.alloc_zeroed(layout) };
                assert!(holds(block, size, 0));
                (block, layout)
            } else {
                let (old, layout, its_byte) = live.remove(live.len() - 1 - below(live.len().min(3)));
                assert!(holds(old, layout.size(), its_byte));
                if below(2) == 0 {
                    unsafe { allocator.dealloc(old, layout) };
                    continue;
                }
                let block = unsafe { allocator.realloc(old, layout, size) };
                assert!(holds(block, size.min(layout.size()), its_byte));
                (block, Layout::from_size_align(size, layout.align()).unwrap())
            };
            assert_eq!(block.addr() % layout.align(), 0);
            unsafe { block.write_bytes(byte, size) };
            counts[usize::from(allocator.offset_of(block).is_none())] += 1;
            live.push((block, layout, byte));
        }
        assert!(live.iter().all(|&(block, layout, byte)| holds(block, layout.size(), byte)));
        counts
    }

    #[test]
    fn blocks_keep_their_content_across_threads_and_past_the_region() {
        static ALLOCATOR: Allocator = Allocator::new();
        let threads = [1, 2, 3].map(|seed| std::thread::spawn(move || churn(&ALLOCATOR, seed)));
        let counts = threads.map(|thread| thread.join().unwrap());
        for place in 0..2 {
            assert!(counts.iter().map(|counts| counts[place]).sum::<usize>() > 1000, "{counts:?}");
        }
    }
}
