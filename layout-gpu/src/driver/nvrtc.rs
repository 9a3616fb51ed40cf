//! Compiles CUDA C with NVRTC, which needs no GPU.

use std::ffi::CString;

use cudarc::nvrtc::{result, sys};

use crate::error::DriverResult;
use crate::{Error, Result};

/// Checks that the NVRTC library can be loaded. cudarc panics in any other call if it cannot.
pub(super) fn check_library() -> Result<()> {
    // SAFETY: this only loads NVIDIA's library, whose initialisers are trusted.
    if unsafe { sys::is_culib_present() } {
        return Ok(());
    }
    let reason = "the NVRTC library (libnvrtc) is not on the library search path".into();
    Err(Error::NoDevice { reason })
}

/// Compiles CUDA C to a cubin for a compute capability such as `(9, 0)`. It needs NVRTC, but no GPU.
///
/// Unlike PTX, a cubin also loads on a driver that is older than NVRTC within a major version.
///
/// # Errors
///
/// [`Error::NoDevice`] if NVRTC is not installed, and [`Error::Compile`] if it rejects `source`.
pub fn compile_cubin(source: &str, (major, minor): (i32, i32)) -> Result<Vec<u8>> {
    check_library()?;
    let source = CString::new(source).map_err(|error| Error::Compile { log: error.to_string() })?;
    let program = Program(result::create_program(&source, None).during("nvrtcCreateProgram")?);
    let options = [format!("--gpu-architecture=sm_{major}{minor}")];
    // SAFETY: `program` is alive until the end of this function, and `source` outlives it.
    if unsafe { result::compile_program(program.0, &options) }.is_err() {
        // SAFETY: `program` is alive.
        let log = unsafe { result::get_program_log(program.0) }.during("nvrtcGetProgramLog")?;
        let log: Vec<u8> = log.into_iter().map(|byte| byte as u8).collect();
        return Err(Error::Compile { log: String::from_utf8_lossy(&log).replace('\0', "") });
    }
    let mut size = 0;
    // SAFETY: `program` is alive and compiled, and `size` is writable.
    unsafe { sys::nvrtcGetCUBINSize(program.0, &mut size) }.result().during("nvrtcGetCUBINSize")?;
    let mut cubin = vec![0_u8; size];
    // SAFETY: `cubin` is writable for the `size` bytes that NVRTC reported for `program`.
    unsafe { sys::nvrtcGetCUBIN(program.0, cubin.as_mut_ptr().cast()) }
        .result()
        .during("nvrtcGetCUBIN")?;
    Ok(cubin)
}

struct Program(sys::nvrtcProgram);

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the handle came from `create_program`, and only this destructor frees it.
        _ = unsafe { result::destroy_program(self.0) };
    }
}
