//! [`DeviceBuffer`], and copies of records between host and device.

use std::fmt;
use std::marker::PhantomData;

use layout_runtime::{Buffer, Datatype};

use crate::driver::{Allocation, Driver, Lock, Memory, MemoryMut};
use crate::memory::get_size;
use crate::{Device, DeviceMemory, DeviceMemoryMut, Error, Result};

/// Records of type `T` in device memory, laid out as on the host.
///
/// A kernel can write any bytes there, so they are checked before they become Rust values. The
/// methods of [`DeviceMemory`] borrow parts of a buffer.
pub struct DeviceBuffer<T> {
    /// INVARIANT: it has at least `len * size_of::<T>()` bytes.
    allocation: Box<dyn Allocation>,
    len: usize,
    device: Device,
    record: PhantomData<fn() -> T>,
}

impl<T: Datatype> DeviceBuffer<T> {
    pub(crate) fn new(device: &Device, allocation: Box<dyn Allocation>, len: usize) -> Self {
        Self { allocation, len, device: device.clone(), record: PhantomData }
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that the buffer was created for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Copies the records to the host, as [`Device::download`] does.
    ///
    /// # Errors
    ///
    /// If a value is invalid, or a validator rejects it.
    pub fn download(&self) -> Result<Buffer<T>> {
        self.device.download(self)
    }

    #[cfg(any(feature = "cudarc", feature = "opencl"))]
    pub(crate) fn allocation(&self) -> &dyn Allocation {
        &*self.allocation
    }

    #[cfg(feature = "cudarc")]
    pub(crate) fn allocation_mut(&mut self) -> &mut dyn Allocation {
        &mut *self.allocation
    }
}

impl<T> Memory for DeviceBuffer<T> {
    fn size(&self) -> usize {
        self.len * size_of::<T>()
    }

    fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        Ok(self.allocation.lock(driver)?.narrow(0..self.size()))
    }
}

impl<T> MemoryMut for DeviceBuffer<T> {
    fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        let size = self.size();
        Ok(self.allocation.lock_mut(driver)?.narrow(0..size))
    }
}

impl<T: Datatype> DeviceMemory for DeviceBuffer<T> {
    type Record = T;

    fn len(&self) -> usize {
        self.len
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceBuffer")
            .field("len", &self.len)
            .field("device", &self.device)
            .finish()
    }
}

impl Device {
    /// Allocates `len` records whose bytes are all zero, which need not be a valid `T`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn allocate_zeroed<T: Datatype>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        self.allocate_with(len, |buffer| {
            let lock = buffer.lock_mut(self.driver())?;
            if lock.region().size() == 0 { Ok(()) } else { self.driver().fill(lock.region(), 0) }
        })
    }

    /// Allocates `len` records. `initialize` must write every byte, or fail.
    pub(crate) fn allocate_with<T: Datatype>(
        &self,
        len: usize,
        initialize: impl FnOnce(&mut DeviceBuffer<T>) -> Result<()>,
    ) -> Result<DeviceBuffer<T>> {
        let size = len.saturating_mul(size_of::<T>());
        if size > isize::MAX as usize {
            return Err(Error::OutOfMemory { size });
        }
        let mut buffer = DeviceBuffer::new(self, self.driver().allocate(size)?, len);
        initialize(&mut buffer).map(|()| buffer)
    }

    /// Copies `records` to a new buffer, with zero padding.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn upload<T: Datatype>(&self, records: &[T]) -> Result<DeviceBuffer<T>> {
        self.allocate_with(records.len(), |buffer| self.upload_into(records, buffer))
    }

    /// Copies `records` over `output`, with zero padding.
    ///
    /// # Errors
    ///
    /// If `output` has another length, or is on another device.
    pub fn upload_into<T: Datatype>(
        &self,
        records: &[T],
        output: &mut impl DeviceMemoryMut<Record = T>,
    ) -> Result<()> {
        Error::check_length("output", size_of_val(records), get_size(output))?;
        let output = output.lock_mut(self.driver())?;
        self.upload_chunks(output.region(), size_of::<T>(), |first, image| {
            layout_runtime::image_into(&records[first..][..image.len() / size_of::<T>()], image)?;
            Ok(())
        })
    }

    /// Waits for queued work, and copies `records` to the host. Values are checked, validators run,
    /// and padding is set to zero.
    ///
    /// # Errors
    ///
    /// If a value is invalid, or a validator rejects it.
    pub fn download<T: Datatype>(
        &self,
        records: &impl DeviceMemory<Record = T>,
    ) -> Result<Buffer<T>> {
        let mut output = Buffer::try_with_zeroed_capacity(records.len())?;
        let input = records.lock(self.driver())?;
        self.download_chunks(input.region(), size_of::<T>(), |first, image| {
            Ok(output.extend_from_image(image).map_err(|error| error.offset_by(first))?)
        })?;
        // Only records of size zero can be left.
        output.extend_with_image(records.len() - output.len(), |_| Ok::<(), Error>(()))?;
        Ok(output)
    }

    /// [`download`](Self::download)s `records` over `output`. To keep `output` unchanged after an
    /// error, a type that needs checks goes through a temporary copy on the host.
    ///
    /// # Errors
    ///
    /// As for `download`, or if `output` has another length. `output` is then unchanged, unless the
    /// driver failed.
    pub fn download_into<T: Datatype>(
        &self,
        records: &impl DeviceMemory<Record = T>,
        output: &mut [T],
    ) -> Result<()> {
        Error::check_length("output", get_size(records), size_of_val(output))?;
        if !T::LAYOUT.accepts_any_bits() {
            return Ok(layout_runtime::from_image_into(
                self.download(records)?.as_bytes(),
                output,
            )?);
        }
        let input = records.lock(self.driver())?;
        self.download_chunks(input.region(), size_of::<T>(), |first, image| {
            let chunk = &mut output[first..][..image.len() / size_of::<T>()];
            Ok(layout_runtime::from_image_into(image, chunk)?)
        })
    }
}
