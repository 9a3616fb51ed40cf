//! Copies a matrix of blocks whose two sides run fastest along different axes.
//!
//! Following either side in order would use one block from each cache line of the other. So the
//! matrix is cut into patches that use their lines whole, and those into tiles that are
//! transposed in registers.
//!
//! ```text
//! for patch in matrix:                     # 64 x 64 blocks
//!     for tile in patch:                   # one vector per row
//!         load its rows; interleave them log2(lanes) times; store them as columns
//! ```

use core::marker::PhantomData;
use core::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdCombine, u8x16, u16x8};

use super::block::{Axis, BlockCopy, Grid};
use crate::kernel::tuning::{
    CACHE_LINE, MAX_ROW_ORDER_BYTES, MIN_ALIGNED_TILES, TRANSPOSE_PATCH_SIDE, TRANSPOSE_STRIP_ROWS,
};
use crate::kernel::{Isa, Job, Vector, unrolled};

impl BlockCopy {
    /// Whether an `outer` loop over an `inner` one, given their strides, gains from
    /// [`transposed`](Self::transposed).
    #[inline]
    pub(crate) fn is_transposed(&self, outer: isize, inner: isize) -> bool {
        let (outer, inner) = (outer.unsigned_abs(), inner.unsigned_abs());
        self.len <= CACHE_LINE && outer <= CACHE_LINE && outer < inner
    }

    /// Whether a matrix of `size` bytes is best copied row by row after all: both sides fit L1, and
    /// each block is a vector already.
    #[inline]
    pub(crate) fn prefers_row_order(&self, size: usize) -> bool {
        self.len >= 16 && size <= MAX_ROW_ORDER_BYTES
    }

    /// Copies a grid of blocks, patch by patch.
    ///
    /// # Safety
    ///
    /// As for [`Self::strided`].
    pub(crate) unsafe fn transposed(&self, mut grid: Grid) {
        if grid.rows.from.unsigned_abs() < grid.columns.from.unsigned_abs() {
            core::mem::swap(&mut grid.rows, &mut grid.columns);
        }
        self.kernel.run(Matrix { copy: self, grid });
    }
}

/// INVARIANT: the blocks of `grid` are valid as [`BlockCopy::transposed`] requires. The source runs
/// fastest along a row.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    copy: &'a BlockCopy,
    grid: Grid,
}

impl Job for Matrix<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let (len, simd) = (self.copy.len, isa.simd());
        let is_dense = self.grid.columns.from == len as isize && self.grid.rows.to == len as isize;
        let is_tiled = I::HAS_VECTORS
            && is_dense
            && !self.copy.reverses_words
            && match len {
                1 => self.copy_tiles::<_, LaneTile<u8x16<_>>>(simd),
                2 => self.copy_tiles::<_, LaneTile<u16x8<_>>>(simd),
                4 => self.copy_tiles::<_, LaneTile<<I::Simd as Simd>::u32s>>(simd),
                8 => self.copy_tiles::<_, LaneTile<<I::Simd as Simd>::u64s>>(simd),
                16 => self.copy_tiles::<_, QuarterLineTile>(simd),
                _ => false,
            };
        if !is_tiled {
            self.copy_strips();
        }
    }
}

impl Matrix<'_> {
    fn copy_strips(self) {
        let Grid { rows: down, columns: across, .. } = self.grid;
        for (rows, columns) in
            split_patches([down.count, across.count], [TRANSPOSE_STRIP_ROWS, TRANSPOSE_PATCH_SIDE])
        {
            let (from, to) = self.grid.get_pointers(rows.start, columns.start);
            let (down, across) =
                (Axis { count: rows.len(), ..down }, Axis { count: columns.len(), ..across });
            // Writing in order is best, unless that makes the inner loop too short.
            let (rows, columns) = if down.count >= 4 { (across, down) } else { (down, across) };
            // SAFETY: `from` and `to` start a patch within `grid`, which the invariant covers.
            unsafe { self.copy.grid(&Grid { from, to, rows, columns }) };
        }
    }

    /// For a matrix that is dense along the rows of the source and the columns of the destination.
    /// Returns `false` without copying if it is smaller than a tile.
    #[inline(always)]
    fn copy_tiles<S: Simd, T: Tile<S>>(self, simd: S) -> bool {
        if self.grid.rows.count.min(self.grid.columns.count) < T::SIDE {
            return false;
        }
        let down = Tiling::new(
            self.grid.rows.count,
            T::SIDE,
            self.copy.len,
            self.grid.to,
            self.grid.columns.to,
        );
        let across = Tiling::new(
            self.grid.columns.count,
            T::SIDE,
            self.copy.len,
            self.grid.from,
            self.grid.rows.from,
        );
        for (rows, columns) in split_patches(
            [down.tile_count(), across.tile_count()],
            [TRANSPOSE_PATCH_SIDE / T::SIDE; 2],
        ) {
            for column in columns {
                for row in rows.clone() {
                    let (from, to) = self.grid.get_pointers(down.start(row), across.start(column));
                    // SAFETY: `Tiling` keeps the `T::SIDE` rows at `from` and `to` within `grid`,
                    // which the invariant covers.
                    unsafe {
                        T::transpose(simd, from, self.grid.rows.from, to, self.grid.columns.to)
                    };
                }
            }
        }
        true
    }
}

