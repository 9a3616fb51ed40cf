//! Runs an [`Operation`] on locked device memory. Every record kernel is launched from here.

use std::ops::Range;

use layout_runtime::Layout;

use crate::driver::{Argument, Region, check_disjoint};
use crate::kernel::records::Operand;
use crate::kernel::{Operation, RecordKernel};
use crate::{Device, Error, Result};

/// An operation on `count` records, and its buffers: the `inputs`, then the writable `outputs`.
#[derive(Clone, Copy)]
pub(crate) struct RecordCall<'a> {
    pub(crate) layout: &'static Layout,
    pub(crate) operation: Operation,
    pub(crate) count: usize,
    pub(crate) inputs: &'a [Region<'a>],
    pub(crate) outputs: &'a [Region<'a>],
}

impl RecordCall<'_> {
    /// Queues the kernels. If any of them can fail, waits for them and returns the index of the
    /// first record that did.
    ///
    /// # Panics
    ///
    /// If a buffer is missing, or is too short for `count` records.
    pub(crate) fn run(self, device: &Device) -> Result<Option<usize>> {
        check_disjoint(self.inputs, self.outputs)?;
        if self.count == 0 {
            return Ok(None);
        }
        let kernels = device.get_record_kernels(self.layout, self.operation)?;
        let mut zeroed: Vec<_> = kernels.iter().flat_map(|(it, _)| it.zeroed_operands()).collect();
        zeroed.dedup();
        for operand in zeroed {
            device.driver().fill(self.get_region(operand, &(0..self.count)), 0)?;
        }
        let can_fail = kernels.iter().any(|(kernel, _)| kernel.can_fail());
        for start in (0..self.count).step_by(RecordKernel::MAX_RECORD_COUNT) {
            let batch = start..self.count.min(start.saturating_add(RecordKernel::MAX_RECORD_COUNT));
            let launch_all = |status: Option<Region<'_>>| {
                kernels.iter().try_for_each(|(kernel, compiled)| {
                    let arguments: Vec<_> = (kernel.operands().iter())
                        .map(|operand| Argument::Region(self.get_region(operand, &batch)))
                        .chain([Argument::Scalar(batch.len() as u64)])
                        .chain(status.filter(|_| kernel.can_fail()).map(Argument::Region))
                        .collect();
                    let group_count = kernel.group_count(batch.len());
                    // SAFETY: these are the parameters that `RecordKernel` documents. The kernel
                    // accesses `operand.size` bytes of each operand per record, and `get_region`
                    // checked those bounds and that written operands are among `outputs`.
                    unsafe { compiled.launch(&arguments, group_count, kernel.group_size()) }
                })
            };
            if !can_fail {
                launch_all(None)?;
            } else if let Some(index) = find_failure(device, |status| launch_all(Some(status)))? {
                return Ok(Some(start + index));
            }
        }
        Ok(None)
    }

    /// [`run`](Self::run)s a check. The host then repeats it with `check_on_host`, on the bytes that
    /// each input has for the failed record, so that the error is the host's own.
    pub(crate) fn run_check(
        self,
        device: &Device,
        check_on_host: impl FnOnce(&[Vec<u8>]) -> Result<(), layout_runtime::Error>,
    ) -> Result<()> {
        let Some(record) = self.run(device)? else { return Ok(()) };
        check_on_host(&self.download_record(device, record)?)
            .map_err(|error| error.offset_by(record))?;
        Err(Error::ConcurrentWrite { record })
    }

    /// Returns the bytes that each input has for `record`. Each must hold exactly `count` records.
    pub(crate) fn download_record(self, device: &Device, record: usize) -> Result<Vec<Vec<u8>>> {
        let download = |input: &Region<'_>| {
            let size = input.size() / self.count;
            device.download_bytes(input.slice_records(&(record..record + 1), size))
        };
        self.inputs.iter().map(download).collect()
    }

    fn get_region(&self, operand: &Operand, records: &Range<usize>) -> Region<'_> {
        let region = match operand.index.checked_sub(self.inputs.len()) {
            Some(index) => self.outputs[index],
            None if operand.access.writes() => panic!("input {} is written", operand.index),
            None => self.inputs[operand.index],
        };
        region.slice_records(records, operand.size)
    }
}

/// Resets the status word, calls `launch` with it, waits, and returns the index stored there.
fn find_failure(
    device: &Device,
    launch: impl FnOnce(Region<'_>) -> Result<()>,
) -> Result<Option<usize>> {
    device.with_status(|status| {
        let status = status.lock_mut(device.driver())?;
        device.driver().fill(status.region(), u8::MAX)?;
        launch(status.region())?;
        let bytes = device.download_bytes(status.region())?;
        let index = u32::from_le_bytes(bytes.try_into().expect("the status has four bytes"));
        Ok((index != u32::MAX).then_some(index as usize))
    })
}
