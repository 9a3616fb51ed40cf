//! The allocation behind a [`Buffer`], and every operation that touches it directly.

use alloc::alloc::{self as heap, handle_alloc_error};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ops::Range;
use core::ptr::NonNull;
use core::slice;

use crate::exec::inline::{self, Decode, Image, Unpack, zero_padding};
use crate::exec::program::count_records;
use crate::kernel::pages;
use crate::{Datatype, Error};

/// A growable array of records whose padding is always zero.
///
/// It dereferences to `[T]`, and [`as_bytes`](Self::as_bytes) is free. There is no `DerefMut`,
/// since an assignment may put anything in padding: change records through [`set`](Self::set) and
/// [`update`](Self::update). Buffers are compared and hashed by their bits.
///
/// ```
/// use layout_runtime::Buffer;
///
/// let mut pairs: Buffer<(u8, u32)> = [(2, 20), (1, 10)].into();
/// pairs.update(|pairs| pairs.sort());
/// assert_eq!(pairs[0], (1, 10));
/// assert_eq!(pairs.as_bytes().iter().filter(|&&byte| byte != 0).count(), 4);
/// ```
pub struct Buffer<T> {
    /// INVARIANT: allocated as a `Vec<T>` of `capacity` would be. The first `len` records are values
    /// with zero padding, and are only ever moved by untyped copies.
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    /// INVARIANT: from the greater of this index and `len` on, the allocation is all zeros.
    zeroed_from: usize,
    records: PhantomData<T>,
}

// SAFETY: a buffer owns its records, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: a shared buffer gives only shared records.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T> Buffer<T> {
    /// An empty buffer, which does not allocate.
    pub const fn new() -> Self {
        let capacity = if size_of::<T>() == 0 { usize::MAX } else { 0 };
        Self {
            start: NonNull::dangling(),
            len: 0,
            capacity,
            zeroed_from: usize::MAX,
            records: PhantomData,
        }
    }

    /// An empty buffer with capacity for `capacity` records, to be filled by
    /// [`extend_with_image`](Self::extend_with_image). Large blocks come zeroed from the operating
    /// system, which saves that method a pass.
    ///
    /// # Errors
    ///
    /// If the size would exceed `isize::MAX` bytes, or the allocator refuses it.
    pub fn try_with_zeroed_capacity(capacity: usize) -> Result<Self, OutOfMemory> {
        let request = heap::Layout::array::<T>(capacity).map_err(|_| OutOfMemory(None))?;
        // Past the alignment of `calloc`, the allocator would write the zeros itself.
        if request.size() == 0 || request.align() > 16 {
            let mut buffer = Self::new();
            return buffer.try_reserve_exact(capacity).map(|()| buffer);
        }
        // SAFETY: `request` has a non-zero size.
        let block = unsafe { heap::alloc_zeroed(request) };
        let start = NonNull::new(block.cast()).ok_or(OutOfMemory(Some(request)))?;
        pages::advise_huge_pages(block, request.size());
        Ok(Self { start, len: 0, capacity, zeroed_from: 0, records: PhantomData })
    }

    /// How many records fit without a new allocation.
    pub const fn capacity(&self) -> usize {
        self.capacity
    }

    /// The records.
    pub const fn as_slice(&self) -> &[T] {
        // SAFETY: by the invariant, `start` points to `len` values.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }

    /// The bytes of the records, with zero padding.
    pub const fn as_bytes(&self) -> &[u8] {
        // SAFETY: `start` points to `len` records with zero padding, so every byte is initialised, and
        // no `Datatype` has interior mutability. A buffer of any other type is empty.
        unsafe { slice::from_raw_parts(self.start.as_ptr().cast(), self.len * size_of::<T>()) }
    }

    /// The records as a `Vec`, without copying. Their padding is no longer kept zero.
    pub fn into_vec(self) -> Vec<T> {
        let this = ManuallyDrop::new(self);
        // SAFETY: by the invariant, `start`, `len` and `capacity` describe a `Vec`; `this` is not dropped.
        unsafe { Vec::from_raw_parts(this.start.as_ptr(), this.len, this.capacity) }
    }

    /// Keeps the first `len` records, if there are more.
    pub fn truncate(&mut self, len: usize) {
        (self.len, self.zeroed_from) = (self.len.min(len), self.zeroed_from.max(self.len));
    }

    /// Reserves capacity for at least `additional` more records.
    ///
    /// # Panics
    ///
    /// If the size would exceed `isize::MAX` bytes.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        if additional > self.capacity - self.len {
            self.reallocate(self.add_to_len(additional).max(2 * self.capacity));
        }
    }

    /// Reserves capacity for exactly `additional` more records, unless it is sufficient already.
    ///
    /// # Panics
    ///
    /// If the size would exceed `isize::MAX` bytes.
    pub fn reserve_exact(&mut self, additional: usize) {
        if additional > self.capacity - self.len {
            self.reallocate(self.add_to_len(additional));
        }
    }

    /// Like [`reserve_exact`](Self::reserve_exact), but a failed allocation is an error.
    ///
    /// # Errors
    ///
    /// If the size would exceed `isize::MAX` bytes, or the allocator refuses it.
    pub fn try_reserve_exact(&mut self, additional: usize) -> Result<(), OutOfMemory> {
        if additional <= self.capacity - self.len {
            return Ok(());
        }
        let capacity = self.len.checked_add(additional).ok_or(OutOfMemory(None))?;
        self.try_reallocate(capacity)
    }

    /// Frees the spare capacity.
    pub fn shrink_to_fit(&mut self) {
        if self.len == 0 {
            *self = Self::new();
        } else if size_of::<T>() > 0 && self.len < self.capacity {
            self.reallocate(self.len);
        }
    }

    fn add_to_len(&self, additional: usize) -> usize {
        self.len.checked_add(additional).expect("capacity overflow")
    }

    #[cold]
    fn reallocate(&mut self, capacity: usize) {
        match self.try_reallocate(capacity) {
            Ok(()) => {}
            Err(OutOfMemory(Some(request))) => handle_alloc_error(request),
            Err(OutOfMemory(None)) => panic!("capacity overflow"),
        }
    }

    /// `capacity` is at least `len`, and neither it nor the size of `T` is zero.
    fn try_reallocate(&mut self, capacity: usize) -> Result<(), OutOfMemory> {
        let request = heap::Layout::array::<T>(capacity).map_err(|_| OutOfMemory(None))?;
        debug_assert!(request.size() > 0 && capacity >= self.len);
        // SAFETY: `request` has a non-zero size, and `start` was allocated with `old`. `realloc` copies
        // untyped bytes, so padding stays zero, which a `Vec` does not guarantee.
        let start = unsafe {
            match self.allocation() {
                Some(old) => heap::realloc(self.start.as_ptr().cast(), old, request.size()),
                None => heap::alloc(request),
            }
        };
        self.start = NonNull::new(start.cast()).ok_or(OutOfMemory(Some(request)))?;
        (self.capacity, self.zeroed_from) = (capacity, usize::MAX);
        pages::advise_huge_pages(start, request.size());
        Ok(())
    }

    #[inline]
    fn allocation(&self) -> Option<heap::Layout> {
        let size = self.capacity * size_of::<T>();
        // SAFETY: a block of this size and alignment has been allocated.
        (size > 0)
            .then(|| unsafe { heap::Layout::from_size_align_unchecked(size, align_of::<T>()) })
    }

    /// Copies the records in `source` to `destination`, as `slice::copy_within` does.
    pub(super) fn copy_within(&mut self, source: Range<usize>, destination: usize) {
        let count = self.as_slice()[source.clone()].len();
        assert!(destination <= self.len - count);
        // SAFETY: `count` records at both indices are within `len`. The copy is untyped, and records need no `Drop`.
        unsafe { self.start.add(destination).copy_from(self.start.add(source.start), count) }
    }

    /// A bitwise copy of one record, which the caller is about to remove.
    pub(super) fn read(&self, index: usize) -> T {
        // SAFETY: the reference is to one value. A `Datatype` is plain data, which unpacking also copies.
        unsafe { core::ptr::read(&self.as_slice()[index]) }
    }
}

