//! Reads one tile of a column-major file into row-major order.
//!
//! ```text
//! for each read of at most STEP bytes, in file order:
//!     gather the tile's records from it, and append them to `dense`
//!     once `dense` is half as long, scatter it to its row-major positions
//! ```

use std::vec::Vec;

use super::tile::{Axis, ReadPlan};
use crate::exec::pattern::{Dimension, StridedCopy};
use crate::file::buffering::{STEP, resize};
use crate::file::error::Result;
use crate::file::extent::Extent;
use crate::file::input::read_expected;

pub(super) struct TileReader {
    extent: Extent,
    data_offset: u64,
    record_size: usize,
    /// The bytes of one read, gaps included.
    sparse: Vec<u8>,
    /// Records of the tile in file order, without gaps.
    dense: Vec<u8>,
}

impl TileReader {
    /// For records of `record_size` bytes, which start at `data_offset` in `extent`.
    pub(super) fn new(extent: Extent, data_offset: u64, record_size: usize) -> Self {
        Self { extent, data_offset, record_size, sparse: Vec::new(), dense: Vec::new() }
    }

    /// Fills the start of `out` with the records of a tile.
    pub(super) fn read_tile(&mut self, plan: &ReadPlan, out: &mut [u8]) -> Result<()> {
        // One read covers some slabs. A slab is the inner axes, and `chunked` is the next axis.
        let (mut slab_span, mut inner_count) = (self.record_size, 0);
        while inner_count < plan.dense_axis_count
            && let Axis { count, from, .. } = plan.axes[inner_count]
            && slab_span + (count - 1) * from <= STEP
        {
            (slab_span, inner_count) = (slab_span + (count - 1) * from, inner_count + 1);
        }
        let (inner, outer) = plan.axes.split_at(inner_count);
        let (chunked, outer) =
            outer.split_first().unwrap_or((&Axis { count: 1, from: 0, to: 0 }, &[]));
        let slabs_per_read = match inner_count < plan.dense_axis_count {
            true => (STEP / chunked.from).max(1),
            false => 1,
        };
        let file_axes = inner.iter().map(|axis| Dimension { count: axis.count, stride: axis.from });
        let out_axes =
            plan.axes.iter().map(|axis| Dimension { count: axis.count, stride: axis.to });
        let (slab, tile) = StridedCopy::new(self.record_size, file_axes, chunked.from)
            .zip(StridedCopy::new(self.record_size, out_axes, 0))
            .expect("a tile is not empty");

        let (mut scattered_len, mut dense_len) = (0, 0);
        for outer_index in 0..outer.iter().map(|axis| axis.count).product() {
            let (start, _) =
                outer.iter().fold((plan.start, outer_index), |(start, index), axis| {
                    (start + index % axis.count * axis.from, index / axis.count)
                });
            for first in (0..chunked.count).step_by(slabs_per_read) {
                let count = slabs_per_read.min(chunked.count - first);
                let (span, len) = ((count - 1) * chunked.from + slab_span, count * slab.size());
                let offset = self.data_offset + (start + first * chunked.from) as u64;
                let dense = &mut grow_to(&mut self.dense, dense_len + len)?[dense_len..];
                if span == len {
                    read_expected(&mut self.extent.cursor(offset), dense)?;
                } else {
                    let sparse = grow_to(&mut self.sparse, span)?;
                    read_expected(&mut self.extent.cursor(offset), sparse)?;
                    slab.gather(sparse, dense, count);
                }
                dense_len += len;
                if 2 * dense_len >= STEP || scattered_len + dense_len == tile.size() {
                    tile.scatter_range(scattered_len, &self.dense[..dense_len], out);
                    (scattered_len, dense_len) = (scattered_len + dense_len, 0);
                }
            }
        }
        Ok(())
    }
}

/// The first `len` bytes of `buffer`, which grows if it is shorter.
fn grow_to(buffer: &mut Vec<u8>, len: usize) -> Result<&mut [u8]> {
    if buffer.len() < len {
        // Doubling keeps many short reads linear.
        resize(buffer, len.max((2 * buffer.len()).min(STEP)))?;
    }
    Ok(&mut buffer[..len])
}
