//! The files that commands read: NumPy's formats, raw records and HDF5, behind one interface.

mod array;
mod file;
#[cfg(feature = "hdf5")]
mod hdf5;
mod raw;

pub(crate) use array::Array;
pub(crate) use file::{Input, InputOptions};
