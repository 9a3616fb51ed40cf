//! Makes a file operation of a child process fail, by preloading `library.rs`. Needs Linux and glibc.
//!
//! A sweep runs the child with ordinals 1, 2, 3 and so on, until `was_injected` is false.
#![allow(dead_code, reason = "each test target uses a part of this module")]

use std::ffi::{OsString, c_char};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

pub const EIO: i32 = 5;
pub const ENOSPC: i32 = 28;
pub const ENOTSUP: i32 = 95;

/// A family of system calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Write,
    Read,
    /// `fsync` and `fdatasync`. If one fails with an I/O or space error, the file is emptied.
    Flush,
    /// If it fails with an I/O or space error, a descriptor that was open for writing is emptied.
    Close,
    /// `fallocate` and `ftruncate`.
    Allocate,
    Rename,
    Any,
}

/// The failure of one call, with `EIO` unless [`errno`](Self::errno) says otherwise.
#[derive(Debug)]
pub struct Fault {
    directory: PathBuf,
    operation: Operation,
    ordinal: usize,
    errno: i32,
    mode: &'static str,
    rank: Option<usize>,
    /// A directory that the library creates when it injects the fault.
    marker: PathBuf,
}

impl Fault {
    /// Fails each process's call number `ordinal`, counted from 1, on files under `directory`.
    pub fn new(directory: impl AsRef<Path>, operation: Operation, ordinal: usize) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("fault-{}-{}", process::id(), COUNT.fetch_add(1, Relaxed));
        let marker = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        _ = fs::remove_dir(&marker);
        let directory = fs::canonicalize(directory).unwrap();
        Self { directory, operation, ordinal, errno: EIO, mode: "once", rank: None, marker }
    }

    pub fn errno(mut self, errno: i32) -> Self {
        self.errno = errno;
        self
    }

    /// Also fails every later call of the operation, as a full disk does.
    pub fn persistent(mut self) -> Self {
        self.mode = "persistent";
        self
    }

    /// Kills the process before the call, instead of failing it.
    pub fn kill(mut self) -> Self {
        self.mode = "kill";
        self
    }

    /// Affects only this rank of an MPI job.
    pub fn rank(mut self, rank: usize) -> Self {
        self.rank = Some(rank);
        self
    }

    /// The variables to pass to `Command::envs`.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let variables = [
            ("LD_PRELOAD", LIBRARY.clone().into()),
            ("FAULT_DIRECTORY", self.directory.clone().into()),
            ("FAULT_OPERATION", format!("{:?}", self.operation).into()),
            ("FAULT_ORDINAL", self.ordinal.to_string().into()),
            ("FAULT_ERRNO", self.errno.to_string().into()),
            ("FAULT_MODE", self.mode.into()),
            ("FAULT_MARKER", self.marker.clone().into()),
        ];
        let rank = self.rank.map(|rank| ("FAULT_RANK", rank.to_string().into()));
        variables.into_iter().chain(rank).map(|(name, value)| (name.into(), value)).collect()
    }

    /// Whether some process has reached the failing call.
    pub fn was_injected(&self) -> bool {
        self.marker.exists()
    }
}

impl Drop for Fault {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.marker);
    }
}

/// In a process that runs under a [`Fault`], restarts the count and makes call number `ordinal`
/// fail; `usize::MAX` disables the fault. Returns whether this process reached the previous ordinal.
pub fn rearm(ordinal: usize) -> bool {
    unsafe extern "C" {
        fn dlsym(handle: usize, name: *const c_char) -> Option<extern "C" fn(usize) -> bool>;
    }
    // SAFETY: handle 0 searches all libraries, and `library.rs` gives the function this signature.
    let rearm_fault = unsafe { dlsym(0, c"rearm_fault".as_ptr()) };
    rearm_fault.expect("the fault library is preloaded")(ordinal)
}

/// The path of the library, which is compiled once for each version of its source.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    const SOURCE: &str = include_str!("library.rs");
    let mut hasher = DefaultHasher::new();
    SOURCE.hash(&mut hasher);
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let path = directory.join(format!("libfaults-{:016x}.so", hasher.finish()));
    if !path.exists() {
        let output = directory.join(format!("libfaults-{}.so", process::id()));
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(["-", "--edition=2024", "--crate-type=cdylib", "--crate-name=faults", "-o"])
            .arg(&output)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        rustc.stdin.take().unwrap().write_all(SOURCE.as_bytes()).unwrap();
        assert!(rustc.wait().unwrap().success(), "the fault library does not compile");
        fs::rename(output, &path).unwrap();
    }
    path
});
