//! Writes records to a `Write` and reads them from a `Read`, in constant memory.

use core::fmt;
use core::mem::MaybeUninit;
use std::io::{self, ErrorKind, Read, Write};

use super::chunks::{for_each_chunk, with_scratch};
use super::slices::unpack_into;
use crate::exec::inline::{self, Image, Pack};
use crate::kernel::tuning::IO_CHUNK_BYTES;
use crate::{AsDatatype, Buffer, Datatype, Error, Form};

/// Writes what [`pack`](crate::pack) would return. It does not flush.
///
/// ```
/// use layout_runtime::{read_packed, write_packed};
///
/// let (records, mut file) = ([(1_u8, 0.5_f64), (2, 1.5)], Vec::new());
/// write_packed(&records, &mut file)?;
/// assert_eq!(read_packed::<(u8, f64)>(file.as_slice())?, records);
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// Those of the writer.
pub fn write_packed<T: AsDatatype>(records: &[T], mut writer: impl Write) -> io::Result<()> {
    for_each_chunk::<T, Pack, _, IO_CHUNK_BYTES>(records, |bytes| writer.write_all(bytes))
}

/// Writes what [`image`](crate::image) would return. It does not flush.
///
/// # Errors
///
/// Those of the writer.
pub fn write_image<T: AsDatatype>(records: &[T], mut writer: impl Write) -> io::Result<()> {
    for_each_chunk::<T, Image, _, IO_CHUNK_BYTES>(records, |bytes| writer.write_all(bytes))
}

/// Reads packed records until the input ends.
///
/// # Errors
///
/// If the reader fails, the input ends inside a record, or a value is invalid or refused.
pub fn read_packed<T: Datatype>(reader: impl Read) -> Result<Buffer<T>, ReadError> {
    let mut records = Buffer::new();
    let result = read_chunks::<T>(reader, usize::MAX, |_, bytes| records.extend_from_packed(bytes));
    match result {
        Ok(_) => Ok(records),
        Err(error) => Err(ReadError { changed: 0, ..error }),
    }
}

/// Fills `records` from packed input, and reads no more bytes than that takes.
///
/// # Errors
///
/// If the reader fails, the input ends early, or a value is invalid or refused. All of `records`
/// are valid then, and [`ReadError::changed`] says how many are new.
pub fn read_packed_into<T: AsDatatype>(
    reader: impl Read,
    records: &mut [T],
) -> Result<(), ReadError> {
    let changed = read_packed_chunk(reader, records)?;
    let size = T::Repr::LAYOUT.packed_size();
    if changed == records.len() || size == 0 {
        return Ok(());
    }
    let error =
        Error::wrong_length(T::Repr::LAYOUT, Form::Packed, records.len() * size, changed * size);
    Err(ReadError { cause: ReadCause::Records(error), changed })
}

/// Fills `records` from packed input, or as many as there are before it ends, and returns that
/// number. Call it until it returns 0 to process input of any length.
///
/// ```
/// let (mut input, mut chunk, mut sum) = (&[1_u8, 2, 3, 4, 5][..], [0_u8; 2], 0);
/// while let count @ 1.. = layout_runtime::read_packed_chunk(&mut input, &mut chunk)? {
///     sum += chunk[..count].iter().sum::<u8>();
/// }
/// assert_eq!(sum, 15);
/// # Ok::<(), layout_runtime::ReadError>(())
/// ```
///
/// # Errors
///
/// As for [`read_packed_into`], except that the input may end between two records.
pub fn read_packed_chunk<T: AsDatatype>(
    reader: impl Read,
    records: &mut [T],
) -> Result<usize, ReadError> {
    read_chunks::<T::Repr>(reader, records.len(), |first, bytes| {
        let count = bytes.len() / T::Repr::LAYOUT.packed_size();
        unpack_into(bytes, &mut records[first..first + count])
    })
}

