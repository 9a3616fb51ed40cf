//! Saving and loading in the page cache, beside plain writes and reads, NumPy and h5py.
//!
//! Every save first removes the file before it, so each contender pays the same for that.

use std::cell::RefCell;
use std::fs;

use layout_benchmarks::raw::{self, fresh};
use layout_benchmarks::{Bench, Case, Goal, OURS, Python};
use layout_runtime::file::{Checkpoint, Durability, Reader, npy};
use layout_runtime::{Buffer, Datatype, bits_eq};

const RAW: &str = "raw";
const PREALLOCATED: &str = "raw+fallocate";
const RENAMED: &str = "raw+rename";
const NPY: &str = "np.save";
const NPZ: &str = "np.savez";
const HDF5: &str = "h5py";

#[derive(Datatype, Clone, Copy)]
#[repr(C)]
#[layout(size = 56)]
struct Particle {
    alive: bool,
    position: [f64; 3],
    species: u8,
    id: u64,
    mass: f32,
    cell: u16,
}

/// Reordered, and two fields are wider.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Changed {
    id: u64,
    position: [f64; 3],
    mass: f64,
    cell: u32,
    species: u8,
    alive: bool,
}

/// As large as a particle, and all data.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Dense {
    id: u64,
    position: [f64; 3],
    velocity: [f64; 3],
}

fn particle(id: u64) -> Particle {
    let position = [0.5, 1.5, 2.5].map(|scale| scale * id as f64);
    let (species, mass, cell) = (id as u8, id as f32, id as u16);
    Particle { alive: id.is_multiple_of(3), position, species, id, mass, cell }
}

/// The jobs at one size. A small file is done `repeats` times a call, to hide the trip to Python.
struct Jobs<'a> {
    size: &'a str,
    repeats: usize,
    particles: Buffer<Particle>,
    python: Option<&'a RefCell<Python>>,
}

impl Jobs<'_> {
    fn save(&self, format: &str, job: &str) {
        let (path, durability) = (fresh(OURS), durability(job));
        if format == "npy" {
            return npy::save_with(path, &self.particles, &[self.particles.len()], durability)
                .unwrap();
        }
        let mut checkpoint = Checkpoint::create(path).unwrap();
        match job {
            "split" => checkpoint.columns("a", &self.particles).unwrap(),
            _ => checkpoint.array("a", &self.particles).unwrap(),
        }
        checkpoint.commit_with(durability).unwrap();
    }

    fn write_raw(&self, contender: &str, job: &str) {
        let write = raw::Write {
            allocates: contender == PREALLOCATED,
            renames: contender == RENAMED,
            syncs: durability(job) == Durability::Synced,
        };
        write.run(fresh(contender), self.particles.as_bytes()).unwrap();
    }

    fn repeat<R>(&self, call: impl Fn() -> R) -> R {
        (1..self.repeats).for_each(|_| drop(call()));
        call()
    }

    /// Whether a Python peer, having done `job`, names the last particle.
    fn ask(&self, peer: &str, job: &str, repeats: usize) -> bool {
        let count = self.particles.len();
        let answer =
            self.python.unwrap().borrow_mut().ask(&format!("{peer} {job} {count} {repeats}"));
        answer == Some((count - 1).to_string())
    }

    fn add_saves<'c>(&'c self, case: &mut Case<'c, ()>, format: &'c str, job: &'c str) {
        let is_saved = |()| bits_eq(&load(), &self.particles);
        add(case, OURS, move || self.repeat(|| self.save(format, job)), is_saved);
        for raw in [RAW, PREALLOCATED, RENAMED] {
            let is_written = |()| fs::read(raw).unwrap() == self.particles.as_bytes();
            add(case, raw, move || self.repeat(|| self.write_raw(raw, job)), is_written);
        }
    }

    fn add_loads<'c>(&'c self, case: &mut Case<'c, ()>, job: &str) {
        if job == "convert" {
            let is_same = |(new, old): (&Changed, &Particle)| {
                (new.id, new.mass, new.alive) == (old.id, old.mass.into(), old.alive)
            };
            let is_converted = |new: Buffer<Changed>| {
                new.len() == self.particles.len() && new.iter().zip(&*self.particles).all(is_same)
            };
            add(case, OURS, || self.repeat(load), is_converted);
        } else {
            add(case, OURS, || self.repeat(load), |loaded| bits_eq(&loaded, &self.particles));
        }
        self.write_raw(RAW, "save");
        let read = || fs::read(RAW).unwrap();
        add(case, RAW, move || self.repeat(read), |bytes| bytes == self.particles.as_bytes());
    }

    /// Loads records that have no padding and nothing to check.
    fn run_dense(&self, bench: &mut Bench) {
        let (name, bytes) = (format!("npy/dense/{}", self.size), self.particles.as_bytes().len());
        if !bench.wants(&name, bytes) {
            return;
        }
        let dense = |&Particle { id, position, .. }| Dense { id, position, velocity: position };
        let records: Buffer<Dense> = self.particles.iter().map(dense).collect();
        npy::save(fresh("dense.npy"), &records).unwrap();
        let has_numpy = self.python.is_some() && !bench.skips(NPY);
        let mut case = bench.case(&name, bytes, (), |()| {});
        let load = || npy::load::<Dense>("dense.npy").unwrap();
        add(&mut case, OURS, || self.repeat(load), |loaded| loaded == records);
        if has_numpy {
            add(&mut case, NPY, || self.ask(NPY, "dense", self.repeats), |is_right| is_right);
        }
        case.run();
    }

    /// `written_by` is the job whose file a load reads.
    fn run(&self, bench: &mut Bench, format: &str, job: &str, written_by: Option<&str>) {
        let (name, bytes) =
            (format!("{format}/{job}/{}", self.size), self.particles.as_bytes().len());
        if !bench.wants(&name, bytes) {
            return;
        }
        let peers: &[&str] = if format == "npy" { &[NPY] } else { &[NPZ, HDF5] };
        let peers: Vec<_> =
            peers.iter().filter(|peer| self.python.is_some() && !bench.skips(peer)).collect();
        let mut case = bench.case(&name, bytes, (), |()| {});
        match written_by {
            None => self.add_saves(&mut case, format, job),
            Some(writer) => {
                self.save(format, writer);
                assert!(peers.iter().all(|peer| self.ask(peer, writer, 1)));
                self.add_loads(&mut case, job);
            }
        }
        for &peer in peers {
            add(&mut case, peer, move || self.ask(peer, job, self.repeats), |is_right| is_right);
        }
        case.run();
    }
}

