//! Rust errors as Python exceptions.

use std::error::Error;
use std::{io, iter};

use pyo3::PyErr;
use pyo3::exceptions::PyValueError;

/// The matching `OSError` if a system call caused `error`, and otherwise a `ValueError`.
pub(crate) fn to_exception(error: impl Error) -> PyErr {
    let mut sources = iter::successors(error.source(), |&source| source.source());
    match sources.find_map(|source| source.downcast_ref::<io::Error>()) {
        Some(source) => io::Error::new(source.kind(), error.to_string()).into(),
        None => PyValueError::new_err(error.to_string()),
    }
}
