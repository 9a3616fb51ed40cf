//! Arguments and return codes that all MPI calls share.

use std::ffi::c_int;
use std::marker::PhantomData;

use mpi::ffi;

use crate::error::{Error, Result};

/// Makes a type neither `Send` nor `Sync`, whether handles are pointers or integers.
pub(super) type ThisThread = PhantomData<*const ()>;

#[inline]
pub(super) fn byte() -> ffi::MPI_Datatype {
    // SAFETY: the constant is never written.
    unsafe { ffi::RSMPI_UINT8_T }
}

/// A count that the caller has kept within MPI's `int`.
#[inline]
pub(super) fn int(count: usize) -> c_int {
    count.try_into().expect("counts are split before they pass an `int`")
}

/// Turns the return code of `call` into a result.
pub(super) fn check(call: &'static str, code: c_int) -> Result<()> {
    if code == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    let (mut text, mut len) = ([0_u8; ffi::MPI_MAX_ERROR_STRING as usize], 0);
    // SAFETY: `text` has the length that the standard demands.
    unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
    let message = String::from_utf8_lossy(&text[..len as usize]).replace(char::is_control, " ");
    Err(Error::Mpi { call, message })
}
