//! The calls that add arrays to a checkpoint.

use core::marker::PhantomData;
use std::boxed::Box;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::vec::Vec;

use serde::Serialize;

use super::archive_writer::{ArchiveWriter, Reservation};
use super::options::{ArraySpec, Compression, Stored};
use super::snapshot::Snapshot;
use super::snapshot_memory::SnapshotMemory;
use crate::__blocks::for_each_block;
use crate::file::archive::manifest::describe_byte_string;
use crate::file::error::{Error, Result, ensure, error};
use crate::file::header::Header;
use crate::file::json::encode_json;
use crate::file::output::Output;
use crate::file::progress::Progress;
use crate::file::replace::{Durability, Replacement};
use crate::{AsDatatype, Datatype, Layout};

/// A checkpoint that is being written. [`Reader`](crate::file::Reader) reads it back.
///
/// Arrays go to a temporary file as they are added. The path keeps its old content until
/// [`commit`](Self::commit), and permanently if any call fails or this is dropped.
///
/// ```
/// use layout_runtime::file::{Checkpoint, Reader};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("state.npz");
/// let mut checkpoint = Checkpoint::create(&path)?;
/// checkpoint.array("positions", &[[0.0_f64, 1.0], [2.0, 3.0]])?;
/// checkpoint.value("step", &1200_u64)?;
/// checkpoint.commit()?;
///
/// assert_eq!(Reader::open(&path)?.value::<u64>("step")?, 1200);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "nothing is saved without `commit`"]
pub struct Checkpoint {
    /// Empty for a checkpoint in memory.
    path: PathBuf,
    destination: Destination,
    attributes: BTreeMap<String, String>,
    compression: Compression,
    /// The array that was begun and not finished.
    unfinished: Option<String>,
}

#[derive(Debug)]
enum Destination {
    Archive(Box<ArchiveWriter>),
    Snapshot(Snapshot),
}

