//! Records that Python owns, exposed through its buffer protocol.

use std::any::Any;
use std::ffi::c_int;
use std::sync::atomic::{AtomicPtr, Ordering};

use layout_runtime::{Buffer, Datatype};
use pyo3::ffi;
use pyo3::prelude::*;

/// Keeps the allocation of a `Buffer` alive for as long as an array uses it.
#[pyclass(frozen, module = "layout_runtime")]
pub(crate) struct RecordMemory {
    /// INVARIANT: points to `len` initialised bytes of `_allocation`, which Rust never accesses.
    /// It is atomic only so that the type is `Send` and `Sync`.
    start: AtomicPtr<u8>,
    len: usize,
    _allocation: Box<dyn Any + Send + Sync>,
}

impl RecordMemory {
    pub(crate) fn new<T: Datatype + Send + Sync + 'static>(records: Buffer<T>) -> Self {
        // `into_vec` moves no record, so the padding stays zero.
        let mut records = records.into_vec();
        let (start, len) = (records.as_mut_ptr().cast(), size_of_val(records.as_slice()));
        // Python may write any bytes, so from here on they are no longer values of `T`.
        records.clear();
        Self { start: AtomicPtr::new(start), len, _allocation: Box::new(records) }
    }
}

#[pymethods]
impl RecordMemory {
    /// # Safety
    ///
    /// `view` is valid for writing a `Py_buffer`, as Python's buffer protocol guarantees.
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let (start, len) = (this.get().start.load(Ordering::Relaxed), this.get().len as isize);
        // SAFETY: the caller guarantees `view`. By the invariant, `start` is readable and writable
        // for `len` bytes while `this` lives, and the view takes a reference to `this`.
        let status =
            unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start.cast(), len, 0, flags) };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}
