//! Loops over blocks of one length. The length selects the loop once, when the copy is planned.
//!
//! ```text
//! for i in 0..count:                       # unrolled by 8 for short blocks
//!     copy(from + offset_from(i), to + offset_to(i), len)
//! where offset(i) = i * stride, or offsets[i]
//! ```

use core::marker::PhantomData;

use super::mover::{
    BlockMover, CacheLines, Exact, HeadTail, Memcpy, ReversedWord, ReversedWords, copy_to_lanes,
    hide_from_optimiser,
};
use crate::kernel::tuning::MIN_MEMCPY_BYTES;
use crate::kernel::{Isa, Job, Kernel, unrolled};

/// Copies any number of blocks of one length.
#[derive(Clone, Copy)]
pub(crate) struct BlockCopy {
    loops: &'static Loops,
    pub(super) len: usize,
    pub(super) reverses_words: bool,
    pub(super) kernel: Kernel,
}

/// Blocks at every row and column, on both sides of a copy.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub from: *const u8,
    pub to: *mut u8,
    pub rows: Axis,
    pub columns: Axis,
}

/// How many indices there are, and the bytes from one to the next on each side.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub count: usize,
    pub from: isize,
    pub to: isize,
}

impl Grid {
    #[inline(always)]
    pub(crate) fn get_pointers(&self, row: usize, column: usize) -> (*const u8, *mut u8) {
        let (row, column) = (row as isize, column as isize);
        (
            self.from.wrapping_offset(row * self.rows.from + column * self.columns.from),
            self.to.wrapping_offset(row * self.rows.to + column * self.columns.to),
        )
    }
}

/// A loop whose two sides find their blocks through an `F` and a `T`.
type Loop<F, T> = unsafe fn(&BlockCopy, *const u8, F, *mut u8, T, usize);

struct Loops {
    strided: Loop<isize, isize>,
    gather: Loop<*const isize, isize>,
    scatter: Loop<isize, *const isize>,
    grid: unsafe fn(&BlockCopy, &Grid),
}

impl Loops {
    const fn of<M: BlockMover>() -> &'static Self {
        &const {
            Self {
                strided: run_blocks::<M, _, _>,
                gather: run_blocks::<M, _, _>,
                scatter: run_blocks::<M, _, _>,
                grid: run_grid::<M>,
            }
        }
    }
}

impl BlockCopy {
    /// For blocks of `len` bytes, in which each `word` bytes are reversed: 1, 2, 4, 8 or 16.
    ///
    /// # Panics
    ///
    /// If `word` is none of those, or does not divide `len`.
    #[inline]
    pub(crate) fn new(len: usize, word: usize) -> Self {
        assert!(
            word.is_power_of_two() && word <= 16 && len & (word - 1) == 0,
            "`len` is not a multiple of `word`"
        );
        let loops = match (word, len) {
            (1, 1) => Loops::of::<Exact<1>>(),
            (1, 2) => Loops::of::<Exact<2>>(),
            (1, 3) => Loops::of::<HeadTail<2>>(),
            (1, 4) => Loops::of::<Exact<4>>(),
            (1, 5..8) => Loops::of::<HeadTail<4>>(),
            (1, 8) => Loops::of::<Exact<8>>(),
            (1, 9..=12) => Loops::of::<HeadTail<8, 4>>(),
            (1, 13..16) => Loops::of::<HeadTail<8>>(),
            (1, 16) => Loops::of::<Exact<16>>(),
            (1, 17..=24) => Loops::of::<HeadTail<16, 8>>(),
            (1, 25..32) => Loops::of::<HeadTail<16>>(),
            (1, 32) => Loops::of::<Exact<32>>(),
            (1, 33..=48) => Loops::of::<HeadTail<32, 16>>(),
            (1, 49..64) => Loops::of::<HeadTail<32>>(),
            (1, 64) => Loops::of::<Exact<64>>(),
            (1, 65..=96) => Loops::of::<HeadTail<64, 32>>(),
            (1, 97..=128) => Loops::of::<HeadTail<64>>(),
            (1, 129..MIN_MEMCPY_BYTES) => Loops::of::<CacheLines>(),
            (1, _) => Loops::of::<Memcpy>(),
            (2, 2) => Loops::of::<ReversedWord<u16>>(),
            (4, 4) => Loops::of::<ReversedWord<u32>>(),
            (8, 8) => Loops::of::<ReversedWord<u64>>(),
            (2, _) => Loops::of::<ReversedWords<u16>>(),
            (4, _) => Loops::of::<ReversedWords<u32>>(),
            (8, _) => Loops::of::<ReversedWords<u64>>(),
            _ => Loops::of::<ReversedWords<u128>>(),
        };
        Self { loops, len, reverses_words: word > 1, kernel: Kernel::active() }
    }

