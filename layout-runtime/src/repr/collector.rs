//! Builds a `Vec` of records from representations that a reader delivers in blocks.

use alloc::vec::Vec;
use core::fmt;

use super::blocks::{decode_record, is_plain};
use super::contract::AsDatatype;
use crate::{Buffer, Error, OutOfMemory};

/// The destination of a read of any [`AsDatatype`].
///
/// A plain `Datatype` is read straight into the memory of the result. For any other type, the extra
/// memory is that of the largest block that the reader appends.
pub struct Collector<T: AsDatatype> {
    /// All the records if `T` is plain, else the block that is being converted.
    reprs: Buffer<T::Repr>,
    /// Empty if `T` is plain.
    records: Vec<T>,
}

impl<T: AsDatatype> Collector<T> {
    /// An empty collector, which does not allocate.
    pub const fn new() -> Self {
        Self { reprs: Buffer::new(), records: Vec::new() }
    }

    /// An empty collector with capacity for `record_count` records.
    ///
    /// # Errors
    ///
    /// If the memory cannot be allocated.
    pub fn try_with_capacity(record_count: usize) -> Result<Self, OutOfMemory> {
        if is_plain::<T>() {
            let reprs = Buffer::try_with_zeroed_capacity(record_count)?;
            return Ok(Self { reprs, records: Vec::new() });
        }
        let mut records = Buffer::<T>::new();
        records.try_reserve_exact(record_count)?;
        Ok(Self { reprs: Buffer::new(), records: records.into_vec() })
    }

    /// Calls `append`, which appends one block to a buffer, and converts that block. The buffer may
    /// already hold earlier blocks.
    ///
    /// # Errors
    ///
    /// That of `append`, unchanged; or that of `from_repr`, which counts records from the first
    /// one collected.
    #[inline]
    pub fn append_block<R, E: From<Error>>(
        &mut self,
        append: impl FnOnce(&mut Buffer<T::Repr>) -> Result<R, E>,
    ) -> Result<R, E> {
        if const { is_plain::<T>() } {
            return append(&mut self.reprs);
        }
        self.reprs.clear();
        let output = append(&mut self.reprs)?;
        self.records.reserve(self.reprs.len());
        for repr in &self.reprs {
            // `to_repr` of a `Datatype` is a copy.
            self.records.push(decode_record(repr.to_repr(), self.records.len())?);
        }
        Ok(output)
    }

    /// The records, without a copy.
    pub fn into_vec(self) -> Vec<T> {
        match T::IDENTITY {
            Some(identity) => (identity.cast_vec)(self.reprs.into_vec()),
            None => self.records,
        }
    }
}

impl<T: AsDatatype> Default for Collector<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: AsDatatype> fmt::Debug for Collector<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Collector").finish_non_exhaustive()
    }
}
