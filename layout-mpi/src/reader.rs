//! Reads a checkpoint or a `.npy` file on all ranks, each through the serial reader.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::path::Path;

use layout_runtime::file::{self, RecordReader};
use layout_runtime::{ArrayOrder, AsDatatype, Buffer, Datatype};
use serde::de::DeserializeOwned;

use crate::agreement::{CallSignature, stable_hash};
use crate::comm::Comm;
use crate::error::{Error, Result};
use crate::payload::{Destination, Format, Sink, Source, catch_panic};
use crate::storage::{
    AccessCost, Block, BlockView, agree_on_path, is_independent, open_on_all_ranks,
    read_redistributed, read_selection, share,
};

/// A checkpoint, `.npz` archive or `.npy` file that all ranks of a [`Comm`] have open.
///
/// The number of ranks that wrote it does not matter. Fields are matched by name, and every read
/// verifies the checksums of the blocks that it touches. [`Checkpoint`](crate::Checkpoint) has an
/// example.
///
/// # Errors
///
/// Every method that returns a `Result` is collective, and an error on one rank is an error on all.
/// Beside the errors of the [serial reader](file::Reader), the ranks may disagree about the path,
/// the name or the type.
#[derive(Debug)]
pub struct Reader<'c> {
    comm: &'c Comm,
    local: file::Reader,
    /// The same on every rank, however it spelt the path.
    path_hash: u64,
}

impl<'c> Reader<'c> {
    /// Opens a file. All ranks get the same one, even while a save replaces it.
    pub fn open(comm: &'c Comm, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let absolute_path = agree_on_path(comm, "Reader::open", path)?;
            let descriptor = open_on_all_ranks(comm, &absolute_path, false)?;
            let local = comm.agree(file::Reader::from_file(descriptor, path))?;
            Ok(Self { comm, local, path_hash: stable_hash(absolute_path) })
        };
        open().map_err(|error: Error| error.in_file(path))
    }

    /// Permits guesses in every array; see [`Array::allow_guesses`].
    #[must_use]
    pub fn allow_guesses(self) -> Self {
        Self { local: self.local.allow_guesses(), ..self }
    }

    /// Calls `callback` with each further number of bytes that this rank has read.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { local: self.local.on_progress(callback), ..self }
    }

    /// This rank's own reader of the file, none of whose calls is collective.
    pub fn local(&self) -> &file::Reader {
        &self.local
    }

    /// The names of the arrays, in the order in which they were saved.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.local.names()
    }

    /// The attributes of a checkpoint.
    pub fn attributes(&self) -> &BTreeMap<String, String> {
        self.local.attributes()
    }

    /// Reads the header of the array with this name.
    pub fn array(&self, name: &str) -> Result<Array<'_>> {
        let context = CallContext {
            comm: self.comm,
            path: self.local.path(),
            array_hash: stable_hash((self.path_hash, name)),
        };
        let local = context.agree::<u8, _>("array", || Ok(self.local.array(name)?))?;
        Ok(Array { context, local })
    }

    /// Gives each rank its share of an array; see [`Array::read_partition`].
    pub fn read_partition<T: Datatype>(&self, name: &str) -> Result<Buffer<T>> {
        self.array(name)?.read_partition()
    }

    /// [`read_partition`](Self::read_partition) for any [`AsDatatype`].
    pub fn read_partition_vec<T: AsDatatype>(&self, name: &str) -> Result<Vec<T>> {
        self.array(name)?.read_partition_vec()
    }

    /// Gives each rank a block of a grid; see [`Array::read_block`].
    pub fn read_block<T: Datatype>(&self, name: &str, block: &Block) -> Result<Buffer<T>> {
        self.array(name)?.read_block(block)
    }

    /// Reads a block of a grid into a slice or a region; see [`Array::read_block_into`].
    pub fn read_block_into(
        &self,
        name: &str,
        block: &Block,
        destination: &mut (impl Destination + ?Sized),
    ) -> Result<()> {
        self.array(name)?.read_block_into(block, destination)
    }

    /// Gives every rank a single value.
    pub fn value<T: AsDatatype>(&self, name: &str) -> Result<T> {
        self.array(name)?.value()
    }

    /// Gives every rank a value that was saved as JSON.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.array(name)?.context.agree::<u8, _>("json", || Ok(self.local.json(name)?))
    }
}

/// What the collective calls on one array have in common.
#[derive(Clone, Copy, Debug)]
struct CallContext<'r> {
    comm: &'r Comm,
    path: &'r Path,
    array_hash: u64,
}

impl CallContext<'_> {
    /// Collective: runs `action`, which involves no other rank, and agrees on its outcome.
    fn agree<T: Datatype, R>(
        self,
        call: &'static str,
        action: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let signature = CallSignature::new(call).with("the name of the array", self.array_hash);
        let signature = signature.with_type(Format::of_images::<T>().fingerprint);
        let outcome = self.comm.agree_on(signature, catch_panic(0, action));
        outcome.map_err(|error| error.in_file(self.path))
    }
}

/// An array in a [`Reader`]. Only its header has been read so far.
///
/// # Errors
///
/// As for [`Reader`].
#[derive(Debug)]
pub struct Array<'r> {
    context: CallContext<'r>,
    local: file::Array<'r>,
}

