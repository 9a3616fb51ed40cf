//! Datasets of 56-byte records, beside the derive of `hdf5-metno`.
//!
//! Each call opens and closes its file, which stays in the page cache.

use std::path::Path;

use hdf5_metno::{DatasetBuilder, File, H5Type};
use layout_benchmarks::{Bench, Goal, OURS, Placed};
use layout_hdf5::Records;
use layout_runtime::{Buffer, Datatype, bits_eq};

const METNO: &str = "hdf5-metno";
/// Our write, from records whose padding is zero already.
const BUFFER: &str = "from Buffer";
const NAME: &str = "particles";

#[derive(Datatype, H5Type, Clone, Copy)]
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

/// Reordered, with two fields widened.
#[derive(Datatype, H5Type, Clone, Copy)]
#[repr(C)]
struct Changed {
    id: u64,
    position: [f64; 3],
    mass: f64,
    cell: u32,
    species: u8,
    alive: bool,
}

impl From<&Particle> for Changed {
    fn from(&Particle { alive, position, species, id, mass, cell }: &Particle) -> Self {
        Self { id, position, mass: mass.into(), cell: cell.into(), species, alive }
    }
}

fn particle(id: u64) -> Particle {
    let position = [0.5, 1.5, 2.5].map(|scale| scale * id as f64);
    Particle {
        alive: id.is_multiple_of(3),
        position,
        species: id as u8,
        id,
        mass: id as f32,
        cell: id as u16,
    }
}

/// How a dataset is stored.
type Storage = fn(DatasetBuilder) -> DatasetBuilder;

const CONTIGUOUS: Storage = |builder| builder;
const CHUNKED: Storage = |builder| builder.chunk(16_384);
const DEFLATED: Storage = |builder| CHUNKED(builder).shuffle().deflate(1);

/// Writes a new file. Truncating the old one would make ext4 flush the new one on closing.
fn write(path: &Path, fill: impl FnOnce(DatasetBuilder)) {
    std::fs::remove_file(path).unwrap();
    let file = File::create(path).unwrap();
    fill(file.new_dataset_builder());
    file.close().unwrap();
}

fn read_ours<T: Datatype>(path: &Path) -> Buffer<T> {
    layout_hdf5::read(&File::open(path).unwrap(), NAME).unwrap()
}

fn read_theirs<T: H5Type>(path: &Path) -> Vec<T> {
    File::open(path).unwrap().dataset(NAME).unwrap().read_raw().unwrap()
}

fn time_reads<T: Datatype + H5Type>(bench: &mut Bench, name: &str, path: &Path, expected: &[T]) {
    let mut case = bench.case(name, expected.len() * size_of::<Particle>(), (), |()| {});
    case.add(OURS, |()| read_ours::<T>(path), |(), read| bits_eq(&read, expected));
    case.add(METNO, |()| read_theirs::<T>(path), |(), read| bits_eq(&read, expected));
    case.run();
}

fn main() {
    let mut bench = Bench::from_args(&[OURS, BUFFER, METNO]);
    println!("HDF5 {:?}", hdf5_metno::library_version());
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("bench.h5");
    let pattern: Vec<Particle> = (0..1 << 16).map(particle).collect();
    let cases = [
        ("contiguous/1KiB", CONTIGUOUS, 1 << 10),
        ("contiguous/1MiB", CONTIGUOUS, 1 << 20),
        ("contiguous/256MiB", CONTIGUOUS, 256 << 20),
        ("chunked/256MiB", CHUNKED, 256 << 20),
        ("deflated/16MiB", DEFLATED, 16 << 20),
    ];
    for (kind, storage, bytes) in cases {
        let names = ["write", "read", "changed"].map(|job| format!("{job}/{kind}"));
        let names = names.map(|name| bench.wants(&name, bytes).then_some(name));
        if names.iter().all(Option::is_none) {
            continue;
        }
        let particles =
            &*Placed::cycled(&pattern, bytes / size_of::<Particle>(), bench.source_offset());
        let ours = |builder| {
            let records = Records::create::<Particle>(storage(builder), NAME, particles.len());
            records.unwrap().write(particles).unwrap();
        };
        let buffer = Buffer::from(particles);
        let from_buffer = |builder| {
            let records = Records::create::<Particle>(storage(builder), NAME, buffer.len());
            records.unwrap().write_buffer(&buffer).unwrap();
        };
        let theirs = |builder| drop(storage(builder).with_data(particles).create(NAME).unwrap());
        let spoil = |(): &mut ()| std::fs::write(path, "").unwrap();

        if let Some(name) = &names[0] {
            let is_right = |(): &mut (), ()| bits_eq(&read_theirs(path), particles);
            let mut case = bench.case(name, size_of_val(particles), (), spoil);
            case.add(OURS, |()| write(path, ours), is_right);
            case.add(BUFFER, |()| write(path, from_buffer), is_right);
            case.add(METNO, |()| write(path, theirs), is_right);
            case.run();
        }
        spoil(&mut ());
        write(path, ours);
        if let Some(name) = &names[1] {
            time_reads(&mut bench, name, path, particles);
        }
        if let Some(name) = &names[2] {
            let changed: Vec<Changed> = particles.iter().map(Changed::from).collect();
            time_reads(&mut bench, name, path, &changed);
        }
    }

    bench.ratios(&[METNO], |_| true).print_worst(METNO);
    let mean = |job: &str| bench.ratios(&[METNO], |case| case.has_any(&[job])).geometric_mean();
    Goal::print_all(&[
        Goal::new("hdf5-metno, write", mean("write"), 1.0, 1.0),
        Goal::new("hdf5-metno, read", mean("read"), 1.0, 1.0),
        Goal::new("hdf5-metno, changed struct", mean("changed"), 2.0, 2.0),
    ]);
}
