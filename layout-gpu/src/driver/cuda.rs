//! The CUDA back end, on cudarc.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUevent_flags, CUresult};
use cudarc::driver::{
    CudaContext, CudaEvent, CudaFunction, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr,
    DevicePtrMut, DriverError, LaunchConfig, PinnedHostSlice, PushKernelArg, SyncOnDrop, result,
};
use cudarc::nvrtc::Ptx;
use layout_runtime::Datatype;

use super::{
    Allocation, Argument, Driver, Kernel, Lock, Memory, MemoryMut, Region, Staging, downcast, nvrtc,
};
use crate::error::DriverResult;
use crate::kernel::ENTRY_POINT;
use crate::{Device, DeviceBuffer, DeviceMemory, Error, Result};

impl Device {
    /// Opens the CUDA device with this `ordinal`, on the default stream of its primary context.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if the driver, NVRTC or the device is missing.
    pub fn open_cuda(ordinal: usize) -> Result<Self> {
        // SAFETY: this only loads NVIDIA's library, whose initialisers are trusted.
        if !unsafe { sys::is_culib_present() } {
            let reason = "the CUDA driver library (libcuda) is not installed".into();
            return Err(Error::NoDevice { reason });
        }
        // cudarc truncates the ordinal to an `i32`.
        let context = CudaContext::new(ordinal.min(i32::MAX as usize)).map_err(|error| {
            Error::NoDevice { reason: format!("CUDA device {ordinal}: {error}") }
        })?;
        Self::from_cuda_stream(context.default_stream())
    }

    /// Queues all work on `stream`, in order with the caller's own kernels.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if NVRTC is missing.
    pub fn from_cuda_stream(stream: Arc<CudaStream>) -> Result<Self> {
        nvrtc::check_library()?;
        let name = format!("CUDA: {}", stream.context().name().during("cuDeviceGetName")?);
        Ok(Self::new(CudaDriver { stream, name }))
    }

    /// The stream, if this is a CUDA device.
    pub fn cuda_stream(&self) -> Option<&Arc<CudaStream>> {
        downcast::<CudaDriver>(self.driver()).ok().map(|driver| &driver.stream)
    }
}

impl<T: Datatype> DeviceBuffer<T> {
    /// Wraps `len` records at the device address `pointer`, which needs no alignment. Dropping the
    /// buffer does not free them.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`] if `device` is not a CUDA device.
    ///
    /// # Safety
    ///
    /// `pointer` must be valid for reads and writes of `len * size_of::<T>()` bytes in the context
    /// of `device`, until the buffer is dropped and the work queued on it has finished. Other
    /// accesses must be ordered with that work, and no Rust reference may point into the memory.
    pub unsafe fn from_cuda_pointer(
        device: &Device,
        pointer: sys::CUdeviceptr,
        len: usize,
    ) -> Result<Self> {
        let stream = downcast::<CudaDriver>(device.driver())?.stream.clone();
        let memory = RawMemory { stream, pointer, size: len * size_of::<T>() };
        Ok(Self::new(device, Box::new(memory), len))
    }

    /// The bytes as a cudarc slice, to pass to a kernel. `None` if this crate did not allocate them
    /// on a CUDA device.
    pub fn as_cuda_slice(&self) -> Option<CudaView<'_, u8>> {
        let slice: &CudaSlice<u8> = (self.allocation() as &dyn Any).downcast_ref()?;
        Some(slice.slice(..self.size()))
    }

    /// [`as_cuda_slice`](Self::as_cuda_slice), for a kernel that writes.
    pub fn as_cuda_slice_mut(&mut self) -> Option<CudaViewMut<'_, u8>> {
        let size = self.size();
        let slice: &mut CudaSlice<u8> = (self.allocation_mut() as &mut dyn Any).downcast_mut()?;
        Some(slice.slice_mut(..size))
    }
}

struct CudaDriver {
    stream: Arc<CudaStream>,
    name: String,
}

impl Driver for CudaDriver {
    fn name(&self) -> &str {
        &self.name
    }

