//! The Python module `layout_runtime`. `layout_runtime.pyi` has its types.

use std::ops::Range;
use std::path::PathBuf;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use layout_arrow::Encoder;
use layout_runtime::file::{Array, Format, Reader};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PySlice, PyTuple};

use crate::error::to_exception;

/// The records of one chunk of a table. It keeps each text column below Arrow's limit of 2 GiB.
const BATCH_BYTES: usize = 1 << 30;

/// Reads the .npy files and checkpoints of the Rust crate layout-runtime.
#[pymodule(name = "layout_runtime")]
mod exports {
    #[pymodule_export]
    use super::{describe, read_table, zero_padding};
}

/// Reads the array `name` of a .npy file, an archive or a checkpoint as a pyarrow.Table.
///
/// `name` may be omitted if the file has one array. `columns` selects columns by their dotted
/// names, and `rows` a slice of the records in row-major order. Checksums are verified.
#[pyfunction]
#[pyo3(signature = (path, name=None, *, columns=None, rows=None))]
fn read_table<'py>(
    py: Python<'py>,
    path: PathBuf,
    name: Option<&str>,
    columns: Option<Vec<String>>,
    rows: Option<&Bound<'py, PySlice>>,
) -> PyResult<Bound<'py, PyAny>> {
    let reader = py.detach(|| Reader::open(path)).map_err(to_exception)?;
    let array = py.detach(|| find_array(&reader, name))?;
    let rows = rows.map_or(Ok(0..array.count()), |rows| resolve_rows(rows, array.count()))?;
    let batches = py.detach(|| read_batches(&array, columns.as_deref(), rows)).map_err(
        |error| match error {
            layout_arrow::Error::ColumnNotFound(_) => PyKeyError::new_err(error.to_string()),
            _ => to_exception(error),
        },
    )?;
    py.import("pyarrow")?.call_method1("table", (ArrowStream(batches),))
}

fn find_array<'a>(reader: &'a Reader, name: Option<&str>) -> PyResult<Array<'a>> {
    let names: Vec<&str> = reader.names().collect();
    let path = reader.path();
    match (name, &names[..]) {
        (Some(name), _) if !names.contains(&name) => {
            Err(PyKeyError::new_err(format!("{path:?} has no array {name:?}; it has {names:?}")))
        }
        (Some(name), _) | (None, &[name]) => reader.array(name).map_err(to_exception),
        (None, _) => Err(PyValueError::new_err(format!(
            "{path:?} has the arrays {names:?}; pass the name of one"
        ))),
    }
}

fn resolve_rows(rows: &Bound<'_, PySlice>, row_count: usize) -> PyResult<Range<usize>> {
    let indices = rows.indices(row_count.try_into()?)?;
    if indices.step != 1 {
        return Err(PyValueError::new_err(format!(
            "the step of `rows` is {}; it must be 1",
            indices.step
        )));
    }
    Ok(indices.start as usize..indices.start as usize + indices.slicelength)
}

/// Returns at least one batch, which carries the schema.
fn read_batches(
    array: &Array<'_>,
    columns: Option<&[String]>,
    rows: Range<usize>,
) -> layout_arrow::Result<Vec<RecordBatch>> {
    let encoder = Encoder::new(array.layout()).flatten();
    let encoder = if let Some(columns) = columns { encoder.select(columns)? } else { encoder };
    if rows.is_empty() {
        return Ok(vec![RecordBatch::new_empty(encoder.schema()?)]);
    }
    encoder.read_batches(array, rows, BATCH_BYTES)?.collect()
}

/// One or more batches, which pyarrow imports with no copy through Arrow's PyCapsule interface.
#[pyclass(frozen)]
struct ArrowStream(Vec<RecordBatch>);

#[pymethods]
impl ArrowStream {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer ignore the request.
        drop(requested_schema);
        let batches =
            RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema());
        PyCapsule::new_with_value(
            py,
            FFI_ArrowArrayStream::new(Box::new(batches)),
            c"arrow_array_stream",
        )
    }
}

/// Returns the format, the attributes and the arrays of a file. Only headers are read.
#[pyfunction]
fn describe(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let reader = py.detach(|| Reader::open(path)).map_err(to_exception)?;
    let (json, arrays) = (py.import("json")?, PyDict::new(py));
    for array in
        py.detach(|| reader.arrays().collect::<Result<Vec<_>, _>>()).map_err(to_exception)?
    {
        let description = PyDict::new(py);
        description.set_item("shape", PyTuple::new(py, array.shape())?)?;
        description.set_item("layout", json.call_method1("loads", (array.layout().to_json(),))?)?;
        description.set_item("layout_table", array.layout().to_string())?;
        arrays.set_item(array.name(), description)?;
    }
    let format = match reader.format() {
        Format::Npy => "npy",
        Format::Npz => "npz",
        Format::Checkpoint => "checkpoint",
    };
    let description = PyDict::new(py);
    description.set_item("format", format)?;
    description.set_item("attributes", reader.attributes())?;
    description.set_item("arrays", arrays)?;
    Ok(description)
}

/// Sets the padding of a structured NumPy array to zero, in place.
#[pyfunction]
fn zero_padding(array: &Bound<'_, PyAny>) -> PyResult<()> {
    crate::arrays::zero_padding(array)
}
