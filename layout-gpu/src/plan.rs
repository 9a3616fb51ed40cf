//! [`DevicePlan`]: packing and unpacking through a [`Type`] on a device.

use std::fmt;

use layout_runtime::{Datatype, Plan, PlanError, Type};

use crate::driver::{Argument, Memory, MemoryMut, Region, check_disjoint};
use crate::kernel::items::{Direction, GROUP_SIZE, LoopNest, Placement};
use crate::memory::get_size;
use crate::{Device, DeviceBuffer, DeviceMemory, DeviceMemoryMut, Error, Result};

/// A [`Type`] that is committed for a device. It is the counterpart of [`Plan`].
///
/// Each call takes the memory, the `origin` and a `count`. The origin is the index in that memory
/// of displacement 0, and item `k` lies `k` extents from there. The type must touch no padding of
/// the memory's records. Holes are neither read nor written.
///
/// ```
/// use layout_runtime::Type;
///
/// let device = layout_gpu::Device::open_default()?;
/// let matrix = device.upload(&[0.0, 0.1, 0.2, 1.0, 1.1, 1.2])?;
/// let column = device.commit(&Type::vector(2, 1, 3, &Type::of::<f64>())?)?;
/// let message = column.pack(&matrix, 1, 1)?;
/// assert_eq!(*message.download()?, layout_runtime::pack(&[0.1, 1.1]));
/// # Ok::<(), layout_gpu::Error>(())
/// ```
pub struct DevicePlan {
    device: Device,
    host_plan: Plan<[u8; 0]>,
    /// `None` if the type is empty.
    nest: Option<LoopNest>,
    table: Option<DeviceBuffer<u64>>,
}

/// `count` items that were checked against their memory.
///
/// INVARIANT: they are within `memory_size` bytes and, if they are to be unpacked, do not overlap.
#[derive(Clone, Copy)]
struct Items {
    count: usize,
    memory_size: usize,
    /// The offset in memory of the first packed byte.
    first: usize,
    /// The bytes that they select. Without a fixed map these are whole records, padding included.
    selected_size: usize,
    packed_size: usize,
    /// Whether unpacking can make a record invalid.
    needs_checks: bool,
}

impl Device {
    /// Commits `ty`, and uploads its lists of displacements. Kernels are compiled on first use.
    ///
    /// # Errors
    ///
    /// If the device is out of memory.
    pub fn commit(&self, ty: &Type) -> Result<DevicePlan> {
        let host_plan = ty.commit_for_back_end();
        let (nest, table) = host_plan.pattern().map(|(item, _)| LoopNest::new(item)).unzip();
        let table = table.flatten().map(|words| self.upload(&words)).transpose()?;
        Ok(DevicePlan { device: self.clone(), host_plan, nest, table })
    }
}

impl DevicePlan {
    /// The type that was committed.
    pub fn ty(&self) -> &Type {
        self.host_plan.ty()
    }

    /// The bytes that `count` items pack to.
    ///
    /// # Errors
    ///
    /// If that overflows.
    pub fn packed_size(&self, count: usize) -> Result<usize> {
        Ok(self.host_plan.packed_size(count)?)
    }

    /// Packs `count` items into a new buffer. That is one launch, or two if the type has no
    /// [fixed map](Type::has_fixed_map).
    ///
    /// # Errors
    ///
    /// If the items are out of bounds or touch padding, or the device is out of memory.
    pub fn pack(
        &self,
        memory: &impl DeviceMemory,
        origin: usize,
        count: usize,
    ) -> Result<DeviceBuffer<u8>> {
        let items = self.check_items(memory, origin, count, Direction::Pack)?;
        self.device
            .allocate_with(items.packed_size, |output| self.pack_items(items, memory, output))
    }

    /// Packs `count` items into the start of `output`, and returns the packed size.
    ///
    /// # Errors
    ///
    /// If the items are out of bounds or touch padding, or `output` is too short or overlaps
    /// `memory`. Nothing is written then.
    pub fn pack_into(
        &self,
        memory: &impl DeviceMemory,
        origin: usize,
        count: usize,
        output: &mut impl DeviceMemoryMut<Record = u8>,
    ) -> Result<usize> {
        let items = self.check_items(memory, origin, count, Direction::Pack)?;
        Error::check_capacity("output", items.packed_size, output.len())?;
        self.pack_items(items, memory, output).map(|()| items.packed_size)
    }

    /// Unpacks `count` items from the start of `packed`, and returns the packed size.
    ///
    /// If the items cover a `bool`, `char`, `NonZero` or tag of the memory's records, the call waits
    /// for a [`check`](Device::check). With a fixed map, that reads every record from the lowest
    /// item to the highest.
    ///
    /// # Errors
    ///
    /// If the items are out of bounds, touch padding or overlap each other, if `packed` is too short
    /// or overlaps `memory`, or if a value is invalid. `memory` is then unchanged.
    pub fn unpack_into<T: Datatype>(
        &self,
        packed: &impl DeviceMemory<Record = u8>,
        memory: &mut impl DeviceMemoryMut<Record = T>,
        origin: usize,
        count: usize,
    ) -> Result<usize> {
        let items = self.check_items(memory, origin, count, Direction::Unpack)?;
        Error::check_capacity("packed", items.packed_size, packed.len())?;
        if items.packed_size == 0 {
            return Ok(0);
        }
        let packed = packed.view(..items.packed_size)?;
        let records;
        let (source, needs_checks): (&dyn Memory, _) = if self.ty().has_fixed_map() {
            (&packed, items.needs_checks && T::LAYOUT.has_invalid_patterns())
        } else {
            // If these are invalid, the check below finds the index that they have in `memory`.
            records = self.device.unpack_unchecked::<T>(&packed)?;
            (&records, self.device.check(&records).is_err())
        };
        // An item may cover only part of a value, so values are checked in place, after the write.
        let backup = needs_checks.then(|| self.gather_new(items, memory)).transpose()?;
        self.scatter(items, source, memory)?;
        if let Some(backup) = backup
            && let Err(error) = self.check_records(memory, origin, count)
        {
            self.scatter(items, &backup, memory)?;
            return Err(error);
        }
        Ok(items.packed_size)
    }

