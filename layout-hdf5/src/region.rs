//! A selection of a dataset, split into blocks that each fit the cache and share no chunk.

use std::ops::Range;

use hdf5::{Dataset, Dataspace, Hyperslab, Selection, SliceOrIndex};

use crate::error::{Cause, Result};
use crate::ffi::Spaces;

/// Large enough for the page cache to use huge pages, and small enough for the CPU cache.
const BLOCK_BYTES: usize = 2 << 20;

/// A selection of a dataset: any type that converts to an [`hdf5::Selection`].
pub trait Select: TryInto<Selection, Error: Into<hdf5::Error>> {}

impl<S: TryInto<Selection, Error: Into<hdf5::Error>>> Select for S {}

/// The selected elements, in row-major order or as listed.
pub(crate) struct Region<'a> {
    dataset: &'a Dataset,
    /// The dataset's space, with the selection made.
    space: Dataspace,
    /// Empty unless the selection is a strided box; any other is transferred as one block.
    axes: Vec<Axis>,
    /// The number of trailing axes that lie inside a record.
    inner_rank: usize,
    element_count: usize,
}

#[derive(Clone, Copy)]
struct Axis {
    start: usize,
    step: usize,
    count: usize,
    /// The length of a chunk, or 1.
    chunk: usize,
}

impl Axis {
    /// The first selected index from `index` on that begins another chunk.
    fn find_next_chunk(self, index: usize) -> usize {
        let last = self.start + (index.min(self.count) - 1) * self.step;
        let boundary = (last - last % self.chunk).saturating_add(self.chunk);
        (boundary - self.start).div_ceil(self.step).min(self.count)
    }

    fn slice(self, indices: Range<usize>) -> Self {
        Self { start: self.start + indices.start * self.step, count: indices.len(), ..self }
    }
}

impl<'a> Region<'a> {
    pub(crate) fn new(dataset: &'a Dataset, selection: impl Select) -> Result<Self> {
        let selection: Selection = selection.try_into().map_err(Into::into)?;
        let space = dataset.space()?;
        let shape = space.shape();
        let out_shape = selection.out_shape(&shape)?;
        let is_empty = space.is_null() || selection.is_none();
        let element_count =
            out_shape.iter().try_fold(usize::from(!is_empty), |all, &len| all.checked_mul(len));
        let element_count = element_count
            .ok_or(Cause::Unsupported("the dataset has too many records to count".into()))?;
        let slices: Vec<(usize, usize, usize)> = match &selection {
            Selection::All => shape.iter().map(|&len| (0, 1, len)).collect(),
            Selection::Hyperslab(slab) => {
                let raw = slab.clone().into_raw(&shape)?;
                let plain = raw.iter().map(|slice| {
                    Some((slice.start, slice.step, slice.count.filter(|_| slice.block == 1)?))
                });
                plain.collect::<Option<_>>().unwrap_or_default()
            }
            Selection::Points(_) => Vec::new(),
        };
        let axis = |(start, step, count)| Axis { start, step, count, chunk: 1 };
        let axes = slices.into_iter().map(axis).collect();
        let space = if selection.is_all() { space } else { space.select(selection)? };
        Ok(Self { dataset, space, axes, inner_rank: 0, element_count })
    }

    /// The number of selected indices on each axis; empty unless the selection is a strided box.
    pub(crate) fn shape(&self) -> Vec<usize> {
        get_shape(&self.axes)
    }

    /// Makes the last `inner_rank` axes of the [`shape`](Self::shape) part of each record.
    pub(crate) fn with_inner_rank(self, inner_rank: usize) -> Self {
        Self { inner_rank, ..self }
    }

    /// Whether every element is selected. A list of points can repeat some, so it never qualifies.
    pub(crate) fn is_whole_dataset(&self) -> bool {
        self.shape() == self.space.shape()
    }

    fn outer_rank(&self) -> usize {
        self.axes.len() - self.inner_rank
    }

    /// The number of selected records.
    pub(crate) fn len(&self) -> usize {
        self.element_count.checked_div(count_elements(&self.axes[self.outer_rank()..])).unwrap_or(0)
    }

    /// Rejects a slice whose length `len` is not that of the region.
    pub(crate) fn require_len(&self, len: usize) -> Result<()> {
        if len == self.len() {
            return Ok(());
        }
        Err(Cause::Request(format!(
            "the slice has {len} records where {} are selected",
            self.len()
        ))
        .into())
    }

    /// Calls `transfer` with consecutive ranges of the records, each of `record_size` bytes, and
    /// their dataspaces.
    pub(crate) fn for_each_block(
        &self,
        record_size: usize,
        mut transfer: impl FnMut(Range<usize>, &Spaces) -> Result<()>,
    ) -> Result<()> {
        let max_records = BLOCK_BYTES / record_size.max(1);
        if self.outer_rank() == 0 || self.len() <= max_records {
            return self.transfer_whole(transfer);
        }
        // Querying the chunk shape is slow, so a single block skips it.
        let (mut axes, mut done) = (self.axes.clone(), 0);
        for (axis, chunk) in axes.iter_mut().zip(self.dataset.chunk().unwrap_or_default()) {
            axis.chunk = chunk;
        }
        self.split_axis(&mut axes, 0, max_records, &mut |block| {
            let first = done;
            done += count_elements(&block[..self.outer_rank()]);
            transfer(first..done, &self.create_spaces(block)?)
        })
    }

    /// Calls `transfer` with all the records and their dataspaces, unless there are none.
    pub(crate) fn transfer_whole(
        &self,
        transfer: impl FnOnce(Range<usize>, &Spaces) -> Result<()>,
    ) -> Result<()> {
        if self.element_count == 0 {
            return Ok(());
        }
        let shape =
            if self.axes.is_empty() { vec![self.element_count] } else { get_shape(&self.axes) };
        transfer(
            0..self.len(),
            &Spaces { file: self.space.clone(), memory: Dataspace::try_new(shape)? },
        )
    }

    /// Splits the axis at `depth`, and later axes where one index still exceeds `max_records`.
    fn split_axis(
        &self,
        axes: &mut [Axis],
        depth: usize,
        max_records: usize,
        visit_block: &mut dyn FnMut(&[Axis]) -> Result<()>,
    ) -> Result<()> {
        let (whole, row) = (axes[depth], count_elements(&axes[depth + 1..self.outer_rank()]));
        let mut index = 0;
        while index < whole.count {
            let end = whole.find_next_chunk(index.saturating_add((max_records / row).max(1)));
            axes[depth] = whole.slice(index..end);
            if end - index == 1 && row > max_records && depth + 1 < self.outer_rank() {
                self.split_axis(axes, depth + 1, max_records, visit_block)?;
            } else {
                visit_block(axes)?;
            }
            index = end;
        }
        axes[depth] = whole;
        Ok(())
    }

    fn create_spaces(&self, block: &[Axis]) -> Result<Spaces> {
        let slice = |&Axis { start, step, count, .. }: &Axis| SliceOrIndex::SliceCount {
            start,
            step,
            count,
            block: 1,
        };
        let file =
            self.space.select(Hyperslab::from(block.iter().map(slice).collect::<Vec<_>>()))?;
        // With equal shapes on both sides, HDF5 maps chunks and not single elements.
        Ok(Spaces { file, memory: Dataspace::try_new(get_shape(block))? })
    }
}

fn get_shape(axes: &[Axis]) -> Vec<usize> {
    axes.iter().map(|axis| axis.count).collect()
}

fn count_elements(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.count).fold(1, usize::saturating_mul)
}
