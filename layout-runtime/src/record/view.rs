//! Borrows bytes as records.

use crate::exec::inline;
use crate::{Datatype, Error};

/// Borrows an image as records, with no copy, after checking it as [`from_image`](crate::from_image)
/// does.
///
/// Padding keeps whatever `bytes` have there, and so does a field marked `#[layout(padding)]`.
/// Validators see such a field as zero, so no invariant may depend on it.
///
/// ```
/// use layout_runtime::{Buffer, view};
///
/// let received = Buffer::from([(1_u32, true), (2, false)]);
/// assert_eq!(view::<(u32, bool)>(received.as_bytes())?, [(1, true), (2, false)]);
/// assert!(view::<bool>(&[0, 1, 2]).is_err());
/// # Ok::<(), layout_runtime::Error>(())
/// ```
///
/// # Errors
///
/// - [`Cause::Misaligned`](crate::Cause::Misaligned) if `bytes` are not aligned for `T`. A `Vec<u8>`
///   guarantees no alignment; a [`Buffer`](crate::Buffer) and a memory map do.
/// - If `bytes` are not a whole number of records, or a value is invalid or refused.
/// - [`Cause::DirtyPadding`](crate::Cause::DirtyPadding) if a byte between the tag of an `Option` and
///   its payload is not zero. The compiler may read those bytes as part of the tag.
#[inline]
pub fn view<T: Datatype>(bytes: &[u8]) -> Result<&[T], Error> {
    inline::view_records(bytes)
}
