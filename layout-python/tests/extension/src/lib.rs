//! A user's own pyo3 module: it writes sample files, and takes records back from Python.

#[path = "../../../../layout-arrow/tests/arrow/fixtures.rs"]
mod fixtures;

#[pyo3::pymodule]
mod test_extension {
    use std::fmt::Display;
    use std::path::PathBuf;

    use arrow_ipc::reader::StreamReader;
    use layout_runtime::convert::Matching;
    use layout_runtime::file::{Checkpoint, npy};
    use layout_runtime::{Buffer, Datatype, image};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    use crate::fixtures::{Everything, create_records};

    #[derive(Datatype)]
    #[repr(C)]
    struct Hit {
        is_valid: bool,
        energy: f64,
    }

    fn to_exception(error: impl Display) -> PyErr {
        PyValueError::new_err(error.to_string())
    }

    /// Writes `records.npy` and `state.npz` to `directory`.
    #[pyfunction]
    fn save_samples(directory: PathBuf, count: u16) -> PyResult<()> {
        let records = create_records(count);
        let save = || {
            npy::save(directory.join("records.npy"), &records)?;
            let mut checkpoint = Checkpoint::create(directory.join("state.npz"))?;
            checkpoint.attribute("solver", "leapfrog");
            checkpoint.array("records", &records)?;
            checkpoint.columns("columns", &records)?;
            checkpoint.commit()
        };
        save().map_err(to_exception)
    }

    /// The images of the sample records.
    #[pyfunction]
    fn create_images(count: u16) -> Vec<u8> {
        image(&create_records(count))
    }

    /// The images of the records in an Arrow IPC stream.
    #[pyfunction]
    fn decode_table(stream: &[u8], allow_guesses: bool) -> PyResult<Vec<u8>> {
        let batches: Result<Vec<_>, _> =
            StreamReader::try_new(stream, None).and_then(Iterator::collect);
        let decoder = layout_arrow::Decoder::new();
        let decoder = if allow_guesses { decoder.allow_guesses() } else { decoder };
        Ok(image(
            &decoder.decode::<Everything>(&batches.map_err(to_exception)?).map_err(to_exception)?,
        ))
    }

    /// The sample records as an array, and the address that Rust had them at.
    #[pyfunction]
    fn create_array(py: Python<'_>, count: u16) -> PyResult<(Bound<'_, PyAny>, usize)> {
        let records = Buffer::from(create_records(count));
        let address = records.as_ptr().addr();
        Ok((layout_python::into_numpy(py, records)?, address))
    }

    /// The images of the sample records in `array`.
    #[pyfunction]
    fn decode_array(array: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        Ok(layout_python::from_numpy::<Everything>(array, Matching::Exact)?.as_bytes().into())
    }

    #[pyfunction]
    fn copy_hits<'py>(array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        layout_python::into_numpy(
            array.py(),
            layout_python::from_numpy::<Hit>(array, Matching::Exact)?,
        )
    }

    #[pyfunction]
    fn copy_vectors<'py>(array: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        layout_python::into_numpy(
            array.py(),
            layout_python::from_numpy::<[f32; 3]>(array, Matching::Exact)?,
        )
    }
}
