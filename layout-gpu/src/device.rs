//! [`Device`]: a queue, and the kernels and staging memory that are cached for it.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use layout_runtime::Layout;

use crate::driver::{Allocation, Driver, Kernel, Staging};
use crate::kernel::items::Variant;
use crate::kernel::{Operation, RecordKernel};
use crate::{Error, Result};

/// A device, and the CUDA stream or OpenCL command queue on which all its work is queued.
///
/// Calls return once their work is queued, unless they check values or return data to the host. A
/// clone is cheap and shares the queue and the compiled kernels, also between threads.
///
/// ```
/// let device = layout_gpu::Device::open_default()?;
/// let records = device.upload(&[(1_u8, 2_u32), (3, 4)])?;
/// assert_eq!(device.pack(&records)?.len(), 10);
/// # Ok::<(), layout_gpu::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<Shared>);

/// The kernels of one operation: each description, and its compiled form.
type RecordKernels = Vec<(RecordKernel, Box<dyn Kernel>)>;

struct Shared {
    /// By the address of a constant layout, which identifies it for the life of the process.
    record_kernels: Cache<(usize, Operation), RecordKernels>,
    item_kernels: Cache<Variant, Box<dyn Kernel>>,
    idle_staging: Mutex<Vec<Box<dyn Staging>>>,
    /// The `u32` in which kernels report a failed record; allocated on first use.
    status: Mutex<Option<Box<dyn Allocation>>>,
    driver: Box<dyn Driver>,
}

impl Device {
    #[cfg_attr(not(any(feature = "cudarc", feature = "opencl")), expect(dead_code))]
    pub(crate) fn new(driver: impl Driver) -> Self {
        Self(Arc::new(Shared {
            record_kernels: Cache::default(),
            item_kernels: Cache::default(),
            idle_staging: Mutex::default(),
            status: Mutex::default(),
            driver: Box::new(driver),
        }))
    }

    /// Opens the first CUDA device, or else the first OpenCL device, which may be a CPU.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`], with the reason that each back end gave.
    pub fn open_default() -> Result<Self> {
        let back_ends: &[fn(usize) -> Result<Self>] = &[
            #[cfg(feature = "cudarc")]
            Self::open_cuda,
            #[cfg(feature = "opencl")]
            Self::open_opencl,
        ];
        let mut reasons = Vec::new();
        for open in back_ends {
            match open(0) {
                Ok(device) => return Ok(device),
                Err(Error::NoDevice { reason }) => reasons.push(reason),
                Err(error) => reasons.push(error.to_string()),
            }
        }
        if reasons.is_empty() {
            reasons.push("neither the `cuda` nor the `opencl` feature is enabled".into());
        }
        Err(Error::NoDevice { reason: reasons.join("; ") })
    }

    /// The back end and the device, as in `CUDA: NVIDIA H100 80GB HBM3`.
    pub fn name(&self) -> &str {
        self.driver().name()
    }

    /// Waits for all queued work.
    ///
    /// # Errors
    ///
    /// If any of it failed.
    pub fn synchronize(&self) -> Result<()> {
        self.driver().synchronize()
    }

    /// The source of every kernel that has been compiled for this device, in no particular order.
    pub fn kernel_sources(&self) -> Vec<String> {
        let mut sources = Vec::new();
        for kernels in lock(&self.0.record_kernels.0).values() {
            sources.extend(kernels.iter().map(|(kernel, _)| kernel.source().to_owned()));
        }
        sources.extend(lock(&self.0.item_kernels.0).keys().map(|key| key.generate_source()));
        sources
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    pub(crate) fn get_record_kernels(
        &self,
        layout: &'static Layout,
        operation: Operation,
    ) -> Result<Arc<RecordKernels>> {
        let compile = |kernel: RecordKernel| {
            self.driver().compile(kernel.source()).map(|compiled| (kernel, compiled))
        };
        self.0.record_kernels.get_or_create((std::ptr::from_ref(layout).addr(), operation), || {
            RecordKernel::generate_for_layout(layout, operation)?.into_iter().map(compile).collect()
        })
    }

    pub(crate) fn get_item_kernel(&self, variant: Variant) -> Result<Arc<Box<dyn Kernel>>> {
        let compile = || self.driver().compile(&variant.generate_source());
        self.0.item_kernels.get_or_create(variant, compile)
    }

    /// Lends the status word to `use_status`, and to nobody else meanwhile.
    pub(crate) fn with_status<R>(
        &self,
        use_status: impl FnOnce(&mut dyn Allocation) -> Result<R>,
    ) -> Result<R> {
        let mut slot = lock(&self.0.status);
        let status = match &mut *slot {
            Some(status) => status,
            None => slot.insert(self.driver().allocate(size_of::<u32>())?),
        };
        use_status(&mut **status)
    }

    /// The staging memory that no transfer is using.
    pub(crate) fn lock_idle_staging(&self) -> MutexGuard<'_, Vec<Box<dyn Staging>>> {
        lock(&self.0.idle_staging)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// Runs `create` without the lock, so that a compilation does not block other threads' calls.
    fn get_or_create(&self, key: K, create: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some(value) = lock(&self.0).get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(create()?);
        Ok(lock(&self.0).entry(key).or_insert(value).clone())
    }
}

/// Ignores poisoning: none of the values here has an intermediate state.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
