//! Parallel HDF5, compiled and loaded when the benchmark starts.

use std::env;
use std::ffi::{CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use libloading::Library;

/// A block of a two-dimensional array of bytes, as in `peer.c`.
#[repr(C)]
pub struct Block {
    pub shape: [u64; 2],
    pub start: [u64; 2],
    pub count: [u64; 2],
}

type Save = unsafe extern "C" fn(*const c_char, &Block, c_int, c_int, *const u8) -> c_int;
type Load = unsafe extern "C" fn(*const c_char, &Block, c_int, *mut u8) -> c_int;

pub struct Hdf5(&'static Library);

impl Hdf5 {
    /// `HDF5_FLAGS` replaces the compiler flags of Debian's build for Open MPI.
    pub fn compile() -> Option<Self> {
        let directory = tempfile::tempdir().unwrap();
        let library = directory.path().join("peer.so");
        let script = r#"${MPICC:-mpicc} -O2 -shared -fPIC "$0" -o "$1" \
            ${HDF5_FLAGS:-$(pkg-config --cflags --libs hdf5-openmpi)}"#;
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/checkpoint/peer.c");
        let output = Command::new("sh").args(["-c", script, source]).arg(&library).output().ok()?;
        // SAFETY: the library is `peer.c` and HDF5, whose initialisers have no preconditions. It is
        // never unloaded, since `MPI_Finalize` calls into HDF5.
        let library = output.status.success().then(|| unsafe { Library::new(library) })?;
        Some(Self(Box::leak(Box::new(library.unwrap()))))
    }

    pub fn save(&self, path: &Path, block: &Block, is_collective: bool, sync: bool, bytes: &[u8]) {
        assert_eq!(bytes.len() as u64, block.count[0] * block.count[1]);
        let path = CString::new(path.as_os_str().as_bytes()).unwrap();
        // SAFETY: `save` has this signature, and reads the bytes of `block` from `bytes`.
        let status = unsafe {
            let save = self.0.get::<Save>("save").unwrap();
            save(path.as_ptr(), block, is_collective.into(), sync.into(), bytes.as_ptr())
        };
        assert_eq!(status, 0);
    }

    pub fn load(&self, path: &Path, block: &Block, is_collective: bool, bytes: &mut [u8]) {
        assert_eq!(bytes.len() as u64, block.count[0] * block.count[1]);
        let path = CString::new(path.as_os_str().as_bytes()).unwrap();
        // SAFETY: `load` has this signature, and writes the bytes of `block` to `bytes`.
        let status = unsafe {
            let load = self.0.get::<Load>("load").unwrap();
            load(path.as_ptr(), block, is_collective.into(), bytes.as_mut_ptr())
        };
        assert_eq!(status, 0);
    }
}
