//! The OpenCL back end, on opencl3. It uses only OpenCL 1.2.

use std::any::Any;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::slice;
use std::sync::{Arc, Mutex, PoisonError};

use layout_runtime::Datatype;
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, get_all_devices};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, ClError,
};
use opencl3::event::Event;
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE,
    CL_MEM_WRITE_ONLY, ClMem, retain_mem_object,
};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem};

use super::{
    Allocation, Argument, Driver, Kernel, Lock, Memory, MemoryMut, Region, Staging, downcast,
};
use crate::error::DriverResult;
use crate::kernel::ENTRY_POINT;
use crate::{Device, DeviceBuffer, DeviceMemory, Error, Result};

impl Device {
    /// Opens the OpenCL device at `index`, in a new context. GPUs are listed before other devices.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if OpenCL is not installed or has no such device.
    pub fn open_opencl(index: usize) -> Result<Self> {
        let no_device = |reason| Error::NoDevice { reason: format!("OpenCL: {reason}") };
        let mut devices: Vec<_> = get_all_devices(CL_DEVICE_TYPE_ALL)
            .map_err(|error| no_device(format!("no driver is installed ({error})")))?
            .into_iter()
            .map(opencl3::device::Device::new)
            .collect();
        devices.sort_by_key(|device| device.dev_type().unwrap_or(0) & CL_DEVICE_TYPE_GPU == 0);
        let device = devices.get(index).ok_or_else(|| {
            no_device(format!("index {index} is out of bounds for {} devices", devices.len()))
        })?;
        let context = Context::from_device(device).during("clCreateContext")?;
        #[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
        let queue = CommandQueue::create_default(&context, 0).during("clCreateCommandQueue")?;
        Self::from_opencl_queue(Arc::new(context), Arc::new(queue))
    }

    /// Queues all work on `queue`, in order with the caller's own kernels.
    ///
    /// # Errors
    ///
    /// If `queue` is not in `context`, executes out of order, or is on a big-endian device.
    pub fn from_opencl_queue(context: Arc<Context>, queue: Arc<CommandQueue>) -> Result<Self> {
        const QUERY: &str = "clGetCommandQueueInfo";
        if queue.context().during(QUERY)? != context.get() {
            return Err(Error::WrongDevice);
        }
        if queue.properties().during(QUERY)? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(Error::Unsupported { feature: "an out-of-order command queue".into() });
        }
        let device = opencl3::device::Device::new(queue.device().during(QUERY)?);
        if cfg!(target_endian = "big") || !device.endian_little().during("clGetDeviceInfo")? {
            return Err(Error::Unsupported { feature: "big-endian byte order".into() });
        }
        let name = format!("OpenCL: {}", device.name().during("clGetDeviceInfo")?);
        Ok(Self::new(OpenClDriver { context, queue, name }))
    }

    /// The context and the command queue, if this is an OpenCL device.
    pub fn opencl_queue(&self) -> Option<(&Arc<Context>, &Arc<CommandQueue>)> {
        let driver = downcast::<OpenClDriver>(self.driver()).ok()?;
        Some((&driver.context, &driver.queue))
    }
}

impl<T: Datatype> DeviceBuffer<T> {
    /// Wraps as many whole records as `memory` holds, and retains it until the buffer is dropped.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`] if `memory` is not in the context of `device`.
    ///
    /// # Safety
    ///
    /// `memory` must be a valid buffer object. Accesses from other queues must be ordered with the
    /// work of `device`, and no Rust reference may point into the memory.
    pub unsafe fn from_cl_mem(device: &Device, memory: cl_mem) -> Result<Self> {
        let queue = downcast::<OpenClDriver>(device.driver())?.queue.clone();
        // SAFETY: the caller guarantees that `memory` is valid. `Buffer` releases this reference.
        unsafe { retain_mem_object(memory) }.map_err(ClError).during("clRetainMemObject")?;
        let buffer = Buffer::<u8>::new(memory);
        let len = buffer.lock(device.driver())?.region().size().checked_div(size_of::<T>());
        Ok(Self::new(device, Box::new(OpenClAllocation { queue, buffer }), len.unwrap_or(0)))
    }

    /// The buffer object, to pass to a kernel on the device's queue. `None` on other back ends.
    pub fn as_cl_mem(&self) -> Option<cl_mem> {
        let allocation: &OpenClAllocation = (self.allocation() as &dyn Any).downcast_ref()?;
        Some(allocation.buffer.get())
    }
}

struct OpenClDriver {
    context: Arc<Context>,
    queue: Arc<CommandQueue>,
    name: String,
}

impl OpenClDriver {
    fn create_buffer(&self, flags: u64, size: usize) -> Result<Buffer<u8>> {
        // SAFETY: no host pointer is passed, and `flags` asks for none.
        match unsafe { Buffer::create(&self.context, flags, size.max(1), ptr::null_mut()) } {
            Err(ClError(
                CL_INVALID_BUFFER_SIZE | CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES,
            )) => Err(Error::OutOfMemory { size }),
            outcome => outcome.during("clCreateBuffer"),
        }
    }
}

