//! Slices, vectors and buffers of records as payloads and destinations.

use std::io;

use layout_runtime::__blocks::{
    Collector, as_plain, as_plain_mut, for_each_block, is_plain, overwrite_blocks,
};
use layout_runtime::{AsDatatype, Buffer, Datatype, image_into, pack_into, unpack_into};

use super::stream::{Destination, FnSource, Format, Payload, Sink, Source, catch_panic};
use crate::error::{Error, Result};
use crate::sys::{Lent, LentMut, as_packed_bytes};

/// Whether records are their packed bytes, and any bytes are valid.
const fn is_raw_bytes<T: Datatype>() -> bool {
    T::LAYOUT.is_dense() && T::LAYOUT.accepts_any_bits()
}

const fn packed_size<T: AsDatatype>() -> usize {
    <T::Repr>::PACKED_SIZE
}

impl<T: AsDatatype> Source for &[T] {
    #[inline]
    fn format(&self) -> Format {
        Format::of::<T::Repr>()
    }

    #[inline]
    fn size(&self) -> usize {
        self.len() * packed_size::<T>()
    }

    #[inline]
    fn pack(&self, start: usize, chunk: &mut [u8]) {
        let unit = packed_size::<T>();
        let records = &self[start / unit..][..chunk.len() / unit];
        for_each_block(records, |first, reprs| {
            pack_into(reprs, &mut chunk[first * unit..]).map(drop)
        })
        .expect("the chunk holds exactly these records");
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        as_plain(self).and_then(as_packed_bytes)
    }

    fn is_contiguous(&self) -> bool {
        is_plain::<T>() && <T::Repr>::LAYOUT.is_dense()
    }

    fn lend(&self) -> Option<Lent<'_>> {
        as_plain(self).filter(|_| is_raw_bytes::<T::Repr>()).map(Lent::bytes)
    }
}

impl<T: AsDatatype> Sink for &mut [T] {
    #[inline]
    fn format(&self) -> Format {
        Format::of::<T::Repr>()
    }

    #[inline]
    fn begin(&mut self, size: usize) -> Result<()> {
        let capacity = self.len() * packed_size::<T>();
        if size <= capacity { Ok(()) } else { Err(Error::WrongLength { size, capacity }) }
    }

    fn begin_unordered(&mut self, size: usize) -> Result<()> {
        let capacity = self.len() * packed_size::<T>();
        if size == capacity { Ok(()) } else { Err(Error::WrongLength { size, capacity }) }
    }

    #[inline]
    fn unpack(&mut self, start: usize, chunk: &[u8]) -> Result<()> {
        let unit = packed_size::<T>();
        let first = start / unit;
        let records = &mut self[first..][..chunk.len() / unit];
        catch_panic(first, || {
            // An invalid value leaves its whole block unchanged; `from_repr` fails record by record.
            let mut invalid_block = None;
            let outcome = overwrite_blocks(records, |index, reprs| {
                unpack_into(&chunk[index * unit..][..reprs.len() * unit], reprs)
                    .inspect_err(|_| invalid_block = Some(index))
                    .map_err(|error| error.offset_by(index))
            });
            outcome.map_err(|error| Error::Invalid {
                changed: first + invalid_block.unwrap_or(error.record()),
                error: error.offset_by(first),
            })
        })
    }

    fn lend(&mut self, size: usize, fill: impl FnOnce(LentMut<'_>)) -> bool {
        let records = as_plain_mut(self).filter(|_| is_raw_bytes::<T::Repr>());
        records.map(|all| fill(LentMut::bytes(&mut all[..size / packed_size::<T>()]))).is_some()
    }
}

/// The images of `records`, as files store them.
pub(crate) fn as_images<T: AsDatatype>(records: &[T]) -> impl Source {
    let format = Format::of_images::<T::Repr>();
    let pack = move |start: usize, chunk: &mut [u8]| {
        let unit = format.unit;
        let records = &records[start / unit..][..chunk.len() / unit];
        for_each_block(records, |first, reprs| {
            image_into(reprs, &mut chunk[first * unit..]).map(drop)
        })
        .expect("the chunk holds exactly these records");
    };
    FnSource { format, size: records.len() * format.unit, pack }
}

macro_rules! impl_for_collections {
    ($([$($parameters:tt)*] $collection:ty),+) => {$(
        impl<T: AsDatatype, $($parameters)*> Payload for $collection {
            type Record = T::Repr;

            #[inline]
            fn source(&self) -> impl Source {
                &self[..]
            }
        }

        impl<T: AsDatatype, $($parameters)*> Destination for $collection {
            type Record = T::Repr;

            #[inline]
            fn sink(&mut self) -> impl Sink {
                &mut self[..]
            }
        }
    )+};
}
impl_for_collections!([] [T], [] Vec<T>, [const N: usize] [T; N]);

impl<T: Datatype> Payload for Buffer<T> {
    type Record = T;

