//! Copies between host and device through two buffers of pinned memory. The device copies one
//! chunk while the host processes the other.

use std::ops::Range;

use crate::driver::{Region, Staging};
use crate::{Device, Result};

/// The size of a staging buffer, unless one record is larger.
const BUFFER_SIZE: usize = 4 << 20;

/// The staging buffers that a device keeps between transfers.
const MAX_IDLE_COUNT: usize = 2;

/// The number of records of `record_size` bytes in a full chunk.
pub(crate) fn get_chunk_len(record_size: usize) -> usize {
    BUFFER_SIZE.checked_div(record_size).unwrap_or(usize::MAX).max(1)
}

impl Device {
    /// Calls `consume` with the index of the first record and the bytes of each chunk of `source`,
    /// in order. `source` holds records of `record_size` bytes.
    pub(crate) fn download_chunks(
        &self,
        source: Region<'_>,
        record_size: usize,
        mut consume: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut transfer = Transfer::new(self, record_size);
        (0..transfer.count_chunks(source)).try_for_each(|index| {
            consume(index * get_chunk_len(record_size), transfer.download_chunk(source, index)?)
        })
    }

    /// Calls `produce` to fill each chunk of `target`, in order, with the index of its first record.
    /// It must write every byte. The last copy may still be queued when this returns.
    pub(crate) fn upload_chunks(
        &self,
        target: Region<'_>,
        record_size: usize,
        mut produce: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let mut transfer = Transfer::new(self, record_size);
        (0..transfer.count_chunks(target)).try_for_each(|index| {
            produce(index * get_chunk_len(record_size), transfer.wait_for_chunk(target, index)?)?;
            transfer.upload_chunk(target, index)
        })
    }

    /// Waits for queued work, and returns the bytes of `source`.
    pub(crate) fn download_bytes(&self, source: Region<'_>) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(source.size());
        self.download_chunks(source, 1, |_, chunk| {
            bytes.extend_from_slice(chunk);
            Ok(())
        })?;
        Ok(bytes)
    }
}

/// The state of one copy to or from a region, which every method must be given. Even and odd
/// chunks each have a slot.
pub(crate) struct Transfer {
    device: Device,
    chunk_size: usize,
    slots: [Slot; 2],
}

#[derive(Default)]
struct Slot {
    /// Taken from the device's pool when it is first needed.
    buffer: Option<Box<dyn Staging>>,
    /// The chunk whose download into `buffer` was started last.
    downloaded_index: Option<usize>,
}

impl Transfer {
    /// Starts a transfer whose chunks are whole records of `record_size` bytes.
    pub(crate) fn new(device: &Device, record_size: usize) -> Self {
        let chunk_size = (get_chunk_len(record_size) * record_size).max(1);
        Self { device: device.clone(), chunk_size, slots: Default::default() }
    }

    /// Returns chunk `index` of `source`, and starts to download the next.
    pub(crate) fn download_chunk(&mut self, source: Region<'_>, index: usize) -> Result<&[u8]> {
        for index in index..self.count_chunks(source).min(index + 2) {
            if self.slots[index % 2].downloaded_index != Some(index) {
                let chunk = source.slice(self.get_range(source, index));
                self.get_buffer(index)?.start_download(chunk)?;
                self.slots[index % 2].downloaded_index = Some(index);
            }
        }
        Ok(self.wait_for_chunk(source, index)?)
    }

    /// Returns the host bytes for chunk `index` of `region`, once no copy is using them.
    pub(crate) fn wait_for_chunk(&mut self, region: Region<'_>, index: usize) -> Result<&mut [u8]> {
        let size = self.get_range(region, index).len();
        Ok(&mut self.get_buffer(index)?.wait()?[..size])
    }

    /// Starts to upload the bytes of [`wait_for_chunk`](Self::wait_for_chunk).
    pub(crate) fn upload_chunk(&mut self, target: Region<'_>, index: usize) -> Result<()> {
        let chunk = target.slice(self.get_range(target, index));
        self.get_buffer(index)?.start_upload(chunk)
    }

    fn count_chunks(&self, region: Region<'_>) -> usize {
        region.size().div_ceil(self.chunk_size)
    }

    fn get_range(&self, region: Region<'_>, index: usize) -> Range<usize> {
        index * self.chunk_size..region.size().min((index + 1) * self.chunk_size)
    }

    fn get_buffer(&mut self, index: usize) -> Result<&mut dyn Staging> {
        let (slot, size) = (&mut self.slots[index % 2], BUFFER_SIZE.max(self.chunk_size));
        let buffer = (slot.buffer.take())
            .or_else(|| self.device.lock_idle_staging().pop_if(|idle| idle.size() == size))
            .map_or_else(|| self.device.driver().allocate_staging(size), Ok)?;
        Ok(&mut **slot.buffer.insert(buffer))
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        for buffer in self.slots.iter_mut().filter_map(|slot| slot.buffer.take()) {
            let mut idle = self.device.lock_idle_staging();
            // The pool is taken from the back, so the buffer that was used longest ago goes first.
            if buffer.size() == BUFFER_SIZE && idle.len() < MAX_IDLE_COUNT {
                idle.insert(0, buffer);
            }
        }
    }
}
