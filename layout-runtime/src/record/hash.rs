//! Hashing that ignores padding.

use core::convert::Infallible;
use core::hash::{Hash, Hasher};
use core::ops::{Deref, DerefMut};
use core::slice;

use super::chunks::for_each_chunk;
use super::compare::bits_eq;
use crate::AsDatatype;
use crate::exec::inline::Pack;
use crate::kernel::tuning::HASH_CHUNK_BYTES;

/// Feeds the number of records and their packed bytes to `hasher`. Slices that are [`bits_eq`]
/// have the same hash.
///
/// ```
/// use std::hash::{DefaultHasher, Hasher};
///
/// let hash = |records: &[(u8, f64)]| {
///     let mut hasher = DefaultHasher::new();
///     layout_runtime::hash_bits(records, &mut hasher);
///     hasher.finish()
/// };
/// assert_eq!(hash(&[(1, f64::NAN)]), hash(&[(1, f64::NAN)]));
/// assert_ne!(hash(&[(1, 0.0)]), hash(&[(1, -0.0)]));
/// ```
#[inline]
pub fn hash_bits<T: AsDatatype, H: Hasher>(records: &[T], hasher: &mut H) {
    hasher.write_usize(records.len());
    hash_packed::<T, H, HASH_CHUNK_BYTES>(records, hasher);
}

#[inline]
fn hash_packed<T: AsDatatype, H: Hasher, const CHUNK_BYTES: usize>(records: &[T], hasher: &mut H) {
    let Ok(()) = for_each_chunk::<T, Pack, Infallible, CHUNK_BYTES>(records, |bytes| {
        hasher.write(bytes);
        Ok(())
    });
}

/// A key for hash maps and sets that is compared and hashed by the bits of its fields, floats
/// included. Padding is ignored.
///
/// ```
/// use layout_runtime::ByBits;
/// use std::collections::HashSet;
///
/// let points: HashSet<_> = [[0.5, 1.0], [0.5, 1.0], [0.5, 2.0_f64]].map(ByBits).into();
/// assert_eq!(points.len(), 2);
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct ByBits<T>(pub T);

impl<T: AsDatatype> PartialEq for ByBits<T> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        bits_eq(slice::from_ref(&self.0), slice::from_ref(&other.0))
    }
}

impl<T: AsDatatype> Eq for ByBits<T> {}

impl<T: AsDatatype> Hash for ByBits<T> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // A small frame for a small key needs no stack probe.
        match const { size_of::<T::Repr>() <= 256 } {
            true => hash_packed::<T, H, 256>(slice::from_ref(&self.0), hasher),
            false => hash_packed::<T, H, HASH_CHUNK_BYTES>(slice::from_ref(&self.0), hasher),
        }
    }
}

impl<T> From<T> for ByBits<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for ByBits<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for ByBits<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