impl Checkpoint {
    /// Starts a checkpoint that will replace `path`.
    ///
    /// # Errors
    ///
    /// As for [`Replacement::create`](crate::file::Replacement::create).
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Replacement::create(path).map(Self::from_replacement)
    }

    /// Starts a checkpoint in the empty temporary file of `replacement`.
    #[doc(hidden)]
    pub fn from_replacement(replacement: Replacement) -> Self {
        let path = replacement.path().to_path_buf();
        Self::new(&path, Destination::Archive(ArchiveWriter::new(Output::new(replacement)).into()))
    }

    /// Starts a checkpoint whose bytes [`into_bytes`](Self::into_bytes) will return.
    pub fn in_memory() -> Self {
        let writer = ArchiveWriter::new(Output::in_memory());
        Self::new(Path::new(""), Destination::Archive(writer.into()))
    }

    /// Starts a checkpoint that only copies its arrays, to `memory`. `path` names it in errors.
    pub(in crate::file) fn for_snapshot(path: &Path, memory: SnapshotMemory) -> Self {
        Self::new(path, Destination::Snapshot(Snapshot::new(memory)))
    }

    fn new(path: &Path, destination: Destination) -> Self {
        let (attributes, compression, unfinished) = Default::default();
        Self { path: path.into(), destination, attributes, compression, unfinished }
    }

    /// Sets the compression of the arrays that are added from now on.
    pub fn set_compression(&mut self, compression: Compression) {
        self.compression = compression;
    }

    /// Calls `callback` during writes, with each further number of bytes of records.
    pub fn on_progress(mut self, callback: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.set_progress(Progress::new(callback));
        self
    }

    pub(in crate::file) fn set_progress(&mut self, progress: Progress) {
        match &mut self.destination {
            Destination::Archive(writer) => writer.progress = progress,
            Destination::Snapshot(snapshot) => snapshot.progress = progress,
        }
    }

    /// Adds a one-dimensional array.
    ///
    /// # Errors
    ///
    /// If `name` is invalid or taken, a write fails, or an earlier call did. After any error the
    /// checkpoint cannot be committed.
    pub fn array<T: AsDatatype>(&mut self, name: &str, records: &[T]) -> Result<()> {
        self.shaped(name, records, &[records.len()])
    }

    /// Adds a row-major array of the given shape.
    ///
    /// # Errors
    ///
    /// If `shape` does not have as many records as `records`, or as for [`array`](Self::array).
    pub fn shaped<T: AsDatatype>(
        &mut self,
        name: &str,
        records: &[T],
        shape: &[usize],
    ) -> Result<()> {
        self.begin(name, shape, Stored::AsRecords)?.finish_with(records)
    }

    /// Adds a one-dimensional array as one column for each leaf field.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array).
    pub fn columns<T: AsDatatype>(&mut self, name: &str, records: &[T]) -> Result<()> {
        self.begin(name, &[records.len()], Stored::AsColumns)?.finish_with(records)
    }

    /// Adds a single value.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array).
    pub fn value<T: AsDatatype>(&mut self, name: &str, value: &T) -> Result<()> {
        self.shaped(name, core::slice::from_ref(value), &[])
    }

    /// Adds any serde value as JSON, for [`Reader::json`](crate::file::Reader::json). Floats keep
    /// their values exactly; infinities and NaN are spelled as in Python.
    ///
    /// # Errors
    ///
    /// If `value` has no JSON form, as with a map whose keys are structs, or as for
    /// [`array`](Self::array).
    pub fn json<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        self.start_array(name)?;
        self.with_context(|this| {
            let json = encode_json(value)?;
            let header = Header::new(&describe_byte_string(json.len())?, &[])?;
            this.begin_array(name, header.clone(), true, Stored::AsRecords)?;
            this.append_records(&json)?;
            this.finish_array(&header)
        })
    }

    /// Sets a note in the manifest, such as the version of the program.
    pub fn attribute(&mut self, name: &str, text: impl ToString) {
        self.attributes.insert(name.into(), text.to_string());
    }

    /// Adds an array whose records come in several slices.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array).
    pub fn begin<T: AsDatatype>(
        &mut self,
        name: &str,
        shape: &[usize],
        stored: Stored,
    ) -> Result<ArrayWriter<'_, T>> {
        self.begin_typed(name, Some(shape), stored)
    }

    /// Adds a one-dimensional array of as many records as will be appended. It is stored as records.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array).
    pub fn begin_unsized<T: AsDatatype>(&mut self, name: &str) -> Result<ArrayWriter<'_, T>> {
        self.begin_typed(name, None, Stored::AsRecords)
    }

    /// Writes the manifest, waits for the disk, and replaces the file at the path.
    ///
    /// # Errors
    ///
    /// If an earlier call failed, an array was not finished, the checkpoint is in memory, or as for
    /// [`Replacement::commit`](crate::file::Replacement::commit).
    pub fn commit(self) -> Result<()> {
        self.commit_with(Durability::Synced)
    }

    /// [`commit`](Self::commit) with a choice of whether to wait for the disk.
    ///
    /// # Errors
    ///
    /// As for [`commit`](Self::commit).
    pub fn commit_with(self, durability: Durability) -> Result<()> {
        let is_file = self.temporary_path().is_some();
        ensure!(is_file, Request, "a checkpoint in memory ends with `into_bytes`, not `commit`");
        self.finish(durability).map(drop)
    }

    /// Ends a checkpoint that was started [`in_memory`](Self::in_memory). The bytes are those of
    /// the file that the same calls would write; [`Reader::from_bytes`] opens them.
    ///
    /// # Errors
    ///
    /// If an earlier call failed, an array was not finished, or the checkpoint has a path.
    ///
    /// [`Reader::from_bytes`]: crate::file::Reader::from_bytes
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let is_file = self.temporary_path().is_some();
        ensure!(!is_file, Request, "a checkpoint with a path ends with `commit`, not `into_bytes`");
        self.finish(Durability::Unsynced)
    }

    fn finish(self, durability: Durability) -> Result<Vec<u8>> {
        self.check_finished()?;
        let Destination::Archive(writer) = self.destination else {
            return Err(wrong_destination());
        };
        writer.commit(self.attributes, durability).map_err(|error| error.in_file(&self.path))
    }

    pub(in crate::file) fn into_snapshot(self) -> Result<Snapshot> {
        self.check_finished()?;
        let Destination::Snapshot(mut snapshot) = self.destination else {
            return Err(wrong_destination());
        };
        snapshot.attributes = self.attributes;
        Ok(snapshot)
    }

    /// The file that is being written, for other processes to open; `None` in memory.
    #[doc(hidden)]
    pub fn temporary_path(&self) -> Option<&Path> {
        let Destination::Archive(writer) = &self.destination else { return None };
        Some(writer.output.replacement()?.temporary_path())
    }

    /// Adds an uncompressed array whose data other processes write to the temporary file.
    /// [`complete_reserved`](Self::complete_reserved) must follow.
    #[doc(hidden)]
    pub fn reserve(
        &mut self,
        name: &str,
        layout: &Layout,
        shape: &[usize],
        stored: Stored,
    ) -> Result<Reservation> {
        self.start_array(name)?;
        self.with_context(|this| {
            let (name, header) = (name.into(), Header::new(layout, shape)?);
            let compression = Compression::None;
            let spec = ArraySpec { name, header, is_len_known: true, stored, compression };
            this.get_archive_writer()?.reserve_array(&spec)
        })
    }

    /// Ends the reserved array, given the CRC-32 of each block of each member's data.
    #[doc(hidden)]
    pub fn complete_reserved(&mut self, block_crcs: &[Vec<u32>]) -> Result<()> {
        self.with_context(|this| this.get_archive_writer()?.complete_reserved(block_crcs))?;
        self.unfinished = None;
        Ok(())
    }

    fn get_archive_writer(&mut self) -> Result<&mut ArchiveWriter> {
        match &mut self.destination {
            Destination::Archive(writer) => Ok(writer),
            Destination::Snapshot(_) => Err(wrong_destination()),
        }
    }

    fn begin_typed<T: AsDatatype>(
        &mut self,
        name: &str,
        shape: Option<&[usize]>,
        stored: Stored,
    ) -> Result<ArrayWriter<'_, T>> {
        self.start_array(name)?;
        let is_len_known = shape.is_some();
        let header = self.with_context(|this| {
            let header = Header::of::<T::Repr>(shape.unwrap_or(&[0]))?;
            this.begin_array(name, header.clone(), is_len_known, stored).map(|()| header)
        })?;
        Ok(ArrayWriter {
            checkpoint: self,
            header,
            is_len_known,
            count: Some(0),
            record: PhantomData,
        })
    }

    /// From here until [`finish_array`](Self::finish_array), the checkpoint cannot be committed.
    fn start_array(&mut self, name: &str) -> Result<()> {
        self.check_finished()?;
        self.unfinished = Some(name.into());
        self.with_context(|_| {
            ensure!(!name.is_empty(), Request, "an array needs a name");
            Ok(())
        })
    }

    fn begin_array(
        &mut self,
        name: &str,
        header: Header,
        is_len_known: bool,
        stored: Stored,
    ) -> Result<()> {
        let compression = self.compression;
        let spec = ArraySpec { name: name.into(), header, is_len_known, stored, compression };
        match &mut self.destination {
            Destination::Archive(writer) => writer.begin_array(&spec)?,
            Destination::Snapshot(snapshot) => snapshot.begin_array(spec),
        }
        Ok(())
    }

    fn append_records<T: Datatype>(&mut self, records: &[T]) -> Result<()> {
        match &mut self.destination {
            Destination::Archive(writer) => writer.append_records(records),
            Destination::Snapshot(snapshot) => snapshot.append_records(records),
        }
    }

    fn finish_array(&mut self, header: &Header) -> Result<()> {
        match &mut self.destination {
            Destination::Archive(writer) => writer.finish_array(header)?,
            Destination::Snapshot(snapshot) => snapshot.finish_array(header),
        }
        self.unfinished = None;
        Ok(())
    }

    fn check_finished(&self) -> Result<()> {
        let Some(name) = &self.unfinished else { return Ok(()) };
        let error =
            error!(Request, "it was not written to its end, so this checkpoint cannot be saved");
        Err(error.in_file(&self.path).in_array(name))
    }

    /// Runs `action`, and names the file and the unfinished array in its error.
    fn with_context<R>(&mut self, action: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        action(self).map_err(|error| {
            error.in_file(&self.path).in_array(self.unfinished.as_deref().unwrap_or_default())
        })
    }
}

