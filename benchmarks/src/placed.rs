//! Buffers that start where they are told to, so that alignment is a choice and not luck.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

const PAGE: usize = 4096;
pub(crate) const CACHE_LINE: usize = 64;

/// A slice at a chosen offset from the start of a page, with all its pages already touched.
pub struct Placed<T> {
    items: NonNull<[T]>,
    /// Owns what `items` points into. Unlike a `Box`, a `Vec` can move without claiming it.
    _memory: Vec<MaybeUninit<u8>>,
}

impl<T: Copy> Placed<T> {
    /// A copy of `items`, padding included. `offset` is rounded up to the alignment of `T`.
    pub fn copy_of(items: &[T], offset: usize) -> Self {
        Self::cycled(items, items.len(), offset)
    }

    /// `len` copies of `value`.
    pub fn filled(value: T, len: usize, offset: usize) -> Self {
        Self::cycled(&vec![value; len.min(PAGE)], len, offset)
    }

    /// The first `len` items of `pattern` repeated for ever.
    pub fn cycled(pattern: &[T], len: usize, offset: usize) -> Self {
        assert!(align_of::<T>() <= PAGE && (len == 0 || !pattern.is_empty()));
        let offset = (offset % PAGE).next_multiple_of(align_of::<T>());
        let bytes = size_of::<T>().checked_mul(len).and_then(|bytes| bytes.checked_add(2 * PAGE));
        let mut memory = Vec::<MaybeUninit<u8>>::with_capacity(bytes.expect("a size that fits"));
        let base = memory.as_mut_ptr();
        let start = base.wrapping_add(base.addr().wrapping_neg() % PAGE + offset).cast::<T>();
        for done in (0..len).step_by(pattern.len().max(1)) {
            let count = pattern.len().min(len - done);
            // SAFETY: `start` is aligned and under two pages into `memory`, so `len` items fit.
            unsafe { start.add(done).copy_from_nonoverlapping(pattern.as_ptr(), count) };
        }
        let start = NonNull::new(start).expect("an allocation is not null");
        Self { items: NonNull::slice_from_raw_parts(start, len), _memory: memory }
    }
}

impl Placed<u8> {
    /// The same memory as values of `T`, with whatever it holds in their padding.
    ///
    /// # Safety
    ///
    /// Each `size_of::<T>()` bytes must be a valid `T`.
    pub unsafe fn cast<T: Copy>(self) -> Placed<T> {
        let start = self.items.cast::<T>();
        assert!(start.is_aligned());
        let items = NonNull::slice_from_raw_parts(start, self.len() / size_of::<T>());
        Placed { items, _memory: self._memory }
    }
}

impl<T> Deref for Placed<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: every constructor leaves `items` initialised, in memory that `self` owns.
        unsafe { self.items.as_ref() }
    }
}

impl<T> DerefMut for Placed<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { self.items.as_mut() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_at_the_offset_or_the_next_aligned_one() {
        assert_eq!(Placed::filled(0u8, 10, 3).as_ptr().addr() % PAGE, 3);
        let words = Placed::cycled(&[1u64, 2], 5, 3);
        assert_eq!(words.as_ptr().addr() % PAGE, 8);
        assert_eq!(*words, [1, 2, 1, 2, 1]);
    }
}
