//! Reads an openQCD gauge configuration on any number of ranks, and checks its plaquette.
//!
//! `mpirun -n N openqcd FILE [COPY]` also writes the configuration back to `COPY`.

mod lattice;
mod links;
mod su3;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use layout_mpi::{Comm, Error, File, Result};
use layout_runtime::{ArrayOrder, Datatype, Type};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::CommunicatorCollectives;

use lattice::Lattice;
use links::{Links, Site};

const _: () = assert!(cfg!(target_endian = "little"), "openQCD files are little-endian");

#[derive(Datatype, Clone, Copy)]
#[repr(C)]
#[layout(size = 24)]
struct Header {
    /// In t, x, y and z.
    sizes: [i32; 4],
    plaquette: f64,
}

fn main() -> ExitCode {
    let universe = mpi::initialize().expect("MPI is initialised once");
    let world = universe.world();
    let comm = Comm::new(&world).expect("the world can be duplicated");
    let outcome = match &std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()[..] {
        [path] => run(&world, &comm, path, None),
        [path, copy] => run(&world, &comm, path, Some(copy)),
        _ => Err(Error::Usage("usage: openqcd FILE [COPY]".into())),
    };
    match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(error) if comm.rank() == 0 => eprintln!("openqcd: {error}"),
        Err(_) => {}
    }
    ExitCode::FAILURE
}

fn run(world: &SimpleCommunicator, comm: &Comm, path: &Path, copy: Option<&Path>) -> Result<()> {
    let mut file = File::open(comm, path)?;
    let header = file.read::<Header>(0, 1)?[0];
    let sizes = check_sizes(&header, file.size()?)?;
    let lattice = Lattice::divide(sizes, comm.size(), comm.rank()).ok_or_else(|| {
        Error::Usage(format!("a {sizes:?} lattice cannot be divided among {} ranks", comm.size()))
    })?;
    let view = view_of(&lattice)?;
    file.set_view(Header::PACKED_SIZE as u64, &view)?;
    let links = Links::assemble(comm, &lattice, &file.read(0, view.size() / Site::PACKED_SIZE)?)?;
    file.close()?;

    let mut sum = 0.0;
    world.all_reduce_into(&links.plaquette_sum(), &mut sum, SystemOperation::sum());
    let plaquettes = 6.0 * sizes.iter().product::<usize>() as f64;
    let plaquette = sum / plaquettes;
    if comm.rank() == 0 {
        println!("plaquette {plaquette}");
    }
    // Rounding errors grow with the root of the number of terms.
    let agrees = (plaquette - header.plaquette).abs() <= 1e-12 + plaquettes.sqrt() * f64::EPSILON;
    let disagreement = || Error::Usage(format!("the header has plaquette {}", header.plaquette));
    comm.agree(agrees.then_some(()).ok_or_else(disagreement))?;

    let Some(copy) = copy else { return Ok(()) };
    File::replace(comm, copy, |file| {
        file.write(0, (comm.rank() == 0).then_some(header).as_slice())?;
        file.set_view(Header::PACKED_SIZE as u64, &view)?;
        file.write(0, &links.sites())
    })
}

fn check_sizes(header: &Header, file_len: u64) -> Result<[usize; 4]> {
    let refuse = |reason: &str| Err(Error::Usage(format!("sizes {:?} {reason}", header.sizes)));
    if !header.sizes.iter().all(|size| (1..=1024).contains(size)) {
        return refuse("are outside 1..=1024; is the byte order wrong?");
    } else if header.sizes.iter().any(|size| size % 2 != 0) {
        return refuse("are not all even");
    }
    let sizes = header.sizes.map(|size| size as usize);
    let needed = Header::PACKED_SIZE + sizes.iter().product::<usize>() / 2 * Site::PACKED_SIZE;
    if needed as u64 != file_len {
        return refuse(&format!("need a file of {needed} bytes, but it has {file_len}"));
    }
    Ok(sizes)
}

/// This rank's sites in the file, which has the odd ones only, with z fastest.
fn view_of(lattice: &Lattice) -> Result<Type> {
    let [sizes, local, start] =
        [lattice.sizes, lattice.local, lattice.start].map(|[t, x, y, z]| [z / 2, y, x, t]);
    Ok(Type::subarray(&sizes, &local, &start, ArrayOrder::Fortran, &Type::of::<Site>())?)
}
