//! A conversion that is ready to run: its ops, the target's checks and its zeroing.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use alloc::vec;
use core::mem::MaybeUninit;
use core::slice;

use super::lower::Program;
use crate::exec::program::{Executor, Failure, Schedule, check_record};
use crate::ir::{Lowering, Offsets, hoist_checks};
use crate::kernel::blocking::{PrefetchSource, STAGING_BYTES, write_streaming};
use crate::kernel::tuning::MIN_STREAMED_RECORDS;
use crate::{Error, Form, Layout};

/// Turns stored records into valid, zero-padded images of the target layout. It runs no validators.
#[derive(Clone)]
pub(super) struct Compiled {
    program: Arc<Program>,
    target: Arc<Layout>,
    sizes: Offsets,
    /// The program, followed by the target's checks if they could be hoisted.
    executor: Executor,
    /// For a program that copies whole values, padding included.
    zeroing: Option<Executor>,
    /// The target's checks, if they could not be hoisted.
    target_checks: Option<Executor>,
}

/// Where the converted records go, which decides how a large output is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    /// Memory that is in use. Streaming stores avoid reading it first.
    Existing,
    /// A new allocation, whose pages are in the cache once the system has zeroed them.
    Fresh,
}

impl Compiled {
    pub(super) fn new(
        program: Arc<Program>,
        stored_size: usize,
        target: Arc<Layout>,
        copies_padding: bool,
    ) -> Self {
        let (sizes, checks) = (
            Offsets::new(stored_size, target.size()),
            Lowering::check(Form::Image).to_vec(&target),
        );
        let (mut ops, mut target_checks) = (program.ops.clone(), None);
        match hoist_checks(&ops, &program.tables.constants, &checks) {
            Some(hoisted) => ops.extend(hoisted),
            None => target_checks = Some(Executor::new(checks, Offsets::new(sizes.target, 0))),
        }
        let executor = Executor::with_tables(ops, program.tables.clone(), sizes);
        let zeroing = copies_padding.then(|| Executor::for_padding(&target));
        Self { program, target, sizes, executor, zeroing, target_checks }
    }

    /// Whether [`Self::convert`] leaves the failed record and all later ones unwritten, and calls
    /// no function that can panic.
    #[inline]
    pub(super) fn is_atomic(&self, schedule: &Schedule<'_>) -> bool {
        schedule.is_atomic() && self.target_checks.is_none()
    }

    /// Whether the conversion calls default functions, which must run in order on one thread.
    pub(super) fn has_defaults(&self) -> bool {
        !self.program.tables.defaults.is_empty()
    }

