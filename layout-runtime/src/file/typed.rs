//! The methods that read a stored array as records of a Rust type.

use core::fmt;
use core::ops::{Range, RangeBounds};
use std::vec::Vec;

use super::array::{Array, resolve_range};
use super::error::{Result, ensure};
use super::record_reader::RecordReader;
use super::storage::Storage;
use crate::convert::Converter;
use crate::layout::path::wrap_in_struct;
use crate::{AsDatatype, Buffer, Datatype};

/// Typed reads match fields by name, as [`convert`](crate::convert) specifies, and return records in
/// row-major order. If `T` is itself an array, it takes up the last dimensions: `f64` of shape
/// `(n, 3)` can be read as `n` records of `[f64; 3]`.
impl Array<'_> {
    /// Reads every record, with zero padding.
    ///
    /// # Errors
    ///
    /// [`Mismatch`](super::Cause::Mismatch) if the stored type cannot be read as `T`;
    /// [`Value`](super::Cause::Value) if a value is invalid or does not fit;
    /// [`Corrupt`](super::Cause::Corrupt) if a checksum fails; [`Io`](super::Cause::Io) if a read or
    /// the allocation does.
    pub fn read<T: Datatype>(&self) -> Result<Buffer<T>> {
        self.read_range(..)
    }

    /// Reads every record into a `Vec`. This takes any [`AsDatatype`].
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), or if `from_repr` rejects a record.
    pub fn read_vec<T: AsDatatype>(&self) -> Result<Vec<T>> {
        self.record_reader()?.read_vec(..)
    }

    /// Reads the records in `range`, counted in row-major order.
    ///
    /// # Errors
    ///
    /// If `range` is out of bounds, or as for [`read`](Self::read).
    pub fn read_range<T: Datatype>(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T>> {
        self.record_reader::<T>()?.read(range)
    }

    /// Reads every record over `records`. No record is written before its checksum is verified.
    ///
    /// # Errors
    ///
    /// If `records` has another length, or as for [`read_vec`](Self::read_vec). The first
    /// [`records_changed`](super::Error::records_changed) records then hold their stored values,
    /// and the rest are unchanged.
    pub fn read_into<T: AsDatatype>(&self, records: &mut [T]) -> Result<()> {
        self.record_reader()?.read_into(.., records)
    }

    /// Reads the only record.
    ///
    /// # Errors
    ///
    /// If there is not exactly one, or as for [`read_vec`](Self::read_vec).
    pub fn value<T: AsDatatype>(&self) -> Result<T> {
        self.with_context(|| {
            let mut reader = self.record_reader()?;
            let count = reader.count();
            ensure!(count == 1, Request, "it has {count} records, not a single value");
            Ok(reader.read_vec(..)?.pop().expect("one record was read"))
        })
    }

    /// Reads one field of every record, such as `"position.x"`. If the field is stored as a column
    /// of its own, no other is read.
    ///
    /// # Errors
    ///
    /// If there is no such field, or as for [`read`](Self::read).
    pub fn field<F: Datatype>(&self, path: &str) -> Result<Buffer<F>> {
        self.with_context(|| {
            if let Storage::Columns { header, members } = &self.storage
                && let columns = header.record_type().columns()
                && let Some(index) = columns.iter().position(|column| column.path() == path)
                && let (size, layout) = (columns[index].size(), columns[index].layout().clone())
                // As the field of a struct, so that an error names it.
                && let Some(record) = wrap_in_struct(size, path, 0, layout)
                && let Ok(converter) = Converter::of_field(&record, path, self.matching)
            {
                let storage = Storage::Records(members[index].clone());
                let column = Array { storage, rejected_columns: Vec::new(), ..*self };
                return RecordReader::<F>::with_converter(&column, converter, self.shape())
                    .read(..);
            }
            let converter = Converter::of_field(self.layout(), path, self.matching)?;
            RecordReader::<F>::with_converter(self, converter, self.shape()).read(..)
        })
    }

    /// Reads the records `len` at a time; the last chunk may be shorter. Each chunk is verified
    /// before it is returned, and an error is the last item.
    ///
    /// # Errors
    ///
    /// If `len` is 0, or the stored type cannot be read as `T`.
    pub fn chunks<T: Datatype>(&self, len: usize) -> Result<Chunks<'_, T>> {
        self.chunks_in(.., len)
    }

    /// [`chunks`](Self::chunks) of the records in `range`.
    ///
    /// # Errors
    ///
    /// If `range` is out of bounds, or as for [`chunks`](Self::chunks).
    pub fn chunks_in<T: Datatype>(
        &self,
        range: impl RangeBounds<usize>,
        len: usize,
    ) -> Result<Chunks<'_, T>> {
        self.with_context(|| {
            ensure!(len > 0, Request, "a chunk cannot have 0 records");
            let mut reader = self.record_reader()?;
            let remaining = resolve_range(range, reader.count())?;
            reader.prepare_range(remaining.clone())?;
            Ok(Chunks { reader, record_count: remaining.len(), remaining, len })
        })
    }

    /// The dimensions that remain after `T` has taken the trailing ones.
    ///
    /// # Errors
    ///
    /// If the stored type cannot be read as `T`.
    pub fn shape_of<T: AsDatatype>(&self) -> Result<&[usize]> {
        Ok(self.record_reader::<T>()?.shape())
    }

    /// Plans the conversion to `T` once, for reading many ranges.
    ///
    /// # Errors
    ///
    /// If the stored type cannot be read as `T`.
    pub fn record_reader<T: AsDatatype>(&self) -> Result<RecordReader<'_, T>> {
        self.with_context(|| RecordReader::new(self))
    }
}

/// The records of an [`Array`], a [`Buffer`] at a time.
pub struct Chunks<'a, T: Datatype> {
    reader: RecordReader<'a, T>,
    record_count: usize,
    remaining: Range<usize>,
    len: usize,
}

impl<T: Datatype> Chunks<'_, T> {
    /// The number of records in all chunks together, those already read included.
    pub fn record_count(&self) -> usize {
        self.record_count
    }
}

impl<T: Datatype> Iterator for Chunks<'_, T> {
    type Item = Result<Buffer<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        let Range { start, end } = self.remaining;
        (start < end).then(|| {
            self.remaining.start += self.len.min(end - start);
            let chunk = self.reader.read(start..self.remaining.start);
            chunk.inspect_err(|_| self.remaining.start = end)
        })
    }
}

impl<T: Datatype> fmt::Debug for Chunks<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").field("remaining", &self.remaining).finish_non_exhaustive()
    }
}
