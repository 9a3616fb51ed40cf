//! Copies of one block, each specialised for a class of lengths so that it has no branch.
//!
//! ```text
//! Exact<8>         [--------]                 one load, one store
//! HeadTail<8, 4>   [--------]                 11 bytes: two moves that overlap
//!                         [----]
//! CacheLines       [----]  |----|----|  [----]    unaligned ends, whole destination lines between
//! ```

use core::mem::transmute;
use core::ptr::copy_nonoverlapping;

use crate::kernel::tuning::CACHE_LINE;

/// Copies one block whose length is in a fixed class.
pub(super) trait BlockMover: 'static {
    /// Whether the best instructions for it are beyond the baseline, and so worth a dispatch.
    const IS_WIDE: bool;
    /// Whether it takes so few instructions that loops over it are worth unrolling.
    const IS_SHORT: bool = false;
    /// The length of a block if [`copy_to_lanes`] applies to it.
    const LANE_BYTES: Option<usize> = None;

    /// # Safety
    ///
    /// `len` is in this mover's class. `from` is initialised and `to` is writable for that many
    /// bytes, and they do not overlap.
    unsafe fn copy(from: *const u8, to: *mut u8, len: usize);
}

/// `N` bytes.
pub(super) struct Exact<const N: usize>;

impl<const N: usize> BlockMover for Exact<N> {
    const IS_WIDE: bool = N > 16;
    const IS_SHORT: bool = N <= 16;
    const LANE_BYTES: Option<usize> = if matches!(N, 4 | 8) { Some(N) } else { None };

    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, _: usize) {
        // SAFETY: `len` is `N`, and the caller guarantees `len` disjoint bytes at `from` and `to`.
        unsafe { copy_nonoverlapping(from, to, N) }
    }
}

/// Copies four blocks of `len` bytes to adjacent ones, with one store for every 16 bytes.
///
/// # Safety
///
/// `len` is 4 or 8. Each of `from` is initialised for `len` bytes, and `to` is writable for four
/// times as many, which overlap none of them.
#[inline(always)]
pub(super) unsafe fn copy_to_lanes(from: [*const u8; 4], to: *mut u8, len: usize) {
    // With an array in place of the baseline's vector type, the compiler stores each lane alone.
    #[cfg(target_arch = "x86_64")]
    type Lanes = core::arch::x86_64::__m128i;
    #[cfg(not(target_arch = "x86_64"))]
    type Lanes = [u8; 16];

    let to = to.cast::<Lanes>();
    // SAFETY: the caller guarantees `len` bytes at each of `from`, and `4 * len` at `to`. The accesses
    // are unaligned, and any initialised bytes are valid integers and valid `Lanes`.
    unsafe {
        if len == 4 {
            let lanes = from.map(|from| from.cast::<u32>().read_unaligned());
            to.write_unaligned(transmute::<[u32; 4], Lanes>(lanes));
        } else {
            let [a, b, c, d] = from.map(|from| from.cast::<u64>().read_unaligned());
            to.write_unaligned(transmute::<[u64; 2], Lanes>([a, b]));
            to.add(1).write_unaligned(transmute::<[u64; 2], Lanes>([c, d]));
        }
    }
}

/// From `HEAD` to `HEAD + TAIL` bytes, as two moves that may overlap. The tail is no longer than
/// the head; a shorter one crosses fewer cache lines.
pub(super) struct HeadTail<const HEAD: usize, const TAIL: usize = HEAD>;

impl<const HEAD: usize, const TAIL: usize> BlockMover for HeadTail<HEAD, TAIL> {
    const IS_WIDE: bool = HEAD > 16;
    const IS_SHORT: bool = HEAD <= 16;

    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller guarantees `len` disjoint bytes at `from` and `to`. In this class
        // `TAIL <= HEAD <= len`, so both moves are within them.
        unsafe {
            copy_nonoverlapping(from, to, HEAD);
            copy_nonoverlapping(from.add(len - TAIL), to.add(len - TAIL), TAIL);
        }
    }
}

/// At least a cache line. All stores but the first and last fill one whole line.
pub(super) struct CacheLines;

impl BlockMover for CacheLines {
    const IS_WIDE: bool = true;

    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller guarantees `len` disjoint bytes at `from` and `to`, at least a line.
        // Every move is one line long and starts at or before `len - CACHE_LINE`.
        unsafe {
            copy_nonoverlapping(from, to, CACHE_LINE);
            let mut offset = CACHE_LINE - to.addr() % CACHE_LINE;
            while offset < len - CACHE_LINE {
                copy_nonoverlapping(from.add(offset), to.add(offset), CACHE_LINE);
                offset += hide_from_optimiser(CACHE_LINE as isize) as usize;
            }
            copy_nonoverlapping(from.add(len - CACHE_LINE), to.add(len - CACHE_LINE), CACHE_LINE);
        }
    }
}

/// `step`, hidden from the optimiser at no cost. A loop that advances by it stays as written: it is
/// not made a `memcpy`, nor unrolled into one long chain of additions.
#[inline(always)]
pub(in crate::kernel) fn hide_from_optimiser(
    #[allow(unused_mut, reason = "on other targets")] mut step: isize,
) -> isize {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the template is a comment, so it executes nothing and preserves `step`.
    unsafe {
        core::arch::asm!("/* {0} */", inout(reg) step, options(nomem, nostack, preserves_flags));
    }
    step
}

/// `pointer`, hidden likewise. It stays in a register of its own, and is not derived again.
#[inline(always)]
pub(in crate::kernel) fn hide_pointer(
    #[allow(unused_mut, reason = "on other targets")] mut pointer: *const u8,
) -> *const u8 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the template is a comment, so it executes nothing and preserves `pointer`.
    unsafe {
        core::arch::asm!("/* {0} */", inout(reg) pointer, options(pure, readonly, nostack, preserves_flags));
    }
    pointer
}

/// Any length.
pub(super) struct Memcpy;

impl BlockMover for Memcpy {
    const IS_WIDE: bool = false;

    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller guarantees `len` disjoint bytes at `from` and `to`.
        unsafe { copy_nonoverlapping(from, to, len) }
    }
}

/// An integer whose bytes are reversed during the copy.
pub(super) trait Word: Copy + 'static {
    fn reverse_bytes(self) -> Self;
}

macro_rules! words {
    ($($word:ty)*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn reverse_bytes(self) -> Self {
                self.swap_bytes()
            }
        }
    )*};
}
words!(u16 u32 u64 u128);

/// One word, reversed.
pub(super) struct ReversedWord<W>(W);

impl<W: Word> BlockMover for ReversedWord<W> {
    const IS_WIDE: bool = false;
    const IS_SHORT: bool = true;

    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, _: usize) {
        // SAFETY: the caller guarantees one `W` of disjoint bytes at `from` and `to`. The accesses
        // are unaligned, and any initialised bytes are a valid integer.
        unsafe { to.cast::<W>().write_unaligned(from.cast::<W>().read_unaligned().reverse_bytes()) }
    }
}

/// Any number of words, each reversed.
pub(super) struct ReversedWords<W>(W);

impl<W: Word> BlockMover for ReversedWords<W> {
    const IS_WIDE: bool = true;

    #[inline(always)]
    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
        let word = size_of::<W>();
        for offset in (0..len / word).map(|index| index * word) {
            // SAFETY: `offset + word <= len`, and the caller guarantees `len` bytes at both pointers.
            unsafe { ReversedWord::<W>::copy(from.add(offset), to.add(offset), word) };
        }
    }
}
