//! Copies of runs whose lengths differ, so that the length class is chosen for each run.
//!
//! ```text
//! memory   ..aaa....b..ccccc..      offsets = [2, 9, 12]
//! packed   aaabccccc                starts  = [0, 3, 4, 9]
//! ```

use super::block::BlockCopy;
use super::mover::{BlockMover, CacheLines, Exact, HeadTail, Memcpy};
use crate::kernel::tuning::{CACHE_LINE, MIN_MEMCPY_BYTES};
use crate::kernel::{Isa, Job, Kernel, Vector};

/// Copies `len` bytes, reversing each `word`. It may start and end inside one: byte `i` of the
/// packed side is byte `i ^ (word - 1)` of memory, and `start` is the first `i`.
///
/// # Safety
///
/// Those bytes are initialised on the source side, writable on the other, and disjoint. `packed` points
/// to the first of them, and `memory` to where `i` is 0.
#[inline]
pub(crate) unsafe fn copy_contiguous<const PACK: bool>(
    memory: *mut u8,
    packed: *mut u8,
    start: usize,
    len: usize,
    word: usize,
) {
    let get_pointers = |offset: usize, position: usize| {
        let (memory, packed) = (memory.wrapping_add(offset), packed.wrapping_add(position - start));
        if PACK { (memory, packed) } else { (packed, memory) }
    };
    if word == 1 {
        let (from, to) = get_pointers(start, start);
        // SAFETY: the caller guarantees `len` disjoint bytes at `from` and `to`, and `copy_short` gets
        // at most a line.
        return unsafe {
            if len <= CACHE_LINE { copy_short(from, to, len) } else { Memcpy::copy(from, to, len) }
        };
    }
    let end = start + len;
    let first_word = start.next_multiple_of(word).min(end);
    let words_end = (end & !(word - 1)).max(first_word);
    // SAFETY: the caller guarantees packed bytes `start..end` and their mirrored bytes in memory.
    // The partial words at both ends and the whole words between them partition that range.
    unsafe {
        for position in (start..first_word).chain(words_end..end) {
            let (from, to) = get_pointers(position ^ (word - 1), position);
            to.write(from.read());
        }
        let (from, to) = get_pointers(first_word, first_word);
        BlockCopy::new(words_end - first_word, word).strided(from, 0, to, 0, 1);
    }
}

/// Copies the run at each of `offsets` from `memory`; `starts`, which has one more entry, gives
/// their lengths by its differences. On the packed side they follow each other.
///
/// # Safety
///
/// The runs are initialised on the source side, writable on the other, and disjoint.
#[inline]
pub(crate) unsafe fn copy_ragged<const PACK: bool>(
    kernel: Kernel,
    memory: *mut u8,
    offsets: &[isize],
    packed: *mut u8,
    starts: &[usize],
) {
    kernel.run(Ragged::<PACK> { memory, offsets, packed, starts });
}

/// INVARIANT: the runs are valid as [`copy_ragged`] requires.
struct Ragged<'a, const PACK: bool> {
    memory: *mut u8,
    offsets: &'a [isize],
    packed: *mut u8,
    starts: &'a [usize],
}

impl<const PACK: bool> Job for Ragged<'_, PACK> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let mut packed = self.packed;
        for (&offset, pair) in self.offsets.iter().zip(self.starts.windows(2)) {
            let (memory, len) = (self.memory.wrapping_offset(offset), pair[1] - pair[0]);
            let (from, to) = if PACK { (memory, packed) } else { (packed, memory) };
            // SAFETY: by the invariant, this run's `len` bytes are valid at `from` and `to`.
            unsafe { copy_any(isa, from, to, len) };
            packed = packed.wrapping_add(len);
        }
    }
}

/// # Safety
///
/// As for [`BlockMover::copy`], with any length.
#[inline(always)]
unsafe fn copy_any<I: Isa>(isa: I, from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller guarantees `len` disjoint bytes at `from` and `to`, and each mover gets a
    // length of its class. Hardware masked moves access only the bytes of their mask.
    unsafe {
        match len {
            // Short runs of random lengths would mispredict every branch below.
            1..=CACHE_LINE if I::HAS_MASKED_STORES => {
                let mask = u64::MAX >> (CACHE_LINE - len);
                I::Wide::load_masked(isa.simd(), from, mask).store_masked(to, mask);
            }
            0..=CACHE_LINE => copy_short(from, to, len),
            65..MIN_MEMCPY_BYTES => CacheLines::copy(from, to, len),
            _ => Memcpy::copy(from, to, len),
        }
    }
}

/// # Safety
///
/// As for [`BlockMover::copy`], with at most a cache line.
#[inline(always)]
pub(crate) unsafe fn copy_short(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller guarantees `len` disjoint bytes at `from` and `to`, at most a line, and
    // each mover gets a length of its class.
    unsafe {
        match len {
            33.. => HeadTail::<32>::copy(from, to, len),
            16.. => HeadTail::<16>::copy(from, to, len),
            8.. => HeadTail::<8>::copy(from, to, len),
            4.. => HeadTail::<4>::copy(from, to, len),
            2.. => HeadTail::<2>::copy(from, to, len),
            1 => Exact::<1>::copy(from, to, len),
            0 => {}
        }
    }
}