fn wrong_destination() -> Error {
    error!(Request, "the checkpoint of an asynchronous save is committed only by its store")
}

/// An array of a [`Checkpoint`] that is still taking records.
///
/// ```
/// use layout_runtime::file::{Checkpoint, Reader};
///
/// let mut checkpoint = Checkpoint::in_memory();
/// let mut events = checkpoint.begin_unsized::<u32>("events")?;
/// events.append(&[1, 2])?;
/// events.append(&[3])?;
/// events.finish()?;
///
/// let file = Reader::from_bytes(checkpoint.into_bytes()?)?;
/// assert_eq!(*file.read::<u32>("events")?, [1, 2, 3]);
/// # Ok::<(), layout_runtime::file::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the checkpoint cannot be saved without `finish`"]
pub struct ArrayWriter<'c, T> {
    checkpoint: &'c mut Checkpoint,
    header: Header,
    is_len_known: bool,
    /// The number of records so far; `None` once a call has failed.
    count: Option<usize>,
    record: PhantomData<fn(&T)>,
}

impl<T: AsDatatype> ArrayWriter<'_, T> {
    /// Writes the next records in row-major order.
    ///
    /// # Errors
    ///
    /// If they exceed the shape, a write fails, or an earlier call did.
    pub fn append(&mut self, records: &[T]) -> Result<()> {
        let Some(count) = self.count.take() else { return self.checkpoint.check_finished() };
        let count = count.saturating_add(records.len());
        self.checkpoint.with_context(|checkpoint| {
            if self.is_len_known && count > self.header.count() {
                return self.header.check_count(count);
            }
            for_each_block(records, |_, reprs| checkpoint.append_records(reprs))
        })?;
        self.count = Some(count);
        Ok(())
    }

    /// Ends the array.
    ///
    /// # Errors
    ///
    /// If it has fewer records than its shape, a write fails, or an earlier call did.
    pub fn finish(self) -> Result<()> {
        let Self { checkpoint, header, is_len_known, count, .. } = self;
        let Some(count) = count else { return checkpoint.check_finished() };
        checkpoint.with_context(|checkpoint| {
            let header = if is_len_known { header } else { Header::of::<T::Repr>(&[count])? };
            header.check_count(count)?;
            checkpoint.finish_array(&header)
        })
    }

    fn finish_with(mut self, records: &[T]) -> Result<()> {
        self.append(records)?;
        self.finish()
    }
}