impl Driver for OpenClDriver {
    fn name(&self) -> &str {
        &self.name
    }

    fn allocate(&self, size: usize) -> Result<Box<dyn Allocation>> {
        let buffer = self.create_buffer(CL_MEM_READ_WRITE, size)?;
        Ok(Box::new(OpenClAllocation { queue: self.queue.clone(), buffer }))
    }

    /// OpenCL has no call for pinned memory; drivers pin a mapped `CL_MEM_ALLOC_HOST_PTR` buffer.
    fn allocate_staging(&self, size: usize) -> Result<Box<dyn Staging>> {
        let buffer = self.create_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size)?;
        let (access, mut mapped) = (CL_MAP_READ | CL_MAP_WRITE, ptr::null_mut());
        // SAFETY: `buffer` has `size` bytes, and stays mapped until `OpenClStaging` is dropped.
        unsafe {
            self.queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, size, &mut mapped, &[])
        }
        .during("clEnqueueMapBuffer")?;
        let pointer = NonNull::new(mapped.cast::<u8>()).ok_or(Error::OutOfMemory { size })?;
        // SAFETY: the blocking map made `pointer` writable for `size` bytes.
        unsafe { pointer.write_bytes(0, size) };
        let queue = self.queue.clone();
        Ok(Box::new(OpenClStaging { queue, buffer, pointer, size, copied: None }))
    }

    fn fill(&self, region: Region<'_>, byte: u8) -> Result<()> {
        let mut buffer = borrow_buffer(region);
        // SAFETY: by the invariant of `Region`, the range is inside `buffer`. OpenCL copies the
        // pattern before it returns.
        unsafe {
            self.queue.enqueue_fill_buffer(&mut buffer, &[byte], region.offset, region.size, &[])
        }
        .during("clEnqueueFillBuffer")
        .map(drop)
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Kernel>> {
        let device = self.queue.device().during("clGetCommandQueueInfo")?;
        let mut program = Program::create_from_source(&self.context, source)
            .during("clCreateProgramWithSource")?;
        if let Err(error) = program.build(&[device], "-w") {
            let log = program.get_build_log(device).during("clGetProgramBuildInfo")?;
            return Err(Error::Compile { log: format!("{error}\n{log}") });
        }
        let kernel =
            opencl3::kernel::Kernel::create(&program, ENTRY_POINT).during("clCreateKernel")?;
        Ok(Box::new(OpenClKernel { queue: self.queue.clone(), kernel: Mutex::new(kernel) }))
    }

    fn synchronize(&self) -> Result<()> {
        self.queue.finish().during("clFinish")
    }
}

struct OpenClKernel {
    queue: Arc<CommandQueue>,
    /// Arguments are state of the kernel object, so setting them and launching must be atomic.
    kernel: Mutex<opencl3::kernel::Kernel>,
}

impl Kernel for OpenClKernel {
    unsafe fn launch(
        &self,
        arguments: &[Argument<'_>],
        group_count: usize,
        group_size: usize,
    ) -> Result<()> {
        let kernel = self.kernel.lock().unwrap_or_else(PoisonError::into_inner);
        let mut index = 0;
        for argument in arguments {
            let scalar = match *argument {
                Argument::Scalar(value) => value,
                Argument::Region(region) => {
                    // SAFETY: the caller guarantees that parameter `index` is a global pointer, and
                    // the invariant of `Region` that the handle is a live `cl_mem`.
                    unsafe { kernel.set_arg(index, &borrow_buffer(region).get()) }
                        .during("clSetKernelArg")?;
                    index += 1;
                    region.offset as u64
                }
            };
            // SAFETY: the caller guarantees that parameter `index` is a `u64`.
            unsafe { kernel.set_arg(index, &scalar) }.during("clSetKernelArg")?;
            index += 1;
        }
        let (kernel, global_size) = (kernel.get(), group_count * group_size);
        // SAFETY: both sizes are readable for one dimension. The caller guarantees that the
        // arguments bound the kernel's accesses.
        unsafe {
            let offset = ptr::null();
            self.queue.enqueue_nd_range_kernel(kernel, 1, offset, &global_size, &group_size, &[])
        }
        .during("clEnqueueNDRangeKernel")
        .map(drop)
    }
}

/// INVARIANT: `pointer` maps the `size` initialised bytes of `buffer`, and the only copy that may
/// be using them is `copied`.
struct OpenClStaging {
    queue: Arc<CommandQueue>,
    buffer: Buffer<u8>,
    pointer: NonNull<u8>,
    size: usize,
    copied: Option<Event>,
}

// SAFETY: `pointer` is owned exclusively, and OpenCL objects may be used from any thread.
unsafe impl Send for OpenClStaging {}

impl OpenClStaging {
    /// Queues `copy` on the first `size` bytes, after the previous copy has finished.
    fn start_copy(
        &mut self,
        size: usize,
        copy: impl FnOnce(&CommandQueue, &mut [u8]) -> Result<Event, ClError>,
    ) -> Result<()> {
        let queue = self.queue.clone();
        self.copied = Some(copy(&queue, &mut self.wait()?[..size]).during("buffer copy")?);
        // The driver may otherwise defer the copy until it is waited for.
        queue.flush().during("clFlush")
    }
}

impl Staging for OpenClStaging {
    fn size(&self) -> usize {
        self.size
    }

