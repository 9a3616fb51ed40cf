//! The columns of any layout, planned at run time.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::{Deref, Range};

use once_cell::race::OnceBox;

use super::column::Column;
use super::structure::Structure;
use crate::convert::block::{byte_range, check_len};
use crate::convert::threads;
use crate::exec::pattern::Dimension;
use crate::exec::program::Executor;
use crate::kernel::blocking::BlockSize;
use crate::kernel::parallel;
use crate::kernel::tuning::CACHE_LINE;
use crate::layout::Layout;
use crate::{Cause, Error};

/// The columns of a layout, in declaration order. Dereferences to a slice of [`Column`].
///
/// Structs, arrays and wrappers are divided. Enums, options, opaque state and text stay whole.
///
/// ```
/// use layout_runtime::convert::Columns;
/// use layout_runtime::{Datatype, image};
///
/// #[derive(Datatype)]
/// struct Hit { cell: u8, energy: [f32; 2] }
///
/// let columns = Columns::new(Hit::LAYOUT);
/// assert_eq!((columns[1].path(), columns[1].shape()), ("energy", &[2][..]));
///
/// let records = image(&[7, 8].map(|cell| Hit { cell, energy: [0.0; 2] }));
/// let mut cells = [0; 2];
/// columns[0].extract(&records, &mut cells)?;
/// assert_eq!(cells, [7, 8]);
/// # Ok::<(), layout_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Columns {
    record: Layout,
    columns: Vec<Column>,
    /// Zeroes the padding of records that have been joined.
    zeroing: OnceBox<Executor>,
}

impl Columns {
    /// Finds the leaves of `record`.
    pub fn new(record: &Layout) -> Self {
        let columns = Vec::with_capacity(record.fields().len());
        let mut table = Self { record: record.clone(), columns, zeroing: OnceBox::new() };
        table.add_leaves(record, &mut Vec::new(), 0, &mut Vec::new());
        table
    }