/// Passes up to `limit` whole records to `accept(first_index, bytes)`, which takes all or none of
/// them, and returns their number.
fn read_chunks<T: Datatype>(
    mut reader: impl Read,
    limit: usize,
    mut accept: impl FnMut(usize, &[u8]) -> Result<(), Error>,
) -> Result<usize, ReadError> {
    if T::PACKED_SIZE == 0 {
        return Ok(0);
    }
    let total_len = limit.saturating_mul(T::PACKED_SIZE);
    with_scratch::<_, IO_CHUNK_BYTES>(total_len, T::PACKED_SIZE, &mut |memory| {
        read_chunks_via::<T>(memory, &mut reader, limit, &mut accept)
    })
}

/// [`read_chunks`] with `memory` for at least one record, unless `limit` is 0.
#[inline]
fn read_chunks_via<T: Datatype>(
    memory: &mut [MaybeUninit<u8>],
    reader: &mut dyn Read,
    limit: usize,
    mut accept: impl FnMut(usize, &[u8]) -> Result<(), Error>,
) -> Result<usize, ReadError> {
    let size = T::PACKED_SIZE;
    let max_chunk_len = memory.len() / size;
    // A reader needs initialised bytes. If the input may be short, start by zeroing only a few.
    let mut chunk_len =
        if limit == usize::MAX { max_chunk_len.div_ceil(32) } else { max_chunk_len };
    let (mut changed, mut scratch): (usize, &mut [u8]) = (0, &mut []);
    while changed < limit {
        let requested_len = chunk_len.min(limit - changed) * size;
        if scratch.len() < requested_len {
            scratch = inline::zero_bytes(&mut memory[..requested_len]);
        }
        chunk_len = max_chunk_len;
        let (len, io_error) = read_fully(reader, &mut scratch[..requested_len]);
        if let Err(error) = accept(changed, &scratch[..len / size * size]) {
            return Err(ReadError { cause: ReadCause::Records(error.offset_by(changed)), changed });
        }
        changed += len / size;
        if let Some(error) = io_error {
            return Err(ReadError { cause: ReadCause::Io(error), changed });
        } else if len % size != 0 {
            let (expected, found) = ((changed + 1) * size, changed * size + len % size);
            let error = Error::wrong_length(T::LAYOUT, Form::Packed, expected, found);
            return Err(ReadError { cause: ReadCause::Records(error), changed });
        } else if len < requested_len {
            break;
        }
    }
    Ok(changed)
}

/// Like `read_exact`, but also returns the number of bytes read, so that no record is lost.
fn read_fully(reader: &mut dyn Read, buffer: &mut [u8]) -> (usize, Option<io::Error>) {
    let mut filled_len = 0;
    while filled_len < buffer.len() {
        match reader.read(&mut buffer[filled_len..]) {
            Ok(0) => break,
            Ok(len) if len <= buffer.len() - filled_len => filled_len += len,
            Ok(_) => {
                let error = io::Error::other("`read` returned more than the length of its buffer");
                return (filled_len, Some(error));
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return (filled_len, Some(error)),
        }
    }
    (filled_len, None)
}

/// The error of reading records from a stream.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub struct ReadError {
    /// The kind of failure, which holds the underlying error.
    #[source]
    pub cause: ReadCause,
    /// The number of records at the start of the destination that were replaced. The rest are
    /// unchanged.
    pub changed: usize,
}

/// The kind of a [`ReadError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadCause {
    /// The reader failed.
    #[error("cannot read records: {0}")]
    Io(#[source] io::Error),
    /// The bytes are not valid records, or are too few.
    #[error(transparent)]
    Records(Error),
}

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.changed {
            0 => write!(formatter, "{}", self.cause),
            changed => write!(formatter, "{} (records replaced so far: {changed})", self.cause),
        }
    }
}

/// Prints the message, since `unwrap` and `main` use this.
impl fmt::Debug for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<ReadError> for io::Error {
    fn from(error: ReadError) -> Self {
        let kind = match &error.cause {
            ReadCause::Io(error) => error.kind(),
            ReadCause::Records(_) => ErrorKind::InvalidData,
        };
        Self::new(kind, error)
    }
}