    fn wait(&mut self) -> Result<&mut [u8]> {
        if let Some(copied) = &self.copied {
            copied.wait().during("clWaitForEvents")?;
            self.copied = None;
        }
        // SAFETY: by the invariant, `pointer` is valid for `size` bytes that no copy is using.
        Ok(unsafe { slice::from_raw_parts_mut(self.pointer.as_ptr(), self.size) })
    }

    fn start_download(&mut self, source: Region<'_>) -> Result<()> {
        let buffer = borrow_buffer(source);
        // SAFETY: by the invariant of `Region`, the range is inside `buffer`. `bytes` is not
        // accessed or unmapped until the returned event has been waited for.
        self.start_copy(source.size, |queue, bytes| unsafe {
            queue.enqueue_read_buffer(&buffer, CL_NON_BLOCKING, source.offset, bytes, &[])
        })
    }

    fn start_upload(&mut self, target: Region<'_>) -> Result<()> {
        let mut buffer = borrow_buffer(target);
        // SAFETY: by the invariant of `Region`, the range is inside `buffer`. `bytes` is not
        // written or unmapped until the returned event has been waited for.
        self.start_copy(target.size, |queue, bytes| unsafe {
            queue.enqueue_write_buffer(&mut buffer, CL_NON_BLOCKING, target.offset, bytes, &[])
        })
    }
}

impl Drop for OpenClStaging {
    fn drop(&mut self) {
        let mapped: *mut c_void = self.pointer.as_ptr().cast();
        // SAFETY: `mapped` came from mapping `buffer`. The queue is in order, so the unmap follows
        // any pending copy, and OpenCL defers the release of `buffer` until it has run.
        let unmapped =
            unsafe { self.queue.enqueue_unmap_mem_object(self.buffer.get(), mapped, &[]) };
        _ = unmapped.and_then(|event| event.wait());
    }
}

/// A buffer whose accesses are ordered by `queue` alone.
struct OpenClAllocation {
    queue: Arc<CommandQueue>,
    buffer: Buffer<u8>,
}

impl OpenClAllocation {
    fn check_queue(&self, driver: &dyn Driver) -> Result<()> {
        let is_same = downcast::<OpenClDriver>(driver)?.queue.get() == self.queue.get();
        if is_same { Ok(()) } else { Err(Error::WrongDevice) }
    }
}

impl Memory for OpenClAllocation {
    fn size(&self) -> usize {
        Memory::size(&self.buffer)
    }

    fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        self.check_queue(driver)?;
        self.buffer.lock(driver)
    }
}

impl MemoryMut for OpenClAllocation {
    fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        self.check_queue(driver)?;
        self.buffer.lock_mut(driver)
    }
}

impl Allocation for OpenClAllocation {}

impl<T> Memory for Buffer<T> {
    /// The query fails only for an invalid object, which `lock` then reports.
    fn size(&self) -> usize {
        ClMem::size(self).unwrap_or(0)
    }

    fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        const QUERY: &str = "clGetMemObjectInfo";
        if self.context().during(QUERY)? != downcast::<OpenClDriver>(driver)?.context.get() {
            return Err(Error::WrongDevice);
        }
        // Outputs are read too, by checks and by in-place kernels.
        if self.flags().during(QUERY)? & CL_MEM_WRITE_ONLY != 0 {
            return Err(Error::AccessDenied { flag: "CL_MEM_WRITE_ONLY" });
        }
        let handle = self.get().expose_provenance();
        let parent = self.associated_memobject().during(QUERY)?.addr();
        // A CPU device uses a host pointer as it is, with any alignment.
        let (address_space, base_address) = match self.host_ptr().during(QUERY)? {
            0 => (if parent == 0 { handle } else { parent }, self.offset().during(QUERY)?),
            host_address => (0, host_address as usize),
        };
        let size = ClMem::size(self).during(QUERY)?;
        let region =
            Region { handle, offset: 0, size, address_space, base_address, memory: PhantomData };
        Ok(Lock { region, _guard: None })
    }
}

impl<T> MemoryMut for Buffer<T> {
    fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>> {
        if self.flags().during("clGetMemObjectInfo")? & CL_MEM_READ_ONLY != 0 {
            return Err(Error::AccessDenied { flag: "CL_MEM_READ_ONLY" });
        }
        self.lock(driver)
    }
}

impl<T: Datatype> DeviceMemory for Buffer<T> {
    type Record = T;

    fn len(&self) -> usize {
        Memory::size(self).checked_div(size_of::<T>()).unwrap_or(0)
    }
}

/// Returns the buffer object of `region`, without changing its reference count.
fn borrow_buffer(region: Region<'_>) -> ManuallyDrop<Buffer<u8>> {
    ManuallyDrop::new(Buffer::new(ptr::with_exposed_provenance_mut(region.handle)))
}