    fn allocate(&self, size: usize) -> Result<Box<dyn Allocation>> {
        // SAFETY: cudarc requires that unset memory is not read as an invalid value, and every bit
        // pattern is a `u8`.
        match unsafe { self.stream.alloc::<u8>(size.max(1)) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                Err(Error::OutOfMemory { size })
            }
            outcome => Ok(Box::new(outcome.during("device allocation")?)),
        }
    }

    fn allocate_staging(&self, size: usize) -> Result<Box<dyn Staging>> {
        let context = self.stream.context();
        // The default flags of cudarc select write-combined memory, which is slow to read.
        // SAFETY: the `size` unset bytes are initialised below, before any reference to them exists.
        let mut memory =
            unsafe { context.alloc_pinned_with_flags::<u8>(size, 0) }.during("cuMemHostAlloc")?;
        let pointer = memory.as_mut_ptr().during("cuEventSynchronize")?;
        // SAFETY: `pointer` is the start of the `size` bytes that were just allocated.
        unsafe { pointer.write_bytes(0, size) };
        let copied = context
            .new_event(Some(CUevent_flags::CU_EVENT_DISABLE_TIMING))
            .during("cuEventCreate")?;
        Ok(Box::new(CudaStaging { stream: self.stream.clone(), memory, copied }))
    }

    fn fill(&self, region: Region<'_>, byte: u8) -> Result<()> {
        self.stream.context().bind_to_thread().during("cuCtxSetCurrent")?;
        let (pointer, stream) = (region.address() as u64, self.stream.cu_stream());
        // SAFETY: by the invariant of `Region`, `pointer` is valid for `region.size` bytes.
        unsafe { result::memset_d8_async(pointer, byte, region.size, stream) }
            .during("cuMemsetD8Async")
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Kernel>> {
        let context = self.stream.context();
        let capability = context.compute_capability().during("cuDeviceGetAttribute")?;
        let cubin = Ptx::from_binary(nvrtc::compile_cubin(source, capability)?);
        let module = context.load_module(cubin).during("cuModuleLoadData")?;
        let function = module.load_function(ENTRY_POINT).during("cuModuleGetFunction")?;
        Ok(Box::new(CudaKernel { stream: self.stream.clone(), function }))
    }

    fn synchronize(&self) -> Result<()> {
        self.stream.synchronize().during("cuStreamSynchronize")
    }
}

struct CudaKernel {
    stream: Arc<CudaStream>,
    function: CudaFunction,
}

