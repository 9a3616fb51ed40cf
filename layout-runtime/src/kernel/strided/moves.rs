//! Copies a record of short runs from a table of fixed-width moves, with no branch on a length.
//!
//! ```text
//! memory   aaaa....bbbbbbbbbbb      runs of 4 and 11 bytes
//! moves    [--]    [------]         the last move of a run may overlap the one before it
//!                         [--]
//!
//! for each tile of 4 records:
//!     for each width:  for each move of that width:  for each record:  copy(width)
//! ```

use alloc::vec::Vec;
use core::ptr::copy_nonoverlapping;

use super::mover::hide_pointer;
use crate::kernel::tuning::MAX_NARROW_MOVES_BYTES;
use crate::kernel::{Isa, Job, Kernel, unrolled};

/// The widths of moves are the powers of two up to `MAX_WIDTH`.
const WIDTH_COUNT: usize = 6;
const MAX_WIDTH: usize = 1 << (WIDTH_COUNT - 1);
/// The number of records that share each load from the table. Their pointers fit in registers.
const TILE: usize = 4;

/// The memory offset in the high half and the packed offset in the low half, so that one load gives
/// both.
#[derive(Clone, Copy)]
struct Move(i64);

/// Copies one record, from its memory and its packed pointer.
type CopyFn = unsafe fn(&MoveList, *mut u8, *mut u8);

/// INVARIANT: each move lies within one run on both sides.
pub(crate) struct MoveList {
    /// For unpacking and for packing.
    functions: [CopyFn; 2],
    /// By ascending width.
    moves: Vec<Move>,
    /// INVARIANT: the number of moves of each width. Their sum is the length of `moves`.
    counts: [u16; WIDTH_COUNT],
    /// The packed size of a record.
    size: usize,
    kernel: Kernel,
}

/// Collects the runs of a [`MoveList`], in packed order.
pub(crate) struct MoveListBuilder {
    list: MoveList,
    max_width: usize,
}

impl MoveListBuilder {
    /// For about `run_count` runs, of `size` bytes in total.
    #[inline]
    pub(crate) fn new(run_count: usize, size: usize) -> Self {
        let max_width = if size <= MAX_NARROW_MOVES_BYTES { MAX_WIDTH / 2 } else { MAX_WIDTH };
        let list = MoveList {
            functions: [copy_mixed::<false>, copy_mixed::<true>],
            moves: Vec::with_capacity(2 * run_count + size / (MAX_WIDTH / 2)),
            counts: [0; _],
            size: 0,
            kernel: Kernel::active(),
        };
        Self { list, max_width }
    }

    /// Appends `len` bytes at `offset` in memory. Returns `None` if the table cannot hold them.
    pub(crate) fn push(&mut self, offset: isize, len: usize) -> Option<()> {
        let (list, mut done) = (&mut self.list, 0);
        while done < len {
            let remaining = len - done;
            let width = match done {
                0 => 1 << len.min(self.max_width).ilog2(),
                _ => remaining.min(self.max_width).next_power_of_two(),
            };
            let (start, class) = (done.min(len - width), width.ilog2() as usize);
            let memory = i32::try_from(offset + start as isize).ok()?;
            let packed = u32::try_from(list.size + start).ok()?;
            let count = list.counts[class].checked_add(1)?;
            let index = list.counts[..=class].iter().map(|&count| usize::from(count)).sum();
            list.moves.insert(index, Move(i64::from(memory) << 32 | i64::from(packed)));
            (list.counts[class], done) = (count, start + width);
        }
        list.size += len;
        Some(())
    }

    #[inline]
    pub(crate) fn finish(self) -> MoveList {
        let mut list = self.list;
        macro_rules! select_uniform {
            ($($class:literal)*; $counts:tt) => { $(select_uniform!(@ $class $counts);)* };
            (@ $class:literal [$($count:literal)*]) => {
                match (list.counts[$class], list.moves.len()) {
                    $(($count, $count) => {
                        list.functions = [
                            copy_uniform::<{ 1 << $class }, $count, false>,
                            copy_uniform::<{ 1 << $class }, $count, true>,
                        ];
                    })*
                    _ => {}
                }
            };
        }
        select_uniform!(2 3 4; [1 2 3 4 5 6 7 8]);
        list
    }
}

impl MoveList {
    /// Copies one record, from `memory` to `packed` if `PACK` and otherwise back.
    ///
    /// # Safety
    ///
    /// The runs are initialised on the source side, writable on the other, and disjoint.
    #[inline(always)]
    pub(crate) unsafe fn apply_to_record<const PACK: bool>(
        &self,
        memory: *mut u8,
        packed: *mut u8,
    ) {
        // SAFETY: the caller guarantees the runs at `memory` and `packed`, and `finish` chose the
        // function for these moves.
        unsafe { self.functions[usize::from(PACK)](self, memory, packed) }
    }

