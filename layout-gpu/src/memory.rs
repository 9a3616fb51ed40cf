//! Records in device memory: the traits that calls accept, and borrowed ranges.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use layout_runtime::Datatype;

use crate::driver::{Driver, Lock, Memory, MemoryMut};
use crate::{Error, Result};

/// Records in device memory, which may hold any bytes until they are checked.
///
/// It is implemented by [`DeviceBuffer`](crate::DeviceBuffer), [`DeviceSlice`] and
/// [`DeviceSliceMut`], by cudarc's `CudaSlice`, `CudaView` and `CudaViewMut`, and by opencl3's
/// `Buffer`. It is sealed.
pub trait DeviceMemory: Memory + Sized {
    /// The type of each record.
    type Record: Datatype;

    /// The number of records.
    fn len(&self) -> usize;

    /// Whether there are no records.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Borrows the records in `range`.
    ///
    /// # Errors
    ///
    /// If `range` is out of bounds.
    fn view(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, Self::Record>> {
        Ok(DeviceSlice { window: Window::of_range(range, self.len())?, memory: self })
    }

    /// Borrows the same bytes as records of type `U`.
    ///
    /// # Errors
    ///
    /// If the bytes are not a whole number of `U`.
    fn view_as<U: Datatype>(&self) -> Result<DeviceSlice<'_, U>> {
        Ok(DeviceSlice { window: Window::of_bytes(get_size(self))?, memory: self })
    }
}

/// [`DeviceMemory`] that can be written.
///
/// cudarc copies its slices to the host unchecked. So a write to one is an error if its record type
/// has a validator, which no kernel can run.
pub trait DeviceMemoryMut: DeviceMemory + MemoryMut {
    /// Mutably borrows the records in `range`.
    ///
    /// # Errors
    ///
    /// If `range` is out of bounds.
    fn view_mut(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<DeviceSliceMut<'_, Self::Record>> {
        Ok(DeviceSliceMut { window: Window::of_range(range, self.len())?, memory: self })
    }

    /// Mutably borrows the same bytes as records of type `U`.
    ///
    /// # Errors
    ///
    /// If the bytes are not a whole number of `U`, or are in a cudarc slice of a type that has
    /// invalid values.
    fn view_as_mut<U: Datatype>(&mut self) -> Result<DeviceSliceMut<'_, U>> {
        if !self.accepts_any_bytes() {
            return Err(Error::UncheckedWrite);
        }
        Ok(DeviceSliceMut { window: Window::of_bytes(get_size(self))?, memory: self })
    }
}

impl<M: DeviceMemory + MemoryMut> DeviceMemoryMut for M {}

/// The size of the records of `memory`, in bytes.
pub(crate) fn get_size<M: DeviceMemory>(memory: &M) -> usize {
    memory.len() * size_of::<M::Record>()
}

/// A range of another [`DeviceMemory`].
pub struct DeviceSlice<'a, T> {
    memory: &'a dyn Memory,
    window: Window<T>,
}

/// A range of another [`DeviceMemoryMut`].
pub struct DeviceSliceMut<'a, T> {
    memory: &'a mut dyn MemoryMut,
    window: Window<T>,
}

/// `len` records from byte `offset`.
struct Window<T> {
    offset: usize,
    len: usize,
    record: PhantomData<fn() -> T>,
}

impl<T> Window<T> {
    fn of_range(range: impl RangeBounds<usize>, len: usize) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::OutOfBounds { range: start..end, len });
        }
        Ok(Self { offset: start * size_of::<T>(), len: end - start, record: PhantomData })
    }

    fn of_bytes(size: usize) -> Result<Self> {
        let len = count_records("buffer", size, size_of::<T>())?;
        Ok(Self { offset: 0, len, record: PhantomData })
    }

    fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.len * size_of::<T>()
    }
}

/// Returns how many records of `record_size` bytes an `argument` of `size` bytes holds, if that is
/// a whole number.
pub(crate) fn count_records(
    argument: &'static str,
    size: usize,
    record_size: usize,
) -> Result<usize> {
    let count = if record_size == 0 { 0 } else { size.div_ceil(record_size) };
    Error::check_length(argument, count * record_size, size).map(|()| count)
}

macro_rules! impl_slice {
    ($($slice:ident),*) => {$(
        impl<T> Memory for $slice<'_, T> {
            fn size(&self) -> usize {
                self.window.bytes().len()
            }

            fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
                Ok(self.memory.lock(driver)?.narrow(self.window.bytes()))
            }
        }

        impl<T: Datatype> DeviceMemory for $slice<'_, T> {
            type Record = T;

            fn len(&self) -> usize {
                self.window.len
            }
        }

        impl<T> fmt::Debug for $slice<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($slice)).field("bytes", &self.window.bytes()).finish()
            }
        }
    )*};
}

impl_slice!(DeviceSlice, DeviceSliceMut);

impl<T> MemoryMut for DeviceSliceMut<'_, T> {
    fn accepts_any_bytes(&self) -> bool {
        self.memory.accepts_any_bytes()
    }

    fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        Ok(self.memory.lock_mut(driver)?.narrow(self.window.bytes()))
    }
}
