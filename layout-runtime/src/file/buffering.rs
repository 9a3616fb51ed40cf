//! The sizes of I/O buffers, and scratch space whose exhaustion is an error.

use std::fs::File;
use std::vec::Vec;
use std::{env, format, io};

use super::error::{Error, Result};

/// The bytes moved at a time: enough to amortise a system call, and few enough to stay in the L2
/// cache between the copy and the checksum.
pub(super) const STEP: usize = 512 << 10;

/// The most bytes moved between two calls of a progress callback.
pub(super) const PROGRESS_STEP: usize = 32 << 20;

/// The number of records of `record_size` bytes that fit `byte_count`, and at least one. A power of
/// two keeps consecutive batches aligned, which makes the kernel's copies a quarter faster.
pub(super) fn count_records_in(byte_count: usize, record_size: usize) -> usize {
    byte_count.checked_div(record_size).map_or(usize::MAX, |count| 1 << count.max(1).ilog2())
}

/// Resizes a buffer to a length that a file determines, which must not abort the process.
pub(super) fn resize(bytes: &mut Vec<u8>, len: usize) -> Result<()> {
    let reserved = bytes.try_reserve_exact(len.saturating_sub(bytes.len()));
    reserved.map_err(|_| Error::out_of_memory(format_args!("cannot allocate {len} bytes")))?;
    bytes.resize(len, 0);
    Ok(())
}

/// Creates a file without a name, which only this process can read.
pub(super) fn create_temporary_file() -> Result<File> {
    tempfile::tempfile().map_err(in_temporary_directory)
}

/// Keeps a full temporary directory from being mistaken for a fault of the file that is read.
pub(super) fn in_temporary_directory(error: io::Error) -> Error {
    let directory = env::temp_dir();
    let reason = format!("cannot write a temporary copy in {}: {error}", directory.display());
    io::Error::new(error.kind(), reason).into()
}