    fn add_leaves<'a>(
        &mut self,
        layout: &'a Layout,
        names: &mut Vec<&'a str>,
        offset: usize,
        dimensions: &mut Vec<Dimension>,
    ) {
        match Structure::of(layout) {
            Structure::Struct(fields) => {
                for field in fields {
                    names.push(field.name());
                    self.add_leaves(field.layout(), names, offset + field.offset(), dimensions);
                    names.pop();
                }
            }
            Structure::Array(array) => {
                dimensions.push(Dimension { count: array.count(), stride: array.element().size() });
                self.add_leaves(array.element(), names, offset, dimensions);
                dimensions.pop();
            }
            Structure::Leaf(leaf) => {
                // Paths name the members of stored checkpoints, so an empty name keeps its dot.
                let path: String = names.join(".");
                self.columns.push(Column::new(path, leaf, offset, dimensions, self.record.size()));
            }
        }
    }

    pub(super) fn record(&self) -> &Layout {
        &self.record
    }

    pub(super) fn has_padded_leaf(&self) -> bool {
        self.iter().any(|column| column.leaf().has_padding())
    }

    /// The first column with this [`path`](Column::path).
    pub fn find(&self, path: &str) -> Option<&Column> {
        self.iter().find(|column| column.path() == path)
    }

    /// Fills one slice per column from the images in `records`.
    ///
    /// # Errors
    ///
    /// As for [`Column::extract`], or if there is not one slice per column.
    pub fn split(&self, records: &[u8], columns: &mut [impl AsMut<[u8]>]) -> Result<(), Error> {
        let (count, size) = (self.count_records(records)?, self.record.size());
        self.check_slices(columns.iter_mut().map(|column| &*column.as_mut()), count)?;
        let block_size = BlockSize::new(count, size);
        if parallel::is_parallel(records.len()) {
            let outputs = columns.iter_mut().map(AsMut::as_mut);
            return threads::for_each_partition(count, size, outputs, &|indices, columns| {
                let records = &records[byte_range(&indices, size)];
                self.split_serial(records, columns, indices.len(), block_size);
                Ok(())
            });
        }
        self.split_serial(records, columns, count, block_size);
        Ok(())
    }

    fn split_serial(
        &self,
        records: &[u8],
        columns: &mut [impl AsMut<[u8]>],
        count: usize,
        block_size: BlockSize,
    ) {
        for indices in block_size.split(0..count) {
            let block = &records[byte_range(&indices, self.record.size())];
            block_size.prefetch_records(block);
            for (column, slice) in self.iter().zip(&mut *columns) {
                let entries = &mut slice.as_mut()[byte_range(&indices, column.size())];
                block_size.prefetch_column(entries);
                column.extract_block(block, entries, indices.len());
            }
        }
    }

    /// Fills `records` with zero-padded images, from one slice per column.
    ///
    /// # Errors
    ///
    /// As for [`split`](Self::split).
    pub fn join(&self, columns: &[impl AsRef<[u8]>], records: &mut [u8]) -> Result<(), Error> {
        let (count, size) = (self.count_records(records)?, self.record.size());
        self.check_slices(columns.iter().map(AsRef::as_ref), count)?;
        let block_size = BlockSize::new(count, size);
        if parallel::is_parallel(records.len()) {
            let columns: Vec<&[u8]> = columns.iter().map(AsRef::as_ref).collect();
            return threads::for_each_partition(count, size, [records], &|indices, records| {
                self.join_serial(&columns, indices, records[0], block_size);
                Ok(())
            });
        }
        self.join_serial(columns, 0..count, records, block_size);
        Ok(())
    }

    /// Fills `records` from the entries at `indices` of the columns.
    fn join_serial(
        &self,
        columns: &[impl AsRef<[u8]>],
        indices: Range<usize>,
        mut records: &mut [u8],
        block_size: BlockSize,
    ) {
        // With less than a byte of padding per line, zeroing each gap takes fewer stores than a fill.
        let padding_len = self.record.size() - self.record.packed_size();
        let zeroes_gaps =
            self.has_padded_leaf() || (1..self.record.size() / CACHE_LINE).contains(&padding_len);
        for block in block_size.split(indices) {
            let images;
            (images, records) = records.split_at_mut(block.len() * self.record.size());
            block_size.prefetch_records(images);
            if self.record.has_padding() && !zeroes_gaps {
                images.fill(0);
            }
            self.join_block(columns, &block, images, block_size);
            if zeroes_gaps {
                let plan = || Box::new(Executor::for_padding(&self.record));
                self.zeroing.get_or_init(plan).zero_in_place(images);
            }
        }
    }

    /// Copies the entries at `indices` of each column to `records`, and leaves their gaps unchanged.
    pub(super) fn join_block(
        &self,
        columns: &[impl AsRef<[u8]>],
        indices: &Range<usize>,
        records: &mut [u8],
        block_size: BlockSize,
    ) {
        for (column, slice) in self.iter().zip(columns) {
            let entries = &slice.as_ref()[byte_range(indices, column.size())];
            block_size.prefetch_column(entries);
            column.scatter(entries, records, indices.len());
        }
    }

    fn count_records(&self, records: &[u8]) -> Result<usize, Error> {
        let count = records.len().div_ceil(self.record.size().max(1));
        check_len(&self.record, count, records).map(|()| count)
    }

    /// Checks that there is one slice of `count` entries for each column.
    pub(super) fn check_slices<'a>(
        &self,
        slices: impl ExactSizeIterator<Item = &'a [u8]>,
        count: usize,
    ) -> Result<(), Error> {
        if slices.len() != self.len() {
            let cause = Cause::WrongColumns { expected: self.len(), found: slices.len() };
            return Err(Error::new(cause).in_record(&self.record, 0));
        }
        self.iter().zip(slices).try_for_each(|(column, slice)| {
            check_len(column.layout(), count, slice)
                .map_err(|error| error.within_path(column.path()))
        })
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Columns").field(&self.columns).finish()
    }
}

impl Deref for Columns {
    type Target = [Column];

    fn deref(&self) -> &[Column] {
        &self.columns
    }
}