    /// The length of each block in bytes.
    #[inline(always)]
    pub(crate) fn block_len(&self) -> usize {
        self.len
    }

    /// Copies `count` blocks, the first at the start of each slice.
    ///
    /// # Panics
    ///
    /// If either slice is too short.
    pub(crate) fn apply(
        &self,
        from: &[u8],
        from_stride: usize,
        to: &mut [u8],
        to_stride: usize,
        count: usize,
    ) {
        let Some(last) = count.checked_sub(1) else { return };
        let is_long_enough =
            |len: usize, stride: usize| last.saturating_mul(stride).saturating_add(self.len) <= len;
        assert!(is_long_enough(from.len(), from_stride), "the source is too short");
        assert!(is_long_enough(to.len(), to_stride), "the destination is too short");
        let (from, to) = (from.as_ptr(), to.as_mut_ptr());
        // SAFETY: the assertions show that `from` and `to` each contain `count` blocks at their
        // stride, and a shared and an exclusive borrow cannot overlap.
        unsafe { self.strided(from, from_stride as isize, to, to_stride as isize, count) }
    }

    /// Copies `count` blocks that are equally spaced on each side.
    ///
    /// # Safety
    ///
    /// Each block read is initialised, each block written is writable, and none is both.
    #[inline(always)]
    pub(crate) unsafe fn strided(
        &self,
        from: *const u8,
        from_stride: isize,
        to: *mut u8,
        to_stride: isize,
        count: usize,
    ) {
        // SAFETY: the caller guarantees `count` blocks at `from` and `to`, and `new` chose the
        // loops for their length.
        unsafe { (self.loops.strided)(self, from, from_stride, to, to_stride, count) }
    }

    /// Copies a grid of blocks, row by row.
    ///
    /// # Safety
    ///
    /// As for [`Self::strided`].
    #[inline(always)]
    pub(crate) unsafe fn grid(&self, grid: &Grid) {
        // SAFETY: the caller guarantees every block of `grid`, and `new` chose the loops for
        // their length.
        unsafe { (self.loops.grid)(self, grid) }
    }

    /// Copies the blocks at `offsets` from `from` to equally spaced blocks at `to`.
    ///
    /// # Safety
    ///
    /// As for [`Self::strided`].
    #[inline(always)]
    pub(crate) unsafe fn gather(
        &self,
        from: *const u8,
        offsets: &[isize],
        to: *mut u8,
        stride: isize,
    ) {
        // SAFETY: the caller guarantees a block at `from` and `to` for each of `offsets`, whose
        // length is the count. `new` chose the loops for the block length.
        unsafe { (self.loops.gather)(self, from, offsets.as_ptr(), to, stride, offsets.len()) }
    }

    /// Copies equally spaced blocks to `offsets` from `to`.
    ///
    /// # Safety
    ///
    /// As for [`Self::strided`].
    #[inline(always)]
    pub(crate) unsafe fn scatter(
        &self,
        from: *const u8,
        stride: isize,
        to: *mut u8,
        offsets: &[isize],
    ) {
        // SAFETY: the caller guarantees a block at `from` and `to` for each of `offsets`, whose
        // length is the count. `new` chose the loops for the block length.
        unsafe { (self.loops.scatter)(self, from, stride, to, offsets.as_ptr(), offsets.len()) }
    }
}

/// The offsets of the blocks on one side of a copy: a stride, or a pointer to offsets.
trait Offsets: Copy {
    /// # Safety
    ///
    /// There are more than `index` blocks.
    unsafe fn offset(self, index: usize) -> isize;

    /// Skips `blocks`, and returns the amount to add to the base pointer.
    fn advance(&mut self, blocks: usize) -> isize;

    /// Whether blocks of `len` bytes are known to be adjacent.
    fn is_dense(self, len: usize) -> bool;
}

impl Offsets for isize {
    #[inline(always)]
    unsafe fn offset(self, index: usize) -> isize {
        index as isize * self
    }

    #[inline(always)]
    fn advance(&mut self, blocks: usize) -> isize {
        hide_from_optimiser(self.wrapping_mul(blocks as isize))
    }

    #[inline(always)]
    fn is_dense(self, len: usize) -> bool {
        self == len as isize
    }
}

impl Offsets for *const isize {
    #[inline(always)]
    unsafe fn offset(self, index: usize) -> isize {
        // SAFETY: `self` points to one offset per block, and the caller guarantees that `index` is
        // below their number.
        unsafe { *self.add(index) }
    }

    #[inline(always)]
    fn advance(&mut self, blocks: usize) -> isize {
        *self = self.wrapping_offset(hide_from_optimiser(blocks as isize));
        0
    }

