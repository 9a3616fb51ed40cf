//! `ndarray` arrays and views of any strides, in and out.

use std::path::Path;
use std::vec::Vec;

use ndarray::{ArrayRef, ArrayView, ArrayViewMut, Axis, Dimension, IxDyn};

use super::array::Array;
use super::buffering::{STEP, count_records_in};
#[cfg(feature = "checkpoint")]
use super::checkpoint::{Checkpoint, Stored};
use super::error::{Result, ensure, error};
use super::npy_writer::NpyWriter;
use super::output::Output;
use super::replace::Durability;
use crate::AsDatatype;

/// Saves an `ndarray` array or view with its shape, in row-major order whatever its strides.
///
/// ```
/// use layout_runtime::file::{Reader, npy};
/// use ndarray::{Array2, array, s};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("grid.npy");
/// let grid = array![[1, 2, 3], [4, 5, 6]];
/// npy::save_ndarray(&path, &grid.slice(s![.., 1..]))?;
/// let saved: Array2<i32> = Reader::open(&path)?.array("")?.read_ndarray()?;
/// assert_eq!(saved, array![[2, 3], [5, 6]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// As for [`save`](super::npy::save).
pub fn save_ndarray<T: AsDatatype, D: Dimension>(
    path: impl AsRef<Path>,
    array: &ArrayRef<T, D>,
) -> Result<()> {
    let path = path.as_ref();
    let save = || {
        let mut writer = NpyWriter::new::<T>(array.shape(), array.len(), || Output::create(path))?;
        match array.as_slice() {
            Some(records) => writer.append(records)?,
            None => gather_blocks(array.view().into_dyn(), &mut |reprs| writer.append(reprs))?,
        }
        writer.commit(Durability::Synced).map(drop)
    };
    save().map_err(|error| error.in_file(path))
}

#[cfg(feature = "checkpoint")]
impl Checkpoint {
    /// Adds an `ndarray` array or view with its shape, in row-major order whatever its strides.
    ///
    /// # Errors
    ///
    /// As for [`array`](Self::array).
    pub fn ndarray<T: AsDatatype, D: Dimension>(
        &mut self,
        name: &str,
        array: &ArrayRef<T, D>,
    ) -> Result<()> {
        if let Some(records) = array.as_slice() {
            return self.shaped(name, records, array.shape());
        }
        let mut writer = self.begin::<T::Repr>(name, array.shape(), Stored::AsRecords)?;
        gather_blocks(array.view().into_dyn(), &mut |reprs| writer.append(reprs))?;
        writer.finish()
    }
}

impl Array<'_> {
    /// Reads every record into an `ndarray` array of the stored shape.
    ///
    /// # Errors
    ///
    /// If `D` has another number of dimensions, or as for [`read_vec`](Self::read_vec).
    pub fn read_ndarray<T: AsDatatype, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        self.with_context(|| {
            let mut reader = self.record_reader()?;
            let shape = reader.shape();
            let dimensions = D::from_dimension(&IxDyn(shape)).ok_or_else(|| {
                error!(
                    Request,
                    "its shape {shape:?} does not have {} dimensions",
                    D::NDIM.unwrap_or(0)
                )
            })?;
            let array = ndarray::Array::from_shape_vec(dimensions, reader.read_vec(..)?);
            array.map_err(|reason| error!(Unsupported, "ndarray refuses the shape: {reason}"))
        })
    }

    /// Reads every record over an `ndarray` array or view of any strides. No record is written before
    /// its checksum is verified.
    ///
    /// # Errors
    ///
    /// If `target` has another shape, or as for [`read_into`](Self::read_into), with records counted
    /// in row-major order.
    pub fn read_into_ndarray<T: AsDatatype, D: Dimension>(
        &self,
        target: &mut ArrayRef<T, D>,
    ) -> Result<()> {
        self.with_context(|| {
            let mut reader = self.record_reader()?;
            let (shape, expected) = (reader.shape(), target.shape());
            ensure!(shape == expected, Request, "its shape is {shape:?}, not {expected:?}");
            if let Some(records) = target.as_slice_mut() {
                return reader.read_into(.., records);
            }
            reader.prepare_range(0..reader.count())?;
            let mut start = 0;
            scatter_blocks(target.view_mut().into_dyn(), &mut |count| {
                let block = reader.read_vec(start..start + count);
                let block = block.map_err(|error| error.with_records_changed(start))?;
                start += count;
                Ok(block)
            })
        })
    }
}

/// The outermost axis that can be split and the index to split it at, unless `shape` fits a block.
fn find_split<T: AsDatatype>(shape: &[usize]) -> Option<(Axis, usize)> {
    let block_len = count_records_in(STEP, size_of::<T>().max(size_of::<T::Repr>()));
    (shape.iter().product::<usize>() > block_len).then_some(())?;
    let axis = shape.iter().position(|&len| len > 1)?;
    Some((Axis(axis), shape[axis] / 2))
}

/// Calls `consume` with the representations of consecutive row-major blocks of `view`.
fn gather_blocks<T: AsDatatype>(
    view: ArrayView<'_, T, IxDyn>,
    consume: &mut dyn FnMut(&[T::Repr]) -> Result<()>,
) -> Result<()> {
    if let Some((axis, index)) = find_split::<T>(view.shape()) {
        let (first, second) = view.split_at(axis, index);
        return gather_blocks(first, consume).and_then(|()| gather_blocks(second, consume));
    }
    let mut reprs = Vec::with_capacity(view.len());
    for row in view.rows() {
        match row.as_slice() {
            Some(records) => reprs.extend(records.iter().map(T::to_repr)),
            None => reprs.extend((0..row.len()).map(|index| row[index].to_repr())),
        }
    }
    consume(&reprs)
}

/// Overwrites consecutive row-major blocks of `view` with what `produce(count)` returns.
fn scatter_blocks<T: AsDatatype>(
    mut view: ArrayViewMut<'_, T, IxDyn>,
    produce: &mut dyn FnMut(usize) -> Result<Vec<T>>,
) -> Result<()> {
    if let Some((axis, index)) = find_split::<T>(view.shape()) {
        let (first, second) = view.split_at(axis, index);
        return scatter_blocks(first, produce).and_then(|()| scatter_blocks(second, produce));
    }
    let mut records = produce(view.len())?.into_iter();
    for mut row in view.rows_mut() {
        (0..row.len()).zip(&mut records).for_each(|(index, record)| row[index] = record);
    }
    Ok(())
}
