//! [`DeviceMessage`]: packed records on a device, as the payload or destination of a `Comm` call.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::{fmt, iter};

use layout_mpi::__stream::{Format, Sink, Source};
use layout_mpi::{Destination, Payload};
use layout_runtime::Datatype;

use crate::driver::{Memory, MemoryMut};
use crate::memory::count_records;
use crate::staging::{Transfer, get_chunk_len};
use crate::{Device, DeviceBuffer, Error, Result};

/// Packed records of type `T` in device memory, which a [`Comm`](layout_mpi::Comm) sends and
/// receives through pinned staging. It is the same message as for a slice of `T`, so the other rank
/// needs no device.
///
/// A receive replaces the contents, or keeps them if it fails. Values are
/// checked when they are unpacked.
///
/// ```
/// use layout_gpu::{Device, DeviceMessage};
///
/// let universe = layout_mpi::mpi::initialize().unwrap();
/// let comm = layout_mpi::Comm::new(&universe.world())?;
/// let device = Device::open_default()?;
/// let records = device.upload(&[(true, 1.5_f64); 100])?;
///
/// let outgoing = DeviceMessage::<(bool, f64)>::new(device.pack(&records)?)?;
/// let mut incoming = DeviceMessage::<(bool, f64)>::empty(&device)?;
/// comm.send_receive(0, &outgoing, 0, &mut incoming, 0)?;
/// assert!(device.bits_eq(&records, &device.unpack(incoming.packed())?)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// A send panics if the driver fails to copy the bytes, because a message cannot be withdrawn.
pub struct DeviceMessage<T> {
    packed: DeviceBuffer<u8>,
    record: PhantomData<fn() -> T>,
}

impl<T: Datatype> DeviceMessage<T> {
    /// Wraps what [`Device::pack`] or [`DevicePlan::pack`](crate::DevicePlan::pack) returned.
    ///
    /// # Errors
    ///
    /// If `packed` is not a whole number of packed records.
    pub fn new(packed: DeviceBuffer<u8>) -> Result<Self> {
        count_records("packed", packed.len(), T::PACKED_SIZE)?;
        Ok(Self { packed, record: PhantomData })
    }

    /// Creates a message with no records, to receive into.
    ///
    /// # Errors
    ///
    /// If the device is out of memory.
    pub fn empty(device: &Device) -> Result<Self> {
        Self::new(device.allocate_zeroed(0)?)
    }

    /// The packed bytes.
    pub fn packed(&self) -> &DeviceBuffer<u8> {
        &self.packed
    }

    /// Returns the packed bytes, so that their buffer can be reused.
    pub fn into_packed(self) -> DeviceBuffer<u8> {
        self.packed
    }
}

impl<T> fmt::Debug for DeviceMessage<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeviceMessage").field(&self.packed).finish()
    }
}

impl<T: Datatype> Payload for DeviceMessage<T> {
    type Record = T;

    fn source(&self) -> impl Source {
        let transfer = RefCell::new(Transfer::new(self.packed.device(), 1));
        DeviceSource { format: Format::of::<T>(), packed: &self.packed, transfer }
    }
}

impl<T: Datatype> Destination for DeviceMessage<T> {
    type Record = T;

    fn sink(&mut self) -> impl Sink {
        let transfer = Transfer::new(self.packed.device(), 1);
        DeviceSink { format: Format::of::<T>(), output: &mut self.packed, partial: None, transfer }
    }
}

struct DeviceSource<'a> {
    format: Format,
    packed: &'a DeviceBuffer<u8>,
    transfer: RefCell<Transfer>,
}

impl DeviceSource<'_> {
    fn read(&self, start: usize, output: &mut [u8]) -> Result<()> {
        let (packed, mut transfer) =
            (self.packed.lock(self.packed.device().driver())?, self.transfer.borrow_mut());
        for (index, in_chunk, in_output) in split_at_chunks(start, output.len()) {
            output[in_output]
                .copy_from_slice(&transfer.download_chunk(packed.region(), index)?[in_chunk]);
        }
        Ok(())
    }
}

impl Source for DeviceSource<'_> {
    fn format(&self) -> Format {
        self.format
    }

    fn size(&self) -> usize {
        self.packed.len()
    }

    fn pack(&self, start: usize, chunk: &mut [u8]) {
        self.read(start, chunk).expect("the message must be readable from the device");
    }
}

struct DeviceSink<'a> {
    format: Format,
    output: &'a mut DeviceBuffer<u8>,
    /// The new contents. They replace `output` once every byte is written.
    partial: Option<DeviceBuffer<u8>>,
    transfer: Transfer,
}

impl DeviceSink<'_> {
    fn write(&mut self, start: usize, input: &[u8]) -> Result<()> {
        let partial = self.partial.as_mut().expect("`begin` is called first");
        let partial = partial.lock_mut(self.output.device().driver())?;
        for (index, in_chunk, in_input) in split_at_chunks(start, input.len()) {
            let chunk = self.transfer.wait_for_chunk(partial.region(), index)?;
            let is_full = in_chunk.end == chunk.len();
            chunk[in_chunk].copy_from_slice(&input[in_input]);
            if is_full {
                self.transfer.upload_chunk(partial.region(), index)?;
            }
        }
        Ok(())
    }
}

impl Sink for DeviceSink<'_> {
    fn format(&self) -> Format {
        self.format
    }

    fn begin(&mut self, size: usize) -> layout_mpi::Result<()> {
        self.partial = Some(self.output.device().allocate_with(size, |_| Ok(()))?);
        Ok(())
    }

    fn unpack(&mut self, start: usize, chunk: &[u8]) -> layout_mpi::Result<()> {
        Ok(self.write(start, chunk).inspect_err(|_| self.partial = None)?)
    }

    fn end(&mut self) -> layout_mpi::Result<()> {
        if let Some(received) = self.partial.take() {
            *self.output = received;
        }
        Ok(())
    }
}

impl From<Error> for layout_mpi::Error {
    fn from(error: Error) -> Self {
        Self::Application(error.to_string())
    }
}

/// Splits `len` bytes from `start` at the boundaries of staging chunks. Yields the index of each
/// chunk, the range in that chunk, and the range in the `len` bytes.
fn split_at_chunks(
    start: usize,
    len: usize,
) -> impl Iterator<Item = (usize, Range<usize>, Range<usize>)> {
    let (chunk_size, mut done) = (get_chunk_len(1), 0);
    iter::from_fn(move || {
        let (index, offset) = ((start + done) / chunk_size, (start + done) % chunk_size);
        let step = (len - done).min(chunk_size - offset);
        done += step;
        (step > 0).then(|| (index, offset..offset + step, done - step..done))
    })
}
