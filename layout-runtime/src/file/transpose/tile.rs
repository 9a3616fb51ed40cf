//! Boxes within an array, and where their records lie in column-major and in row-major order.

use core::ops::Range;
use std::vec::Vec;

/// The cost of one system call, as the number of bytes that could be read in that time.
pub(super) const SYSCALL_COST: usize = 4096;

/// The shape of an array of at least one record, and the bytes of each record.
pub(super) struct Grid {
    pub shape: Vec<usize>,
    pub record_size: usize,
}

/// The records whose index on each axis is in that axis's range.
#[derive(Clone)]
pub(super) struct Tile(pub Vec<Range<usize>>);

/// A loop over records that are `from` bytes apart where they are read, and `to` where written.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub count: usize,
    pub from: usize,
    pub to: usize,
}

/// How to read a tile from the column-major file into row-major order.
pub(super) struct ReadPlan {
    /// The offset of its first record.
    pub start: usize,
    /// Innermost first.
    pub axes: Vec<Axis>,
    /// The number of inner axes that are cheaper to read with their gaps than by separate calls.
    pub dense_axis_count: usize,
    /// The bytes that those axes span in the file.
    pub span: usize,
}

impl Tile {
    pub(super) fn count(&self) -> usize {
        self.0.iter().map(Range::len).product()
    }

    /// Calls `visit` with the parts of this tile that have the given lengths, or less at its edges.
    pub(super) fn try_for_each_part<E>(
        &self,
        lengths: &[usize],
        mut visit: impl FnMut(&Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let parts_along = |(range, &len): (&Range<usize>, &usize)| range.len().div_ceil(len);
        let mut part = self.clone();
        (0..self.0.iter().zip(lengths).map(parts_along).product()).try_for_each(
            |mut index: usize| {
                for (part, (range, len)) in part.0.iter_mut().zip(self.0.iter().zip(lengths)) {
                    let parts = parts_along((range, len));
                    let start = range.start + index % parts * len;
                    *part = start..range.end.min(start + len);
                    index /= parts;
                }
                visit(&part)
            },
        )
    }
}

impl ReadPlan {
    /// The cost of all reads, in the unit of [`SYSCALL_COST`].
    pub(super) fn cost(&self) -> usize {
        let reads: usize =
            self.axes[self.dense_axis_count..].iter().map(|axis| axis.count).product();
        reads.saturating_mul(self.span + SYSCALL_COST)
    }
}

impl Grid {
    /// The number of records that have one index on `axis` and on each before it.
    pub(super) fn slab_len(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    /// The row-major index of the first record of `tile`.
    pub(super) fn first_index(&self, tile: &Tile) -> usize {
        tile.0.iter().zip(&self.shape).fold(0, |index, (range, len)| index * len + range.start)
    }

    /// The largest tile of at most `capacity` records that follow each other in row-major order,
    /// from the one at `first` on.
    pub(super) fn tile_from(&self, first: usize, capacity: usize) -> Tile {
        let mut is_single = true;
        let range = |(axis, &len): (usize, &usize)| {
            if !is_single {
                return 0..len;
            }
            let slab_len = self.slab_len(axis);
            let start = first / slab_len % len;
            is_single = slab_len > capacity || !first.is_multiple_of(slab_len);
            start..if is_single { start + 1 } else { len.min(start + capacity / slab_len) }
        };
        Tile(self.shape.iter().enumerate().map(range).collect())
    }

    /// The lengths of a tile of at most `capacity` records that has long runs in both orders: of
    /// about `run` records in the file, and of what that leaves room for in row-major order.
    pub(super) fn balanced_lengths(&self, run: usize, capacity: usize) -> Vec<usize> {
        let mut lengths = std::vec![1; self.shape.len()];
        let mut grow = |axis: usize, capacity: usize| {
            let others = lengths.iter().product::<usize>() / lengths[axis];
            lengths[axis] = (capacity / others).clamp(lengths[axis], self.shape[axis]);
        };
        (0..self.shape.len()).for_each(|axis| grow(axis, run.min(capacity)));
        (0..self.shape.len()).rev().for_each(|axis| grow(axis, capacity));
        lengths
    }

    pub(super) fn plan_read(&self, tile: &Tile) -> ReadPlan {
        let size = self.record_size;
        let mut plan = ReadPlan { start: 0, axes: Vec::new(), dense_axis_count: 0, span: size };
        let (mut from, mut to) = (size, tile.count() * size);
        for (range, len) in tile.0.iter().zip(&self.shape) {
            plan.start += range.start * from;
            to /= range.len();
            if range.len() > 1 {
                if plan.dense_axis_count == plan.axes.len() && from - plan.span <= SYSCALL_COST {
                    plan.span += (range.len() - 1) * from;
                    plan.dense_axis_count += 1;
                }
                plan.axes.push(Axis { count: range.len(), from, to });
            }
            from *= len;
        }
        plan
    }

    /// The lengths of the longest parts of `tile` that are contiguous in row-major order. Such parts
    /// differ only on the axes before the last one that the tile does not cover.
    pub(super) fn run_lengths(&self, tile: &Tile) -> Vec<usize> {
        let mut lengths: Vec<usize> = tile.0.iter().map(Range::len).collect();
        let last_cut = lengths.iter().zip(&self.shape).rposition(|(len, whole)| len < whole);
        lengths[..last_cut.unwrap_or(0)].fill(1);
        lengths
    }
}
