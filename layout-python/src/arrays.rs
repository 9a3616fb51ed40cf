//! Records to and from NumPy arrays.

use std::ops::Range;

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::layout::fold_trailing_dimensions;
use layout_runtime::{Buffer, Datatype, inspect};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PySlice, PyTuple};

use crate::dtype::{from_dtype, to_dtype};
use crate::error::to_exception;
use crate::memory::RecordMemory;

/// The bytes that are copied out of an array at a time, so that they are used while in cache.
const BLOCK_BYTES: usize = 256 << 10;

/// Moves `records` into a writable NumPy array, with no copy. If `T` is an array, its lengths are
/// the trailing dimensions.
///
/// # Errors
///
/// If NumPy cannot be imported, or has no dtype for `T`.
pub fn into_numpy<T>(py: Python<'_>, records: Buffer<T>) -> PyResult<Bound<'_, PyAny>>
where
    T: Datatype + Send + Sync + 'static,
{
    let (dtype, mut shape) = to_dtype(py, T::LAYOUT)?;
    shape.insert(0, records.len());
    py.import("numpy")?.call_method1("ndarray", (shape, dtype, RecordMemory::new(records)))
}

/// Copies the records of `array` in row-major order, matching fields by name.
///
/// # Errors
///
/// A `ValueError` if the dtype does not convert to `T` under `matching`, or a value is invalid,
/// does not fit its field exactly or is rejected by a validator.
pub fn from_numpy<T: Datatype>(
    array: &Bound<'_, PyAny>,
    matching: Matching,
) -> PyResult<Buffer<T>> {
    let py = array.py();
    let array = py.import("numpy")?.call_method1("asarray", (array,))?;
    let (element, shape) =
        (from_dtype(&array.getattr("dtype")?)?, array.getattr("shape")?.extract::<Vec<usize>>()?);
    let (converter, outer_count) =
        fold_trailing_dimensions(T::LAYOUT, &element, &shape, |record| {
            Converter::<T>::new(record, matching)
        })
        .map_err(to_exception)?;
    let (record_count, size) = (shape[..outer_count].iter().product(), converter.stored_size());

    let bytes = flatten(&make_contiguous(&view_bytes(&array)?)?)?;
    let mut records = Buffer::try_with_zeroed_capacity(record_count).map_err(to_exception)?;
    let block_len = get_block_len(size);
    for start in (0..record_count).step_by(block_len) {
        // Values are checked in a copy, which no other thread can change afterwards.
        let count = block_len.min(record_count - start);
        let block = copy_bytes(&bytes, start * size..(start + count) * size)?;
        converter
            .append(block.as_bytes(), count, &mut records)
            .map_err(|error| to_exception(error.offset_by(start)))?;
    }
    Ok(records)
}

/// Sets the padding of every record of the NumPy array `array` to zero, in place.
///
/// # Errors
///
/// A `ValueError` if `array` is read-only, or is a view whose gaps may hold other fields.
pub fn zero_padding(array: &Bound<'_, PyAny>) -> PyResult<()> {
    let (py, dtype) = (array.py(), array.getattr("dtype")?);
    let layout = from_dtype(&dtype)?;
    if !array.getattr("flags")?.getattr("writeable")?.extract()? {
        return Err(PyValueError::new_err("the array is read-only"));
    }
    if !layout.has_padding() {
        return Ok(());
    }
    if let Some(base_dtype) = array.getattr("base")?.getattr_opt("dtype")?
        && !base_dtype.getattr("names")?.is_none()
        && base_dtype.ne(&dtype)?
    {
        return Err(PyValueError::new_err(
            "the array is a view of other records, whose fields may lie in its gaps; pass the original array or a copy",
        ));
    }
    let bytes = view_bytes(array)?;
    let contiguous = make_contiguous(&bytes)?;
    let (flat, numpy) = (flatten(&contiguous)?, py.import("numpy")?);
    let block_bytes = get_block_len(layout.size()) * layout.size();
    for start in (0..flat.len()?).step_by(block_bytes) {
        let range = start..start + block_bytes;
        let mut block = copy_bytes(&flat, range.clone())?.as_bytes().to_vec();
        inspect::scrub(&layout, &mut block).map_err(to_exception)?;
        flat.set_item(to_slice(py, range), numpy.call_method1("frombuffer", (block, "u1"))?)?;
    }
    if contiguous.is(&bytes) { Ok(()) } else { bytes.set_item(py.Ellipsis(), contiguous) }
}

fn get_block_len(record_size: usize) -> usize {
    (BLOCK_BYTES / record_size.max(1)).max(1)
}

/// A view of `array` with one more dimension, for the bytes of each element.
fn view_bytes<'py>(array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = array.py();
    let array = py.import("numpy")?.call_method1("asarray", (array,))?;
    array.get_item(PyTuple::new(py, [py.Ellipsis(), py.None()])?)?.call_method1("view", ("u1",))
}

/// `bytes` itself if it is in row-major order with no gaps, or else such a copy.
fn make_contiguous<'py>(bytes: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    bytes.py().import("numpy")?.call_method1("ascontiguousarray", (bytes,))
}

/// A one-dimensional view of the contiguous array `bytes`.
fn flatten<'py>(bytes: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    bytes.call_method0("ravel")
}

/// An immutable copy of the part of `range` that lies within `bytes`.
fn copy_bytes<'py>(
    bytes: &Bound<'py, PyAny>,
    range: Range<usize>,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(bytes.get_item(to_slice(bytes.py(), range))?.call_method0("tobytes")?.cast_into()?)
}

fn to_slice(py: Python<'_>, range: Range<usize>) -> Bound<'_, PySlice> {
    PySlice::new(py, range.start as isize, range.end as isize, 1)
}
