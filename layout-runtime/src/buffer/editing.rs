//! The editing methods of `Vec`, in safe code.

use core::ops::{Bound, Range, RangeBounds};
use core::slice;

use super::storage::Buffer;
use crate::Datatype;
use crate::exec::inline::compare_records;

impl<T: Datatype> Buffer<T> {
    /// An empty buffer with capacity for `capacity` records.
    pub fn with_capacity(capacity: usize) -> Self {
        let mut buffer = Self::new();
        buffer.reserve_exact(capacity);
        buffer
    }

    /// Passes all the records to `change`, and zeroes their padding afterwards,
    /// even if `change` panics.
    ///
    /// ```
    /// let mut pairs = layout_runtime::Buffer::from([(2_u8, 20_u32), (1, 10)]);
    /// pairs.update(|pairs| pairs.sort());
    /// assert_eq!(pairs, [(1, 10), (2, 20)]);
    /// ```
    #[inline]
    pub fn update<R>(&mut self, change: impl FnOnce(&mut [T]) -> R) -> R {
        self.update_with_guard(0..self.len(), change)
    }

    /// Like [`update`](Self::update) for the records in `range`, at a cost that follows its length.
    ///
    /// # Panics
    ///
    /// If `range` is out of bounds.
    pub fn update_range<R>(
        &mut self,
        range: impl RangeBounds<usize>,
        change: impl FnOnce(&mut [T]) -> R,
    ) -> R {
        self.update_with_guard(self.resolve_range(range), change)
    }

    /// Like [`update`](Self::update) for one record.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline]
    pub fn update_at<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        self.require_index(index);
        self.update_with_guard(index..index + 1, |record| change(&mut record[0]))
    }

    /// Replaces one record.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    #[inline]
    pub fn set(&mut self, index: usize, record: T) {
        self.update_at(index, |slot| *slot = record);
    }

    /// Removes the last record.
    pub fn pop(&mut self) -> Option<T> {
        self.len().checked_sub(1).map(|last| self.swap_remove(last))
    }

    /// Inserts a record, moving the later ones up.
    ///
    /// # Panics
    ///
    /// If `index` is past the end.
    pub fn insert(&mut self, index: usize, record: T) {
        let len = self.len();
        assert!(index <= len, "cannot insert at {index} in a buffer of {len} records");
        self.extend_from_slice(slice::from_ref(&record));
        self.copy_within(index..len, index + 1);
        self.set(index, record);
    }

    /// Removes a record, moving the later ones down.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    pub fn remove(&mut self, index: usize) -> T {
        let record = self.read(index);
        self.remove_range(index..index + 1);
        record
    }

    /// Removes a record, and moves the last record to its index.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds.
    pub fn swap_remove(&mut self, index: usize) -> T {
        let (record, last) = (self.read(index), self.len() - 1);
        self.copy_within(last..last + 1, index);
        self.truncate(last);
        record
    }

    /// Removes the records in `range`, and returns them.
    ///
    /// # Panics
    ///
    /// If `range` is out of bounds.
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> alloc::vec::IntoIter<T> {
        let range = self.resolve_range(range);
        let removed = Self::from(&self[range.clone()]);
        self.remove_range(range);
        removed.into_iter()
    }

    /// Removes the records from `at` on, and returns them.
    ///
    /// # Panics
    ///
    /// If `at` is past the end.
    #[must_use = "use `truncate` if the tail is not needed"]
    pub fn split_off(&mut self, at: usize) -> Self {
        let tail = Self::from(&self[at..]);
        self.truncate(at);
        tail
    }

    /// Moves all the records of `other` to the end.
    pub fn append(&mut self, other: &mut Self) {
        self.extend_from_slice(other);
        other.clear();
    }

    /// Removes all the records, and keeps the allocation.
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    /// Swaps two records.
    ///
    /// # Panics
    ///
    /// If either index is out of bounds.
    pub fn swap(&mut self, a: usize, b: usize) {
        self.require_index(b);
        let record = self.read(a);
        self.copy_within(b..b + 1, a);
        self.set(b, record);
    }

    /// Keeps, in order, the records for which `keep` is `true`.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.retain_with_prefix(|_, record| keep(record));
    }

    /// Keeps one of each run of records with the same bits.
    pub fn dedup(&mut self) {
        self.retain_with_prefix(|kept, record| {
            !compare_records(&kept[kept.len().saturating_sub(1)..], slice::from_ref(record))
        });
    }

    /// Truncates to `len` records, or appends what `make` returns until there are that many.
    pub fn resize_with(&mut self, len: usize, make: impl FnMut() -> T) {
        self.truncate(len);
        self.extend(core::iter::repeat_with(make).take(len - self.len()));
    }

    /// Truncates to `len` records, or appends clones of `record` until there are that many.
    pub fn resize(&mut self, len: usize, record: T)
    where
        T: Clone,
    {
        self.resize_with(len, || record.clone());
    }

    /// Keeps each record for which `keep(kept so far, record)` is `true`.
    fn retain_with_prefix(&mut self, mut keep: impl FnMut(&[T], &T) -> bool) {
        /// Closes the gap even if `keep` panics, so that no record is left twice.
        struct CloseGapOnDrop<'a, T: Datatype>(&'a mut Buffer<T>, Range<usize>);

        impl<T: Datatype> Drop for CloseGapOnDrop<'_, T> {
            fn drop(&mut self) {
                self.0.remove_range(self.1.clone());
            }
        }

        let CloseGapOnDrop(buffer, gap) = &mut CloseGapOnDrop(self, 0..0);
        while gap.end < buffer.len() {
            if keep(&buffer[..gap.start], &buffer[gap.end]) {
                buffer.copy_within(gap.end..gap.end + 1, gap.start);
                gap.start += 1;
            }
            gap.end += 1;
        }
    }

    /// Removes the records in `gap`.
    fn remove_range(&mut self, gap: Range<usize>) {
        self.copy_within(gap.end..self.len(), gap.start);
        self.truncate(self.len() - gap.len());
    }

    #[inline]
    fn require_index(&self, index: usize) {
        let len = self.len();
        assert!(index < len, "index {index} is out of bounds in a buffer of {len} records");
    }

    fn resolve_range(&self, range: impl RangeBounds<usize>) -> Range<usize> {
        let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
        let len = self[(start, end)].len();
        let start = match start {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before + 1,
            Bound::Unbounded => 0,
        };
        start..start + len
    }
}
