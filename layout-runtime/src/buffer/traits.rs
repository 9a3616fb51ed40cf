//! The standard traits of a collection.

use alloc::vec::{self, Vec};
use core::hash::{Hash, Hasher};
use core::ops::Deref;
use core::{fmt, slice};

use super::storage::Buffer;
use crate::Datatype;
use crate::exec::inline::compare_records;

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Datatype> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self::from(self.as_slice())
    }

    fn clone_from(&mut self, source: &Self) {
        self.clear();
        self.extend_from_slice(source);
    }
}

impl<T: fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl<T> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.as_bytes() == other.as_bytes()
    }
}

impl<T> Eq for Buffer<T> {}

impl<T: Datatype> PartialEq<[T]> for Buffer<T> {
    fn eq(&self, other: &[T]) -> bool {
        compare_records(self, other)
    }
}

impl<T: Datatype> PartialEq<Vec<T>> for Buffer<T> {
    fn eq(&self, other: &Vec<T>) -> bool {
        compare_records(self, other)
    }
}

impl<T: Datatype, const N: usize> PartialEq<[T; N]> for Buffer<T> {
    fn eq(&self, other: &[T; N]) -> bool {
        compare_records(self, other)
    }
}

impl<T> Hash for Buffer<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_bytes().hash(hasher);
    }
}

impl<T: Datatype> From<&[T]> for Buffer<T> {
    fn from(records: &[T]) -> Self {
        let mut buffer = Self::new();
        buffer.extend_from_slice(records);
        buffer
    }
}

impl<T: Datatype, const N: usize> From<[T; N]> for Buffer<T> {
    fn from(records: [T; N]) -> Self {
        Self::from(records.as_slice())
    }
}

impl<T> From<Buffer<T>> for Vec<T> {
    fn from(buffer: Buffer<T>) -> Self {
        buffer.into_vec()
    }
}

impl<T: Datatype> Extend<T> for Buffer<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, records: I) {
        let records = records.into_iter();
        self.reserve(records.size_hint().0);
        records.for_each(|record| self.push(record));
    }
}

impl<'a, T: Datatype + Copy> Extend<&'a T> for Buffer<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, records: I) {
        self.extend(records.into_iter().copied());
    }
}

impl<T: Datatype> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        let mut buffer = Self::new();
        buffer.extend(records);
        buffer
    }
}

impl<T> IntoIterator for Buffer<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.into_vec().into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
