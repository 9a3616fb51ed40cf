//! One `.npy` file, written or read by all ranks.
//!
//! A saved file is byte for byte what [`layout_runtime::file::npy`] writes, and replaces the old
//! one atomically. Any number of ranks can read it, and fields are matched by name. For `subset`
//! and `allow_guesses`, open the file with [`Reader`]: the name of its array is empty.
//!
//! ```
//! use layout_mpi::npy;
//!
//! # let universe = layout_mpi::mpi::initialize().unwrap();
//! # let comm = layout_mpi::Comm::new(&universe.world())?;
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("ranks.npy");
//! npy::save(&comm, &path, &[comm.rank() as u32])?;
//! assert_eq!(*npy::load::<u64>(&comm, &path)?, [comm.rank() as u64]);
//! # Ok::<(), layout_mpi::Error>(())
//! ```
//!
//! # Errors
//!
//! Every function but [`share`] is collective, and an error on one rank is an error on all. Beside
//! the errors of the serial functions, the ranks may disagree about the path, the type or the shape.

use std::os::unix::fs::FileExt;
use std::path::Path;

use layout_runtime::file::npy::{Header, check_single_array};
use layout_runtime::file::{Durability, Replacement};
use layout_runtime::{AsDatatype, Buffer, Datatype};

use crate::agreement::CallSignature;
use crate::comm::Comm;
use crate::error::Result;
use crate::payload::{Source, as_images};
use crate::reader::{Array, Reader};
pub use crate::storage::{Block, share};
use crate::storage::{
    BlockView, Coverage, agree_on_path, check_tiling, close_on_all_ranks, locate_in_list,
    open_temporary_on_all_ranks, write_selection,
};

/// Saves the `records` of all ranks, in the order of the ranks, as one list.
pub fn save<T: AsDatatype>(comm: &Comm, path: impl AsRef<Path>, records: &[T]) -> Result<()> {
    let (shape, block) = locate_in_list(comm, records.len())?;
    save_grid(comm, path, &shape, &block, records)
}

/// Saves a row-major array of `shape`, of which this rank has `block`, as row-major `records`.
/// The blocks of all ranks must hold each record once.
pub fn save_grid<T: AsDatatype>(
    comm: &Comm,
    path: impl AsRef<Path>,
    shape: &[usize],
    block: &Block,
    records: &[T],
) -> Result<()> {
    let (path, images) = (path.as_ref(), as_images(records));
    let save = || {
        let signature = CallSignature::new("npy::save_grid").with("the shape", shape);
        let signature = signature.with_type(images.format().fingerprint);
        let view = comm.agree_on(signature, BlockView::for_source(shape, block, &images))?;
        check_tiling(comm, shape, block)?;
        agree_on_path(comm, "npy::save_grid", path)?;

        let created = (comm.rank() == 0).then(|| create_with_header::<T::Repr>(path, shape));
        let created = created.transpose();
        let header_len = created.iter().flatten().map(|(_, header_len)| *header_len).sum();
        let (created, header_len) = comm.agree_with_max(signature, created, header_len)?;
        let replacement = created.map(|(replacement, _)| replacement);
        let temporary_path = replacement.as_ref().map(Replacement::temporary_path);
        let file = open_temporary_on_all_ranks(comm, temporary_path)?;

        write_selection(
            comm,
            view.select_all(),
            &images,
            Coverage::Complete,
            |offset, bytes, _| Ok(file.write_all_at(bytes, header_len as u64 + offset)?),
        )?;
        close_on_all_ranks(comm, file, Durability::Synced)?;
        comm.agree(replacement.map_or(Ok(()), |new| new.commit(Durability::Synced)))
    };
    save().map_err(|error| error.in_file(path))
}

/// Allocates the new file and writes its header. Also returns the length of the header.
fn create_with_header<T: Datatype>(path: &Path, shape: &[usize]) -> Result<(Replacement, usize)> {
    let header = Header::new(T::LAYOUT, shape)?;
    let (header_bytes, replacement) = (header.to_bytes()?, Replacement::create_shared(path)?);
    replacement.preallocate(0..header_bytes.len() as u64 + header.data_len())?;
    replacement.write_at(0, &header_bytes)?;
    Ok((replacement, header_bytes.len()))
}

/// The shape of the stored array, in records of `T`; see [`Array::shape_of`].
pub fn shape<T: AsDatatype>(comm: &Comm, path: impl AsRef<Path>) -> Result<Vec<usize>> {
    with_array(comm, path.as_ref(), |array| array.shape_of::<T>().map(Vec::from))
}

/// Gives each rank its [`share`] of the records, counted in row-major order.
pub fn load<T: Datatype>(comm: &Comm, path: impl AsRef<Path>) -> Result<Buffer<T>> {
    with_array(comm, path.as_ref(), |array| array.read_partition())
}

/// [`load`] for any [`AsDatatype`].
pub fn load_vec<T: AsDatatype>(comm: &Comm, path: impl AsRef<Path>) -> Result<Vec<T>> {
    with_array(comm, path.as_ref(), |array| array.read_partition_vec())
}

/// Gives each rank the `block` that it asks for, in row-major order. Blocks may overlap, as they
/// do with halos.
pub fn load_block<T: Datatype>(
    comm: &Comm,
    path: impl AsRef<Path>,
    block: &Block,
) -> Result<Buffer<T>> {
    with_array(comm, path.as_ref(), |array| array.read_block(block))
}

fn with_array<R>(comm: &Comm, path: &Path, read: impl FnOnce(Array<'_>) -> Result<R>) -> Result<R> {
    let reader = Reader::open(comm, path)?;
    comm.agree(check_single_array(reader.local()))?;
    read(reader.array("")?)
}
