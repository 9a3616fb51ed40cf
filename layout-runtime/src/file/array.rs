//! One array of a file: what it is, and its records as bytes.

use core::fmt;
use core::ops::{Bound, Range, RangeBounds};
use std::boxed::Box;
use std::io::{self, Read};
use std::path::Path;
use std::vec::Vec;

use super::buffering::resize;
use super::error::{Result, ensure};
use super::member::Member;
use super::progress::Progress;
use super::source::Source;
use super::storage::{RejectedColumn, Storage};
use crate::convert::Matching;
use crate::{ArrayOrder, Layout};

/// An array in a [`Reader`](crate::file::Reader). Only its header has been read so far.
///
/// ```
/// use layout_runtime::file::{Reader, npy};
///
/// let file = Reader::from_bytes(npy::to_bytes(&[1_u16, 2, 3, 4, 5, 6], &[2, 3])?)?;
/// let array = file.array("")?;
/// assert_eq!(array.shape(), [2, 3]);
/// assert_eq!(*array.read_range::<u32>(1..3)?, [2, 3]);
/// assert_eq!(array.read_vec::<[u16; 3]>()?, [[1, 2, 3], [4, 5, 6]]);
/// # Ok::<(), layout_runtime::file::Error>(())
/// ```
#[derive(Debug)]
pub struct Array<'f> {
    pub(super) path: &'f Path,
    pub(super) name: &'f str,
    pub(super) progress: &'f Progress,
    pub(super) storage: Storage,
    pub(super) rejected_columns: Vec<RejectedColumn>,
    pub(super) matching: Matching,
    pub(super) verifies: bool,
}

impl<'f> Array<'f> {
    /// Lets reads skip stored fields that the Rust type lacks.
    #[must_use]
    pub fn subset(self) -> Self {
        Self { matching: self.matching.allow_subset(), ..self }
    }

    /// Lets reads assume that stored values have the Rust type's meaning where the file does not
    /// describe them: plain integers as an enum with implicit discriminants, raw bytes as opaque
    /// state, a time as a plain number.
    #[must_use]
    pub fn allow_guesses(self) -> Self {
        Self { matching: self.matching.allow_guesses(), ..self }
    }

    /// Lets reads skip the checksums. Values are still checked against their types.
    #[must_use]
    pub fn unverified(self) -> Self {
        Self { verifies: false, ..self }
    }

