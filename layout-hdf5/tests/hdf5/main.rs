//! Datasets on the real HDF5 library. The ignored tests need h5py, PyTables, h5dump, h5cc or the
//! reference data. `.ci/hdf5` runs them one at a time, since a child process inherits the locks on
//! other tests' files.

mod errors;
mod field_kinds;
mod foreign;
mod limits;
mod old_files;
mod partial_writes;
mod peers;
mod round_trip;
mod selections;
mod support;
