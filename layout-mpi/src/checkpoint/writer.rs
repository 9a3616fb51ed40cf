//! The collective calls that add arrays to a checkpoint.

use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use layout_runtime::file::{self, Durability, SnapshotMemory, Stored, encode_json};
use layout_runtime::{AsDatatype, Buffer, Datatype};
use serde::Serialize;

use super::members::ArrayMembers;
use super::output::{Output, ProgressCallback};
use crate::agreement::{CallSignature, stable_hash};
use crate::comm::Comm;
use crate::error::{Error, Result, ensure};
use crate::payload::{Format, Payload, Source, as_images, catch_panic};
use crate::storage::{
    Block, BlockView, Coverage, agree_on_path, check_tiling, locate_in_list,
    open_temporary_on_all_ranks, write_selection,
};
use crate::sys::may_wait;

/// A checkpoint that all ranks of a [`Comm`] are writing: one checksummed `.npz`, byte for byte what
/// the [serial writer](file::Checkpoint) makes of the same data.
///
/// The path keeps its old content until [`commit`](Self::commit), and permanently if any call fails
/// or this is dropped. Every method that returns a `Result` is collective, and so is dropping it.
///
/// ```
/// use layout_mpi::{Checkpoint, Reader, npy::share};
///
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("state.npz");
/// let block = [0..4, share(6, comm.size(), comm.rank())];
/// let density = vec![0.5_f64; 4 * block[1].len()];
///
/// let mut checkpoint = Checkpoint::create(&comm, &path)?;
/// checkpoint.array("particles", &[(true, 1.5_f64); 3])?;
/// checkpoint.grid("density", &[4, 6], &block, &density)?;
/// checkpoint.value("step", &8_u64)?;
/// checkpoint.commit()?;
///
/// let reader = Reader::open(&comm, &path)?;
/// assert_eq!(reader.read_partition::<(bool, f64)>("particles")?.len(), 3);
/// assert_eq!(*reader.read_block::<f64>("density", &block)?, density);
/// assert_eq!(reader.value::<u64>("step")?, 8);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
///
/// # Errors
///
/// An error on one rank is an error on all. Beside those of the serial writer, the ranks may
/// disagree about the call, the path, a name, a type, a shape or a value.
#[derive(Debug)]
#[must_use = "nothing is saved without `commit`"]
pub struct Checkpoint<'c> {
    comm: &'c Comm,
    path: PathBuf,
    /// The same on every rank, however it spelt the path.
    path_hash: u64,
    /// `None` once it has ended.
    parts: Option<Parts>,
    has_failed: bool,
}

/// What a rank holds of a checkpoint that has not been committed.
#[derive(Debug)]
pub(super) struct Parts {
    /// On rank 0 alone.
    pub archive: Option<file::Checkpoint>,
    pub output: Output,
}

impl<'c> Checkpoint<'c> {
    /// Starts a checkpoint that will replace `path`.
    pub fn create(comm: &'c Comm, path: impl AsRef<Path>) -> Result<Self> {
        Self::create_with(comm, path.as_ref(), None)
    }

    /// With `memory`, the data is copied there, to be written later.
    pub(super) fn create_with(
        comm: &'c Comm,
        path: &Path,
        memory: Option<SnapshotMemory>,
    ) -> Result<Self> {
        let create = || {
            let path_hash = stable_hash(agree_on_path(comm, "Checkpoint::create", path)?);
            let archive = comm.run_at_root(|| {
                Ok(file::Checkpoint::from_replacement(file::Replacement::create_shared(path)?))
            })?;
            let temporary_path = archive.as_ref().and_then(file::Checkpoint::temporary_path);
            let output = Output::new(open_temporary_on_all_ranks(comm, temporary_path)?, memory);
            let parts = Some(Parts { archive, output });
            Ok(Self { comm, path: path.into(), path_hash, parts, has_failed: false })
        };
        create().map_err(|error: Error| error.in_file(path))
    }

    /// Calls `callback` with each further number of bytes of arrays that this rank has written.
    pub fn on_progress(self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.with_progress(Some(Arc::new(callback)))
    }

