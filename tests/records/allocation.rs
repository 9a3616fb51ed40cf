//! No operation allocates beyond its result, even on its first call for a type.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hash::DefaultHasher;

use layout_runtime::{self as layout, Datatype};

use crate::fixtures::{Deep, Event, Nested, Particle, Track};
use crate::oracle::Sample;

thread_local!(static ALLOCATION_COUNT: Cell<usize> = const { Cell::new(0) });

struct CountingAllocator;

// SAFETY: every call is passed on to the system allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATION_COUNT.set(ALLOCATION_COUNT.get() + 1);
        // SAFETY: the caller guarantees that `layout` has a non-zero size.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller guarantees that `start` was allocated here with `layout`.
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn check_allocation_count<T: Datatype>() {
    let mut packed = Sample::new(T::LAYOUT, 500, 3).packed;
    let before = ALLOCATION_COUNT.get();
    let mut records = layout::unpack::<T>(&packed).unwrap().into_vec();
    let mut image = layout::image(&records);
    layout::pack_into(&records, &mut packed).unwrap();
    layout::unpack_into(&packed, &mut records).unwrap();
    layout::image_into(&records, &mut image).unwrap();
    layout::from_image_into(&image, &mut records).unwrap();
    layout::zero_padding(&mut records);
    layout::hash_bits(&records, &mut DefaultHasher::new());
    layout::write_packed(&records, std::io::sink()).unwrap();
    layout::read_packed_into(&packed[..], &mut records).unwrap();
    layout::assert_bits_eq!(records, records);
    assert_eq!(ALLOCATION_COUNT.get() - before, 2);
}

#[test]
fn only_results_are_allocated() {
    check_allocation_count::<Particle>();
    check_allocation_count::<Nested>();
    check_allocation_count::<Track>();
    check_allocation_count::<Deep<Deep<Deep<Event>>>>();
}
