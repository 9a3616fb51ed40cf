//! Splitting records into one buffer per leaf field on a device, and joining them again.

use layout_runtime::Datatype;
use layout_runtime::convert::{self, Columns};

use crate::driver::{Lock, MemoryMut, Region};
use crate::kernel::Operation;
use crate::launch::RecordCall;
use crate::memory::count_records;
use crate::{Device, DeviceBuffer, DeviceMemory, DeviceMemoryMut, Error, Result};

impl Device {
    /// Returns the bytes of each of the [`Columns`] of `records`, as [`convert::split`] does.
    /// [`view_as`](DeviceMemory::view_as) gives a column its type.
    ///
    /// # Errors
    ///
    /// If `records` is on another device, or the device is out of memory.
    pub fn split<T: Datatype>(
        &self,
        records: &impl DeviceMemory<Record = T>,
    ) -> Result<Vec<DeviceBuffer<u8>>> {
        // No column is returned unless `split_into` has written all of them.
        let allocate = |size| self.allocate_with(size * records.len(), |_| Ok(()));
        let mut columns: Vec<_> =
            get_sizes::<T>().into_iter().map(allocate).collect::<Result<_>>()?;
        self.split_into(records, &mut columns).map(|()| columns)
    }

    /// [`split`](Self::split)s `records` into one buffer per column.
    ///
    /// # Errors
    ///
    /// If the number of buffers or the length of one is wrong, or if they overlap. Nothing is
    /// written then.
    pub fn split_into<T: Datatype>(
        &self,
        records: &impl DeviceMemory<Record = T>,
        columns: &mut [impl DeviceMemoryMut<Record = u8>],
    ) -> Result<()> {
        let (layout, operation, count) = (T::LAYOUT, Operation::Split, records.len());
        check_columns(&get_sizes::<T>(), columns, count)?;
        let records = records.lock(self.driver())?;
        let columns = columns.iter_mut().map(|column| column.lock_mut(self.driver()));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let (inputs, outputs) = (&[records.region()], &get_regions(&columns));
        RecordCall { layout, operation, count, inputs, outputs }.run(self).map(drop)
    }

    /// Joins one buffer per column into new records with zero padding. If `T` has invalid bit
    /// patterns, it [`check`](Self::check)s them in the same pass and waits for the result.
    ///
    /// # Errors
    ///
    /// If the number of buffers is wrong, they hold different numbers of records, or a value is
    /// invalid.
    pub fn join<T: Datatype>(
        &self,
        columns: &[impl DeviceMemory<Record = u8>],
    ) -> Result<DeviceBuffer<T>> {
        let (layout, operation, sizes) = (T::LAYOUT, Operation::CheckAndJoin, get_sizes::<T>());
        let count = match sizes.iter().zip(columns).find(|&(&size, _)| size > 0) {
            Some((&size, column)) => count_records("columns", column.len(), size)?,
            None => 0,
        };
        check_columns(&sizes, columns, count)?;
        let columns = self.lock_columns(columns)?;
        self.allocate_with(count, |records| {
            let records = records.lock_mut(self.driver())?;
            let (inputs, outputs) = (&get_regions(&columns), &[records.region()]);
            RecordCall { layout, operation, count, inputs, outputs }
                .run_check(self, check_joined::<T>)
        })
    }

    /// [`join`](Self::join)s `columns` over `records`. A separate pass checks them first.
    ///
    /// # Errors
    ///
    /// As for `join`, or if the columns hold another number of records or overlap `records`, which
    /// is then unchanged.
    pub fn join_into<T: Datatype>(
        &self,
        columns: &[impl DeviceMemory<Record = u8>],
        records: &mut impl DeviceMemoryMut<Record = T>,
    ) -> Result<()> {
        let (layout, count) = (T::LAYOUT, records.len());
        check_columns(&get_sizes::<T>(), columns, count)?;
        let (columns, records) = (self.lock_columns(columns)?, records.lock_mut(self.driver())?);
        let (inputs, outputs) = (&get_regions(&columns), &[records.region()]);
        let check =
            RecordCall { layout, operation: Operation::CheckColumns, count, inputs, outputs };
        check.run_check(self, check_joined::<T>)?;
        RecordCall { operation: Operation::Join, ..check }.run(self).map(drop)
    }

    fn lock_columns<'a>(&'a self, columns: &'a [impl DeviceMemory]) -> Result<Vec<Lock<'a>>> {
        columns.iter().map(|column| column.lock(self.driver())).collect()
    }
}

/// Returns the bytes per record of each column of `T`.
fn get_sizes<T: Datatype>() -> Vec<usize> {
    Columns::new(T::LAYOUT).iter().map(|column| column.size()).collect()
}

fn get_regions<'a>(locks: &'a [Lock<'_>]) -> Vec<Region<'a>> {
    locks.iter().map(Lock::region).collect()
}

/// Checks that there is one buffer of `count` values for each of `sizes`.
fn check_columns(
    sizes: &[usize],
    columns: &[impl DeviceMemory<Record = u8>],
    count: usize,
) -> Result<()> {
    if columns.len() != sizes.len() {
        return Err(Error::ColumnCount { expected: sizes.len(), found: columns.len() });
    }
    sizes.iter().zip(columns).enumerate().try_for_each(|(index, (size, column))| {
        let (expected, found) = (size.saturating_mul(count), column.len());
        if expected == found { Ok(()) } else { Err(Error::ColumnLength { index, expected, found }) }
    })
}

fn check_joined<T: Datatype>(columns: &[Vec<u8>]) -> Result<(), layout_runtime::Error> {
    convert::join::<T>(columns).map(drop)
}