    pub(super) fn with_progress(mut self, progress: Option<ProgressCallback>) -> Self {
        self.parts.as_mut().expect("the checkpoint is open").output.progress = progress;
        self
    }

    /// Adds the `records` of all ranks, in the order of the ranks, as one list.
    pub fn array<T: AsDatatype>(&mut self, name: &str, records: &[T]) -> Result<()> {
        self.add_list(name, records, Stored::AsRecords)
    }

    /// [`array`](Self::array), stored as one column for each leaf field.
    pub fn columns<T: AsDatatype>(&mut self, name: &str, records: &[T]) -> Result<()> {
        self.add_list(name, records, Stored::AsColumns)
    }

    /// Adds a row-major array of `shape`, of which this rank has `block`. The blocks of all ranks
    /// must hold each record once.
    ///
    /// `records` is a slice, or a [region](crate::Region::of) of whole records, such as the
    /// interior of an array with halos.
    pub fn grid<P: Payload + ?Sized>(
        &mut self,
        name: &str,
        shape: &[usize],
        block: &Block,
        records: &P,
    ) -> Result<()> {
        let (source, mut stripe) = (records.source(), Buffer::<P::Record>::new());
        let view = source.format().check_whole_records::<P::Record>();
        let view = view.and_then(|()| BlockView::for_source(shape, block, &source));
        self.run(|comm, parts| {
            let array = DistributedArray { name, shape, block, stored: Stored::AsRecords };
            array.write::<P::Record>(comm, parts, view, &source, |packed, write| {
                // A source in device memory has not been checked yet.
                if <P::Record>::LAYOUT.is_dense() && <P::Record>::LAYOUT.accepts_any_bits() {
                    return write(packed);
                }
                stripe.clear();
                catch_panic(0, || Ok(stripe.extend_from_packed(packed)?))?;
                write(stripe.as_bytes())
            })
        })
    }

    /// Adds a single value, which must have the same bits on every rank.
    pub fn value<T: AsDatatype>(&mut self, name: &str, value: &T) -> Result<()> {
        let image = as_images(slice::from_ref(value));
        let content = (image.format().fingerprint, stable_hash(&*image.stage(0, image.size())));
        self.add_at_root(name, Ok(content), |archive| archive.value(name, value))
    }

