//! Encodes records a chunk at a time, for writers and hashers.

use alloc::vec::Vec;
use core::mem::MaybeUninit;

use super::dispatch;
use crate::exec::inline::{self, Encode};
use crate::kernel::tuning::MAX_UNPROBED_STACK_BYTES;
use crate::repr::__blocks::{as_plain, is_plain};
use crate::{AsDatatype, Datatype};

/// Calls `consume` with `records` encoded, in chunks of whole records and at most `LEN` bytes on the
/// stack. A longer record is a chunk of its own, on the heap.
#[inline]
pub(super) fn for_each_chunk<T: AsDatatype, O: Encode, E, const LEN: usize>(
    records: &[T],
    mut consume: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    const FITS: &str = "a chunk fits `scratch`";
    let size = const { O::TARGET.size_of(T::Repr::LAYOUT) };
    if size == 0 {
        return Ok(());
    }
    let (chunk_len, total_len) = ((LEN / size).max(1), records.len().saturating_mul(size));
    if const { is_plain::<T>() } {
        let records = as_plain(records).expect("`T` is its own representation");
        let mut chunks = records.chunks(chunk_len);
        if inline::as_encoded::<_, O>(records).is_some() {
            return chunks.filter_map(inline::as_encoded::<_, O>).try_for_each(consume);
        }
        with_scratch::<_, LEN>(total_len, size, &mut |scratch| {
            chunks.try_for_each(|chunk| {
                consume(inline::encode_to_uninit::<_, O>(chunk, scratch).expect(FITS))
            })
        })
    } else {
        with_scratch::<_, LEN>(total_len, size, &mut |scratch| {
            let scratch = inline::zero_bytes(&mut scratch[..total_len.min(chunk_len * size)]);
            records.chunks(chunk_len).try_for_each(|chunk| {
                let len = dispatch::encode_into::<T, O>(chunk, scratch).expect(FITS);
                consume(&scratch[..len])
            })
        })
    }
}

/// Calls `work` with a buffer that holds either `total_len` bytes, or at least `LEN` bytes and one
/// record of `record_size` bytes.
#[inline]
pub(super) fn with_scratch<R, const LEN: usize>(
    total_len: usize,
    record_size: usize,
    work: &mut dyn FnMut(&mut [MaybeUninit<u8>]) -> R,
) -> R {
    #[inline(never)]
    fn with_stack_buffer<R, const LEN: usize>(
        work: &mut dyn FnMut(&mut [MaybeUninit<u8>]) -> R,
    ) -> R {
        work(&mut [MaybeUninit::uninit(); LEN])
    }

    if total_len <= MAX_UNPROBED_STACK_BYTES {
        with_stack_buffer::<R, MAX_UNPROBED_STACK_BYTES>(work)
    } else if record_size <= LEN {
        with_stack_buffer::<R, LEN>(work)
    } else {
        work(Vec::with_capacity(record_size).spare_capacity_mut())
    }
}