impl Array<'_> {
    /// Lets reads skip stored fields that the Rust type lacks.
    #[must_use]
    pub fn subset(self) -> Self {
        Self { local: self.local.subset(), ..self }
    }

    /// Lets reads interpret values whose meaning the file does not record, such as an integer that
    /// NumPy saved as an enum with implicit discriminants.
    #[must_use]
    pub fn allow_guesses(self) -> Self {
        Self { local: self.local.allow_guesses(), ..self }
    }

    /// The length of each dimension; empty for a single value.
    pub fn shape(&self) -> &[usize] {
        self.local.shape()
    }

    /// The shape in records of `T`. If `T` is itself an array, it takes up the last dimensions.
    pub fn shape_of<T: AsDatatype>(&self) -> Result<&[usize]> {
        self.context.agree::<T::Repr, _>("shape_of", || Ok(self.local.shape_of::<T>()?))
    }

    /// Gives every rank the only record.
    pub fn value<T: AsDatatype>(&self) -> Result<T> {
        self.context.agree::<T::Repr, _>("value", || Ok(self.local.value()?))
    }

    /// Gives each rank its [`share`] of the records, counted in row-major order.
    pub fn read_partition<T: Datatype>(&self) -> Result<Buffer<T>> {
        self.context.agree::<T, _>("read_partition", || {
            let mut reader = self.local.record_reader::<T>()?;
            Ok(reader.read(self.get_own_share(reader.count()))?)
        })
    }

    /// [`read_partition`](Self::read_partition) for any [`AsDatatype`].
    pub fn read_partition_vec<T: AsDatatype>(&self) -> Result<Vec<T>> {
        self.context.agree::<T::Repr, _>("read_partition", || {
            let mut reader = self.local.record_reader::<T>()?;
            Ok(reader.read_vec(self.get_own_share(reader.count()))?)
        })
    }

    /// Gives each rank the `block` that it asks for, in row-major order. Blocks may overlap, as they
    /// do with halos.
    pub fn read_block<T: Datatype>(&self, block: &Block) -> Result<Buffer<T>> {
        let (comm, format) = (self.context.comm, Format::of_images::<T>());
        let (mut reader, view) = self.context.agree::<T, _>("read_block", || {
            let reader = self.local.record_reader::<T>()?;
            BlockView::new(reader.shape(), block, format.unit).map(|view| (reader, view))
        })?;
        let (selection, cost) = (view.select_all(), self.get_access_cost());
        let allocate = || Ok(Buffer::try_with_zeroed_capacity(view.record_count)?);
        let mut records = self.context.agree::<T, _>("read_block", allocate)?;
        if is_independent(comm, selection, cost) {
            return self.context.agree::<T, _>("read_block", || {
                for (offset, len) in selection.segments() {
                    reader.append_to(get_record_range(offset, len, format), &mut records)?;
                }
                Ok(records)
            });
        }
        let load = |offset, len| read_records(&mut reader, offset, len, format).map(Images);
        let fill = |images: &mut [u8]| {
            read_redistributed(comm, selection, format, load, |start, chunk| {
                images[start..][..chunk.len()].copy_from_slice(chunk);
                Ok(())
            })
        };
        let outcome = catch_panic(0, || records.extend_with_image(view.record_count, fill));
        self.context.agree::<T, _>("read_block", || outcome.map(|()| records))
    }

    /// [`read_block`](Self::read_block) into a slice or a [region](crate::Region::of_mut) of exactly
    /// as many whole records. After an error it holds valid records, of which some may be new.
    pub fn read_block_into<D: Destination + ?Sized>(
        &self,
        block: &Block,
        destination: &mut D,
    ) -> Result<()> {
        let (mut sink, format) = (destination.sink(), Format::of::<D::Record>());
        let (mut reader, view) = self.context.agree::<D::Record, _>("read_block_into", || {
            sink.format().check_whole_records::<D::Record>()?;
            let reader = self.local.record_reader::<D::Record>()?;
            let view = BlockView::new(reader.shape(), block, format.unit)?;
            sink.begin_unordered(view.select_all().size()).map(|()| (reader, view))
        })?;
        let load = |offset, len| {
            Ok(read_records(&mut reader, offset, len, format)?.as_slice().stage(0, len))
        };
        let (selection, cost) = (view.select_all(), self.get_access_cost());
        let unpack = |start, chunk: &[u8]| sink.unpack(start, chunk);
        let outcome = read_selection(self.context.comm, selection, format, cost, load, unpack);
        outcome.and_then(|()| sink.end()).map_err(|error| error.in_file(self.context.path))
    }

    fn get_access_cost(&self) -> AccessCost {
        match (self.local.has_checksums(), self.local.order()) {
            (false, ArrayOrder::C) => AccessCost::PerCall,
            _ => AccessCost::PerBlock,
        }
    }

    fn get_own_share(&self, record_count: usize) -> Range<usize> {
        share(record_count, self.context.comm.size(), self.context.comm.rank())
    }
}

/// Records, as their bytes.
struct Images<T>(Buffer<T>);

impl<T> Deref for Images<T> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// The records that occupy `len` bytes at `offset`, if each is a unit of `format`.
fn get_record_range(offset: u64, len: usize, format: Format) -> Range<usize> {
    let first = (offset / format.unit as u64) as usize;
    first..first + len / format.unit
}

fn read_records<T: Datatype>(
    reader: &mut RecordReader<'_, T>,
    offset: u64,
    len: usize,
    format: Format,
) -> Result<Buffer<T>> {
    catch_panic(0, || Ok(reader.read(get_record_range(offset, len, format))?))
}
