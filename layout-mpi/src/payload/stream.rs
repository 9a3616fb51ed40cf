//! Sources and sinks of packed bytes, which messages and files move a chunk at a time.

use std::any::type_name;
use std::panic::{AssertUnwindSafe, catch_unwind};

use layout_runtime::Datatype;
use layout_runtime::layout::Escaped;

use crate::error::{Error, Result, ensure};
use crate::staging::Staging;
use crate::sys::{Lent, LentMut};

/// Data to send or write: a slice, array, `Vec` or [`Buffer`](layout_runtime::Buffer) of records,
/// or a [`Part`](crate::Part) of an array.
pub trait Payload {
    #[doc(hidden)]
    type Record: Datatype;

    #[doc(hidden)]
    fn source(&self) -> impl Source;
}

/// Memory to receive or read into.
///
/// | destination | takes | after an invalid value |
/// |---|---|---|
/// | slice, array, `Vec` | up to its length, at its start | some records were replaced by valid ones |
/// | [`Buffer`](layout_runtime::Buffer), [`Append`](crate::Append) | any number of records, appended | as it was |
/// | [`PartMut`](crate::PartMut) | exactly its size | as it was |
pub trait Destination {
    #[doc(hidden)]
    type Record: Datatype;

    #[doc(hidden)]
    fn sink(&mut self) -> impl Sink;
}

/// The largest record: a chunk holds at least one, and MPI counts its bytes in an `int`.
const MAX_UNIT: usize = i32::MAX as usize;

/// What the two ends of a transfer must have in common.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Format {
    pub fingerprint: u64,
    /// Chunks are whole multiples of this many bytes: a packed record, or else 1.
    pub unit: usize,
    pub name: &'static str,
}

impl Format {
    #[inline]
    pub fn of<T: Datatype>() -> Self {
        const { assert!(T::PACKED_SIZE > 0, "records with no data cannot be counted") };
        const { assert!(size_of::<T>() <= MAX_UNIT, "MPI cannot move a record of 2 GiB or more") };
        let fingerprint = const { T::LAYOUT.schema_fingerprint() };
        Self { fingerprint, unit: T::PACKED_SIZE, name: type_name::<T>() }
    }

    /// The format of records as they lie in memory, with zero padding. Offsets must match too.
    pub(crate) fn of_images<T: Datatype>() -> Self {
        let fingerprint = const { T::LAYOUT.layout_fingerprint() };
        Self { fingerprint, unit: size_of::<T>(), ..Self::of::<T>() }
    }

    /// Refuses a region that selects only some fields of its records.
    pub(crate) fn check_whole_records<T: Datatype>(self) -> Result<()> {
        let Self { fingerprint, name, .. } = Self::of::<T>();
        ensure!(self.fingerprint == fingerprint, "the region must hold whole records of `{name}`");
        Ok(())
    }

    /// `len` rounded down to whole units, but at least one.
    #[inline]
    pub(crate) fn round_to_units(self, len: usize) -> usize {
        (len / self.unit).max(1) * self.unit
    }
}

/// Produces packed bytes, a chunk at a time.
#[doc(hidden)]
pub trait Source {
    fn format(&self) -> Format;

    fn size(&self) -> usize;

    /// Fills `chunk` with the bytes from `start` on.
    fn pack(&self, start: usize, chunk: &mut [u8]);

    /// Packs `len` bytes from `start` on into a staging buffer.
    fn stage(&self, start: usize, len: usize) -> Staging {
        let mut chunk = Staging::new(len);
        self.pack(start, &mut chunk);
        chunk
    }

    /// All the packed bytes, if they are in memory already.
    fn as_bytes(&self) -> Option<&[u8]> {
        None
    }

    /// Whether packing is one plain copy.
    fn is_contiguous(&self) -> bool {
        false
    }

    /// The memory itself, if MPI moves it faster than it could be packed.
    fn lend(&self) -> Option<Lent<'_>> {
        None
    }
}

/// Consumes packed bytes: `begin`, then `lend` or else `unpack` for each chunk in order, then `end`.
#[doc(hidden)]
pub trait Sink {
    fn format(&self) -> Format;

    /// Refuses `size` bytes, or allocates for them.
    fn begin(&mut self, size: usize) -> Result<()>;

    /// Like `begin`, for chunks of whole records that come in any order and fill the destination.
    fn begin_unordered(&mut self, _size: usize) -> Result<()> {
        Err(Error::Usage("a block cannot be appended to its destination; use `read_block`".into()))
    }

    fn unpack(&mut self, start: usize, chunk: &[u8]) -> Result<()>;

    /// Lets `fill` write all `size` bytes in place and returns `true`, if that is sound and fast.
    fn lend(&mut self, _size: usize, _fill: impl FnOnce(LentMut<'_>)) -> bool {
        false
    }

    fn end(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A source of `size` bytes that a closure packs.
pub(crate) struct FnSource<F: Fn(usize, &mut [u8])> {
    pub format: Format,
    pub size: usize,
    pub pack: F,
}

impl<F: Fn(usize, &mut [u8])> Source for FnSource<F> {
    fn format(&self) -> Format {
        self.format
    }

    fn size(&self) -> usize {
        self.size
    }

    fn pack(&self, start: usize, chunk: &mut [u8]) {
        (self.pack)(start, chunk);
    }
}

/// A sink of any size whose chunks a closure unpacks.
pub(crate) struct FnSink<F: FnMut(usize, &[u8]) -> Result<()>> {
    pub format: Format,
    pub unpack: F,
}

impl<F: FnMut(usize, &[u8]) -> Result<()>> Sink for FnSink<F> {
    fn format(&self) -> Format {
        self.format
    }

    fn begin(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    fn unpack(&mut self, start: usize, chunk: &[u8]) -> Result<()> {
        (self.unpack)(start, chunk)
    }
}

/// Moves `source` into `sink`, which has the same format, without MPI.
pub(crate) fn copy_locally(source: &impl Source, sink: &mut impl Sink) -> Result<()> {
    let (size, chunk_len) = (source.size(), source.format().round_to_units(64 << 10));
    sink.begin(size)?;
    for start in (0..size).step_by(chunk_len) {
        sink.unpack(start, &source.stage(start, chunk_len.min(size - start)))?;
    }
    sink.end()
}

/// Runs `action`, which may call the user's code, after `changed` records were replaced. A panic
/// becomes an error: unwinding would leave a message half received, and other ranks waiting.
#[inline]
pub(crate) fn catch_panic<R>(changed: usize, action: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref().copied()).unwrap_or("no reason given");
        Err(Error::Panicked { message: Escaped(text).to_string(), changed })
    })
}
