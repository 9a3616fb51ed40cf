//! MPI's datatype constructors, and packing through them. Arguments are in the standard's order.

use std::ffi::{CString, c_int};
use std::fmt::Debug;

use layout_runtime::layout::Primitive;

use super::Mpi;
use super::shim::Handle;

/// A datatype of one MPI library, freed when dropped.
pub struct MpiType<'m> {
    mpi: &'m Mpi,
    handle: Handle,
    is_predefined: bool,
}

/// Which index of a subarray varies fastest: the last in C, the first in Fortran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Order {
    C,
    Fortran,
}

#[inline(always)]
fn int(value: impl TryInto<c_int, Error: Debug>) -> c_int {
    value.try_into().expect("a count that fits MPI's int")
}

/// The length that all the lists share.
fn common_length<const N: usize>(lengths: [usize; N]) -> c_int {
    assert!(lengths.iter().all(|&length| length == lengths[0]), "lists of lengths {lengths:?}");
    int(lengths[0])
}

/// Calls a constructor of the shim.
macro_rules! construct {
    ($mpi:ident.$function:ident($($argument:expr),*)) => {{
        // SAFETY: the library is running, `handle_of` admits only its own live handles, and each
        // list is as long as the count passed with it. MPI checks the values.
        let handle = unsafe { ($mpi.shim.$function)($($argument),*) };
        MpiType { mpi: $mpi, handle, is_predefined: false }
    }};
}

/// Lists are taken in MPI's own integer types, so that timing a constructor times no conversion.
impl Mpi {
    fn handle_of(&self, datatype: &MpiType) -> Handle {
        assert_eq!(self.name, datatype.mpi.name, "a datatype of another library");
        datatype.handle
    }

    /// The predefined type. Panics for 16-bit floats and 128-bit integers, which MPI lacks.
    pub fn primitive(&self, primitive: Primitive) -> MpiType<'_> {
        let name = CString::new(primitive.name()).expect("a name without NUL");
        // SAFETY: `name` is a C string.
        let handle = unsafe { (self.shim.primitive)(name.as_ptr()) };
        assert_ne!(handle, 0, "MPI has no {name:?}");
        MpiType { mpi: self, handle, is_predefined: true }
    }

    /// `MPI_Type_contiguous`.
    pub fn contiguous(&self, count: usize, old: &MpiType) -> MpiType<'_> {
        let old = self.handle_of(old);
        construct!(self.contiguous(int(count), old))
    }

    /// `MPI_Type_vector`.
    pub fn vector(&self, count: usize, length: usize, stride: isize, old: &MpiType) -> MpiType<'_> {
        let old = self.handle_of(old);
        construct!(self.vector(int(count), int(length), int(stride), old))
    }

    /// `MPI_Type_create_hvector`.
    pub fn hvector(
        &self,
        count: usize,
        length: usize,
        stride: isize,
        old: &MpiType,
    ) -> MpiType<'_> {
        let old = self.handle_of(old);
        construct!(self.hvector(int(count), int(length), stride, old))
    }

    /// `MPI_Type_indexed`.
    pub fn indexed(&self, lengths: &[c_int], places: &[c_int], old: &MpiType) -> MpiType<'_> {
        let (count, old) = (common_length([lengths.len(), places.len()]), self.handle_of(old));
        construct!(self.indexed(count, lengths.as_ptr(), places.as_ptr(), old))
    }

    /// `MPI_Type_create_hindexed`.
    pub fn hindexed(&self, lengths: &[c_int], places: &[isize], old: &MpiType) -> MpiType<'_> {
        let (count, old) = (common_length([lengths.len(), places.len()]), self.handle_of(old));
        construct!(self.hindexed(count, lengths.as_ptr(), places.as_ptr(), old))
    }

    /// `MPI_Type_create_indexed_block`.
    pub fn indexed_block(&self, length: usize, places: &[c_int], old: &MpiType) -> MpiType<'_> {
        let old = self.handle_of(old);
        construct!(self.indexed_block(int(places.len()), int(length), places.as_ptr(), old))
    }

    /// `MPI_Type_create_hindexed_block`.
    pub fn hindexed_block(&self, length: usize, places: &[isize], old: &MpiType) -> MpiType<'_> {
        let old = self.handle_of(old);
        construct!(self.hindexed_block(int(places.len()), int(length), places.as_ptr(), old))
    }

    /// `MPI_Type_create_struct`.
    pub fn structure(&self, lengths: &[c_int], places: &[isize], old: &[MpiType]) -> MpiType<'_> {
        let count = common_length([lengths.len(), places.len(), old.len()]);
        let old: Vec<Handle> = old.iter().map(|member| self.handle_of(member)).collect();
        construct!(self.structure(count, lengths.as_ptr(), places.as_ptr(), old.as_ptr()))
    }

    /// `MPI_Type_create_subarray`.
    pub fn subarray(
        &self,
        sizes: &[c_int],
        subsizes: &[c_int],
        starts: &[c_int],
        order: Order,
        old: &MpiType,
    ) -> MpiType<'_> {
        let rank = common_length([sizes.len(), subsizes.len(), starts.len()]);
        let [sizes, subsizes, starts] = [sizes, subsizes, starts].map(<[c_int]>::as_ptr);
        let (fortran, old) = (c_int::from(order == Order::Fortran), self.handle_of(old));
        construct!(self.subarray(rank, sizes, subsizes, starts, fortran, old))
    }

    /// `MPI_Type_create_resized`.
    pub fn resized(&self, old: &MpiType, lb: isize, extent: isize) -> MpiType<'_> {
        let old = self.handle_of(old);
        construct!(self.resized(old, lb, extent))
    }
}

