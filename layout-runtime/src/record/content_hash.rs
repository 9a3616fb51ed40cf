//! A hash of records that is the same on every machine.

use core::convert::Infallible;

use xxhash_rust::xxh3::Xxh3Default;

use super::chunks::for_each_chunk;
use crate::exec::inline;
use crate::kernel::tuning::HASH_CHUNK_BYTES;
use crate::repr::AsDatatype;

#[cfg(target_endian = "little")]
type PackLittleEndian = inline::Pack;
#[cfg(target_endian = "big")]
type PackLittleEndian = inline::ToSwapped<inline::Pack>;

/// The 128-bit XXH3 hash, with seed 0, of `records` packed in little-endian byte order.
///
/// That definition never changes, so the hash can be stored, or compared with that of another
/// machine or language. It depends on neither padding nor field offsets. It does not cover the type,
/// which a [fingerprint](crate::Layout::schema_fingerprint) does, and it is not cryptographic.
///
/// Opaque state is hashed as it is in memory, and `usize` at its native width, so a type with either
/// has the same hash only where those agree.
///
/// ```
/// use layout_runtime::content_hash;
///
/// // Both pack to the bytes 01 02 03.
/// assert_eq!(content_hash(&[(1_u8, 0x0302_u16)]), content_hash(&[1_u8, 2, 3]));
/// ```
pub fn content_hash<T: AsDatatype>(records: &[T]) -> u128 {
    let mut hasher = Xxh3Default::new();
    let Ok(()) =
        for_each_chunk::<T, PackLittleEndian, Infallible, HASH_CHUNK_BYTES>(records, |bytes| {
            hasher.update(bytes);
            Ok(())
        });
    hasher.digest128()
}