impl<T: Datatype> Buffer<T> {
    /// Lets `write` initialise `count` more records, which join the buffer if it succeeds.
    ///
    /// # Safety
    ///
    /// When `write` returns `Ok`, it has made them all values with zero padding.
    #[inline(always)]
    unsafe fn append_with<E>(
        &mut self,
        count: usize,
        write: impl FnOnce(&mut [MaybeUninit<T>]) -> Result<(), E>,
    ) -> Result<(), E> {
        // Read once: the compiler cannot tell that `write` leaves the field unchanged.
        let len = self.len;
        self.reserve(count);
        // SAFETY: after `reserve`, `start + len` is writable for `count` records.
        write(unsafe { slice::from_raw_parts_mut(self.start.add(len).cast().as_ptr(), count) })?;
        self.len = len + count;
        Ok(())
    }

    /// [`append_with`](Self::append_with) for a `write` that may leave any bytes behind on failure.
    ///
    /// # Safety
    ///
    /// When `write` returns `Ok`, it has made all `count` records values with zero padding.
    #[inline(always)]
    pub(crate) unsafe fn extend_uninit<E>(
        &mut self,
        count: usize,
        write: impl FnOnce(&mut [MaybeUninit<T>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.zeroed_from = usize::MAX;
        // SAFETY: the caller guarantees that `write` initialises all `count` records.
        unsafe { self.append_with(count, write) }
    }

    /// Appends a record.
    #[inline]
    pub fn push(&mut self, record: T) {
        // SAFETY: `write_value` makes a value with zero padding.
        let Ok(()) = unsafe {
            self.append_with::<Infallible>(1, |spare| {
                inline::write_value(record, &mut spare[0]);
                Ok(())
            })
        };
    }

    /// Appends bitwise copies of `records`.
    #[inline(always)]
    pub fn extend_from_slice(&mut self, records: &[T]) {
        // SAFETY: `copy_to_uninit` makes values with zero padding.
        let Ok(()) = unsafe {
            self.append_with::<Infallible>(records.len(), |spare| {
                inline::copy_to_uninit(records, spare);
                Ok(())
            })
        };
    }

    /// The records in `bytes`. Building the buffer last keeps its fields in registers.
    #[inline(always)]
    pub(crate) fn decode<O: Decode>(bytes: &[u8]) -> Result<Self, Error> {
        let len = count_records(T::LAYOUT, O::SOURCE, bytes.len())?;
        let mut records = Box::<[T]>::new_uninit_slice(len);
        pages::advise_huge_pages(records.as_mut_ptr().cast(), size_of_val(&*records));
        inline::decode_to_uninit::<T, O>(bytes, &mut records)?;
        let start = NonNull::from(Box::leak(records)).cast();
        let capacity = if size_of::<T>() == 0 { usize::MAX } else { len };
        Ok(Self { start, len, capacity, zeroed_from: usize::MAX, records: PhantomData })
    }

    #[inline(always)]
    fn extend_from_bytes<O: Decode>(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let count = count_records(T::LAYOUT, O::SOURCE, bytes.len())?;
        // SAFETY: `decode_to_uninit` makes values with zero padding.
        unsafe { self.extend_uninit(count, |spare| inline::decode_to_uninit::<T, O>(bytes, spare)) }
    }

    /// Appends the records packed in `bytes`.
    ///
    /// # Errors
    ///
    /// As for [`unpack`](crate::unpack). Nothing is appended then.
    #[inline(always)]
    pub fn extend_from_packed(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.extend_from_bytes::<Unpack>(bytes)
    }

    /// Appends the records whose image is `bytes`.
    ///
    /// # Errors
    ///
    /// As for [`from_image`](crate::from_image). Nothing is appended then.
    #[inline(always)]
    pub fn extend_from_image(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.extend_from_bytes::<Image>(bytes)
    }

    /// Appends `count` records whose image `fill` writes in place, for instance by reading a file.
    /// It is given zeros. The image is then checked, and its padding zeroed.
    ///
    /// # Errors
    ///
    /// If `fill` fails, or a value is invalid or refused. Nothing is appended then.
    pub fn extend_with_image<E: From<Error>>(
        &mut self,
        count: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.reserve(count);
        let zeroed_from = self.zeroed_from.saturating_sub(self.len);
        self.zeroed_from = self.zeroed_from.max(self.len + count);
        // SAFETY: by the invariant, `spare` is zero from index `zeroed_from` on. `fill_uninit`
        // makes values with zero padding.
        unsafe { self.append_with(count, |spare| inline::fill_uninit(spare, zeroed_from, fill)) }
    }

    /// Calls `change` with the records in `range`, and zeroes their padding afterwards, even after a panic.
    #[inline]
    pub(super) fn update_with_guard<R>(
        &mut self,
        range: Range<usize>,
        change: impl FnOnce(&mut [T]) -> R,
    ) -> R {
        /// Private, so that it cannot be forgotten.
        struct ZeroOnDrop<'a, T: Datatype>(&'a mut [T]);

        impl<T: Datatype> Drop for ZeroOnDrop<'_, T> {
            #[inline]
            fn drop(&mut self) {
                zero_padding(self.0);
            }
        }

        // SAFETY: `start` points to `len` values, and the guard zeroes their padding before the buffer
        // is accessible again.
        let records = unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) };
        let guard = ZeroOnDrop(&mut records[range]);
        change(guard.0)
    }
}

/// Takes over the allocation, and zeroes the padding.
impl<T: Datatype> From<Vec<T>> for Buffer<T> {
    fn from(mut records: Vec<T>) -> Self {
        zero_padding(&mut records);
        let mut records = ManuallyDrop::new(records);
        let start = NonNull::new(records.as_mut_ptr()).expect("a Vec's pointer is never null");
        Self {
            start,
            len: records.len(),
            capacity: records.capacity(),
            zeroed_from: usize::MAX,
            records: PhantomData,
        }
    }
}

impl<T> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(layout) = self.allocation() {
            // SAFETY: `start` was allocated with `layout`, and records need no `Drop`.
            unsafe { heap::dealloc(self.start.as_ptr().cast(), layout) }
        }
    }
}

/// A [`Buffer`] could not allocate the requested capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory(Option<heap::Layout>);

impl core::fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self.0 {
            Some(request) => write!(f, "cannot allocate {} bytes", request.size()),
            None => f.write_str("the capacity exceeds `isize::MAX` bytes"),
        }
    }
}

impl core::error::Error for OutOfMemory {}
