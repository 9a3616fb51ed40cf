//! Compiles `shim.c` with an `mpicc`, and loads the result.

use std::error::Error;
use std::ffi::{c_char, c_int};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

pub(super) type Handle = isize;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// The functions of `shim.c`, without their prefix.
        pub(super) struct Shim {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Shim {
            /// # Safety
            ///
            /// `library` must be compiled from `shim.c`.
            unsafe fn find_in(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: each type matches the C definition, and the library is never unloaded.
                unsafe { Ok(Self { $($name: *library.get(concat!("shim_", stringify!($name)))?,)* }) }
            }
        }
    };
}

functions! {
    start() -> *const c_char;
    finish();
    primitive(*const c_char) -> Handle;
    contiguous(c_int, Handle) -> Handle;
    vector(c_int, c_int, c_int, Handle) -> Handle;
    hvector(c_int, c_int, isize, Handle) -> Handle;
    indexed(c_int, *const c_int, *const c_int, Handle) -> Handle;
    hindexed(c_int, *const c_int, *const isize, Handle) -> Handle;
    indexed_block(c_int, c_int, *const c_int, Handle) -> Handle;
    hindexed_block(c_int, c_int, *const isize, Handle) -> Handle;
    structure(c_int, *const c_int, *const isize, *const Handle) -> Handle;
    subarray(c_int, *const c_int, *const c_int, *const c_int, c_int, Handle) -> Handle;
    resized(Handle, isize, isize) -> Handle;
    commit(Handle) -> Handle;
    free(Handle);
    pack(*const u8, c_int, Handle, *mut u8, c_int) -> c_int;
    unpack(*const u8, c_int, *mut u8, c_int, Handle);
    pack_external(*const u8, c_int, Handle, *mut u8, c_int) -> c_int;
    unpack_external(*const u8, c_int, *mut u8, c_int, Handle);
}

impl Shim {
    /// Fails unless the `mpi.h` that `mpicc` finds defines `identifying_macro`.
    pub fn build(mpicc: &Path, identifying_macro: &str) -> Result<Self, Box<dyn Error>> {
        let folder = tempfile::tempdir()?;
        let source = folder.path().join("shim.c");
        let object = folder.path().join(format!("{identifying_macro}.so"));
        fs::write(&source, include_str!("shim.c"))?;

        let mut command = Command::new(mpicc);
        command.args(["-O2", "-shared", "-fPIC", "-o"]).args([&object, &source]);
        command.arg(format!("-DEXPECTED_LIBRARY={identifying_macro}"));
        // conda-forge's wrappers name a compiler that they do not install, and MPICH's does not
        // record where its library is.
        let compiler = env::var_os("CC").unwrap_or("cc".into());
        command.env("MPICH_CC", &compiler).env("OMPI_CC", &compiler);
        if let Some(prefix) = mpicc.ancestors().nth(2) {
            command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(prefix.join("lib"));
        }
        let output = command.output()?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            let first_error = messages.lines().find_map(|line| line.split_once("error: "));
            return Err(first_error.map_or(messages.trim(), |(_, cause)| cause).into());
        }

        // Both libraries export the same names, and Open MPI 4 makes its own global as it starts.
        // So every symbol is bound now, and all libraries are loaded before any is started.
        // SAFETY: the object was just compiled from `shim.c`, and MPI may be loaded at run time.
        unsafe {
            let library = Library::open(Some(&object), RTLD_NOW | RTLD_LOCAL)?;
            Ok(Self::find_in(Box::leak(Box::new(library)))?)
        }
    }
}
