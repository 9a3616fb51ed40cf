//! The error type of this crate.

use std::fmt;
use std::ops::Range;

use layout_runtime::{PlanError, TypeError};

/// The result of a call on a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call on a device failed.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant documents its fields")]
pub enum Error {
    /// There is no driver, or no usable device.
    #[error("cannot open a device: {reason}")]
    NoDevice { reason: String },
    /// The driver failed in `operation`.
    #[error("{operation} failed: {source}")]
    Driver { operation: &'static str, source: Box<dyn std::error::Error + Send + Sync> },
    /// The device cannot allocate `size` bytes. A size that overflows is reported as `usize::MAX`.
    #[error("cannot allocate {size} bytes of device memory")]
    OutOfMemory { size: usize },
    /// The host cannot allocate a download.
    #[error(transparent)]
    OutOfHostMemory(#[from] layout_runtime::OutOfMemory),
    /// The device's compiler rejected a kernel, and wrote `log`.
    #[error("kernel compilation failed:\n{log}")]
    Compile { log: String },
    /// A buffer belongs to another device, context or command queue.
    #[error("the buffer belongs to another device, context or command queue")]
    WrongDevice,
    /// The flags of an OpenCL buffer include `flag`, which forbids what the call does.
    #[error("the buffer was created with {flag}")]
    AccessDenied { flag: &'static str },
    /// The write could leave an invalid record in a cudarc slice, whose safe methods would copy it
    /// to the host unchecked.
    #[error(
        "this write could leave invalid records in a cudarc slice; use a `DeviceBuffer` or a slice of bytes"
    )]
    UncheckedWrite,
    /// An output shares memory with an input or with another output.
    #[error("an output buffer overlaps another buffer of the same call")]
    Overlap,
    /// The `argument` has `found` bytes, and the call needs `expected`.
    #[error("`{argument}` has {found} bytes; expected {expected}")]
    Length { argument: &'static str, expected: usize, found: usize },
    /// The `range` is not within a buffer of `len` records.
    #[error("range {range:?} is out of bounds for a buffer of {len} records")]
    OutOfBounds { range: Range<usize>, len: usize },
    /// The record has `expected` columns, and `found` buffers were given.
    #[error("{found} column buffers were given; expected {expected}")]
    ColumnCount { expected: usize, found: usize },
    /// The buffer for the column at `index` has `found` bytes, and the call needs `expected`.
    #[error("column {index} has {found} bytes; expected {expected}")]
    ColumnLength { index: usize, expected: usize, found: usize },
    /// The layout or the queue needs a `feature` that this crate does not implement.
    #[error("{feature} is not supported on devices")]
    Unsupported { feature: String },
    /// A value is invalid, or a validator rejected it. This is the error that the host reports.
    #[error(transparent)]
    Record(#[from] layout_runtime::Error),
    /// A type cannot be committed.
    #[error(transparent)]
    Type(#[from] TypeError),
    /// The items are out of bounds, overlap, or touch padding.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// A file cannot be read or written.
    #[cfg(feature = "checkpoint")]
    #[error(transparent)]
    File(#[from] layout_runtime::file::Error),
    /// The kernel found `record` invalid or different and the host did not, so another stream or
    /// queue wrote the buffer in between.
    #[error("record {record} was modified by another stream or queue during the call")]
    ConcurrentWrite { record: usize },
}

impl Error {
    /// Checks that `argument`, of `found` bytes, has exactly `expected` bytes.
    pub(crate) fn check_length(
        argument: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::Length { argument, expected, found }) }
    }

    /// Checks that `argument`, of `found` bytes, has at least `expected` bytes.
    pub(crate) fn check_capacity(
        argument: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<()> {
        Self::check_length(argument, expected, found.min(expected))
    }
}

/// Prints the message, which is what `unwrap` and `main` should show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Converts a driver's error to [`Error::Driver`].
#[cfg(any(feature = "cudarc", feature = "opencl"))]
pub(crate) trait DriverResult<T> {
    fn during(self, operation: &'static str) -> Result<T>;
}

#[cfg(any(feature = "cudarc", feature = "opencl"))]
impl<T, E: std::error::Error + Send + Sync + 'static> DriverResult<T> for Result<T, E> {
    fn during(self, operation: &'static str) -> Result<T> {
        self.map_err(|source| Error::Driver { operation, source: Box::new(source) })
    }
}
