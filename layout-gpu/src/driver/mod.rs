//! What a back end implements: memory, copies and kernel launches on one in-order queue.
//!
//! Nothing here knows about records. The items are `pub` only because the sealed traits of
//! [`memory`](crate::memory) name them.

#[cfg(feature = "cudarc")]
pub(crate) mod cuda;
#[cfg(feature = "cudarc")]
pub(crate) mod nvrtc;
#[cfg(feature = "opencl")]
pub(crate) mod opencl;

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Range;

use crate::{Error, Result};

/// A device and one of its in-order queues. No method waits for the device unless it says so.
pub trait Driver: Any + Send + Sync {
    /// The back end and the device, as in `CUDA: NVIDIA H100`.
    fn name(&self) -> &str;

    /// Allocates `size` uninitialised bytes.
    fn allocate(&self, size: usize) -> Result<Box<dyn Allocation>>;

    /// Allocates `size` bytes of pinned host memory.
    fn allocate_staging(&self, size: usize) -> Result<Box<dyn Staging>>;

    /// Sets every byte of a writable, non-empty `region` to `byte`.
    fn fill(&self, region: Region<'_>, byte: u8) -> Result<()>;

    /// Compiles `source`, which defines the kernel [`ENTRY_POINT`](crate::kernel::ENTRY_POINT).
    fn compile(&self, source: &str) -> Result<Box<dyn Kernel>>;

    /// Waits for all queued work.
    fn synchronize(&self) -> Result<()>;
}

/// Device memory that can be lent to a [`Driver`].
pub trait Memory {
    /// The size in bytes.
    fn size(&self) -> usize;

    /// Checks that `driver` may read the memory, and orders its queue after earlier writes.
    fn lock<'a>(&'a self, driver: &'a dyn Driver) -> Result<Lock<'a>>;
}

/// [`Memory`] that can be written.
pub trait MemoryMut: Memory {
    /// Checks that `driver` may write the memory, and orders its queue after earlier accesses.
    fn lock_mut<'a>(&'a mut self, driver: &'a dyn Driver) -> Result<Lock<'a>>;

    /// Whether any bytes may be stored. If not, another crate trusts them to be valid records.
    fn accepts_any_bytes(&self) -> bool {
        true
    }
}

/// The memory of a [`DeviceBuffer`](crate::DeviceBuffer).
pub trait Allocation: MemoryMut + Any + Send + Sync {}

/// A compiled kernel.
pub trait Kernel: Send + Sync {
    /// Queues `group_count` work-groups of `group_size` threads. Both are non-zero.
    ///
    /// # Safety
    ///
    /// `arguments` must match the kernel's parameters, and with them the kernel must access no
    /// byte outside their regions, and write only regions that were locked for writing.
    unsafe fn launch(
        &self,
        arguments: &[Argument<'_>],
        group_count: usize,
        group_size: usize,
    ) -> Result<()>;
}

/// An argument of a kernel.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// Two parameters: a pointer, and the `u64` byte offset of the region from it.
    Region(Region<'a>),
    /// One `u64` parameter.
    Scalar(u64),
}

/// Pinned host memory, which a queued copy may be using.
pub trait Staging: Send {
    /// The size in bytes.
    fn size(&self) -> usize;

    /// Waits for the last copy, and returns the bytes.
    fn wait(&mut self) -> Result<&mut [u8]>;

    /// Queues a copy from a non-empty `source` to the start of this memory.
    ///
    /// # Panics
    ///
    /// If `source` is longer than this memory.
    fn start_download(&mut self, source: Region<'_>) -> Result<()>;

    /// Queues a copy from the start of this memory to a writable, non-empty `target`.
    ///
    /// # Panics
    ///
    /// If `target` is longer than this memory.
    fn start_upload(&mut self, target: Region<'_>) -> Result<()>;
}

/// Keeps memory borrowed while work on it is queued. Dropping it publishes that work to other
/// streams, where the back end tracks them.
pub struct Lock<'a> {
    region: Region<'a>,
    _guard: Option<Box<dyn Guard + 'a>>,
}

/// Any value that is kept only for its destructor.
trait Guard {}

impl<T> Guard for T {}

impl Lock<'_> {
    /// The locked bytes.
    pub(crate) fn region(&self) -> Region<'_> {
        self.region
    }

    /// Restricts the lock to the bytes in `range`.
    pub(crate) fn narrow(mut self, range: Range<usize>) -> Self {
        self.region = self.region.slice(range);
        self
    }
}

/// A byte range of device memory.
///
/// INVARIANT: `offset..offset + size` is inside the allocation that `handle` names, which is alive
/// for `'a` and belongs to the driver that locked it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    /// A `CUdeviceptr` or a `cl_mem`.
    handle: usize,
    offset: usize,
    size: usize,
    /// Identifies the address space; OpenCL has one for each top-level buffer.
    address_space: usize,
    /// The address of `handle` in that space. It has the alignment of the device address.
    base_address: usize,
    memory: PhantomData<&'a [u8]>,
}

impl Region<'_> {
    /// The size in bytes.
    pub(crate) fn size(self) -> usize {
        self.size
    }

    /// The address of the first byte, for comparing regions and finding their alignment.
    pub(crate) fn address(self) -> usize {
        self.base_address + self.offset
    }

    /// Returns the bytes in `range`.
    ///
    /// # Panics
    ///
    /// If `range` is out of bounds.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.size, "{range:?} is out of bounds");
        Self { offset: self.offset + range.start, size: range.len(), ..self }
    }

    /// Returns the `records` of `record_size` bytes each.
    pub(crate) fn slice_records(self, records: &Range<usize>, record_size: usize) -> Self {
        self.slice(records.start * record_size..records.end * record_size)
    }
}

/// Checks that no output shares a byte with an input or with another output. The borrow checker
/// cannot rule that out for OpenCL sub-buffers or raw pointers.
pub(crate) fn check_disjoint(inputs: &[Region<'_>], outputs: &[Region<'_>]) -> Result<()> {
    let overlaps = |left: &Region<'_>, right: &Region<'_>| {
        let end = (left.address() + left.size).min(right.address() + right.size);
        left.address_space == right.address_space && left.address().max(right.address()) < end
    };
    let has_overlap = outputs.iter().enumerate().any(|(index, output)| {
        inputs.iter().chain(&outputs[..index]).any(|other| overlaps(output, other))
    });
    if has_overlap { Err(Error::Overlap) } else { Ok(()) }
}

/// Returns `driver` as the back end `D`, for memory that only `D` can use.
#[cfg(any(feature = "cudarc", feature = "opencl"))]
fn downcast<D: Driver>(driver: &dyn Driver) -> Result<&D> {
    (driver as &dyn Any).downcast_ref().ok_or(Error::WrongDevice)
}