    fn check_items<M: DeviceMemory>(
        &self,
        memory: &M,
        origin: usize,
        count: usize,
        direction: Direction,
    ) -> Result<Items> {
        let origin =
            origin.checked_mul(size_of::<M::Record>()).ok_or(PlanError::Overflow { count })?;
        let (memory_size, is_unpack) = (get_size(memory), direction == Direction::Unpack);
        let first = self.host_plan.locate_items(memory_size, origin, count, is_unpack)?;
        let needs_checks = self.host_plan.check_fit::<M::Record>(count)?;
        let selected_size = self.host_plan.pattern().map_or(0, |(item, _)| item.size() * count);
        let packed_size = self.packed_size(count)?;
        Ok(Items { count, memory_size, first, selected_size, packed_size, needs_checks })
    }

    /// Checks the records that `count` non-empty items span. They are known to be in bounds.
    fn check_records<M: DeviceMemory>(
        &self,
        memory: &M,
        origin: usize,
        count: usize,
    ) -> Result<()> {
        let (ty, record_size) = (self.ty(), size_of::<M::Record>());
        let last_item = ty.extent() * (count - 1).cast_signed();
        let get_offset = |displacement| (origin * record_size).strict_add_signed(displacement);
        let start = get_offset(ty.true_lb() + last_item.min(0)) / record_size;
        let end = get_offset(ty.true_ub() + last_item.max(0)).div_ceil(record_size);
        self.device.check(&memory.view(start..end)?).map_err(|error| match error {
            Error::Record(error) => Error::Record(error.offset_by(start)),
            other => other,
        })
    }

    fn pack_items<M: DeviceMemory>(
        &self,
        items: Items,
        memory: &M,
        output: &mut impl DeviceMemoryMut<Record = u8>,
    ) -> Result<()> {
        if self.ty().has_fixed_map() {
            return self.gather(items, memory, output);
        }
        let records = self.gather_new(items, memory)?;
        self.device.pack_into(&records.view_as::<M::Record>()?, output).map(drop)
    }

    fn gather_new(&self, items: Items, memory: &dyn Memory) -> Result<DeviceBuffer<u8>> {
        self.device.allocate_with(items.selected_size, |output| self.gather(items, memory, output))
    }

    fn gather(&self, items: Items, memory: &dyn Memory, packed: &mut dyn MemoryMut) -> Result<()> {
        let driver = self.device.driver();
        let (memory, packed) = (memory.lock(driver)?, packed.lock_mut(driver)?);
        self.launch(items, Direction::Pack, memory.region(), packed.region())
    }

    fn scatter(&self, items: Items, packed: &dyn Memory, memory: &mut dyn MemoryMut) -> Result<()> {
        let driver = self.device.driver();
        let (memory, packed) = (memory.lock_mut(driver)?, packed.lock(driver)?);
        self.launch(items, Direction::Unpack, memory.region(), packed.region())
    }

    fn launch(
        &self,
        items: Items,
        direction: Direction,
        memory: Region<'_>,
        packed: Region<'_>,
    ) -> Result<()> {
        let Some(nest) = self.nest.as_ref().filter(|_| items.selected_size > 0) else {
            return Ok(());
        };
        let (memory, packed) =
            (memory.slice(0..items.memory_size), packed.slice(0..items.selected_size));
        check_disjoint(&[memory], &[packed])?;
        let placement = Placement {
            item_count: items.count,
            extent: self.ty().extent(),
            memory_address: memory.address(),
            memory_size: items.memory_size,
            first: items.first,
            packed_address: packed.address(),
            packed_size: items.selected_size,
        };
        let launch = nest.prepare_launch(&placement, direction);
        let table =
            self.table.as_ref().map(|table| table.lock(self.device.driver())).transpose()?;
        let arguments: Vec<_> = [Argument::Region(memory), Argument::Region(packed)]
            .into_iter()
            .chain(launch.scalars.into_iter().map(Argument::Scalar))
            .chain(table.as_ref().map(|table| Argument::Region(table.region())))
            .collect();
        let kernel = self.device.get_item_kernel(launch.variant)?;
        // SAFETY: these are the parameters of gather.c and transpose.c. The kernel accesses the
        // `selected_size` bytes of `packed`, and the bytes of the items, which are within `memory` by
        // the invariant of `Items`. The callers lock the side that `direction` writes for writing.
        unsafe { kernel.launch(&arguments, launch.group_count, GROUP_SIZE) }
    }
}

impl fmt::Debug for DevicePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DevicePlan").field(&self.device).field(&self.host_plan).finish()
    }
}
