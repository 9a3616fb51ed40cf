//! Decodes ranges of a stored array into records of a Rust type.

use core::fmt;
use core::ops::{Range, RangeBounds};
use std::vec::Vec;

use super::array::{Array, resolve_range};
use super::buffering::{PROGRESS_STEP, count_records_in, resize};
use super::error::{Cause, Error, Result, ensure};
use super::source::Source;
use super::storage::RejectedColumn;
use crate::__blocks::{Collector, is_plain, overwrite_blocks};
use crate::convert::Converter;
use crate::layout::path;
use crate::{ArrayOrder, AsDatatype, Buffer, Datatype};

/// Reads any ranges of an [`Array`] as records of `T`. The conversion is planned once, and a block
/// that consecutive ranges share is read and verified once.
pub struct RecordReader<'a, T: AsDatatype> {
    array: &'a Array<'a>,
    pub(super) converter: Converter<T::Repr>,
    shape: &'a [usize],
    /// `None` before the first read, and after an error.
    source: Option<Source<'a>>,
    /// The records that `source` will deliver next.
    pending: Range<usize>,
    staging: Vec<u8>,
}

impl<'a, T: AsDatatype> RecordReader<'a, T> {
    pub(super) fn new(array: &'a Array<'a>) -> Result<Self> {
        let target = <T::Repr>::LAYOUT;
        for RejectedColumn { path, reason } in &array.rejected_columns {
            ensure!(path::locate(target, path).is_none(), Unsupported, "{reason}");
        }
        let stored = array.storage.header().record_type();
        let (converter, shape) = stored.get_converter(array.shape(), array.matching)?;
        Ok(Self::with_converter(array, converter, shape))
    }

    /// Reads the data as records of `shape`, each of the converter's stored size.
    pub(super) fn with_converter(
        array: &'a Array<'a>,
        converter: Converter<T::Repr>,
        shape: &'a [usize],
    ) -> Self {
        Self { array, converter, shape, source: None, pending: 0..0, staging: Vec::new() }
    }

    /// The dimensions that remain after `T` has taken the trailing ones.
    pub fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The number of records of `T`.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Reads the representations of the records in `range`.
    ///
    /// # Errors
    ///
    /// As for [`Array::read_range`].
    pub fn read(&mut self, range: impl RangeBounds<usize>) -> Result<Buffer<T::Repr>> {
        self.decode_range(range, |reader, source, count| {
            let mut records =
                Buffer::try_with_zeroed_capacity(count).map_err(Error::out_of_memory)?;
            reader.append_in_steps(source, count, &mut records).map(|()| records)
        })
    }

    /// [`read`](Self::read) to the end of `records`, which the caller discards after an error.
    #[doc(hidden)]
    pub fn append_to(&mut self, range: Range<usize>, records: &mut Buffer<T::Repr>) -> Result<()> {
        self.decode_range(range, |reader, source, count| {
            reader.append_in_steps(source, count, records)
        })
    }

    /// Reads the records in `range`.
    ///
    /// # Errors
    ///
    /// As for [`Array::read_vec`].
    pub fn read_vec(&mut self, range: impl RangeBounds<usize>) -> Result<Vec<T>> {
        self.decode_range(range, |reader, source, count| {
            let mut records = Collector::try_with_capacity(count).map_err(Error::out_of_memory)?;
            for step in split_into_steps(count, reader.get_append_step(source, is_plain::<T>())) {
                records.append_block(|reprs| reader.append_records(source, step, reprs))?;
            }
            Ok(records.into_vec())
        })
    }

    /// Reads the records in `range` over `records`, each only after its checksum is verified.
    ///
    /// # Errors
    ///
    /// As for [`Array::read_into`].
    pub fn read_into(&mut self, range: impl RangeBounds<usize>, records: &mut [T]) -> Result<()> {
        let mut changed_count = 0;
        let result = self.decode_range(range, |reader, source, count| {
            let given = records.len();
            ensure!(count == given, Request, "{count} records cannot fill a slice of {given}");
            let stored_size = reader.converter.stored_size();
            while let start = changed_count
                && start < count
            {
                let step = source.get_verified_step(stored_size).min(count - start);
                reader.fill_staging(source, step)?;
                source.finish_blocks()?;
                let mut failed_block = None;
                let converted = overwrite_blocks(&mut records[start..][..step], |first, reprs| {
                    let stored =
                        &reader.staging[first * stored_size..][..reprs.len() * stored_size];
                    reader.converter.convert_into(stored, reprs).map_err(|error| {
                        failed_block = (!is_plain::<T>()).then_some(first);
                        error.offset_by(first)
                    })
                });
                changed_count += match &converted {
                    Ok(()) => step,
                    Err(error) => failed_block.unwrap_or(error.record()),
                };
                converted.map_err(|error| error.offset_by(start))?;
            }
            Ok(())
        });
        result.map_err(|error| error.with_records_changed(changed_count))
    }

