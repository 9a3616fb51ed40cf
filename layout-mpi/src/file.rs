//! Files of any format that all ranks read or write together.

use std::cell::Cell;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use layout_runtime::file::{Durability, Replacement, close_file, sync_file};
use layout_runtime::{AsDatatype, Buffer, Datatype, Type};

use crate::agreement::{CallSignature, stable_hash};
use crate::comm::Comm;
use crate::error::{Result, ensure};
use crate::payload::{Append, Destination, Format, Payload, Region, Sink, Source, catch_panic};
use crate::staging::Staging;
use crate::storage::{
    AccessCost, Coverage, Selection, View, agree_on_path, broadcast_path, close_on_all_ranks,
    load_bytes, open_on_all_ranks, read_bytes, read_selection, write_masked, write_selection,
};
use crate::sys::{Reduction, may_wait};

/// A view with gaps may cut records apart, so those that need packing are staged in such batches.
const BATCH_LEN: usize = 8 << 20;

/// A file opened by all ranks of a [`Comm`].
///
/// Records are stored packed, in native byte order. Each rank sees the bytes in its *view*, at
/// first the whole file, and offsets count those bytes. Every method is collective, and so is
/// dropping it.
///
/// ```
/// use layout_mpi::File;
/// use layout_runtime::Type;
///
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("interleaved.bin");
/// // The ranks take turns, with one number each.
/// let tile = Type::resized(0, 8 * comm.size() as isize, &Type::of::<f64>())?;
/// File::replace(&comm, &path, |file| {
///     file.set_view(8 * comm.rank() as u64, &tile)?;
///     file.write(0, &[1.0, 2.0])
/// })?;
/// assert_eq!(*File::open(&comm, &path)?.read::<f64>(0, 1)?, [1.0]);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
///
/// # Errors
///
/// An I/O error, an invalid value or a bad argument on one rank is an error on all.
#[derive(Debug)]
pub struct File<'c> {
    comm: &'c Comm,
    /// `None` once it is closed.
    descriptor: Option<fs::File>,
    /// As it was given, for errors.
    path: PathBuf,
    /// Absolute, and so the same on every rank. In `replace`, that of the temporary file.
    opened_path: PathBuf,
    path_hash: u64,
    is_writable: bool,
    /// Whether a write or a flush has failed, so that the content is unknown.
    has_failed: Cell<bool>,
    view: View,
}

impl<'c> File<'c> {
    /// Opens a file for reading.
    pub fn open(comm: &'c Comm, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(comm, "File::open", path.as_ref(), false, Ok)
    }

    /// Opens a file for reading and writing. It must exist.
    pub fn edit(comm: &'c Comm, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(comm, "File::edit", path.as_ref(), true, Ok)
    }

