//! Device buffers in checkpoints. The host never holds more than a few chunks of an array.

use layout_runtime::file::{Array, Checkpoint, Stored};
use layout_runtime::{Buffer, Datatype};

use crate::staging::get_chunk_len;
use crate::{Device, DeviceBuffer, DeviceMemory, DeviceMemoryMut, Error, Result};

impl Device {
    /// Adds `records` to `checkpoint`, with the bytes that [`Checkpoint::array`] would write. The
    /// device copies each chunk while the host checks and writes the one before.
    ///
    /// # Errors
    ///
    /// If a value is invalid, a validator rejects it, or the write fails. The checkpoint then cannot
    /// be committed, so the previous file stays.
    pub fn save<T: Datatype>(
        &self,
        checkpoint: &mut Checkpoint,
        name: &str,
        records: &impl DeviceMemory<Record = T>,
    ) -> Result<()> {
        self.save_shaped(checkpoint, name, records, &[records.len()])
    }

    /// [`save`](Self::save)s a row-major array of this `shape`.
    ///
    /// # Errors
    ///
    /// As for `save`, or if `shape` does not have as many records as `records`.
    pub fn save_shaped<T: Datatype>(
        &self,
        checkpoint: &mut Checkpoint,
        name: &str,
        records: &impl DeviceMemory<Record = T>,
        shape: &[usize],
    ) -> Result<()> {
        let mut writer = checkpoint.begin::<T>(name, shape, Stored::AsRecords)?;
        if size_of::<T>() == 0 {
            writer.append(&self.download(records)?)?;
        }
        let (input, mut chunk) = (records.lock(self.driver())?, Buffer::<T>::new());
        self.download_chunks(input.region(), size_of::<T>(), |first, image| {
            chunk.clear();
            chunk.extend_from_image(image).map_err(|error| error.offset_by(first))?;
            Ok(writer.append(&chunk)?)
        })?;
        Ok(writer.finish()?)
    }

    /// Reads `array` into a new buffer, as [`Array::read`] would: fields are matched by name, and
    /// checksums, values and validators are checked. The device copies each chunk while the host
    /// reads the next.
    ///
    /// # Errors
    ///
    /// As for `Array::read`, or if the device is out of memory.
    pub fn load<T: Datatype>(&self, array: &Array<'_>) -> Result<DeviceBuffer<T>> {
        let len = array.chunks::<T>(1)?.record_count();
        self.allocate_with(len, |records| self.load_into(array, records))
    }

    /// [`load`](Self::load)s `array` over `records`.
    ///
    /// # Errors
    ///
    /// As for `load`, or if `records` has another length. If an error is found while reading, the
    /// chunks before it have been replaced.
    pub fn load_into<T: Datatype>(
        &self,
        array: &Array<'_>,
        records: &mut impl DeviceMemoryMut<Record = T>,
    ) -> Result<()> {
        let mut chunks = array.chunks::<T>(get_chunk_len(size_of::<T>()))?;
        let output = records.lock_mut(self.driver())?;
        let size = chunks.record_count().saturating_mul(size_of::<T>());
        Error::check_length("records", size, output.region().size())?;
        self.upload_chunks(output.region(), size_of::<T>(), |_, image| {
            let chunk = chunks.next().expect("both sides have the same chunks")?;
            image.copy_from_slice(chunk.as_bytes());
            Ok(())
        })?;
        // Only records of size zero can be left.
        Ok(chunks.try_for_each(|chunk| chunk.map(drop))?)
    }
}
