//! Writes: HDF5 receives zero-padded images of the stored type, and copies them unchanged.

use std::iter;
use std::ops::Range;

use hdf5::{Hyperslab, SliceOrIndex};
use layout_runtime::convert::{Conversion, Matching};
use layout_runtime::layout::{Escaped, Form, fold_trailing_dimensions, path};
use layout_runtime::{AsDatatype, Buffer, Datatype, Layout, image_into};

use crate::error::{Cause, Result};
use crate::ffi::{self, Spaces};
use crate::projection::{AbsentFields, create_field_mask, project_onto};
use crate::records::Records;
use crate::region::{Region, Select};
use crate::storage;

impl Records {
    /// Writes every record of the dataset.
    ///
    /// If the dataset has another layout than `T`, the records are converted to it by name, and
    /// stored fields that `T` lacks keep their values.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or the stored type cannot hold a field or a value; nothing is written
    /// then. Or if HDF5 fails, which can leave the selection partly written.
    pub fn write<T: AsDatatype>(&self, records: &[T]) -> Result<()> {
        self.write_slice(.., records)
    }

    /// [`write`](Self::write) without a copy, since the padding of a [`Buffer`] is zero already.
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write).
    pub fn write_buffer<T: Datatype>(&self, records: &Buffer<T>) -> Result<()> {
        if !self.element.codecs.is_empty() || self.layout() != T::LAYOUT {
            return self.write(records);
        }
        self.with_context(|| {
            let region = Region::new(&self.dataset, ..)?;
            region.require_len(records.len())?;
            self.preallocate_if_empty(records.as_bytes().len());
            region.transfer_whole(|_, spaces| self.write_stored(spaces, records.as_bytes()))?;
            self.flush()
        })
    }

    /// Writes the selected records.
    ///
    /// # Errors
    ///
    /// If the selection is out of bounds, or as for [`write`](Self::write).
    pub fn write_slice<T: AsDatatype>(&self, selection: impl Select, records: &[T]) -> Result<()> {
        self.write_field(selection, "", records)
    }

    /// Writes one field of the selected records, at a `path` such as `id` or `hits[0].cell`. The
    /// other fields keep their values.
    ///
    /// ```
    /// # let directory = tempfile::tempdir()?;
    /// # let file = layout_hdf5::hdf5::File::create(directory.path().join("run.h5"))?;
    /// let pairs = layout_hdf5::write(&file, "pairs", &[(1_u8, 0.5), (2, 1.5)])?;
    /// pairs.write_field(.., "1", &[8.0, 9.0])?;
    /// assert_eq!(*pairs.read::<(u8, f64)>()?, [(1, 8.0), (2, 9.0)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such field, or as for [`write_slice`](Self::write_slice).
    pub fn write_field<F: AsDatatype>(
        &self,
        selection: impl Select,
        path: &str,
        values: &[F],
    ) -> Result<()> {
        self.with_context(|| self.overwrite(selection, path, values))
    }

    /// Extends the first axis, which must be resizable, and writes `records` to the new rows.
    ///
    /// # Errors
    ///
    /// If the records are not whole rows or lack a stored field, or as for [`write`](Self::write).
    /// The dataset keeps its old length then.
    pub fn append<T: AsDatatype>(&self, records: &[T]) -> Result<()> {
        self.with_context(|| {
            let old_shape = self.dataset.get_shape()?;
            let Some((&old_row_count, row_shape)) = old_shape.split_first() else {
                return Err(Cause::Request("the dataset has no axis to extend".into()).into());
            };
            let (plan, row_rank) =
                self.plan_write(T::Repr::LAYOUT, "", row_shape, AbsentFields::Require)?;
            let row_len = row_shape[..row_rank].iter().copied().fold(1, usize::saturating_mul);
            if !records.len().is_multiple_of(row_len) {
                let reason =
                    format!("{} records are not whole rows of {old_shape:?}", records.len());
                return Err(Cause::Request(reason).into());
            }
            let row_count = old_row_count.saturating_add(records.len() / row_len.max(1));
            let ranges =
                iter::once(old_row_count..row_count).chain(row_shape.iter().map(|&len| 0..len));
            let new_rows = Hyperslab::from(ranges.map(SliceOrIndex::from).collect::<Vec<_>>());

            self.resize_first_axis(row_count, row_shape)
                .and_then(|()| {
                    let region = Region::new(&self.dataset, new_rows)?
                        .with_inner_rank(row_shape.len() - row_rank);
                    self.check_values(&plan, &region, records)?;
                    if plan.stored_len(records.len()) >= storage::MIN_PREALLOCATION {
                        storage::preallocate(&self.dataset, plan.stored_len(records.len()));
                    }
                    self.write_region(&plan, &region, records)
                })
                // The first error is the one to report.
                .inspect_err(|_| {
                    _ = self.resize_first_axis(old_row_count, row_shape).and_then(|()| self.flush())
                })
        })
    }

    pub(crate) fn overwrite<F: AsDatatype>(
        &self,
        selection: impl Select,
        path: &str,
        values: &[F],
    ) -> Result<()> {
        let region = Region::new(&self.dataset, selection)?;
        let shape = if path.is_empty() { region.shape() } else { Vec::new() };
        let (plan, outer_rank) =
            self.plan_write(F::Repr::LAYOUT, path, &shape, AbsentFields::Omit)?;
        let region = region.with_inner_rank(shape.len() - outer_rank);
        region.require_len(values.len())?;
        self.check_values(&plan, &region, values)?;
        if region.is_whole_dataset() && plan.field_mask.is_none() {
            self.preallocate_if_empty(plan.stored_len(values.len()));
        } else if !values.is_empty() {
            storage::allocate_zeroed(&self.dataset, &self.element.memory_type)?;
        }
        self.write_region(&plan, &region, values)
    }

    /// Plans a write of `source` records to the field at `path`. Also returns how many leading
    /// dimensions of `shape` lie outside a record.
    fn plan_write(
        &self,
        source: &Layout,
        path: &str,
        shape: &[usize],
        absent_fields: AbsentFields,
    ) -> Result<(WritePlan, usize)> {
        if !self.element.is_writable {
            let reason = "the stored type has an array of compounds with a member that is not read, \
                          which a write would erase";
            return Err(Cause::Unsupported(reason.into()).into());
        }
        fold_trailing_dimensions(source, self.layout(), shape, |stored| {
            if path.is_empty() && stored == source && self.element.codecs.is_empty() {
                return Ok(WritePlan {
                    stored: stored.clone(),
                    conversion: None,
                    field_mask: None,
                });
            }
            let (stored_field, source) = path::project(stored, path, source).ok_or_else(|| {
                Cause::Request(format!(
                    "the dataset has no field `{}` of this shape",
                    Escaped(path)
                ))
            })?;
            let target = project_onto(&stored_field, &source, absent_fields)?;
            let conversion =
                Conversion::new(&source, &target, Matching::Exact).map_err(Cause::WriteMismatch)?;
            let is_partial =
                absent_fields == AbsentFields::Omit && target.packed_size() < stored.packed_size();
            let field_mask = is_partial.then(|| create_field_mask(&target));
            Ok(WritePlan { stored: stored.clone(), conversion: Some(conversion), field_mask })
        })
    }

    /// Converts every record without writing, so that a bad value leaves the dataset unchanged.
    fn check_values<T: AsDatatype>(
        &self,
        plan: &WritePlan,
        region: &Region<'_>,
        records: &[T],
    ) -> Result<()> {
        match plan.conversion {
            Some(_) => self.for_each_stored_block(plan, region, records, |_, _| Ok(())),
            None => Ok(()),
        }
    }

    fn write_region<T: AsDatatype>(
        &self,
        plan: &WritePlan,
        region: &Region<'_>,
        records: &[T],
    ) -> Result<()> {
        let mut merged = Vec::new();
        self.for_each_stored_block(plan, region, records, |spaces, stored| {
            let Some(field_mask) = &plan.field_mask else {
                return self.write_stored(spaces, stored);
            };
            merged.clear();
            merged.resize(stored.len(), 0);
            self.element.read_stored(&self.dataset, spaces, &mut merged)?;
            copy_masked(stored, field_mask, &mut merged);
            self.write_stored(spaces, &merged)
        })?;
        self.flush()
    }

    /// Calls `consume` with the location of each block, and its records in their stored form.
    fn for_each_stored_block<T: AsDatatype>(
        &self,
        plan: &WritePlan,
        region: &Region<'_>,
        records: &[T],
        mut consume: impl FnMut(&Spaces, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let image_size = size_of::<T::Repr>();
        let (mut images, mut stored) = (Vec::new(), Vec::new());
        region.for_each_block(image_size.max(plan.stored.size()), |block, spaces| {
            images.resize(block.len() * image_size, 0);
            image_into(&records[block.clone()], &mut images)?;
            let Some(conversion) = &plan.conversion else { return consume(spaces, &images) };
            stored.resize(plan.stored_len(block.len()), 0);
            conversion
                .convert(&images, &mut stored)
                .map_err(|error| error.offset_by(block.start))?;
            self.encode_block(&plan.stored, block, &mut stored)?;
            consume(spaces, &stored)
        })
    }

    /// Applies the codecs to `bytes`, which are the records of `layout` at the indices `block`.
    fn encode_block(&self, layout: &Layout, block: Range<usize>, bytes: &mut [u8]) -> Result<()> {
        if self.element.codecs.is_empty() {
            return Ok(());
        }
        // PyTables declares its strings null-terminated, but lets them fill their whole size.
        let is_pytables = ffi::has_attribute(&*self.dataset.file()?, "PYTABLES_FORMAT_VERSION")?;
        for codec in self.element.codecs.iter() {
            if let Some(offset) = codec.encode(bytes, self.layout().size(), is_pytables)? {
                return Err(Cause::Encoding {
                    record: block.start + offset / layout.size(),
                    field: path::format_offset(layout, Form::Image, offset % layout.size()),
                    encoding: codec.description.clone(),
                }
                .into());
            }
        }
        Ok(())
    }

    fn write_stored(&self, spaces: &Spaces, bytes: &[u8]) -> Result<()> {
        Ok(self.element.memory_type.write(&self.dataset, spaces, bytes)?)
    }

    /// Preallocates for a write of the whole dataset. `storage_size` visits every chunk, so no
    /// smaller write may call it.
    fn preallocate_if_empty(&self, len: usize) {
        if len >= storage::MIN_PREALLOCATION && self.dataset.storage_size() == 0 {
            storage::preallocate(&self.dataset, len);
        }
    }

    fn resize_first_axis(&self, row_count: usize, row_shape: &[usize]) -> Result<()> {
        /// The attribute in which a PyTables table repeats its length.
        const ROW_COUNT_ATTRIBUTE: &str = "NROWS";
        self.dataset.resize([&[row_count], row_shape].concat())?;
        if ffi::has_attribute(&self.dataset, ROW_COUNT_ATTRIBUTE)?
            && ffi::has_attribute(&self.dataset, "CLASS")?
        {
            self.dataset.attr(ROW_COUNT_ATTRIBUTE)?.write_raw(&[row_count][..])?;
        }
        Ok(())
    }
}

/// How images of a Rust type become stored records.
struct WritePlan {
    /// The layout of a stored record, with any dimensions that are part of it.
    stored: Layout,
    /// `None` if the images are stored records already.
    conversion: Option<Conversion>,
    /// The bytes of a stored record that the write replaces; `None` for all of them.
    field_mask: Option<Vec<u8>>,
}

impl WritePlan {
    fn stored_len(&self, record_count: usize) -> usize {
        record_count.saturating_mul(self.stored.size())
    }
}

/// Copies the bytes that `mask` selects from each record of `source` to that of `target`.
fn copy_masked(source: &[u8], mask: &[u8], target: &mut [u8]) {
    for (source, target) in source.chunks_exact(mask.len()).zip(target.chunks_exact_mut(mask.len()))
    {
        for ((target, source), mask) in target.iter_mut().zip(source).zip(mask) {
            *target = *target & !mask | source & mask;
        }
    }
}