    /// Creates a file, or empties it, for reading and writing. To keep the old content until the
    /// new is complete, use [`replace`](Self::replace).
    pub fn create(comm: &'c Comm, path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(comm, "File::create", path.as_ref(), true, |path| {
            comm.run_at_root(|| Ok(fs::File::create(&path)?)).map(|_| path)
        })
    }

    /// Lets `write` fill a new file, which replaces `path` once every rank has succeeded and the
    /// data is on disk. Until then, and after any failed write, `path` is as it was.
    pub fn replace(
        comm: &'c Comm,
        path: impl AsRef<Path>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (path, mut replacement) = (path.as_ref(), None);
        let mut file = Self::open_with(comm, "File::replace", path, true, |_| {
            replacement = comm.run_at_root(|| Ok(Replacement::create(path)?))?;
            broadcast_path(comm, replacement.as_ref().map(Replacement::temporary_path))
        })?;
        let commit = || {
            comm.agree_at_end(("File::replace", file.path_hash), write(&mut file))?;
            ensure!(!file.has_failed.get(), "an earlier write to the new file failed");
            file.close_with(Durability::Synced)?;
            comm.agree(replacement.map_or(Ok(()), |new| new.commit(Durability::Synced)))
        };
        commit().map_err(|error| error.in_file(path))
    }

    /// `prepare` maps the absolute path to that of the file to open.
    fn open_with(
        comm: &'c Comm,
        call: &'static str,
        path: &Path,
        is_writable: bool,
        prepare: impl FnOnce(PathBuf) -> Result<PathBuf>,
    ) -> Result<Self> {
        let prepared = agree_on_path(comm, call, path).and_then(prepare);
        let opened = prepared.and_then(|it| Ok((open_on_all_ranks(comm, &it, is_writable)?, it)));
        let (descriptor, opened_path) = opened.map_err(|error| error.in_file(path))?;
        Ok(Self {
            comm,
            descriptor: Some(descriptor),
            path: path.into(),
            path_hash: stable_hash(&opened_path),
            opened_path,
            is_writable,
            has_failed: Cell::new(false),
            view: View::whole(),
        })
    }

    /// The length of the file in bytes.
    pub fn size(&self) -> Result<u64> {
        let len = self.agree("size", self.get_local_len())?;
        // A node may not see yet what others have written.
        Ok(self.comm.reduce_integers(Reduction::Max, [len as i64])[0] as u64)
    }

    /// Lets this rank see only the data of `tile`, repeated by its extent from byte `start` on.
    /// The type may be empty. One that descends or overlaps is refused.
    pub fn set_view(&mut self, start: u64, tile: &Type) -> Result<()> {
        self.view = self.agree("set_view", View::new(start, tile))?;
        Ok(())
    }

    /// Reads `count` records from `offset` on, checks them, and zeroes their padding.
    pub fn read<T: Datatype>(&self, offset: u64, count: usize) -> Result<Buffer<T>> {
        let (size, needs_packing) = (count.saturating_mul(T::PACKED_SIZE), !T::LAYOUT.is_dense());
        let allocate = || Ok(Buffer::try_with_zeroed_capacity(count)?);
        let (selection, mut records, needs_packing) =
            self.prepare_read(offset, size, needs_packing, allocate)?;
        if needs_packing {
            self.unpack_selection(selection, &mut records.sink())?;
        } else {
            let fill =
                |bytes: &mut [u8]| read_bytes(self.comm, self.descriptor(), selection, bytes);
            self.agree("read", catch_panic(0, || records.extend_with_image(count, fill)))?;
        }
        Ok(records)
    }

    /// [`read`](Self::read) for any [`AsDatatype`].
    pub fn read_vec<T: AsDatatype>(&self, offset: u64, count: usize) -> Result<Vec<T>> {
        let (mut records, size) = (Vec::new(), count.saturating_mul(<T::Repr>::PACKED_SIZE));
        self.read_into_sink(offset, size, &mut Append(&mut records).sink())?;
        Ok(records)
    }

    /// [`read`](Self::read) into a region of `array`. After an error it holds valid records, of
    /// which some may be new.
    pub fn read_region<T: Datatype>(
        &self,
        offset: u64,
        array: &mut [T],
        region: &Region<T>,
    ) -> Result<()> {
        let mut part = self.agree("read_region", region.of_mut(array))?;
        self.read_into_sink(offset, region.size(), &mut part.sink())
    }

    /// Writes `records` from `offset` on. Bytes that no rank writes keep their value.
    pub fn write<T: AsDatatype>(&self, offset: u64, records: &[T]) -> Result<()> {
        self.record_failure(|| self.write_from_source(offset, &records))
    }

    /// Writes a region of `array` from `offset` on.
    pub fn write_region<T: Datatype>(
        &self,
        offset: u64,
        array: &[T],
        region: &Region<T>,
    ) -> Result<()> {
        self.record_failure(|| {
            self.write_from_source(offset, &self.agree("write_region", region.of(array))?.source())
        })
    }

    /// Runs `write`, and keeps a replacement from being committed unless it returns `Ok`.
    fn record_failure(&self, write: impl FnOnce() -> Result<()>) -> Result<()> {
        let had_failed = self.has_failed.replace(true);
        write().inspect(|()| self.has_failed.set(had_failed))
    }

    /// Flushes to the disk what all ranks have written, and lets each read what the others wrote.
    pub fn sync(&self) -> Result<()> {
        self.agree("sync", self.check_writable())?;
        let flushed = self.agree("sync", sync_file(self.descriptor()).map_err(Into::into));
        // An NFS client revalidates its cache of a file whenever the file is opened. If the path
        // now names another file or none, this one is no longer shared through it.
        _ = fs::File::open(&self.opened_path);
        flushed.inspect_err(|_| self.has_failed.set(true))
    }

    /// Closes the file, and reports the errors that dropping it would hide.
    pub fn close(mut self) -> Result<()> {
        self.close_with(Durability::Unsynced).map_err(|error| error.in_file(&self.path))
    }

    fn close_with(&mut self, durability: Durability) -> Result<()> {
        let descriptor = self.descriptor.take().expect("the file is open");
        self.comm.agree_at_end(("File", self.path_hash), Ok(()))?;
        close_on_all_ranks(self.comm, descriptor, durability)
    }

    fn read_into_sink(&self, offset: u64, size: usize, sink: &mut impl Sink) -> Result<()> {
        let (selection, (), _) = self.prepare_read(offset, size, true, || sink.begin(size))?;
        self.unpack_selection(selection, sink)
    }

    /// Collective: checks a read, and calls `allocate`. Also returns whether any rank `needs_packing`.
    fn prepare_read<R>(
        &self,
        offset: u64,
        size: usize,
        needs_packing: bool,
        allocate: impl FnOnce() -> Result<R>,
    ) -> Result<(Selection<'_>, R, bool)> {
        let prepared = self.view.select(offset, size).and_then(|selection| {
            self.check_readable(selection)?;
            Ok((selection, allocate()?))
        });
        let ((selection, allocated), needs_packing) =
            self.agree_with_any("read", prepared, needs_packing)?;
        Ok((selection, allocated, needs_packing))
    }

    fn unpack_selection(&self, selection: Selection<'_>, sink: &mut impl Sink) -> Result<()> {
        let (file, format) = (self.descriptor(), sink.format());
        let mut read = || {
            let Some(batches) = self.split_into_batches(selection.size(), format) else {
                let load = |offset, len| load_bytes(file, offset, len);
                let unpack = |start, chunk: &[u8]| sink.unpack(start, chunk);
                return read_selection(
                    self.comm,
                    selection,
                    format,
                    AccessCost::PerCall,
                    load,
                    unpack,
                );
            };
            for positions in batches {
                let mut batch = Staging::new(positions.len());
                read_bytes(self.comm, file, selection.slice(positions.clone()), &mut batch)?;
                let unpacked = (!batch.is_empty()).then(|| sink.unpack(positions.start, &batch));
                self.comm.agree(unpacked.transpose())?;
            }
            Ok(())
        };
        read().map_err(|error| error.in_file(&self.path))?;
        self.agree("read", sink.end())
    }

    fn write_from_source(&self, offset: u64, source: &impl Source) -> Result<()> {
        let selection = self.check_writable().and(self.view.select(offset, source.size()));
        let (selection, needs_packing) =
            self.agree_with_any("write", selection, source.as_bytes().is_none())?;
        let (comm, descriptor) = (self.comm, self.descriptor());
        let store =
            |offset, bytes: &[u8], mask: &[u8]| Ok(write_masked(descriptor, offset, bytes, mask)?);
        let write_bytes =
            |part, bytes: &[u8]| write_selection(comm, part, &bytes, Coverage::Unknown, store);
        let write = || {
            if let Some(bytes) = source.as_bytes().filter(|_| !needs_packing) {
                write_bytes(selection, bytes)?;
            } else if let Some(batches) = self.split_into_batches(source.size(), source.format()) {
                for positions in batches {
                    let batch = source.stage(positions.start, positions.len());
                    write_bytes(selection.slice(positions), &batch)?;
                }
            } else {
                write_selection(comm, selection, source, Coverage::Unknown, store)?;
            }
            // NFS reports a full volume when any descriptor is closed. `drop` could not return that.
            self.comm.agree(descriptor.try_clone().and_then(close_file))
        };
        write().map_err(|error| error.in_file(&self.path))
    }

    /// Collective: as many ranges of `0..size` on every rank, or `None` if no view has gaps.
    fn split_into_batches(
        &self,
        size: usize,
        format: Format,
    ) -> Option<impl Iterator<Item = Range<usize>>> {
        let batch_len = format.round_to_units(BATCH_LEN);
        let own = [size.div_ceil(batch_len) as i64, self.view.has_gaps().into()];
        let [batch_count, has_gaps] = self.comm.reduce_integers(Reduction::Max, own);
        let boundary = move |index: usize| size.min(index.saturating_mul(batch_len));
        let batches = (0..batch_count as usize).map(move |n| boundary(n)..boundary(n + 1));
        (has_gaps != 0).then_some(batches)
    }

    fn descriptor(&self) -> &fs::File {
        self.descriptor.as_ref().expect("the file is open")
    }

    fn get_local_len(&self) -> Result<u64> {
        Ok(self.descriptor().metadata()?.len())
    }

    /// Refuses a read past the end before any memory is allocated for it.
    fn check_readable(&self, selection: Selection<'_>) -> Result<()> {
        let (end, len) = (selection.get_span().map_or(0, |span| span.end), self.get_local_len()?);
        if end > len {
            let message = format!("the file has {len} bytes, but the read needs {end}");
            return Err(io::Error::new(ErrorKind::UnexpectedEof, message).into());
        }
        Ok(())
    }

    fn check_writable(&self) -> Result<()> {
        ensure!(self.is_writable, "the file is open for reading only");
        Ok(())
    }

    fn agree<T>(&self, call: &'static str, outcome: Result<T>) -> Result<T> {
        self.agree_with_any(call, outcome, false).map(|(value, _)| value)
    }

    /// [`agree`](Self::agree) that also returns whether any rank has set `flag`.
    fn agree_with_any<T>(
        &self,
        call: &'static str,
        outcome: Result<T>,
        flag: bool,
    ) -> Result<(T, bool)> {
        let signature = CallSignature::new(call).with("which file to use", self.path_hash);
        let agreed = self.comm.agree_with_max(signature, outcome, flag.into());
        agreed.map(|(value, max)| (value, max != 0)).map_err(|error| error.in_file(&self.path))
    }
}

impl Drop for File<'_> {
    fn drop(&mut self) {
        if self.descriptor.is_some() && may_wait() {
            _ = self.close_with(Durability::Unsynced);
        }
    }
}
