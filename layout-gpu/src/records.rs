//! Zeroing, checking, comparing, packing and unpacking records on a device.

use layout_runtime::inspect::{self, Difference};
use layout_runtime::{Datatype, Layout};

use crate::driver::{MemoryMut, Region};
use crate::kernel::Operation;
use crate::launch::RecordCall;
use crate::memory::{count_records, get_size};
use crate::{Device, DeviceBuffer, DeviceMemory, DeviceMemoryMut, Error, Result};

impl Device {
    /// Sets the padding of `records` to zero. The payload of an enum with an invalid tag is kept.
    ///
    /// # Errors
    ///
    /// If `records` is on another device.
    pub fn zero_padding<T: Datatype>(
        &self,
        records: &mut impl DeviceMemoryMut<Record = T>,
    ) -> Result<()> {
        let (layout, operation, count) = (T::LAYOUT, Operation::ZeroPadding, records.len());
        let records = records.lock_mut(self.driver())?;
        let outputs = &[records.region()];
        RecordCall { layout, operation, count, inputs: &[], outputs }.run(self).map(drop)
    }

    /// Checks every `bool`, `char`, `NonZero` and tag of `records`, and waits for the result.
    /// Validators run only when values reach the host.
    ///
    /// # Errors
    ///
    /// [`Error::Record`] for the first record with an invalid value.
    pub fn check<T: Datatype>(&self, records: &impl DeviceMemory<Record = T>) -> Result<()> {
        let (layout, operation, count) = (T::LAYOUT, Operation::Check, records.len());
        let records = records.lock(self.driver())?;
        RecordCall { layout, operation, count, inputs: &[records.region()], outputs: &[] }
            .run_check(self, |inputs| inspect::check(layout, &inputs[0]).map(drop))
    }

    /// Whether `left` and `right` have the same length and the same bits in every field. Padding is
    /// ignored. It waits for the result.
    ///
    /// # Errors
    ///
    /// If either is on another device.
    pub fn bits_eq<T: Datatype>(
        &self,
        left: &impl DeviceMemory<Record = T>,
        right: &impl DeviceMemory<Record = T>,
    ) -> Result<bool> {
        Ok(left.len() == right.len() && self.diff(left, right)?.is_none())
    }

    /// Returns the first difference between `left` and `right`, as [`layout_runtime::diff`] does.
    /// It waits for the result.
    ///
    /// # Errors
    ///
    /// If either is on another device.
    pub fn diff<T: Datatype>(
        &self,
        left: &impl DeviceMemory<Record = T>,
        right: &impl DeviceMemory<Record = T>,
    ) -> Result<Option<Difference>> {
        let count = left.len().min(right.len());
        let locks = [left.lock(self.driver())?, right.lock(self.driver())?];
        let inputs = locks.each_ref().map(|lock| lock.region().slice(0..count * size_of::<T>()));
        let difference = self.find_difference(T::LAYOUT, count, inputs)?;
        let has_same_len = left.len() == right.len();
        Ok(difference
            .or_else(|| (!has_same_len).then(|| Difference::of_lengths(left.len(), right.len()))))
    }