    /// Copies `count` records, each at its `offset` from `memory`, and contiguous at `packed`.
    ///
    /// # Safety
    ///
    /// As for [`Self::apply_to_record`], for each record.
    #[inline(always)]
    pub(crate) unsafe fn apply<const PACK: bool>(
        &self,
        memory: *mut u8,
        offset: impl Fn(usize) -> isize + Copy,
        packed: *mut u8,
        count: usize,
    ) {
        let tile_count = count / TILE;
        if tile_count > 0 {
            self.kernel.run(Tiles::<_, PACK> { list: self, memory, offset, packed, tile_count });
        }
        for index in tile_count * TILE..count {
            let (memory, packed) =
                (memory.wrapping_offset(offset(index)), packed.wrapping_add(index * self.size));
            // SAFETY: `index < count`, so the caller guarantees the runs at these pointers.
            unsafe { self.apply_to_record::<PACK>(memory, packed) };
        }
    }

    /// Applies every move to each of `records`, which are a memory and a packed pointer.
    ///
    /// # Safety
    ///
    /// As for [`Self::apply_to_record`], for each record.
    #[inline(always)]
    unsafe fn copy_records<const PACK: bool, const N: usize>(&self, records: [[*mut u8; 2]; N]) {
        let mut next = self.moves.as_ptr();
        // SAFETY: by the invariant, the counts partition `moves`, so `next` stays within it, and
        // each move of `1 << class` bytes lies within the runs that the caller guarantees.
        unsafe {
            unrolled!(WIDTH_COUNT, |class| {
                let end = next.add(self.counts[class].into());
                while next != end {
                    let entry = *next;
                    for [memory, packed] in records {
                        entry.copy::<PACK>(memory, packed, 1 << class);
                    }
                    next = hide_pointer(next.add(1).cast()).cast();
                }
            });
        }
    }
}

impl Move {
    /// # Safety
    ///
    /// `width` bytes at both offsets are valid as [`MoveList::apply_to_record`] requires.
    #[inline(always)]
    unsafe fn copy<const PACK: bool>(self, memory: *mut u8, packed: *mut u8, width: usize) {
        // SAFETY: the caller guarantees `width` disjoint bytes at both offsets.
        unsafe {
            let memory = memory.offset((self.0 >> 32) as isize);
            let packed = packed.add(self.0 as u32 as usize);
            let (from, to) = if PACK { (memory, packed) } else { (packed, memory) };
            copy_nonoverlapping(from, to, width);
        }
    }
}

/// # Safety
///
/// As for [`MoveList::apply_to_record`].
unsafe fn copy_mixed<const PACK: bool>(list: &MoveList, memory: *mut u8, packed: *mut u8) {
    // SAFETY: the caller guarantees the runs at `memory` and `packed`.
    unsafe { list.copy_records::<PACK, 1>([[memory, packed]]) }
}

/// The same with no branch, for the shortest lists.
///
/// # Safety
///
/// As for [`MoveList::apply_to_record`], and `list` has `COUNT` moves, all of `WIDTH` bytes.
unsafe fn copy_uniform<const WIDTH: usize, const COUNT: usize, const PACK: bool>(
    list: &MoveList,
    memory: *mut u8,
    packed: *mut u8,
) {
    // SAFETY: `moves` has `COUNT` entries of `WIDTH` bytes, which by the invariant lie within the
    // runs that the caller guarantees.
    unsafe {
        for entry in list.moves.as_ptr().cast::<[Move; COUNT]>().read() {
            entry.copy::<PACK>(memory, packed, WIDTH);
        }
    }
}

/// INVARIANT: `tile_count * TILE` records are valid as [`MoveList::apply`] requires.
struct Tiles<'a, O, const PACK: bool> {
    list: &'a MoveList,
    memory: *mut u8,
    offset: O,
    packed: *mut u8,
    tile_count: usize,
}

impl<O: Fn(usize) -> isize, const PACK: bool> Job for Tiles<'_, O, PACK> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        let Self { list, memory, offset, packed, tile_count } = self;
        for tile in 0..tile_count {
            let mut records = [[memory, packed]; TILE];
            for (index, [memory, packed]) in (tile * TILE..).zip(&mut records) {
                *memory = hide_pointer(memory.wrapping_offset(offset(index))).cast_mut();
                *packed = hide_pointer(packed.wrapping_add(index * list.size)).cast_mut();
            }
            // SAFETY: by the invariant, the records of this tile are valid at these pointers.
            unsafe { list.copy_records::<PACK, TILE>(records) };
        }
    }
}
