//! Slices of derived records as HDF5 compound datasets.
//!
//! A dataset has the struct's real offsets and zero padding. It is read back by name, through
//! [`layout_runtime::convert`] and the checks of the type, whichever program wrote it.
//!
//! ```
//! use layout_hdf5::{AtomicFile, hdf5::File};
//! use layout_runtime::Datatype;
//!
//! #[derive(Datatype, Debug, PartialEq)]
//! struct Hit { alive: bool, energy: f64 }
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("run.h5");
//! let hits = [Hit { alive: true, energy: 0.5 }];
//! let file = AtomicFile::create(&path)?;
//! layout_hdf5::write(&file, "hits", &hits)?;
//! file.commit()?;
//!
//! let file = File::open(&path)?;
//! assert_eq!(*layout_hdf5::read::<Hit>(&file, "hits")?, hits);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | replace a file atomically | [`AtomicFile`] |
//! | write or read a whole dataset | [`write()`], [`read()`], [`read_vec`] |
//! | use chunks, filters, selections or single fields, or append | [`Records`] |

#![deny(unsafe_code)]

mod atomic;
mod cache;
mod codec;
mod element;
mod error;
#[allow(unsafe_code)]
mod ffi;
mod from_hdf5;
mod manifest;
mod projection;
mod read;
mod records;
mod region;
mod storage;
mod to_hdf5;
mod write;

pub use atomic::AtomicFile;
pub use error::{Cause, Error, Result};
/// The version of `hdf5-metno` whose types this crate takes.
pub use hdf5;
use layout_runtime::{AsDatatype, Buffer, Datatype};
pub use manifest::MANIFEST_ATTRIBUTES;
pub use records::Records;
pub use region::Select;

/// Writes `records` as a new one-dimensional dataset. For a shape, chunks or compression, see
/// [`Records::create`].
///
/// ```
/// # let directory = tempfile::tempdir()?;
/// let file = layout_hdf5::AtomicFile::create(directory.path().join("run.h5"))?;
/// let dataset = layout_hdf5::write(&file, "detector/counts", &[3_u32, 5, 8])?;
/// assert_eq!(dataset.dataset().shape(), [3]);
/// file.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the name is in use, `T` has no HDF5 type, or HDF5 fails. No dataset is left behind then.
pub fn write<T: AsDatatype>(group: &hdf5::Group, name: &str, records: &[T]) -> Result<Records> {
    let dataset = if group.link_exists(name) {
        Err(Cause::Request("the name is in use".into()).into())
    } else {
        let (builder, shape) = (group.new_dataset_builder(), records.len().into());
        Records::create_with(T::Repr::LAYOUT, builder, name, shape, |dataset| {
            dataset.overwrite(.., "", records)
        })
    };
    dataset.map_err(|error| error.with_context(group, name))
}

/// Reads a whole dataset, in row-major order. For a part of one, see [`Records`].
///
/// ```
/// # let directory = tempfile::tempdir()?;
/// # let file = layout_hdf5::hdf5::File::create(directory.path().join("run.h5"))?;
/// layout_hdf5::write(&file, "counts", &[3_u32, 500])?;
/// assert_eq!(*layout_hdf5::read::<u64>(&file, "counts")?, [3, 500]);
/// assert!(layout_hdf5::read::<u8>(&file, "counts").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`Records::open`] and [`Records::read`].
pub fn read<T: Datatype>(group: &hdf5::Group, name: &str) -> Result<Buffer<T>> {
    Records::open(group, name)?.read()
}

/// [`read()`] for any [`AsDatatype`].
///
/// # Errors
///
/// As for [`Records::open`] and [`Records::read_vec`].
pub fn read_vec<T: AsDatatype>(group: &hdf5::Group, name: &str) -> Result<Vec<T>> {
    Records::open(group, name)?.read_vec()
}

/// The HDF5 type that `T` is stored as.
///
/// # Errors
///
/// If `T` holds no data, or exceeds the limits of HDF5.
pub fn datatype<T: AsDatatype>() -> Result<hdf5::Datatype> {
    let element = element::Element::from_layout(T::Repr::LAYOUT)?;
    Ok(ffi::copy_type(element.memory_type.datatype())?)
}

#[cfg(doctest)]
#[doc = include_str!("manual.md")]
struct Manual;