    /// The name; empty for the array of a `.npy` file.
    pub fn name(&self) -> &'f str {
        self.name
    }

    /// The layout that the records were saved with.
    pub fn layout(&self) -> &Layout {
        self.storage.header().layout()
    }

    /// The length of each dimension; empty for a single value.
    pub fn shape(&self) -> &[usize] {
        self.storage.header().shape()
    }

    /// The number of records.
    pub fn count(&self) -> usize {
        self.storage.header().count()
    }

    /// The order of the records in the file.
    pub fn order(&self) -> ArrayOrder {
        self.storage.header().order()
    }

    /// Whether the file has one member for each leaf field, and not one for the records.
    pub fn is_columnar(&self) -> bool {
        matches!(self.storage, Storage::Columns { .. })
    }

    /// Whether there are checksums to verify. A `.npy` file has none.
    pub fn has_checksums(&self) -> bool {
        self.storage.members().iter().all(|member| member.block_count() > 0)
    }

    /// The number of bytes after the last record that belong to no array. Reads skip them, as NumPy
    /// does.
    pub fn trailing_len(&self) -> u64 {
        self.storage.members().iter().map(Member::trailer_len).sum()
    }

    /// The bytes that [`trailing_len`](Self::trailing_len) counts.
    ///
    /// # Errors
    ///
    /// If compressed data before them cannot be inflated.
    pub fn trailing_bytes(&self) -> Result<impl Read> {
        let mut members = self.storage.members().iter().filter(|member| member.trailer_len() > 0);
        self.with_context(|| {
            members.try_fold(Box::new(io::empty()) as Box<dyn Read>, |before, member| {
                let trailer = member.extent.stream(member.extent.len - member.trailer_len())?;
                Ok(Box::new(before.chain(trailer)) as _)
            })
        })
    }

    /// Verifies the checksums of the whole array.
    ///
    /// # Errors
    ///
    /// If the data cannot be read or is corrupt.
    pub fn verify(&self) -> Result<()> {
        self.with_context(|| self.storage.members().iter().try_for_each(Member::verify))
    }

    /// The share of [`verify`](Self::verify) for process `index` of `part_count`.
    #[doc(hidden)]
    pub fn verify_part(&self, index: usize, part_count: usize) -> Result<()> {
        let mut members = self.storage.members().iter();
        self.with_context(|| members.try_for_each(|member| member.verify_part(index, part_count)))
    }

    /// The records as bytes in row-major order, with zero padding. No Rust type is needed.
    ///
    /// # Errors
    ///
    /// If the array is in Fortran order, and cannot be read or is corrupt.
    pub fn images(&self) -> Result<Images<'_>> {
        self.image_range(..)
    }

    /// [`images`](Self::images) of the records in `range`.
    ///
    /// # Errors
    ///
    /// If `range` is out of bounds, or its first block cannot be read or is corrupt.
    pub fn image_range(&self, range: impl RangeBounds<usize>) -> Result<Images<'_>> {
        self.with_context(|| {
            self.open_images(resolve_range(range, self.count())?, ArrayOrder::C, true)
        })
    }

    /// The records as bytes, with the padding that the file has. The array's own
    /// [`order`](Self::order) is the fastest.
    ///
    /// # Errors
    ///
    /// If `order` is neither [`ArrayOrder::C`] nor the array's own, or as for
    /// [`images`](Self::images).
    pub fn stored_images(&self, order: ArrayOrder) -> Result<Images<'_>> {
        self.with_context(|| {
            ensure!(
                order == ArrayOrder::C || order == self.order(),
                Request,
                "a row-major array cannot be read in column-major order"
            );
            self.open_images(0..self.count(), order, false)
        })
    }

    fn open_images(
        &self,
        remaining: Range<usize>,
        order: ArrayOrder,
        zeroes_padding: bool,
    ) -> Result<Images<'_>> {
        let size = self.layout().size() as u64;
        let bytes = remaining.start as u64 * size..remaining.end as u64 * size;
        let source = Source::new(&self.storage, bytes, order, self.verifies)?;
        Ok(Images { array: self, source, remaining, bytes: Vec::new(), zeroes_padding })
    }

    /// Runs `action`, and names this array and its file in the error.
    pub(super) fn with_context<R>(&self, action: impl FnOnce() -> Result<R>) -> Result<R> {
        action().map_err(|error| error.in_file(self.path).in_array(self.name))
    }
}

/// The records of an [`Array`] as bytes, a chunk at a time. Each is verified before it is returned.
pub struct Images<'a> {
    array: &'a Array<'a>,
    source: Source<'a>,
    remaining: Range<usize>,
    bytes: Vec<u8>,
    zeroes_padding: bool,
}

/// Consecutive records from [`Images`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageChunk<'a> {
    /// The index of the first record.
    pub first: usize,
    /// The number of records.
    pub count: usize,
    /// Their images.
    pub bytes: &'a [u8],
}

impl Images<'_> {
    /// The next records, as many as are fastest to read: at most 16 MiB, or one. `None` at the end,
    /// and after an error.
    ///
    /// # Errors
    ///
    /// If the data cannot be read or is corrupt.
    pub fn next_chunk(&mut self) -> Result<Option<ImageChunk<'_>>> {
        self.next_records(self.source.get_verified_step(self.array.layout().size()))
    }

    /// The next `count` records, or all that are left, for reading two arrays side by side.
    ///
    /// # Errors
    ///
    /// If the data cannot be read or is corrupt, or `count` records cannot be allocated.
    pub fn next_records(&mut self, count: usize) -> Result<Option<ImageChunk<'_>>> {
        let Range { start: first, end } = self.remaining;
        if first == end {
            return Ok(None);
        }
        let count = count.min(end - first);
        self.remaining.start = end;
        self.array.with_context(|| self.load_records(count))?;
        self.remaining.start = first + count;
        Ok(Some(ImageChunk { first, count, bytes: &self.bytes }))
    }

    fn load_records(&mut self, count: usize) -> Result<()> {
        let layout = self.array.layout();
        resize(&mut self.bytes, count * layout.size())?;
        self.source.read(&mut self.bytes)?;
        self.source.finish_blocks()?;
        if self.zeroes_padding {
            crate::inspect::scrub(layout, &mut self.bytes)?;
        }
        self.array.progress.report(self.bytes.len());
        Ok(())
    }
}

impl fmt::Debug for Images<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Images").field("remaining", &self.remaining).finish_non_exhaustive()
    }
}

pub(super) fn resolve_range(range: impl RangeBounds<usize>, count: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => count,
    };
    ensure!(
        start <= end && end <= count,
        Request,
        "range {start}..{end} is out of bounds for an array of {count} records"
    );
    Ok(start..end)
}