/// Adds a contender after a call to warm up: in a virtual machine, memory that is used for the
/// first time can be ten times as slow.
fn add<'c, R>(
    case: &mut Case<'c, ()>,
    contender: &'static str,
    call: impl Fn() -> R + 'c,
    check: impl FnOnce(R) -> bool,
) {
    call();
    case.add(contender, move |()| call(), |(), result| check(result));
}

fn durability(job: &str) -> Durability {
    if job == "sync" { Durability::Synced } else { Durability::Unsynced }
}

fn load<T: Datatype>() -> Buffer<T> {
    Reader::open(OURS).unwrap().arrays().next().unwrap().unwrap().read().unwrap()
}

fn main() {
    let mut bench = Bench::from_args(&[OURS, RAW, PREALLOCATED, RENAMED, NPY, NPZ, HDF5]);
    let folder = tempfile::tempdir().unwrap();
    let mut python = Python::start(include_str!("peer.py"));
    std::env::set_current_dir(&folder).unwrap();
    let versions = python.as_mut().and_then(|python| python.ask(&folder.path().to_string_lossy()));
    println!("{}", versions.as_deref().unwrap_or("NumPy and h5py are skipped"));
    let python = versions.and(python).map(RefCell::new);

    let sizes =
        [("100x1KiB", 1 << 10, 100), ("10x256KiB", 256 << 10, 10), ("256MiB", 256 << 20, 1)];
    for (size, bytes, repeats) in sizes {
        let count = bytes / size_of::<Particle>();
        let particles: Buffer<Particle> = (0..count as u64).map(particle).collect();
        npy::save(format!("input-{count}.npy"), &particles).unwrap();
        let jobs = Jobs { size, repeats, particles, python: python.as_ref() };
        for format in ["npy", "checkpoint"] {
            jobs.run(&mut bench, format, "save", None);
            jobs.run(&mut bench, format, "load", Some("save"));
        }
        jobs.run_dense(&mut bench);
        jobs.run(&mut bench, "checkpoint", "convert", Some("save"));
        jobs.run(&mut bench, "checkpoint", "split", None);
        jobs.run(&mut bench, "checkpoint", "join", Some("split"));
        jobs.run(&mut bench, "checkpoint", "sync", None);
    }

    bench.ratios(&[NPY, NPZ, HDF5], |_| true).print_worst("NumPy and h5py");
    let worst = |peers: &[&str], jobs: &[&str]| {
        bench.ratios(peers, |case| case.has_any(jobs) && case.has_any(&["256MiB"])).worst()
    };
    let checksummed = |name: &str, jobs| {
        Goal::new(format!("checksummed peers, {name}"), worst(&[NPZ, HDF5], jobs), 2.0, 1.5)
    };
    Goal::print_all(&[
        checksummed("load", &["load"]),
        checksummed("conversion", &["convert"]),
        checksummed("columns", &["split", "join"]),
        Goal::new("a raw write, save", worst(&[RAW], &["save", "sync"]), 0.9, 0.75),
        Goal::new("NumPy, plain .npy", bench.ratios(&[NPY], |_| true).worst(), 1.0, 1.0),
    ]);
}
