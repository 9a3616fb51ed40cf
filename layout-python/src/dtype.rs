//! Layouts to and from NumPy dtypes.
//!
//! Both directions pass through the `.npy` header of an empty array, so that the mapping is the one
//! that files use.

use layout_runtime::Layout;
use layout_runtime::convert::{Matching, differences};
use layout_runtime::file::npy::Header;
use layout_runtime::layout::Kind;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyList};

use crate::error::to_exception;

/// The key of a dtype's metadata that holds the JSON of its layout.
const METADATA_KEY: &str = "layout_runtime";

/// An array of no records of `layout`. If `layout` is an array, the result has its dimensions too.
fn create_empty_array<'py>(py: Python<'py>, layout: &Layout) -> PyResult<Bound<'py, PyAny>> {
    let header =
        Header::new(layout, &[0]).and_then(|header| header.to_bytes()).map_err(to_exception)?;
    let file = py.import("io")?.call_method1("BytesIO", (PyBytes::new(py, &header),))?;
    let options = [("max_header_size", header.len())].into_py_dict(py)?;
    py.import("numpy")?.call_method("load", (file,), Some(&options))
}

/// The layout that `dtype` describes by itself.
fn infer_layout(dtype: &Bound<'_, PyAny>) -> PyResult<Layout> {
    let (py, numpy) = (dtype.py(), dtype.py().import("numpy")?);
    let dtype = py.import("numpy.lib.format")?.call_method1("drop_metadata", (dtype,))?;
    let mut array = numpy.call_method1("empty", (0, &dtype))?;
    if let Some(names) = dtype.getattr("names")?.extract::<Option<Vec<String>>>()? {
        // A header lists fields by offset, which a view such as `array[["y", "x"]]` does not.
        let fields = dtype.getattr("fields")?;
        let with_offset =
            |name: String| Ok((fields.get_item(&name)?.get_item(1)?.extract()?, name));
        let mut names =
            names.into_iter().map(with_offset).collect::<PyResult<Vec<(usize, _)>>>()?;
        if !names.is_sorted_by_key(|&(offset, _)| offset) {
            names.sort_by_key(|&(offset, _)| offset);
            array = array.get_item(PyList::new(py, names.into_iter().map(|(_, name)| name))?)?;
        }
    }
    let file = py.import("io")?.call_method0("BytesIO")?;
    numpy.call_method(
        "save",
        (&file, array),
        Some(&[("allow_pickle", false)].into_py_dict(py)?),
    )?;
    let bytes = file.call_method0("getvalue")?;
    Ok(Header::read_from(bytes.extract::<&[u8]>()?).map_err(to_exception)?.0.layout().clone())
}

/// The dtype of `layout`, and the dimensions that it takes if it is an array.
pub(crate) fn to_dtype<'py>(
    py: Python<'py>,
    layout: &Layout,
) -> PyResult<(Bound<'py, PyAny>, Vec<usize>)> {
    let array = create_empty_array(py, layout)?;
    let dimensions = array.getattr("shape")?.extract::<Vec<usize>>()?.split_off(1);
    let mut element = layout;
    for _ in &dimensions {
        let Kind::Array(array) = element.erased().kind() else { break };
        element = array.element();
    }
    let dtype = array.getattr("dtype")?;
    if differences(&infer_layout(&dtype)?, element).are_allowed_by(Matching::Exact) {
        return Ok((dtype, dimensions));
    }
    let metadata = [(METADATA_KEY, element.to_json())].into_py_dict(py)?;
    let options = [("metadata", metadata)].into_py_dict(py)?;
    Ok((py.import("numpy")?.call_method("dtype", (dtype,), Some(&options))?, dimensions))
}

/// The layout in the metadata of `dtype` if that still describes it, or else the inferred one.
pub(crate) fn from_dtype(dtype: &Bound<'_, PyAny>) -> PyResult<Layout> {
    let metadata = dtype.getattr("metadata")?;
    if !metadata.is_none() && metadata.contains(METADATA_KEY)? {
        let json: String = metadata.get_item(METADATA_KEY)?.extract()?;
        let described = Layout::from_json(&json).map_err(to_exception)?;
        if create_empty_array(dtype.py(), &described)?.getattr("dtype")?.eq(dtype)? {
            return Ok(described);
        }
    }
    infer_layout(dtype)
}
