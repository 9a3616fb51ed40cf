//! One leaf of a layout, and the copies between records and its column.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use once_cell::race::OnceBox;

use crate::convert::block::check_len;
use crate::exec::pattern::{Dimension, StridedCopy};
use crate::exec::program::Executor;
use crate::{Datatype, Error, Layout};

/// The values of one leaf field of many records, contiguous and in the byte order of the records.
#[derive(Clone)]
pub struct Column {
    path: String,
    leaf: Layout,
    shape: Vec<usize>,
    /// The arrays of `shape`, with their strides in the record.
    dimensions: Vec<Dimension>,
    /// The leaf in arrays of `shape`.
    layout: Layout,
    record_size: usize,
    offset: usize,
    /// `None` if the column has no bytes.
    copy: Option<StridedCopy>,
    /// Zeroes the padding of leaves.
    zeroing: OnceBox<Executor>,
}

impl Column {
    /// The `leaf` at `offset` in records of `record_size` bytes, inside the arrays `dimensions`,
    /// which are given outermost first.
    pub(super) fn new(
        path: String,
        leaf: &Layout,
        offset: usize,
        dimensions: &[Dimension],
        record_size: usize,
    ) -> Self {
        let innermost_first = dimensions.iter().rev().copied();
        let layout = innermost_first.clone().fold(leaf.clone(), |element, dimension| {
            Layout::array(element, dimension.count).expect("no larger or deeper than the record")
        });
        Self {
            path,
            leaf: leaf.clone(),
            shape: dimensions.iter().map(|dimension| dimension.count).collect(),
            dimensions: dimensions.into(),
            layout,
            record_size,
            offset,
            copy: StridedCopy::new(leaf.size(), innermost_first, record_size),
            zeroing: OnceBox::new(),
        }
    }

    /// The names of the fields that lead to the leaf, joined by dots: `hits.cell`. Empty if the
    /// record is not a struct.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// A scalar, an enum, an option, opaque state, text or raw bytes.
    pub fn leaf(&self) -> &Layout {
        &self.leaf
    }

    /// The lengths of the arrays that the leaf lies in, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The offset of the first leaf in a record.
    #[doc(hidden)]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The length and the record stride of each array that the leaf lies in, outermost first.
    #[doc(hidden)]
    pub fn dimensions(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.dimensions.iter().map(|dimension| (dimension.count, dimension.stride))
    }

    /// What the column holds for one record: the leaf, in arrays of that shape.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The bytes that the column holds for one record.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Fills `column` from `records`, with zeros in any padding of the leaf.
    ///
    /// # Errors
    ///
    /// If the slices do not hold the same number of whole records.
    pub fn extract(&self, records: &[u8], column: &mut [u8]) -> Result<(), Error> {
        let count = self.count_records(records, column)?;
        self.extract_block(records, column, count);
        Ok(())
    }

    #[inline]
    pub(super) fn extract_block(&self, records: &[u8], column: &mut [u8], count: usize) {
        let Some(copy) = self.copy.as_ref().filter(|_| count > 0) else { return };
        copy.gather(&records[self.offset..], column, count);
        if self.leaf.has_padding() {
            self.zeroing
                .get_or_init(|| Box::new(Executor::for_padding(&self.leaf)))
                .zero_in_place(column);
        }
    }

    /// Copies `column` into `records`, and leaves their other bytes unchanged.
    ///
    /// # Errors
    ///
    /// If the slices do not hold the same number of whole records.
    pub fn insert(&self, column: &[u8], records: &mut [u8]) -> Result<(), Error> {
        let count = self.count_records(records, column)?;
        self.scatter(column, records, count);
        Ok(())
    }

    fn count_records(&self, records: &[u8], column: &[u8]) -> Result<usize, Error> {
        let count = records.len().div_ceil(self.record_size.max(1));
        if count * self.record_size != records.len() {
            let record = Layout::array(u8::LAYOUT.clone(), self.record_size);
            check_len(&record.expect("as large as a record"), count, records)?;
        }
        check_len(&self.layout, count, column).map(|()| count)
    }

    /// # Safety
    ///
    /// `records` is borrowed for `count` records, in each of which this leaf is initialised.
    #[allow(unsafe_code)]
    pub(super) unsafe fn gather_raw(&self, records: *const u8, column: &mut [u8], count: usize) {
        if let Some(copy) = self.copy.as_ref().filter(|_| count > 0) {
            let len = count * self.record_size - self.offset;
            // SAFETY: the first leaf is `offset` bytes into the caller's records, which have `len`
            // bytes from there. The items of `copy` are exactly this leaf.
            unsafe { copy.gather_raw(records.add(self.offset), len, column, count) }
        }
    }

    #[inline]
    pub(super) fn scatter(&self, column: &[u8], records: &mut [u8], count: usize) {
        if let Some(copy) = self.copy.as_ref().filter(|_| count > 0) {
            copy.scatter(column, &mut records[self.offset..], count);
        }
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.path, self.layout.type_name())
    }
}
