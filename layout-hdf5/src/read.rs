//! Reads: HDF5 copies the stored bytes, and a conversion by name turns them into values.

use std::ops::Range;

use layout_runtime::__blocks::{Collector, overwrite_blocks};
use layout_runtime::convert::Converter;
use layout_runtime::layout::fold_trailing_dimensions;
use layout_runtime::{AsDatatype, Buffer, Datatype};

use crate::error::Result;
use crate::ffi::Spaces;
use crate::records::Records;
use crate::region::{Region, Select};

impl Records {
    /// Reads every record.
    ///
    /// # Errors
    ///
    /// If the stored type does not convert to `T`; if a value does not fit, is invalid or fails a
    /// validator; or if HDF5 fails.
    pub fn read<T: Datatype>(&self) -> Result<Buffer<T>> {
        self.read_slice(..)
    }

    /// Reads the selected records.
    ///
    /// # Errors
    ///
    /// If the selection is out of bounds, or as for [`read`](Self::read).
    pub fn read_slice<T: Datatype>(&self, selection: impl Select) -> Result<Buffer<T>> {
        self.field(selection, "")
    }

    /// Reads one field of the selected records, at a `path` such as `id` or `hits[0].cell`.
    ///
    /// # Errors
    ///
    /// If there is no such field, or as for [`read_slice`](Self::read_slice).
    pub fn field<F: Datatype>(&self, selection: impl Select, path: &str) -> Result<Buffer<F>> {
        self.with_context(|| {
            let (region, mut reader) = BlockReader::new(self, selection, path)?;
            let mut records = Buffer::try_with_zeroed_capacity(region.len())?;
            region.for_each_block(reader.converter.stored_size(), |block, spaces| {
                reader.append_block(block, spaces, &mut records)
            })?;
            Ok(records)
        })
    }

    /// Reads every record of any [`AsDatatype`].
    ///
    /// # Errors
    ///
    /// If [`AsDatatype::from_repr`] fails, or as for [`read`](Self::read).
    pub fn read_vec<T: AsDatatype>(&self) -> Result<Vec<T>> {
        self.read_slice_vec(..)
    }

    /// Reads the selected records of any [`AsDatatype`].
    ///
    /// # Errors
    ///
    /// If the selection is out of bounds, or as for [`read_vec`](Self::read_vec).
    pub fn read_slice_vec<T: AsDatatype>(&self, selection: impl Select) -> Result<Vec<T>> {
        self.with_context(|| {
            let (region, mut reader) = BlockReader::new(self, selection, "")?;
            let mut collector = Collector::<T>::try_with_capacity(region.len())?;
            region.for_each_block(reader.converter.stored_size(), |block, spaces| {
                collector.append_block(|reprs| reader.append_block(block, spaces, reprs))
            })?;
            Ok(collector.into_vec())
        })
    }

    /// Fills `images` with the selected records as they are stored, in the [`layout`](Self::layout)
    /// of the dataset. Nothing is checked, and padding is not zeroed.
    ///
    /// # Errors
    ///
    /// If the selection is out of bounds, `images` does not have its length, or HDF5 fails.
    pub fn read_stored_images(&self, selection: impl Select, images: &mut [u8]) -> Result<()> {
        self.with_context(|| {
            let (region, size) = (Region::new(&self.dataset, selection)?, self.layout().size());
            region.require_len(images.len().checked_div(size).unwrap_or(region.len()))?;
            // HDF5 may leave the bytes of unwritten records unchanged.
            images.fill(0);
            region.for_each_block(size, |block, spaces| {
                self.element.read(
                    &self.dataset,
                    spaces,
                    &mut images[block.start * size..block.end * size],
                )
            })
        })
    }

    /// Reads the selected records over `records`.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or as for [`read_slice_vec`](Self::read_slice_vec). After a
    /// [`Cause::Value`](crate::Cause::Value), the failed record and the later ones are unchanged.
    /// If `T` is a [`Datatype`], all the earlier ones are new.
    pub fn read_into<T: AsDatatype>(
        &self,
        selection: impl Select,
        records: &mut [T],
    ) -> Result<()> {
        self.with_context(|| {
            let (region, mut reader) = BlockReader::<T::Repr>::new(self, selection, "")?;
            region.require_len(records.len())?;
            let stored_size = reader.converter.stored_size();
            region.for_each_block(stored_size, |block, spaces| {
                reader.stage_block(block.len(), spaces)?;
                let outcome =
                    overwrite_blocks(&mut records[block.clone()], |first_index, reprs| {
                        let stored = &reader.staging[first_index * stored_size..];
                        (reader.converter.convert_into(&stored[..reprs.len() * stored_size], reprs))
                            .map_err(|error| error.offset_by(first_index))
                    });
                Ok(outcome.map_err(|error| error.offset_by(block.start))?)
            })
        })
    }
}

/// Reads blocks of a dataset as records of `T`.
struct BlockReader<'a, T> {
    source: &'a Records,
    converter: Converter<T>,
    /// The stored bytes of the current block.
    staging: Buffer<u8>,
}

impl<'a, T: Datatype> BlockReader<'a, T> {
    fn new(source: &'a Records, selection: impl Select, path: &str) -> Result<(Region<'a>, Self)> {
        let region = Region::new(&source.dataset, selection)?;
        let shape = if path.is_empty() { region.shape() } else { Vec::new() };
        let (converter, outer_rank) =
            fold_trailing_dimensions(T::LAYOUT, source.layout(), &shape, |stored| {
                Converter::of_field(stored, path, source.matching)
            })?;
        let region = region.with_inner_rank(shape.len() - outer_rank);
        Ok((region, Self { source, converter, staging: Buffer::new() }))
    }

    /// Appends the records in `spaces`, which have the indices `block` in the selection.
    fn append_block(
        &mut self,
        block: Range<usize>,
        spaces: &Spaces,
        records: &mut Buffer<T>,
    ) -> Result<()> {
        let Records { dataset, element, .. } = self.source;
        let outcome = if self.converter.is_identity() {
            records.extend_with_image(block.len(), |images| element.read(dataset, spaces, images))
        } else {
            self.stage_block(block.len(), spaces)?;
            self.converter.append(&self.staging, block.len(), records).map_err(Into::into)
        };
        outcome.map_err(|error| error.offset_by(block.start))
    }

    /// Reads the `record_count` records in `spaces` into `staging`.
    fn stage_block(&mut self, record_count: usize, spaces: &Spaces) -> Result<()> {
        let Records { dataset, element, .. } = self.source;
        let len = record_count.saturating_mul(self.converter.stored_size());
        self.staging.clear();
        self.staging.try_reserve_exact(len)?;
        self.staging.extend_with_image(len, |bytes| element.read(dataset, spaces, bytes))
    }
}
