//! Moves all the runs that lie within one vector's width at once: a masked load, a byte compress
//! or expand, and a masked store.
//!
//! ```text
//! memory   aaa..b...cc.....      load with mask 1110010001100000
//! packed   aaabcc                compress, then store with mask 1111110000000000
//! ```
//!
//! Unlike a [`Shuffle`](crate::kernel::Shuffle) it takes one record at a time, so the records may
//! be anywhere, and need not be many.

use alloc::vec::Vec;

use fearless_simd::{SimdBase, SimdMask};

use crate::kernel::tuning::{
    CACHE_LINE, COMPRESS_PREFETCH_BYTES, COMPRESS_PREFETCH_RECORDS, MIN_PREFETCHED_COMPRESS_RECORDS,
};
use crate::kernel::{Isa, Job, Kernel, Vector, prefetch};

/// The runs of a record, in packed order.
pub(crate) struct CompressPlan {
    kernel: Kernel,
    windows: Vec<MaskedWindow>,
    /// The packed size of a record.
    size: usize,
}

/// Some of the `CACHE_LINE` bytes at `memory`, which are contiguous at `packed`.
#[derive(Clone, Copy)]
struct MaskedWindow {
    memory: isize,
    memory_mask: u64,
    packed: usize,
    packed_mask: u64,
}

impl CompressPlan {
    /// For runs given by offset and length. `None` if the active kernel has no masked moves.
    pub(crate) fn new(runs: impl Iterator<Item = (isize, usize)>) -> Option<Self> {
        let kernel = Kernel::active();
        if !kernel.run(HasMaskedLines) {
            return None;
        }
        let (mut windows, mut size) = (Vec::<MaskedWindow>::new(), 0);
        for (mut offset, mut remaining) in runs {
            while remaining > 0 {
                let window = match windows.last_mut() {
                    Some(window) if window.can_append(offset) => window,
                    _ => {
                        windows.push(MaskedWindow {
                            memory: offset,
                            memory_mask: 0,
                            packed: size,
                            packed_mask: 0,
                        });
                        windows.last_mut()?
                    }
                };
                let appended = window.append(offset, remaining);
                (offset, remaining, size) =
                    (offset + appended as isize, remaining - appended, size + appended);
            }
        }
        Some(Self { kernel, windows, size })
    }

    /// The cost of one record, in the unit of [`cost`](crate::kernel::cost).
    pub(crate) fn cost(&self) -> usize {
        match self.windows.len() {
            in_registers @ ..=3 => 2 * in_registers,
            windows => 3 * windows,
        }
    }

    /// Moves `count` records, each at its `offset` from `memory`, and contiguous at `packed`.
    /// `offset` is also called past `count`, for prefetching, and may then return any value.
    ///
    /// # Safety
    ///
    /// The runs are initialised on the source side, writable on the other, and disjoint.
    #[inline(always)]
    pub(crate) unsafe fn apply<const PACK: bool>(
        &self,
        memory: *mut u8,
        offset: impl Fn(usize) -> isize,
        packed: *mut u8,
        count: usize,
    ) {
        self.kernel.run(CompressJob::<_, PACK> { plan: self, memory, offset, packed, count });
    }
}

impl MaskedWindow {
    /// Whether the byte at `offset` is within the window, and above all selected bytes.
    fn can_append(&self, offset: isize) -> bool {
        let used = CACHE_LINE - self.memory_mask.leading_zeros() as usize;
        (used as isize..CACHE_LINE as isize).contains(&(offset - self.memory))
    }

    /// Selects as many as fit of the `len` bytes at `offset`, and returns that number.
    fn append(&mut self, offset: isize, len: usize) -> usize {
        let start = offset.abs_diff(self.memory);
        let appended = len.min(CACHE_LINE - start);
        let bits = u64::MAX >> (CACHE_LINE - appended);
        self.memory_mask |= bits << start;
        self.packed_mask |= bits << self.packed_mask.count_ones();
        appended
    }

    /// # Safety
    ///
    /// As for [`CompressPlan::apply`], for one record; and `I` has masked lines.
    #[inline(always)]
    unsafe fn apply<I: Isa, const PACK: bool>(&self, isa: I, memory: *mut u8, packed: *mut u8) {
        let (memory, packed) =
            (memory.wrapping_offset(self.memory), packed.wrapping_add(self.packed));
        let (simd, mask) = (isa.simd(), SimdMask::from_bitmask(isa.simd(), self.memory_mask));
        // SAFETY: the caller guarantees this record's runs, which are exactly the bytes that the two
        // masks select at `memory` and `packed`. Hardware masked moves access no other byte.
        unsafe {
            if PACK {
                let sparse = I::Wide::load_masked(simd, memory, self.memory_mask);
                sparse.compress(mask).store_masked(packed, self.packed_mask);
            } else {
                let dense = I::Wide::load_masked(simd, packed, self.packed_mask);
                dense.expand(mask).store_masked(memory, self.memory_mask);
            }
        }
    }
}

const fn has_masked_lines<I: Isa>() -> bool {
    I::HAS_MASKED_STORES && I::Wide::LEN == CACHE_LINE
}

struct HasMaskedLines;

impl Job for HasMaskedLines {
    type Output = bool;

    #[inline(always)]
    fn run<I: Isa>(self, _: I) -> bool {
        has_masked_lines::<I>()
    }
}

/// INVARIANT: `count` records are valid as [`CompressPlan::apply`] requires.
struct CompressJob<'a, O, const PACK: bool> {
    plan: &'a CompressPlan,
    memory: *mut u8,
    offset: O,
    packed: *mut u8,
    count: usize,
}

impl<O: Fn(usize) -> isize, const PACK: bool> CompressJob<'_, O, PACK> {
    /// `windows` are those of the plan.
    #[inline(always)]
    fn copy_records<I: Isa>(&self, isa: I, windows: &[MaskedWindow]) {
        let record = |index: usize| self.memory.wrapping_offset((self.offset)(index));
        let (size, mut packed) = (self.plan.size, self.packed);
        let prefetches = self.count >= MIN_PREFETCHED_COMPRESS_RECORDS;
        for index in 0..self.count {
            let memory = record(index);
            if prefetches {
                // Past the last record too, since a pipeline's next piece starts there.
                let upcoming = record(index + COMPRESS_PREFETCH_RECORDS);
                for window in windows {
                    prefetch(upcoming.wrapping_offset(window.memory));
                    prefetch(packed.wrapping_add(window.packed + COMPRESS_PREFETCH_BYTES));
                }
            }
            for window in windows {
                // SAFETY: by the invariant, record `index` is valid at `memory` and `packed`. `run`
                // calls this only if `I` has masked lines.
                unsafe { window.apply::<I, PACK>(isa, memory, packed) };
            }
            packed = packed.wrapping_add(size);
        }
    }
}

impl<O: Fn(usize) -> isize, const PACK: bool> Job for CompressJob<'_, O, PACK> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        if const { has_masked_lines::<I>() } {
            // Local copies, which the stores cannot alias, stay in registers.
            match self.plan.windows[..] {
                [a] => self.copy_records(isa, &[a]),
                [a, b] => self.copy_records(isa, &[a, b]),
                [a, b, c] => self.copy_records(isa, &[a, b, c]),
                ref windows => self.copy_records(isa, windows),
            }
        }
    }
}
