//! Native datatypes, for the `mpi` crate's own calls and for C libraries.

use std::ffi::c_void;
use std::{fmt, ptr};

use layout_runtime::{Datatype, Type};
use mpi::Count;
use mpi::datatype::{AsDatatype, Buffer, BufferMut, Collection, DatatypeRef, Pointer, PointerMut};

use crate::error::Result;
use crate::sys::{Committed, Elements, shared_datatype};

/// A slice of records as a buffer for the `mpi` crate's own calls.
///
/// It is no `Equivalence`, because that crate's receives by value accept a short message and leave
/// the rest of the value uninitialised.
///
/// A record that is one integer, float or complex number has MPI's predefined datatype, so MPI's
/// own reductions accept it. For any other, use [`Comm::all_reduce`](crate::Comm::all_reduce).
///
/// ```
/// use layout_mpi::Native;
/// use layout_mpi::mpi::{collective::SystemOperation, traits::*};
///
/// let universe = layout_mpi::mpi::initialize().unwrap();
/// let (world, mut sum) = (universe.world(), [0.0]);
/// world.all_reduce_into(Native::slice(&[1.0]), Native::slice_mut(&mut sum), SystemOperation::sum());
/// assert_eq!(sum, [f64::from(world.size())]);
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct Native<T>([T]);

impl<T: Datatype> Native<T> {
    /// `records` as a send buffer.
    pub fn slice(records: &[T]) -> &Self {
        // SAFETY: `Self` is a transparent wrapper.
        unsafe { &*(ptr::from_ref(records) as *const Self) }
    }

    /// `records` as a receive buffer.
    ///
    /// Nothing will be checked, and padding stays as it was. So a type with invalid values, such
    /// as one with a `bool`, an enum or a validator, does not compile:
    ///
    /// ```compile_fail,E0080
    /// layout_mpi::Native::slice_mut(&mut [(true, 1.0)]);
    /// ```
    pub fn slice_mut(records: &mut [T]) -> &mut Self {
        const {
            assert!(T::LAYOUT.accepts_any_bits(), "this type's values need checks; use a `Comm`");
        }
        // SAFETY: `Self` is a transparent wrapper.
        unsafe { &mut *(ptr::from_mut(records) as *mut Self) }
    }
}

// SAFETY: the datatype covers the data of `T` and nothing else, and its extent is the size of `T`.
unsafe impl<T: Datatype> AsDatatype for Native<T> {
    type Out = DatatypeRef<'static>;

    fn as_datatype(&self) -> Self::Out {
        const { assert!(!T::LAYOUT.has_data_enum(), "an enum with data has no MPI datatype") };
        shared_datatype(T::LAYOUT).unwrap_or_else(|error| panic!("{error}"))
    }
}

// SAFETY: there are that many records.
unsafe impl<T> Collection for Native<T> {
    fn count(&self) -> Count {
        self.0.len().try_into().expect("more records than an `int` can count; use a `Comm`")
    }
}

// SAFETY: the records start there.
unsafe impl<T> Pointer for Native<T> {
    fn pointer(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }
}

// SAFETY: the records start there.
unsafe impl<T> PointerMut for Native<T> {
    fn pointer_mut(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }
}

// SAFETY: pointer, count and datatype describe the data of the slice.
unsafe impl<T: Datatype> Buffer for Native<T> {}
// SAFETY: as for `Buffer`; only `slice_mut` gives exclusive access, and there any bytes are values.
unsafe impl<T: Datatype> BufferMut for Native<T> {}

/// A committed MPI datatype with the type map and the bounds of a [`Type`].
pub struct NativeType(Committed);

impl NativeType {
    /// Builds and commits the datatype. For a derived type, give `Type::of::<T>()`.
    ///
    /// # Errors
    ///
    /// If MPI is not running, or cannot represent `ty`.
    pub fn new(ty: &Type) -> Result<Self> {
        Committed::new(ty, Elements::Primitives).map(Self)
    }

    /// The handle. [`Native`] and [`Region::view`](crate::Region::view) are the safe ways to it.
    ///
    /// # Safety
    ///
    /// MPI checks no value: whatever is received through the handle must be valid for the memory
    /// that it lands in.
    pub unsafe fn handle(&self) -> DatatypeRef<'_> {
        self.0.get().as_ref()
    }
}

impl fmt::Debug for NativeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeType").finish_non_exhaustive()
    }
}
