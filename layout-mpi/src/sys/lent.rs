//! A user's memory, lent to MPI for one call so that nothing is staged.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::slice;

use layout_runtime::Datatype;
use mpi::ffi::MPI_Datatype;

use super::call::{byte, int};
use super::datatype::Committed;

/// The bytes of `records`, if they are their packed form.
pub(crate) fn as_packed_bytes<T: Datatype>(records: &[T]) -> Option<&[u8]> {
    // SAFETY: the pointer and the length are those of `records`. A dense type has no padding, so all
    // its bytes are initialised, and no `Datatype` has interior mutability.
    let get_bytes =
        || unsafe { slice::from_raw_parts(records.as_ptr().cast(), size_of_val(records)) };
    T::LAYOUT.is_dense().then(get_bytes)
}

/// Initialised bytes that MPI may read.
pub struct Lent<'a>((*const c_void, c_int, MPI_Datatype), PhantomData<&'a [u8]>);

/// Bytes that MPI may set to anything.
pub struct LentMut<'a>((*mut c_void, c_int, MPI_Datatype), PhantomData<&'a mut [u8]>);

impl<'a> Lent<'a> {
    /// All the bytes of `records`, which have no padding.
    #[inline]
    pub(crate) fn bytes<T: Datatype>(records: &'a [T]) -> Self {
        assert!(T::LAYOUT.is_dense());
        Self((records.as_ptr().cast(), int(size_of_val(records)), byte()), PhantomData)
    }

    /// # Safety
    ///
    /// One item of `datatype` at the start of `memory` lies within it, and on no padding.
    pub(crate) unsafe fn described<T>(memory: &'a [T], datatype: &'a Committed) -> Self {
        Self((memory.as_ptr().cast(), 1, datatype.raw()), PhantomData)
    }

    #[inline]
    pub(super) fn raw(&self) -> (*const c_void, c_int, MPI_Datatype) {
        self.0
    }
}

impl<'a> LentMut<'a> {
    /// All the bytes of `records`, which have no invalid values.
    #[inline]
    pub(crate) fn bytes<T: Datatype>(records: &'a mut [T]) -> Self {
        assert!(T::LAYOUT.accepts_any_bits());
        Self((records.as_mut_ptr().cast(), int(size_of_val(records)), byte()), PhantomData)
    }

    /// # Safety
    ///
    /// One item of `datatype` at the start of `memory` lies within it, and has no byte twice.
    pub(crate) unsafe fn described<T: Datatype>(
        memory: &'a mut [T],
        datatype: &'a Committed,
    ) -> Self {
        assert!(T::LAYOUT.accepts_any_bits());
        Self((memory.as_mut_ptr().cast(), 1, datatype.raw()), PhantomData)
    }

    #[inline]
    pub(super) fn raw(&self) -> (*mut c_void, c_int, MPI_Datatype) {
        self.0
    }
}
