//! MPICH and Open MPI as peers, both in this process. Neither is needed to build the benchmarks.

mod datatype;
mod shim;

use std::ffi::CStr;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Once;

pub use datatype::{Committed, MpiType, Order};

use crate::Bench;
use shim::Shim;

/// The names of the MPI libraries among the contenders.
pub const NAMES: [&str; 2] = [PEERS[0].name, PEERS[1].name];

struct Peer {
    name: &'static str,
    /// The environment variable that gives the path of its `mpicc`.
    variable: &'static str,
    /// What its `mpicc` is called on Debian, on Fedora, and elsewhere.
    usual_compilers: [&'static str; 3],
    identifying_macro: &'static str,
}

const PEERS: [Peer; 2] = [
    Peer {
        name: "MPICH",
        variable: "MPICH_MPICC",
        usual_compilers: ["mpicc.mpich", "/usr/lib64/mpich/bin/mpicc", "mpicc"],
        identifying_macro: "MPICH",
    },
    Peer {
        name: "OpenMPI",
        variable: "OPENMPI_MPICC",
        usual_compilers: ["mpicc.openmpi", "/usr/lib64/openmpi/bin/mpicc", "mpicc"],
        identifying_macro: "OPEN_MPI",
    },
];

impl Peer {
    fn build_shim(&self) -> Result<Shim, String> {
        let build = |mpicc: &Path| Shim::build(mpicc, self.identifying_macro);
        match std::env::var_os(self.variable) {
            Some(mpicc) => build(mpicc.as_ref()).map_err(|error| format!("{mpicc:?}: {error}")),
            None => (self.usual_compilers.iter().find_map(|mpicc| build(mpicc.as_ref()).ok()))
                .ok_or_else(|| format!("not found; set {} to its mpicc", self.variable)),
        }
    }
}

/// A running MPI library. Its methods are the datatype constructors.
pub struct Mpi {
    name: &'static str,
    shim: Shim,
    /// `MPI_Init` allows calls from its own thread only.
    _one_thread: PhantomData<*const ()>,
}

impl Mpi {
    /// Starts each library that is installed and wanted, and prints its version or why it is
    /// skipped. MPI starts once in a process, so later calls return none.
    ///
    /// This sets environment variables: call it before starting any thread.
    pub fn start_all(bench: &Bench) -> Vec<Self> {
        static STARTED: Once = Once::new();
        let mut shims = Vec::new();
        STARTED.call_once(|| {
            for peer in PEERS.iter().filter(|peer| !bench.skips(peer.name)) {
                match peer.build_shim() {
                    Ok(shim) => shims.push((peer.name, shim)),
                    Err(cause) => println!("{}: skipped ({cause})", peer.name),
                }
            }
        });
        shims.into_iter().map(|(name, shim)| Self::start(name, shim)).collect()
    }

    fn start(name: &'static str, shim: Shim) -> Self {
        // SAFETY: `start_all` starts each library once; the shim returns a static C string.
        let description = unsafe { CStr::from_ptr((shim.start)()) }.to_string_lossy();
        let version = description.split([',', '\n']).next().unwrap_or_default();
        println!("{name}: {}", version.split_whitespace().collect::<Vec<_>>().join(" "));
        Self { name, shim, _one_thread: PhantomData }
    }

    /// One of [`NAMES`].
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        // SAFETY: the library is running, and every datatype borrowed `self`, so none is left.
        unsafe { (self.shim.finish)() }
    }
}
