//! Measures the memory that a call takes and gives back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator, for a program that reports memory. It counts only in calls that are
/// checked, and not in those that are timed.
pub struct Counting;

fn count(change: isize) {
    if IS_WATCHED.load(Relaxed) {
        PEAK.fetch_max(HELD.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every call is passed on to `System` as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The result of `call`, and how far the heap's peak was above its size at the end. That is 0
/// unless the allocator is [`Counting`].
pub(crate) fn watch<R>(call: impl FnOnce() -> R) -> (R, usize) {
    HELD.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    IS_WATCHED.store(true, Relaxed);
    let result = call();
    IS_WATCHED.store(false, Relaxed);
    (result, PEAK.load(Relaxed).abs_diff(HELD.load(Relaxed)))
}
