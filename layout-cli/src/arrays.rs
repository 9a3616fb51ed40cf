//! What several commands need to know about an array.

use layout_runtime::ArrayOrder;
use layout_runtime::Error;
use layout_runtime::layout::Escaped;

use crate::input::{Array, Input};
use crate::status::Result;

/// How much to read at a time from each of two arrays: it stays in the second-level cache.
const CHUNK_BYTES: usize = 128 << 10;

/// The file's path, safe to print.
pub(crate) fn format_path(file: &Input) -> String {
    Escaped(&file.path().to_string_lossy()).to_string()
}

/// The array's name. In a `.npy` file, the file's name without its extension, with the number of
/// any array but the first.
pub(crate) fn get_stem(file: &Input, name: &str) -> String {
    let file_stem = file.path().file_stem().unwrap_or_default().to_string_lossy();
    match name {
        "" => file_stem.into(),
        number if file.is_nameless() => format!("{file_stem} #{number}"),
        name => name.into(),
    }
}

/// [`get_stem`], safe to print.
pub(crate) fn format_label(file: &Input, name: &str) -> String {
    Escaped(&get_stem(file, name)).to_string()
}

pub(crate) fn count_bytes(array: &Array) -> u64 {
    array.count() as u64 * array.layout().size() as u64
}

/// How many records of `size` bytes to read at a time.
pub(crate) fn get_chunk_len(size: usize) -> usize {
    CHUNK_BYTES.checked_div(size).map_or(usize::MAX, |count| count.max(1))
}

/// Reserves `len` bytes of records. A file sets their size, which must not abort the process.
pub(crate) fn reserve(bytes: &mut Vec<u8>, len: usize) -> Result<()> {
    let reserved = bytes.try_reserve_exact(len.saturating_sub(bytes.len()));
    Ok(reserved.map_err(|_| format!("cannot allocate {len} bytes for a copy of the records"))?)
}

/// How many of the records of `size` bytes have any byte that differs.
pub(crate) fn count_unequal(a: &[u8], b: &[u8], size: usize) -> usize {
    if a == b { 0 } else { a.chunks(size).zip(b.chunks(size)).filter(|(a, b)| a != b).count() }
}

/// The row-major index, which every message uses, of the record read `position`-th in `order`.
pub(crate) fn to_row_major_index(mut position: usize, shape: &[usize], order: ArrayOrder) -> usize {
    if order == ArrayOrder::C {
        return position;
    }
    shape.iter().fold(0, |index, length| {
        let coordinate = position % length;
        position /= length;
        index * length + coordinate
    })
}

/// An error in a chunk, with its record numbered by `index_of`. `alone` fails again on just that
/// record, which gives an error that can take any number.
pub(crate) fn renumber_error(
    error: Error,
    index_of: impl FnOnce(usize) -> usize,
    alone: impl FnOnce(usize) -> Option<Error>,
) -> Error {
    let position = error.record();
    alone(position).unwrap_or(error).offset_by(index_of(position))
}

/// Passes the index and the image of each of the first `count` records, until `visit` says `false`.
pub(crate) fn visit_first_records(
    array: &Array,
    count: usize,
    mut visit: impl FnMut(usize, &[u8]) -> Result<bool>,
) -> Result<()> {
    let (mut images, size, mut left) = (array.images()?, array.layout().size(), count);
    while left > 0
        && let Some(chunk) = images.next_records(left.min(get_chunk_len(size)))?
    {
        for index in 0..chunk.count {
            if !visit(chunk.first + index, &chunk.bytes[index * size..][..size])? {
                return Ok(());
            }
        }
        left -= chunk.count;
    }
    Ok(())
}
