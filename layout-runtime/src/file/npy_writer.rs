//! Writes a `.npy` file from any number of slices.

use std::vec::Vec;

use super::error::Result;
use super::header::Header;
use super::output::Output;
use super::replace::Durability;
use super::staging::{GRANULE, Staging};
use crate::__blocks::for_each_block;
use crate::AsDatatype;

/// Writes a header, and then records in row-major order.
pub(super) struct NpyWriter {
    output: Output,
    staging: Staging,
}

impl NpyWriter {
    /// Starts a file of `record_count` records. No output is created if `shape` is invalid.
    pub(super) fn new<T: AsDatatype>(
        shape: &[usize],
        record_count: usize,
        create_output: impl FnOnce() -> Result<Output>,
    ) -> Result<Self> {
        let header = Header::of::<T::Repr>(shape)?;
        header.check_count(record_count)?;
        let header_bytes = header.to_bytes()?;
        let data_offset = header_bytes.len() as u64;
        let mut output = create_output()?;
        output.preallocate(0..data_offset + header.data_len())?;
        output.write_at(0, &header_bytes)?;
        Ok(Self { output, staging: Staging::new(data_offset, GRANULE) })
    }

    pub(super) fn append<T: AsDatatype>(&mut self, records: &[T]) -> Result<()> {
        let mut sink = |offset, bytes: &[u8]| self.output.write_at(offset, bytes);
        for_each_block(records, |_, reprs| self.staging.append_records(reprs, &mut sink))
    }

    pub(super) fn commit(mut self, durability: Durability) -> Result<Vec<u8>> {
        self.staging.flush(&mut |offset, bytes| self.output.write_at(offset, bytes))?;
        self.output.commit(durability)
    }
}
