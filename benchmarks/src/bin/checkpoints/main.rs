//! The store beside a copy and a plain checkpoint, and compressed checkpoints beside NumPy's.

use std::cell::Cell;
use std::fs;
use std::hint::black_box;
use std::time::Instant;

use layout_benchmarks::Python;
use layout_runtime::file::{Checkpoint, CheckpointStore, Compression, Durability, Reader, npy};
use layout_runtime::{Buffer, Datatype, bits_eq};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const ROUND_COUNT: usize = 3;
const COMPRESSED_ARRAY_LEN: usize = 32 << 20;

#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Particle {
    alive: bool,
    position: [f64; 3],
    species: u8,
    id: u64,
    mass: f32,
    cell: u16,
}

fn create_particles(byte_count: usize) -> Buffer<Particle> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let create = |id: u64| {
        let position = [(); 3].map(|()| (rng.next_u64() >> 11) as f64 / (1_u64 << 53) as f64);
        let (species, cell) = ((rng.next_u32() % 3) as u8, (position[0] * 1000.0) as u16);
        Particle {
            alive: true,
            position,
            species,
            id,
            mass: [1.0, 1836.0, 0.0][species as usize],
            cell,
        }
    };
    (0..(byte_count / size_of::<Particle>()) as u64).map(create).collect()
}

/// The seconds of the fastest call of `run`. `finish` takes each result, and is not timed.
fn measure<R>(mut run: impl FnMut() -> R, mut finish: impl FnMut(R)) -> f64 {
    let time_round = |_| {
        let start = Instant::now();
        let result = black_box(run());
        let seconds = start.elapsed().as_secs_f64();
        finish(result);
        seconds
    };
    (0..ROUND_COUNT).map(time_round).fold(f64::INFINITY, f64::min)
}

fn measure_store(label: &str, byte_count: usize) {
    let state = create_particles(byte_count).into_vec();
    let store = CheckpointStore::open(label).unwrap().keep_last(1);
    let (write, step) = (|file: &mut Checkpoint| file.array("state", &state), Cell::new(0));
    let get_next_step = || step.replace(step.get() + 1);
    let save_async = || store.save_async(get_next_step(), write).unwrap();
    let start = Instant::now();
    let pending = save_async();
    let first_pause = start.elapsed().as_secs_f64();
    pending.wait().unwrap();

    let save_plain = || {
        let mut checkpoint = Checkpoint::create("plain.npz")?;
        write(&mut checkpoint).and_then(|()| checkpoint.commit())
    };
    let load_latest = || store.open_latest().unwrap().unwrap().reader.read("state").unwrap();
    let load_plain = || Reader::open("plain.npz").unwrap().read("state").unwrap();
    let check = |loaded: Buffer<Particle>| assert!(bits_eq(&loaded, &state));
    let mut copy = state.clone();
    let rows = [
        ("first pause of save_async", first_pause),
        ("later pauses", measure(save_async, |pending| pending.wait().unwrap())),
        ("copy to resident memory", measure(|| black_box(&mut copy).copy_from_slice(&state), drop)),
        ("copy to new memory", measure(|| state.clone(), drop)),
        ("open_latest and read", measure(load_latest, check)),
        ("store's save", measure(|| store.save(get_next_step(), write), Result::unwrap)),
        ("plain save", measure(save_plain, Result::unwrap)),
        ("plain read", measure(load_plain, check)),
    ];
    for (name, seconds) in rows {
        println!("{label:6} {name:25} {:9.3} ms", seconds * 1e3);
    }
}

fn measure_compression<T: Datatype>(name: &str, records: &[T], python: Option<&mut Python>) {
    let save = || {
        let mut checkpoint = Checkpoint::create("ours.npz").unwrap();
        checkpoint.set_compression(Compression::Deflate);
        checkpoint.array("a", records).unwrap();
        checkpoint.commit_with(Durability::Unsynced).unwrap();
    };
    let load = || Reader::open("ours.npz").unwrap().read::<T>("a").unwrap();
    let print_row = |writer: &str, [save, load]: [f64; 2]| {
        let [save, load] = [save, load].map(|seconds| size_of_val(records) as f64 / seconds / 1e6);
        let file_len = fs::metadata(format!("{writer}.npz")).unwrap().len();
        let share = 100.0 * file_len as f64 / size_of_val(records) as f64;
        println!(
            "{name:10} {writer:6} save {save:6.0} MB/s, load {load:6.0} MB/s, size {share:5.1}%"
        );
    };
    print_row(
        "ours",
        [measure(save, drop), measure(load, |loaded| assert!(bits_eq(&loaded, records)))],
    );
    let Some(python) = python else { return };
    npy::save("input.npy", records).unwrap();
    let mut ask = |job| assert_eq!(python.ask(job).as_deref(), Some("done"));
    ask("prepare");
    print_row("numpy", ["save", "load"].map(|job| measure(|| ask(job), drop)));
}

fn main() {
    let directory = tempfile::tempdir().unwrap();
    let mut python = Python::start(include_str!("peer.py"));
    std::env::set_current_dir(&directory).unwrap();
    let version =
        python.as_mut().and_then(|python| python.ask(&directory.path().to_string_lossy()));
    println!("{}", version.as_deref().unwrap_or("NumPy is skipped"));
    let mut python = version.and(python);

    measure_store("1KiB", 1 << 10);
    measure_store("256MiB", 256 << 20);
    let particles = create_particles(COMPRESSED_ARRAY_LEN);
    measure_compression("particles", &particles, python.as_mut());
    let wave = |index: usize| {
        ((index % 2048) as f32 * 0.003).sin() * ((index / 2048) as f32 * 0.002).cos()
    };
    let field: Vec<f32> = (0..COMPRESSED_ARRAY_LEN / 4).map(wave).collect();
    measure_compression("f32 field", &field, python.as_mut());
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let counts: Vec<u32> =
        field.iter().map(|value| (value.abs() * 40.0) as u32 + rng.next_u32() % 4).collect();
    measure_compression("u32 counts", &counts, python.as_mut());
    let gaps = (0..COMPRESSED_ARRAY_LEN / 8).map(|_| 1 + rng.next_u64() % 100);
    let ids = gaps.scan(0, |id, gap| Some(std::mem::replace(id, *id + gap)));
    measure_compression("sorted ids", &ids.collect::<Vec<u64>>(), python.as_mut());
    let sparse = field.iter().step_by(2).map(|&value| (f64::from(value) - 0.7).max(0.0).sqrt());
    measure_compression("sparse f64", &sparse.collect::<Vec<_>>(), python.as_mut());
}