    /// Announces the records that the next calls will read in order, so that a Fortran-order array
    /// is transposed in large tiles.
    pub(super) fn prepare_range(&mut self, range: Range<usize>) -> Result<()> {
        self.source = Some(self.take_source(range)?);
        Ok(())
    }

    /// Calls `decode` with a source at the start of `range` and the length of that range, then
    /// verifies what it has read. `decode` counts records from the start of `range`.
    fn decode_range<R>(
        &mut self,
        range: impl RangeBounds<usize>,
        decode: impl FnOnce(&mut Self, &mut Source<'a>, usize) -> Result<R>,
    ) -> Result<R> {
        self.array.with_context(|| {
            let range = resolve_range(range, self.count())?;
            let mut source = self.take_source(range.clone())?;
            match decode(self, &mut source, range.len()) {
                Ok(output) => {
                    source.finish_blocks()?;
                    (self.source, self.pending.start) = (Some(source), range.end);
                    Ok(output)
                }
                Err(error) if matches!(error.cause(), Cause::Value(_)) => {
                    // If corruption made the value invalid, that is the error to report.
                    source.finish_blocks()?;
                    Err(error.offset_by(range.start))
                }
                Err(error) => Err(error),
            }
        })
    }

    fn take_source(&mut self, range: Range<usize>) -> Result<Source<'a>> {
        let offset_of = |index: usize| index as u64 * self.converter.stored_size() as u64;
        let bytes = offset_of(range.start)..offset_of(range.end);
        let is_pending = range.start == self.pending.start && range.end <= self.pending.end;
        let source = match self.source.take() {
            Some(source) if is_pending => return Ok(source),
            Some(mut source) => source.seek(bytes).map(|()| source),
            None => Source::new(&self.array.storage, bytes, ArrayOrder::C, self.array.verifies),
        };
        self.pending = range;
        source
    }

    /// The number of records to append at a time. `is_direct` if they go straight to the result.
    fn get_append_step(&self, source: &Source<'_>, is_direct: bool) -> usize {
        let (layout, stored_size) = (<T::Repr>::LAYOUT, self.converter.stored_size());
        let is_in_place = is_direct && self.converter.is_identity();
        let is_unchecked = layout.accepts_any_bits() && !layout.has_padding();
        match source {
            // The more is transposed at once, the longer the reads, and here that takes no memory.
            Source::Transposed(..) if is_in_place => usize::MAX,
            // Nothing inspects the bytes, so they need not stay in cache.
            Source::Sequential(reader) if is_in_place && is_unchecked && !reader.verifies() => {
                count_records_in(PROGRESS_STEP, stored_size)
            }
            _ => source.get_step(stored_size.max(layout.size())),
        }
    }

    fn append_in_steps(
        &mut self,
        source: &mut Source<'_>,
        count: usize,
        records: &mut Buffer<T::Repr>,
    ) -> Result<()> {
        let mut steps = split_into_steps(count, self.get_append_step(source, true));
        steps.try_for_each(|step| self.append_records(source, step, records))
    }

    fn append_records(
        &mut self,
        source: &mut Source<'_>,
        step: Range<usize>,
        records: &mut Buffer<T::Repr>,
    ) -> Result<()> {
        let appended = if self.converter.is_identity() {
            records.extend_with_image(step.len(), |images| {
                source.read(images).inspect(|()| self.array.progress.report(images.len()))
            })
        } else {
            self.fill_staging(source, step.len())?;
            self.converter.append(&self.staging, step.len(), records).map_err(Error::from)
        };
        appended.map_err(|error| error.offset_by(step.start))
    }

    fn fill_staging(&mut self, source: &mut Source<'_>, count: usize) -> Result<()> {
        resize(&mut self.staging, count * self.converter.stored_size())?;
        source.read(&mut self.staging)?;
        self.array.progress.report(self.staging.len());
        Ok(())
    }
}

impl<T: AsDatatype> fmt::Debug for RecordReader<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordReader").field("shape", &self.shape).finish_non_exhaustive()
    }
}

fn split_into_steps(count: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(step).map(move |start| start..start + step.min(count - start))
}