/// Cuts rows and columns into pieces of these `sizes`, going down first.
#[inline(always)]
fn split_patches(
    counts: [usize; 2],
    sizes: [usize; 2],
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let pieces = move |axis: usize| {
        let (count, size) = (counts[axis], sizes[axis]);
        (0..count).step_by(size).map(move |start| start..count.min(start + size))
    };
    pieces(1).flat_map(move |columns| pieces(0).map(move |rows| (rows, columns.clone())))
}

/// Where tiles start along one axis. The first and the last may overlap their neighbours.
#[derive(Clone, Copy)]
struct Tiling {
    count: usize,
    side: usize,
    /// How many blocks before the matrix the first tile would start, to be aligned like the rest.
    lead: usize,
}

impl Tiling {
    #[inline(always)]
    fn new(count: usize, side: usize, len: usize, start: *const u8, pitch: isize) -> Self {
        let aligns =
            pitch.unsigned_abs().is_multiple_of(side * len) && count >= MIN_ALIGNED_TILES * side;
        Self { count, side, lead: if aligns { start.addr() / len % side } else { 0 } }
    }

    #[inline(always)]
    fn tile_count(self) -> usize {
        (self.lead + self.count).div_ceil(self.side)
    }

    #[inline(always)]
    fn start(self, tile: usize) -> usize {
        (tile * self.side).saturating_sub(self.lead).min(self.count - self.side)
    }
}

/// A square of blocks that can be transposed in registers.
trait Tile<S: Simd> {
    const SIDE: usize;

    /// # Safety
    ///
    /// `SIDE` rows of `SIDE` blocks are initialised at `from` and writable at `to`. On each side
    /// the rows are its pitch apart.
    unsafe fn transpose(simd: S, from: *const u8, from_pitch: isize, to: *mut u8, to_pitch: isize);
}

/// Each block is a lane of `V`.
struct LaneTile<V>(PhantomData<V>);

impl<S: Simd, V: SimdBase<S>> Tile<S> for LaneTile<V> {
    const SIDE: usize = V::LEN;

    #[inline(always)]
    unsafe fn transpose(simd: S, from: *const u8, from_pitch: isize, to: *mut u8, to_pitch: isize) {
        const MAX_LANES: usize = 16;
        let mut rows = [V::from_bytes(V::ByteVector::splat(simd, 0)); MAX_LANES];
        unrolled!(V::LEN, |row| {
            let from = from.wrapping_offset(row as isize * from_pitch).cast::<V::Array>();
            // SAFETY: the caller guarantees that row `row`, one vector long, is initialised at
            // `from`. Any initialised bytes are valid lanes.
            rows[row] = V::load_array(simd, unsafe { from.read_unaligned() });
        });
        // Each perfect shuffle moves one bit of the row's index into the lane's, and one back.
        for _ in 0..V::LEN.ilog2() {
            let before = rows;
            unrolled!(V::LEN / 2, |row| {
                (rows[2 * row], rows[2 * row + 1]) =
                    before[row].interleave(before[row + V::LEN / 2]);
            });
        }
        unrolled!(V::LEN, |row| {
            let to = to.wrapping_offset(row as isize * to_pitch).cast::<V::Array>();
            // SAFETY: the caller guarantees that row `row`, one vector long, is writable at `to`.
            unsafe { to.write_unaligned(rows[row].to_array()) };
        });
    }
}

/// Each block is a quarter of a cache line: too wide for a lane, so it is loaded by itself.
struct QuarterLineTile;

impl<S: Simd> Tile<S> for QuarterLineTile {
    const SIDE: usize = 4;

    #[inline(always)]
    unsafe fn transpose(simd: S, from: *const u8, from_pitch: isize, to: *mut u8, to_pitch: isize) {
        let mut quarters = [u8x16::splat(simd, 0); 4];
        for column in 0..4 {
            // SAFETY: the caller guarantees 4 rows of 4 blocks of 16 bytes at `from` and `to`. Each
            // load is one source block, and the store is one destination row.
            unsafe {
                for (row, quarter) in (0..).zip(&mut quarters) {
                    *quarter = u8x16::load(simd, from.offset(row * from_pitch + 16 * column));
                }
                let [a, b, c, d] = quarters;
                let line = a.combine(b).combine(c.combine(d));
                to.offset(column * to_pitch).cast::<[u8; CACHE_LINE]>().write(line.to_array());
            }
        }
    }
}
