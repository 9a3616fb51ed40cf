//! Records used where they lie in the page cache.

use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;
use core::{fmt, slice};

use memmap2::{Mmap, MmapOptions};

use super::array::Array;
use super::error::{Result, ensure, error};
use super::input::Input;
use super::storage::Storage;
use crate::{Datatype, view};

/// The records of a memory-mapped [`Array`]. Dereferences to `[T]`.
pub struct Mapped<T> {
    /// Aligned for `T`, and checked to be `count` values of it.
    bytes: Mmap,
    count: usize,
    records: PhantomData<T>,
}

impl Array<'_> {
    /// Maps the records into memory, without a copy. They must be stored uncompressed, in row-major
    /// order, and with the layout and alignment of `T`.
    ///
    /// Checksums and values are checked now, which reads the array once. An
    /// [`unverified`](Self::unverified) array of a type that accepts any bits is not read at all.
    /// Padding stays as it is in the file.
    ///
    /// # Errors
    ///
    /// If the array is stored in any other way, or as for [`read`](Self::read).
    ///
    /// # Safety
    ///
    /// Nothing may write to the file or truncate it while the result lives. Saving to its path with
    /// this library does neither: that replaces the name, and leaves the mapped file as it was.
    pub unsafe fn map<T: Datatype>(&self) -> Result<Mapped<T>> {
        self.with_context(|| {
            let Storage::Records(member) = &self.storage else {
                return Err(error!(Request, "columns cannot be mapped as records"));
            };
            let Input::File(file) = &member.extent.input else {
                return Err(error!(Request, "a file in memory cannot be mapped"));
            };
            let reader = self.record_reader::<T>()?;
            let (converter, count) = (&reader.converter, reader.count());
            let offset = member.extent.start + member.data_offset();
            ensure!(!member.extent.is_compressed(), Request, "compressed data cannot be mapped");
            ensure!(!member.header.is_transposed(), Request, "column-major data cannot be mapped");
            ensure!(
                converter.is_identity(),
                Request,
                "it is stored in another layout, so it can be read but not mapped"
            );
            if self.verifies {
                member.verify()?;
            }
            let len = count * size_of::<T>();
            // SAFETY: the caller keeps the file from changing. `Member::open` found it long enough.
            let bytes = unsafe { MmapOptions::new().offset(offset).len(len).map(&**file) }?;
            ensure!(
                len == 0 || bytes.as_ptr().cast::<T>().is_aligned(),
                Request,
                "the data starts at byte {offset}, so it cannot be mapped with an alignment of {}",
                align_of::<T>()
            );
            if size_of::<T>() == 0 {
                // No bytes can say how many values there are to validate.
                self.read::<T>()?;
            }
            view::<T>(&bytes)?;
            Ok(Mapped { bytes, count, records: PhantomData })
        })
    }
}

impl<T> Deref for Mapped<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        let start = match self.bytes.is_empty() {
            true => NonNull::dangling().as_ptr(),
            false => self.bytes.as_ptr().cast(),
        };
        // SAFETY: `view` accepted `bytes` as `count` records, and the caller of `map` guarantees
        // that they do not change. A `Datatype` has no cell through which to write.
        unsafe { slice::from_raw_parts(start, self.count) }
    }
}

impl<T: fmt::Debug> fmt::Debug for Mapped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