    /// The `schedule` argument of the other methods, for an operation on `count` records.
    #[inline]
    pub(super) fn schedule(&self, count: usize) -> Schedule<'_> {
        self.executor.schedule(count)
    }

    /// [`Self::convert`], for initialised bytes.
    #[inline]
    pub(super) fn convert_to_bytes(
        &self,
        stored: &[u8],
        target: &mut [u8],
        count: usize,
        schedule: &Schedule<'_>,
    ) -> Result<(), Error> {
        // SAFETY: the same bytes as `target`, to which `convert` writes only initialised values.
        let target = unsafe { slice::from_raw_parts_mut(target.as_mut_ptr().cast(), target.len()) };
        self.convert(stored, target, count, schedule, Destination::Existing)
    }

    /// Converts `count` records, and writes only initialised bytes. On success all of `target` is
    /// valid, zero-padded images; on failure, the records before [`Error::record`] are.
    ///
    /// # Panics
    ///
    /// If a slice is not `count` records long.
    #[inline]
    pub(super) fn convert(
        &self,
        stored: &[u8],
        target: &mut [MaybeUninit<u8>],
        count: usize,
        schedule: &Schedule<'_>,
        destination: Destination,
    ) -> Result<(), Error> {
        match schedule.block_size.split(0..count).next() {
            Some(first) if first.end < count => {
                self.convert_blocks(stored, target, count, schedule, destination)
            }
            _ => self.convert_block(stored, target, count, schedule),
        }
    }

    #[inline(never)]
    fn convert_blocks(
        &self,
        stored: &[u8],
        target: &mut [MaybeUninit<u8>],
        count: usize,
        schedule: &Schedule<'_>,
        destination: Destination,
    ) -> Result<(), Error> {
        let Offsets { source: stored_size, target: target_size } = self.sizes;
        assert_eq!((stored.len(), target.len()), (count * stored_size, count * target_size));
        let streams = schedule.block_size.is_uncached
            && destination == Destination::Existing
            && !self.has_defaults();
        let first = if streams { self.stream_records(stored, target, schedule) } else { 0 };
        schedule.block_size.split(first..count).try_for_each(|block| {
            let stored = &stored[block.start * stored_size..block.end * stored_size];
            let target = &mut target[block.start * target_size..block.end * target_size];
            schedule.block_size.prefetch_records(stored);
            self.convert_block(stored, target, block.len(), schedule)
                .map_err(|error| error.offset_by(block.start))
        })
    }

    /// Converts with streaming stores, up to the first block that fails. Returns the record count.
    fn stream_records(
        &self,
        stored: &[u8],
        target: &mut [MaybeUninit<u8>],
        schedule: &Schedule<'_>,
    ) -> usize {
        let Offsets { source: stride, target: size } = self.sizes;
        let Some(count) = target.len().checked_div(size) else { return 0 };
        // Short blocks prefetch most evenly, but each pass has a fixed cost.
        let max_group = (STAGING_BYTES / stride.max(size)).max(1);
        let group = schedule.min_block_records().max(MIN_STREAMED_RECORDS).min(max_group);
        let (source, mut converted) = (PrefetchSource { start: stored.as_ptr(), stride }, 0);
        let mut fill = |first: usize, len: usize, block: *mut u8| {
            // SAFETY: `write_streaming` lends `block` exclusively, for `len * size` bytes.
            let block = unsafe { slice::from_raw_parts_mut(block.cast(), len * size) };
            let is_done = self
                .convert_block(&stored[first * stride..][..len * stride], block, len, schedule)
                .is_ok();
            converted = if is_done { first + len } else { converted };
            is_done
        };
        // SAFETY: `target` is writable for `count * size` bytes and is accessed only through `fill`,
        // which has initialised its whole block when it returns `true`.
        unsafe {
            write_streaming(source, target.as_mut_ptr().cast(), size, count, group, &mut fill)
        };
        converted
    }

    /// [`Self::convert`], for records that fit the cache.
    #[inline]
    fn convert_block(
        &self,
        stored: &[u8],
        target: &mut [MaybeUninit<u8>],
        count: usize,
        schedule: &Schedule<'_>,
    ) -> Result<(), Error> {
        match schedule.run(stored, target, count) {
            Ok(()) if self.zeroing.is_none() && self.target_checks.is_none() => Ok(()),
            // SAFETY: `result` is that of running the executor on `target`.
            result => unsafe { self.finish_block(stored, target, result) },
        }
    }

    /// Zeroes and checks the converted records, and explains the first failure.
    ///
    /// # Safety
    ///
    /// The executor has just run on `target`, with this `result`.
    #[inline(never)]
    unsafe fn finish_block(
        &self,
        stored: &[u8],
        target: &mut [MaybeUninit<u8>],
        result: Result<(), Failure>,
    ) -> Result<(), Error> {
        let len = result
            .as_ref()
            .map_or_else(|failure| failure.record * self.sizes.target, |()| target.len());
        // SAFETY: the executor has initialised the `len` bytes of the records before any failure.
        let images = unsafe { target[..len].assume_init_mut() };
        // Zeroing comes first, since the records before an invalid one count as converted.
        if let Some(zeroing) = &self.zeroing {
            zeroing.zero_in_place(images);
        }
        if let Some(record) =
            self.target_checks.as_ref().and_then(|checks| checks.find_failed_record(images))
        {
            return Err(self.explain_invalid_image(&images[record * self.sizes.target..], record));
        }
        result.map_err(|failure| {
            self.explain_failure(
                &failure,
                &stored[failure.record * self.sizes.source..][..self.sizes.source],
            )
        })
    }

    #[cold]
    fn explain_failure(&self, failure: &Failure, record: &[u8]) -> Error {
        if failure.op_index < self.program.ops.len() {
            return self
                .program
                .explain_failure(failure, record)
                .in_record(&self.target, failure.record);
        }
        // A hoisted check failed, so the program alone succeeds and produces the invalid image.
        let mut image = vec![0; self.sizes.target];
        self.executor.run_prefix(self.program.ops.len(), record, &mut image);
        self.explain_invalid_image(&image, failure.record)
    }

    #[cold]
    fn explain_invalid_image(&self, image: &[u8], record: usize) -> Error {
        let result = check_record(&self.target, Form::Image, image);
        result.expect_err("both checks follow one layout").in_record(&self.target, record)
    }
}