    fn find_difference(
        &self,
        layout: &'static Layout,
        count: usize,
        inputs: [Region<'_>; 2],
    ) -> Result<Option<Difference>> {
        let operation = Operation::Compare;
        let call = RecordCall { layout, operation, count, inputs: &inputs, outputs: &[] };
        let Some(record) = call.run(self)? else { return Ok(None) };
        let images = call.download_record(self, record)?;
        let difference = inspect::differences(layout, &images[0], &images[1])?.next();
        Ok(Some(Difference { record, ..difference.ok_or(Error::ConcurrentWrite { record })? }))
    }

    /// Packs `records` into a new buffer, to the bytes that [`layout_runtime::pack`] gives.
    ///
    /// Values are not checked. An invalid one stays invalid, and is reported when it is unpacked.
    ///
    /// # Errors
    ///
    /// If `records` is on another device, or the device is out of memory.
    pub fn pack<T: Datatype>(
        &self,
        records: &impl DeviceMemory<Record = T>,
    ) -> Result<DeviceBuffer<u8>> {
        self.allocate_with(records.len() * T::PACKED_SIZE, |output| {
            self.pack_into(records, output).map(drop)
        })
    }

    /// [`pack`](Self::pack)s `records` into the start of `output`, and returns the packed size.
    ///
    /// # Errors
    ///
    /// If `output` is too short, or overlaps `records`. Nothing is written then.
    pub fn pack_into<T: Datatype>(
        &self,
        records: &impl DeviceMemory<Record = T>,
        output: &mut impl DeviceMemoryMut<Record = u8>,
    ) -> Result<usize> {
        let (layout, operation, count) = (T::LAYOUT, Operation::Pack, records.len());
        let size = count * T::PACKED_SIZE;
        Error::check_capacity("output", size, output.len())?;
        let records = records.lock(self.driver())?;
        let output = output.lock_mut(self.driver())?.narrow(0..size);
        let (inputs, outputs) = (&[records.region()], &[output.region()]);
        RecordCall { layout, operation, count, inputs, outputs }.run(self).map(|_| size)
    }

    /// Unpacks `packed` into new records with zero padding. If `T` has invalid bit patterns, it
    /// [`check`](Self::check)s them in the same pass and waits for the result.
    ///
    /// # Errors
    ///
    /// If `packed` is not a whole number of records, or a value is invalid.
    pub fn unpack<T: Datatype>(
        &self,
        packed: &impl DeviceMemory<Record = u8>,
    ) -> Result<DeviceBuffer<T>> {
        self.unpack_with(Operation::CheckAndUnpack, packed)
    }

    /// [`unpack`](Self::unpack)s without the check. An invalid value stays invalid.
    pub(crate) fn unpack_unchecked<T: Datatype>(
        &self,
        packed: &impl DeviceMemory<Record = u8>,
    ) -> Result<DeviceBuffer<T>> {
        self.unpack_with(Operation::Unpack, packed)
    }

    fn unpack_with<T: Datatype>(
        &self,
        operation: Operation,
        packed: &impl DeviceMemory<Record = u8>,
    ) -> Result<DeviceBuffer<T>> {
        let (layout, count) = (T::LAYOUT, count_records("packed", packed.len(), T::PACKED_SIZE)?);
        let packed = packed.lock(self.driver())?;
        self.allocate_with(count, |records| {
            let records = records.lock_mut(self.driver())?;
            let (inputs, outputs) = (&[packed.region()], &[records.region()]);
            RecordCall { layout, operation, count, inputs, outputs }
                .run_check(self, check_packed::<T>)
        })
    }

    /// [`unpack`](Self::unpack)s `packed` over `records`. A separate pass checks it first.
    ///
    /// # Errors
    ///
    /// If `packed` is not exactly that many records, overlaps `records`, or has an invalid value.
    /// `records` is then unchanged.
    pub fn unpack_into<T: Datatype>(
        &self,
        packed: &impl DeviceMemory<Record = u8>,
        records: &mut impl DeviceMemoryMut<Record = T>,
    ) -> Result<()> {
        let (layout, count) = (T::LAYOUT, records.len());
        Error::check_length("packed", count * T::PACKED_SIZE, get_size(packed))?;
        let (packed, records) = (packed.lock(self.driver())?, records.lock_mut(self.driver())?);
        let (inputs, outputs) = (&[packed.region()], &[records.region()]);
        let check =
            RecordCall { layout, operation: Operation::CheckPacked, count, inputs, outputs };
        check.run_check(self, check_packed::<T>)?;
        RecordCall { operation: Operation::Unpack, ..check }.run(self).map(drop)
    }
}

fn check_packed<T: Datatype>(inputs: &[Vec<u8>]) -> Result<(), layout_runtime::Error> {
    layout_runtime::unpack::<T>(&inputs[0]).map(drop)
}