impl Kernel for CudaKernel {
    unsafe fn launch(
        &self,
        arguments: &[Argument<'_>],
        group_count: usize,
        group_size: usize,
    ) -> Result<()> {
        let mut values = Vec::with_capacity(2 * arguments.len());
        for argument in arguments {
            match *argument {
                Argument::Region(region) => {
                    values.extend([region.handle as u64, region.offset as u64]);
                }
                Argument::Scalar(value) => values.push(value),
            }
        }
        let mut builder = self.stream.launch_builder(&self.function);
        for value in &values {
            builder.arg(value);
        }
        let config = LaunchConfig {
            grid_dim: (group_count.try_into().during("cuLaunchKernel")?, 1, 1),
            block_dim: (group_size as u32, 1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: the caller guarantees that the arguments match the kernel and bound its accesses.
        unsafe { builder.launch(config) }.during("cuLaunchKernel").map(drop)
    }
}

/// INVARIANT: every copy that uses `memory` is followed on `stream` by a record of `copied`.
struct CudaStaging {
    stream: Arc<CudaStream>,
    memory: PinnedHostSlice<u8>,
    copied: CudaEvent,
}

impl CudaStaging {
    /// Queues `copy` on the first `size` bytes, after the previous copy has finished.
    fn start_copy(
        &mut self,
        size: usize,
        copy: impl FnOnce(&mut [u8], sys::CUstream) -> Result<(), DriverError>,
    ) -> Result<()> {
        let stream = self.stream.cu_stream();
        copy(&mut self.wait()?[..size], stream).during("cuMemcpyAsync")?;
        // Without the event, only waiting here upholds the invariant.
        self.copied
            .record(&self.stream)
            .or_else(|_| self.stream.synchronize())
            .during("cuMemcpyAsync")
    }
}

impl Staging for CudaStaging {
    fn size(&self) -> usize {
        self.memory.len()
    }

    fn wait(&mut self) -> Result<&mut [u8]> {
        self.copied.synchronize().during("cuEventSynchronize")?;
        self.memory.as_mut_slice().during("cuEventSynchronize")
    }

    fn start_download(&mut self, source: Region<'_>) -> Result<()> {
        // SAFETY: `source` is valid for `bytes.len()` bytes by the invariant of `Region`. `bytes` is
        // not accessed or freed until `copied` has been waited for.
        self.start_copy(source.size, |bytes, stream| unsafe {
            result::memcpy_dtoh_async(bytes, source.address() as u64, stream)
        })
    }

    fn start_upload(&mut self, target: Region<'_>) -> Result<()> {
        // SAFETY: `target` is valid for `bytes.len()` bytes by the invariant of `Region`. `bytes` is
        // not written or freed until `copied` has been waited for.
        self.start_copy(target.size, |bytes, stream| unsafe {
            result::memcpy_htod_async(target.address() as u64, bytes, stream)
        })
    }
}

impl Drop for CudaStaging {
    fn drop(&mut self) {
        _ = self.copied.synchronize();
    }
}

/// Memory that the caller of [`DeviceBuffer::from_cuda_pointer`] vouches for.
struct RawMemory {
    stream: Arc<CudaStream>,
    pointer: sys::CUdeviceptr,
    size: usize,
}

impl Memory for RawMemory {
    fn size(&self) -> usize {
        self.size
    }

    fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        get_stream(driver, &self.stream)?;
        Ok(new_lock((self.pointer, SyncOnDrop::Sync(None)), self.size))
    }
}

impl MemoryMut for RawMemory {
    fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        self.lock(driver)
    }
}

impl Allocation for RawMemory {}

impl Allocation for CudaSlice<u8> {}

/// Returns the stream of `driver`, if it is in the same context as the stream `owner`.
fn get_stream<'a>(driver: &'a dyn Driver, owner: &CudaStream) -> Result<&'a CudaStream> {
    let stream = &downcast::<CudaDriver>(driver)?.stream;
    // cudarc orders accesses only among the streams of one `CudaContext` value, but any two values
    // for one context share the default stream.
    let is_ordered = Arc::ptr_eq(stream.context(), owner.context()) || **stream == *owner;
    if is_ordered { Ok(stream) } else { Err(Error::WrongDevice) }
}

fn new_lock((pointer, guard): (sys::CUdeviceptr, SyncOnDrop<'_>), size: usize) -> Lock<'_> {
    let handle = pointer as usize;
    let (offset, address_space, memory) = (0, 0, PhantomData);
    let region = Region { handle, offset, size, address_space, base_address: handle, memory };
    Lock { region, _guard: Some(Box::new(guard)) }
}

macro_rules! impl_memory {
    ($($slice:ty),*) => {$(
        impl<T> Memory for $slice {
            fn size(&self) -> usize {
                self.len() * size_of::<T>()
            }

            fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
                let stream = get_stream(driver, cudarc::driver::DeviceSlice::stream(self))?;
                Ok(new_lock(self.device_ptr(stream), self.size()))
            }
        }

        impl<T: Datatype> DeviceMemory for $slice {
            type Record = T;

            fn len(&self) -> usize {
                self.len()
            }
        }
    )*};
}

macro_rules! impl_memory_mut {
    ($($slice:ty),*) => {$(
        impl<T: Datatype> MemoryMut for $slice {
            fn accepts_any_bytes(&self) -> bool {
                T::LAYOUT.accepts_any_bits()
            }

            fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
                // Kernels check bit patterns, but cannot run validators.
                if T::LAYOUT.has_validator() {
                    return Err(Error::UncheckedWrite);
                }
                let stream = get_stream(driver, cudarc::driver::DeviceSlice::stream(self))?;
                let size = self.size();
                Ok(new_lock(self.device_ptr_mut(stream), size))
            }
        }
    )*};
}

impl_memory!(CudaSlice<T>, CudaView<'_, T>, CudaViewMut<'_, T>);
impl_memory_mut!(CudaSlice<T>, CudaViewMut<'_, T>);
