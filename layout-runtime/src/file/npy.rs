//! NumPy's file of one array.
//!
//! [`save`] and [`load`] do the usual job in one call. [`Reader`] gives the shape, ranges, chunks
//! and untyped records.
//!
//! ```
//! use layout_runtime::file::npy;
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("grid.npy");
//! npy::save_shaped(&path, &[1.0_f32, 2.0, 3.0, 4.0], &[2, 2])?;
//! assert_eq!(*npy::load::<[f64; 2]>(&path)?, [[1.0, 2.0], [3.0, 4.0]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::Path;
use std::vec::Vec;

use super::error::{Result, ensure};
pub use super::header::Header;
#[doc(hidden)]
pub use super::header::{format_descr, parse_descr};
#[cfg(feature = "ndarray")]
pub use super::ndarray::save_ndarray;
use super::npy_writer::NpyWriter;
use super::output::Output;
use super::reader::{Format, Reader};
use super::replace::Durability;
use crate::{AsDatatype, Buffer, Datatype};

/// Saves `records` as a one-dimensional array with zero padding, atomically and durably.
///
/// # Errors
///
/// If the file cannot be written, or the header would exceed a limit. The path then holds the old
/// file; see [`Replacement::commit`](super::Replacement::commit).
pub fn save<T: AsDatatype>(path: impl AsRef<Path>, records: &[T]) -> Result<()> {
    save_shaped(path, records, &[records.len()])
}

/// [`save`] for a row-major array of the given shape.
///
/// # Errors
///
/// If `shape` does not have as many records as `records`, or as for [`save`].
pub fn save_shaped<T: AsDatatype>(
    path: impl AsRef<Path>,
    records: &[T],
    shape: &[usize],
) -> Result<()> {
    save_with(path, records, shape, Durability::Synced)
}

/// [`save_shaped`] with a choice of whether to wait for the disk.
///
/// # Errors
///
/// As for [`save_shaped`].
pub fn save_with<T: AsDatatype>(
    path: impl AsRef<Path>,
    records: &[T],
    shape: &[usize],
    durability: Durability,
) -> Result<()> {
    let path = path.as_ref();
    let save = || {
        let mut writer = NpyWriter::new::<T>(shape, records.len(), || Output::create(path))?;
        writer.append(records)?;
        writer.commit(durability).map(drop)
    };
    save().map_err(|error| error.in_file(path))
}

/// The bytes that [`save_shaped`] would write. [`Reader::from_bytes`] reads them.
///
/// # Errors
///
/// If `shape` does not have as many records as `records`, or the memory cannot be allocated.
pub fn to_bytes<T: AsDatatype>(records: &[T], shape: &[usize]) -> Result<Vec<u8>> {
    let mut writer = NpyWriter::new::<T>(shape, records.len(), || Ok(Output::in_memory()))?;
    writer.append(records)?;
    writer.commit(Durability::Unsynced)
}

/// Reads every record in row-major order, matching fields by name.
///
/// # Errors
///
/// If the file cannot be opened, is an archive or holds several arrays, or as for
/// [`Array::read`](super::Array::read).
pub fn load<T: Datatype>(path: impl AsRef<Path>) -> Result<Buffer<T>> {
    let file = Reader::open(path)?;
    check_single_array(&file)?;
    file.read("")
}

/// [`load`] into a `Vec`. This takes any [`AsDatatype`].
///
/// # Errors
///
/// As for [`load`], or if `from_repr` rejects a record.
pub fn load_vec<T: AsDatatype>(path: impl AsRef<Path>) -> Result<Vec<T>> {
    let file = Reader::open(path)?;
    check_single_array(&file)?;
    file.read_vec("")
}

/// Checks that `file` is a `.npy` file with exactly one array.
#[doc(hidden)]
pub fn check_single_array(file: &Reader) -> Result<()> {
    let check = || {
        let is_npy = file.format() == Format::Npy;
        ensure!(is_npy, Unsupported, "this is an archive; open it with `Reader`");
        let count = file.names().len();
        ensure!(
            count == 1,
            Unsupported,
            "{count} arrays were saved to it one after another; open it with `Reader`"
        );
        Ok(())
    };
    check().map_err(|error| error.in_file(file.path()))
}