    #[inline]
    fn source(&self) -> impl Source {
        self.as_slice()
    }
}

impl<T: Datatype> Destination for Buffer<T> {
    type Record = T;

    #[inline]
    fn sink(&mut self) -> impl Sink {
        BufferSink { old_len: self.len(), records: self }
    }
}

struct BufferSink<'a, T> {
    records: &'a mut Buffer<T>,
    old_len: usize,
}

impl<T: Datatype> Sink for BufferSink<'_, T> {
    #[inline]
    fn format(&self) -> Format {
        Format::of::<T>()
    }

    #[inline]
    fn begin(&mut self, size: usize) -> Result<()> {
        let (count, len) = (size / T::PACKED_SIZE, self.records.len());
        if count > self.records.capacity() - len {
            // Doubling keeps many small appends linear.
            self.records.try_reserve_exact(count.max(len))?;
        }
        Ok(())
    }

    #[inline]
    fn unpack(&mut self, start: usize, chunk: &[u8]) -> Result<()> {
        append_chunk::<T>(start, || self.records.extend_from_packed(chunk))
            .inspect_err(|_| self.records.truncate(self.old_len))
    }

    fn lend(&mut self, size: usize, fill: impl FnOnce(LentMut<'_>)) -> bool {
        if is_raw_bytes::<T>() {
            let filled = self.records.extend_with_image(size / T::PACKED_SIZE, |image| {
                fill(LentMut::bytes(image));
                Ok::<_, layout_runtime::Error>(())
            });
            filled.expect("any bytes are records");
        }
        is_raw_bytes::<T>()
    }
}

/// A destination that appends any number of records to a `Vec`.
///
/// It is to an [`AsDatatype`] what a [`Buffer`] is to a [`Datatype`].
///
/// ```
/// # let universe = layout_mpi::mpi::initialize().unwrap();
/// # let comm = layout_mpi::Comm::new(&universe.world())?;
/// let mut ids = vec![1_u32];
/// comm.send_receive(0, &[2_u32, 3], 0, &mut layout_mpi::Append(&mut ids), 0)?;
/// assert_eq!(ids, [1, 2, 3]);
/// # Ok::<(), layout_mpi::Error>(())
/// ```
#[derive(Debug)]
pub struct Append<'a, T>(pub &'a mut Vec<T>);

impl<T: AsDatatype> Destination for Append<'_, T> {
    type Record = T::Repr;

    fn sink(&mut self) -> impl Sink {
        VecSink { old_len: self.0.len(), records: self.0 }
    }
}

struct VecSink<'a, T> {
    records: &'a mut Vec<T>,
    old_len: usize,
}

impl<T: AsDatatype> Sink for VecSink<'_, T> {
    fn format(&self) -> Format {
        Format::of::<T::Repr>()
    }

    fn begin(&mut self, size: usize) -> Result<()> {
        Ok(self.records.try_reserve(size / packed_size::<T>()).map_err(io::Error::from)?)
    }

    fn unpack(&mut self, start: usize, chunk: &[u8]) -> Result<()> {
        let append = || {
            let mut collector = Collector::<T>::new();
            collector.append_block(|reprs| reprs.extend_from_packed(chunk))?;
            self.records.append(&mut collector.into_vec());
            Ok(())
        };
        append_chunk::<T::Repr>(start, append).inspect_err(|_| self.records.truncate(self.old_len))
    }
}

/// Runs `append` for the chunk at byte `start`, and counts an error's record from the first chunk.
#[inline]
fn append_chunk<T: Datatype>(
    start: usize,
    append: impl FnOnce() -> Result<(), layout_runtime::Error>,
) -> Result<()> {
    let first = start / T::PACKED_SIZE;
    catch_panic(0, || {
        append().map_err(|error| Error::Invalid { error: error.offset_by(first), changed: 0 })
    })
}