    #[inline(always)]
    fn is_dense(self, _: usize) -> bool {
        false
    }
}

/// # Safety
///
/// As for [`BlockCopy::strided`], and `M` suits the length of `copy`.
unsafe fn run_blocks<M: BlockMover, F: Offsets, T: Offsets>(
    copy: &BlockCopy,
    from: *const u8,
    from_offsets: F,
    to: *mut u8,
    to_offsets: T,
    count: usize,
) {
    let (len, mover) = (copy.len, PhantomData::<M>);
    let blocks = Blocks { from, from_offsets, to, to_offsets, count, len, mover };
    if M::IS_WIDE { copy.kernel.run(blocks) } else { blocks.copy_all() }
}

/// INVARIANT: `count` blocks of `len` bytes are valid as [`run_blocks`] requires.
struct Blocks<M, F, T> {
    from: *const u8,
    from_offsets: F,
    to: *mut u8,
    to_offsets: T,
    count: usize,
    len: usize,
    mover: PhantomData<M>,
}

impl<M: BlockMover, F: Offsets, T: Offsets> Blocks<M, F, T> {
    #[inline(always)]
    fn copy_all(mut self) {
        if let Some(len) = M::LANE_BYTES
            && self.to_offsets.is_dense(len)
        {
            while self.count >= 8 {
                self.copy_next_to_lanes(len);
                self.copy_next_to_lanes(len);
            }
        }
        if M::IS_SHORT {
            while self.count >= 8 {
                self.copy_next::<4>();
                self.copy_next::<4>();
            }
            if self.count >= 4 {
                self.copy_next::<4>();
            }
        }
        while self.count > 0 {
            self.copy_next::<1>();
        }
    }

    /// Copies `N` of the blocks that are left. Their addresses come from one base, so that no chain
    /// of additions limits the throughput.
    #[inline(always)]
    fn copy_next<const N: usize>(&mut self) {
        self.count = self.count.checked_sub(N).expect("at least `N` blocks remain");
        // SAFETY: `index < N` is a remaining block, so by the invariant it has an offset on each
        // side, and `len` bytes are readable at `from` and writable at `to`.
        unsafe {
            unrolled!(N, |index| {
                let from = self.from.wrapping_offset(self.from_offsets.offset(index));
                M::copy(from, self.to.wrapping_offset(self.to_offsets.offset(index)), self.len);
            });
        }
        self.from = self.from.wrapping_offset(self.from_offsets.advance(N));
        self.to = self.to.wrapping_offset(self.to_offsets.advance(N));
    }

    /// Copies four of the blocks that are left, which are `len` bytes and adjacent at `to`.
    #[inline(always)]
    fn copy_next_to_lanes(&mut self, len: usize) {
        assert!(M::LANE_BYTES == Some(len) && self.to_offsets.is_dense(len));
        self.count = self.count.checked_sub(4).expect("at least 4 blocks remain");
        // SAFETY: four blocks remain, so by the invariant each has an offset, and is readable at
        // `from` and writable at `to`. The assertion gives their length and their spacing at `to`.
        unsafe {
            let from = [0, 1, 2, 3]
                .map(|index| self.from.wrapping_offset(self.from_offsets.offset(index)));
            copy_to_lanes(from, self.to, len);
        }
        self.from = self.from.wrapping_offset(self.from_offsets.advance(4));
        self.to = self.to.wrapping_add(4 * len);
    }
}

impl<M: BlockMover, F: Offsets, T: Offsets> Job for Blocks<M, F, T> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        self.copy_all();
    }
}

/// # Safety
///
/// As for [`run_blocks`].
unsafe fn run_grid<M: BlockMover>(copy: &BlockCopy, grid: &Grid) {
    let rows = Rows { grid, len: copy.len, mover: PhantomData::<M> };
    if M::IS_WIDE { copy.kernel.run(rows) } else { rows.copy_all() }
}

/// INVARIANT: the blocks of `grid` are valid as [`run_grid`] requires.
struct Rows<'a, M> {
    grid: &'a Grid,
    len: usize,
    mover: PhantomData<M>,
}

impl<M: BlockMover> Rows<'_, M> {
    #[inline(always)]
    fn copy_all(self) {
        let Self { grid: &Grid { mut from, mut to, rows, columns }, len, mover } = self;
        let Axis { count, from: from_offsets, to: to_offsets } = columns;
        for _ in 0..rows.count {
            Blocks { from, from_offsets, to, to_offsets, count, len, mover }.copy_all();
            (from, to) = (from.wrapping_offset(rows.from), to.wrapping_offset(rows.to));
        }
    }
}

impl<M: BlockMover> Job for Rows<'_, M> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        self.copy_all();
    }
}