    /// Adds any serde value as JSON, which must be the same text on every rank. A `HashMap` is not,
    /// since its order is random: use a `BTreeMap`.
    pub fn json<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        let content = encode_json(value).map(|json| (stable_hash("json"), stable_hash(json)));
        self.add_at_root(name, content, |archive| archive.json(name, value))
    }

    /// Sets a note in the manifest, which must be the same on every rank.
    pub fn attribute(&mut self, name: &str, text: impl ToString) -> Result<()> {
        let text = text.to_string();
        self.add_at_root(name, Ok((stable_hash("attribute"), stable_hash(&text))), |archive| {
            archive.attribute(name, &text);
            Ok(())
        })
    }

    /// Waits until the data of every rank is on disk, and replaces the file at the path.
    pub fn commit(self) -> Result<()> {
        self.commit_with(Durability::Synced)
    }

    /// [`commit`](Self::commit) with a choice of whether to wait for the disk.
    pub fn commit_with(mut self, durability: Durability) -> Result<()> {
        let Parts { archive, output } = self.end(Ok(()))?;
        let commit = || {
            self.comm.agree(output.finish(durability))?;
            self.comm.agree(archive.map_or(Ok(()), |archive| archive.commit_with(durability)))
        };
        commit().map_err(|error| error.in_file(&self.path))
    }

    /// Collective, even for a rank that gets here early: succeeds if every `outcome` does, and no
    /// call has failed.
    pub(super) fn end(&mut self, outcome: Result<()>) -> Result<Parts> {
        let parts = self.parts.take().expect("the checkpoint is open");
        let outcome = outcome.and(self.check_not_failed());
        let agreed = self.comm.agree_at_end(("Checkpoint", self.path_hash), outcome);
        agreed.map(|()| parts).map_err(|error| error.in_file(&self.path))
    }

    fn add_list<T: AsDatatype>(&mut self, name: &str, records: &[T], stored: Stored) -> Result<()> {
        self.run(|comm, parts| {
            let ((shape, block), images) =
                (locate_in_list(comm, records.len())?, as_images(records));
            let view = BlockView::for_source(&shape, &block, &images);
            let array = DistributedArray { name, shape: &shape, block: &block, stored };
            array.write::<T::Repr>(comm, parts, view, &images, |bytes, write| write(bytes))
        })
    }

    /// Runs `add` on rank 0 if the ranks agree on `content`: hashes of a type and of a value.
    fn add_at_root(
        &mut self,
        name: &str,
        content: file::Result<(u64, u64)>,
        add: impl FnOnce(&mut file::Checkpoint) -> file::Result<()>,
    ) -> Result<()> {
        self.run(|comm, parts| {
            let (fingerprint, value) = *content.as_ref().unwrap_or(&(0, 0));
            let signature =
                CallSignature::new("value").with("the name", name).with_type(fingerprint);
            comm.agree_on(signature.with("the value", value), content.map_err(Into::into))?;
            comm.agree(parts.archive.as_mut().map_or(Ok(()), add))
        })
    }

    /// Runs a collective `action`, whose failure is final.
    fn run(&mut self, action: impl FnOnce(&Comm, &mut Parts) -> Result<()>) -> Result<()> {
        let signature = CallSignature::new("Checkpoint::add").with("the path", self.path_hash);
        let checked = self.comm.agree_on(signature, self.check_not_failed());
        let parts = self.parts.as_mut().expect("the checkpoint is open");
        // Stays set if `action` panics.
        self.has_failed = true;
        let outcome = checked.and_then(|()| action(self.comm, parts));
        self.has_failed = outcome.is_err();
        outcome.map_err(|error| error.in_file(&self.path))
    }

    fn check_not_failed(&self) -> Result<()> {
        ensure!(!self.has_failed, "an earlier call failed, so this checkpoint cannot be saved");
        Ok(())
    }
}

impl Drop for Checkpoint<'_> {
    fn drop(&mut self) {
        if self.parts.is_some() && may_wait() {
            _ = self.end(Err(Error::Usage("its `Checkpoint` has been dropped".into())));
        }
    }
}

/// An array of which each rank has a block.
struct DistributedArray<'a> {
    name: &'a str,
    shape: &'a [usize],
    block: &'a Block,
    stored: Stored,
}

impl DistributedArray<'_> {
    /// Collective. `to_images(bytes, write)` calls `write` with the images of records from `source`.
    fn write<T: Datatype>(
        &self,
        comm: &Comm,
        Parts { archive, output }: &mut Parts,
        view: Result<BlockView>,
        source: &impl Source,
        mut to_images: impl FnMut(&[u8], &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let Self { name, shape, block, stored } = *self;
        let signature = (CallSignature::new("array").with("the name", name))
            .with_type(Format::of_images::<T>().fingerprint)
            .with("the shape", shape)
            .with("whether to store columns", stored);
        let view = comm.agree_on(signature, view)?;
        check_tiling(comm, shape, block)?;

        let reserve =
            |archive: &mut file::Checkpoint| archive.reserve(name, T::LAYOUT, shape, stored);
        let reservation = comm.agree(archive.as_mut().map(reserve).transpose())?;
        let mut members = ArrayMembers::broadcast(comm, reservation, T::LAYOUT, shape)?;
        write_selection(
            comm,
            view.select_all(),
            source,
            Coverage::Complete,
            |offset, bytes, _| {
                let first_record = offset / source.format().unit as u64;
                to_images(bytes, &mut |images| members.write(output, first_record, images))
            },
        )?;
        let crcs = members.combine_checksums(comm);
        comm.agree(archive.as_mut().map_or(Ok(()), |archive| archive.complete_reserved(&crcs)))
    }
}
