//! Gives each core its own records to write, with the `rayon` feature.

#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::ops::Range;
use core::slice;

use crate::Error;
use crate::kernel::parallel;

/// Receives a range of record indices, and those records' bytes in each output.
type Work<'a> = &'a (dyn Fn(Range<usize>, &mut [&mut [u8]]) -> Result<(), Error> + Sync);

/// Partitions `count` records of about `size` bytes among the threads. Each output has the same
/// number of bytes for every record. Returns the error with the lowest record index.
pub(super) fn for_each_partition<'a>(
    count: usize,
    size: usize,
    outputs: impl IntoIterator<Item = &'a mut [u8]>,
    work: Work<'_>,
) -> Result<(), Error> {
    let to_start_and_stride =
        |output: &mut [u8]| (output.as_mut_ptr(), output.len() / count.max(1));
    let outputs: Vec<(*mut u8, usize)> = outputs.into_iter().map(to_start_and_stride).collect();
    // SAFETY: `work` is `Sync`. Each `start` is writable for `count * stride` bytes during the whole
    // call, and disjoint ranges of records get disjoint slices of them.
    unsafe {
        parallel::for_each_range(count, size, |records| {
            let select = |&(start, stride): &(*mut u8, usize)| {
                slice::from_raw_parts_mut(start.add(records.start * stride), records.len() * stride)
            };
            let mut outputs: Vec<&mut [u8]> = outputs.iter().map(select).collect();
            work(records.clone(), &mut outputs).map_err(|error| error.offset_by(records.start))
        })
    }
}