impl<'m> MpiType<'m> {
    /// `MPI_Type_commit`.
    pub fn commit(mut self) -> Committed<'m> {
        // SAFETY: the handle is live, and of this library.
        self.handle = unsafe { (self.mpi.shim.commit)(self.handle) };
        Committed(self)
    }
}

impl Drop for MpiType<'_> {
    fn drop(&mut self) {
        if !self.is_predefined {
            // SAFETY: the handle is live, and MPI keeps what other types still need of it.
            unsafe { (self.mpi.shim.free)(self.handle) }
        }
    }
}

/// A datatype that can pack. Nothing checks its bounds, so that only MPI's own work is timed.
pub struct Committed<'m>(MpiType<'m>);

impl Committed<'_> {
    /// The name of the library.
    pub fn library(&self) -> &'static str {
        self.0.mpi.name
    }

    /// `MPI_Pack`. Returns the number of bytes written.
    ///
    /// # Safety
    ///
    /// The data of `count` items at `origin` must be initialised and readable, and fit in `out`.
    #[inline]
    pub unsafe fn pack(&self, origin: *const u8, count: usize, out: &mut [u8]) -> usize {
        let (pack, handle) = (self.0.mpi.shim.pack, self.0.handle);
        // SAFETY: the caller's promise.
        unsafe { pack(origin, int(count), handle, out.as_mut_ptr(), int(out.len())) as usize }
    }

    /// `MPI_Pack_external`, as external32. Returns the number of bytes written.
    ///
    /// # Safety
    ///
    /// As for [`pack`](Self::pack).
    #[inline]
    pub unsafe fn pack_external(&self, origin: *const u8, count: usize, out: &mut [u8]) -> usize {
        let (pack, handle) = (self.0.mpi.shim.pack_external, self.0.handle);
        // SAFETY: the caller's promise.
        unsafe { pack(origin, int(count), handle, out.as_mut_ptr(), int(out.len())) as usize }
    }

    /// `MPI_Unpack`.
    ///
    /// # Safety
    ///
    /// The data of `count` items at `origin` must be writable, and `packed` must hold as many,
    /// with values that are valid there.
    #[inline]
    pub unsafe fn unpack(&self, packed: &[u8], origin: *mut u8, count: usize) {
        let (unpack, handle) = (self.0.mpi.shim.unpack, self.0.handle);
        // SAFETY: the caller's promise.
        unsafe { unpack(packed.as_ptr(), int(packed.len()), origin, int(count), handle) }
    }

    /// `MPI_Unpack_external`, from external32.
    ///
    /// # Safety
    ///
    /// As for [`unpack`](Self::unpack).
    #[inline]
    pub unsafe fn unpack_external(&self, packed: &[u8], origin: *mut u8, count: usize) {
        let (unpack, handle) = (self.0.mpi.shim.unpack_external, self.0.handle);
        // SAFETY: the caller's promise.
        unsafe { unpack(packed.as_ptr(), int(packed.len()), origin, int(count), handle) }
    }
}
