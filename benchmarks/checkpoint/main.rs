//! Collective checkpoints on two ranks, beside parallel HDF5 and raw writes of the same bytes.

mod hdf5;
mod memory;

use std::cell::RefCell;
use std::fs::{self, File, OpenOptions};
use std::hint::black_box;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use layout_benchmarks::ranks::Ranks;
use layout_benchmarks::{Goal, Measurement, OURS, raw};
use layout_mpi::{Checkpoint, CheckpointStore, Comm, Reader};
use layout_runtime::file::Durability;
use layout_runtime::{Buffer, Datatype};
use mpi::Threading;

use hdf5::{Block, Hdf5};

const RAW: &str = "raw";
const COLLECTIVE: &str = "HDF5 coll";
const INDEPENDENT: &str = "HDF5 ind";
const HUGE_PAGES: &str = "raw+huge";
const MEMCPY: &str = "memcpy";
const RESIDENT: &str = "resident";

const ROUND_COUNT: usize = 3;
const SIZES: [(&str, usize); 2] = [("128MiB", 128 << 20), ("1GiB", 1 << 30)];

/// 64 bytes, 57 of them data.
#[derive(Datatype, Clone, Copy, PartialEq)]
#[repr(C)]
struct Particle(u8, [f64; 3], [f64; 3], u64);

type Contender<'a> = (&'static str, &'a dyn Fn(&Path));

struct Context {
    ranks: Ranks,
    directory: PathBuf,
    hdf5: Option<Hdf5>,
}

fn main() {
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).expect("MPI starts");
    let ranks = Ranks::new(
        universe.world(),
        &[OURS, RAW, HUGE_PAGES, COLLECTIVE, INDEPENDENT, MEMCPY, RESIDENT],
    );
    let temporary = tempfile::tempdir().unwrap();
    let name = ranks.comm.broadcast_vec(0, temporary.path().to_str().unwrap().as_bytes()).unwrap();
    let directory = String::from_utf8(name).unwrap().into();
    let hdf5 = Hdf5::compile();
    if hdf5.is_none() && ranks.comm.rank() == 0 {
        println!("skipped: parallel HDF5 is absent");
    }
    let mut context = Context { ranks, directory, hdf5 };
    for (label, size) in SIZES {
        let make_particle = |n| Particle(1, [n as f64; 3], [0.5; 3], n as u64);
        run_cases(&mut context, &format!("list/{label}"), size, None, make_particle);
        run_cases(&mut context, &format!("grid/{label}"), size, Some(1024), |n| n as f64);
    }

    let Some(bench) = context.ranks.bench.take() else { return };
    let find_worst = |peers, word| bench.ratios(peers, |case| case.has_any(&[word])).worst();
    let goals = ["save", "load"].map(|word| {
        let hdf5 = find_worst(&[COLLECTIVE, INDEPENDENT], word);
        [
            Goal::new(format!("parallel HDF5, worst {word}"), hdf5, 2.0, 1.0),
            Goal::new(format!("raw calls, worst {word}"), find_worst(&[RAW], word), 0.9, 0.7),
        ]
    });
    Goal::print_all(goals.as_flattened());
    let pause = find_worst(&[MEMCPY], "pause");
    Goal::print_all(&[Goal::new("memcpy, worst pause", pause, 1.0 / 1.2, 1.0 / 1.5)]);
}

/// Times an array of `size` bytes: a list, or a grid with rows of `row_len` that are cut in two.
fn run_cases<T: Datatype + PartialEq>(
    context: &mut Context,
    name: &str,
    size: usize,
    row_len: Option<usize>,
    make_record: impl Fn(usize) -> T,
) {
    let names =
        ["save", "unsynced", "load", "pause", "memory"].map(|case| format!("{name}/{case}"));
    let is_selected = names.each_ref().map(|name| context.ranks.wants(name, size));
    if !is_selected.contains(&true) {
        return;
    }
    let (comm, record_count) = (&context.ranks.comm, size / size_of::<T>());
    let (rank, columns) = (comm.rank(), row_len.unwrap_or(record_count));
    let shape = [record_count / columns, columns];
    let block = [0..shape[0], rank * columns / 2..(rank + 1) * columns / 2];
    let own: Buffer<T> = (0..record_count / 2).map(|n| make_record(n + rank)).collect();
    let [rows, row_size] = [shape[0], columns * size_of::<T>()].map(|len| len as u64);
    let (start, count) = ([0, rank as u64 * row_size / 2], [rows, row_size / 2]);
    let (hdf5_block, offset) = (Block { shape: [rows, row_size], start, count }, rank * size / 2);

    let add = |checkpoint: &mut Checkpoint<'_>| match row_len {
        Some(_) => checkpoint.grid("data", &shape, &block, &own),
        None => checkpoint.array("data", &own),
    };
    let save = |path: &Path, durability| {
        let mut checkpoint = Checkpoint::create(comm, path).unwrap();
        add(&mut checkpoint).and_then(|()| checkpoint.commit_with(durability)).unwrap();
    };
    let load = |path: &Path| {
        let reader = Reader::open(comm, path).unwrap();
        match row_len {
            Some(_) => reader.read_block::<T>("data", &block).unwrap(),
            None => reader.read_partition("data").unwrap(),
        }
    };
    // First, while no buffer is pooled yet.
    if is_selected[4] {
        let path = context.directory.join(OURS);
        let [save_bytes, load_bytes] = [
            memory::measure_peak_growth(|| save(&path, Durability::Unsynced)),
            memory::measure_peak_growth(|| load(&path)).saturating_sub(size / 2),
        ]
        .map(|bytes| comm.all_reduce(&bytes, |left, right| *left.max(right)).unwrap() >> 10);
        if rank == 0 {
            println!("{}: {save_bytes} KiB a rank to save, {load_bytes} KiB to load", names[4]);
        }
    }
    let time_saves = |durability| {
        let (bytes, sync) = (own.as_bytes(), durability == Durability::Synced);
        let ours = |path: &Path| save(path, durability);
        let raw = |path: &Path| {
            let mut options = OpenOptions::new();
            let file = options.write(true).create(true).truncate(false).open(path).unwrap();
            file.write_all_at(bytes, offset as u64).unwrap();
            sync.then(|| file.sync_all().unwrap());
        };
        let save = |path: &Path, is_collective| {
            context.hdf5.as_ref().unwrap().save(path, &hdf5_block, is_collective, sync, bytes);
        };
        let (collective, independent) = (|path: &_| save(path, true), |path: &_| save(path, false));
        let all: [Contender<'_>; _] =
            [(OURS, &ours), (RAW, &raw), (COLLECTIVE, &collective), (INDEPENDENT, &independent)];
        context.race(&all, |path| _ = (rank == 0).then(|| fs::remove_file(path)))
    };
    let time_loads = || {
        let (records, bytes) = (RefCell::new(Buffer::new()), RefCell::new(Vec::new()));
        let ours = |path: &Path| _ = records.replace(load(path));
        let huge_bytes = RefCell::new(Buffer::new());
        let huge_pages = |path: &Path| {
            let file = File::open(path.with_file_name(RAW)).unwrap();
            let read = |bytes: &mut [u8]| file.read_exact_at(bytes, offset as u64).unwrap();
            huge_bytes.replace(raw::filled(size / 2, read));
        };
        let load = |read: &dyn Fn(&mut [u8])| {
            bytes.replace(vec![0; size / 2]);
            read(&mut bytes.borrow_mut());
        };
        let raw = |path: &Path| {
            load(&|bytes| File::open(path).unwrap().read_exact_at(bytes, offset as u64).unwrap());
        };
        let read = |path: &Path, is_collective| {
            let hdf5 = context.hdf5.as_ref().unwrap();
            load(&|bytes| hdf5.load(path, &hdf5_block, is_collective, bytes));
        };
        let (collective, independent) = (|path: &_| read(path, true), |path: &_| read(path, false));
        let all: [Contender<'_>; _] = [
            (OURS, &ours),
            (RAW, &raw),
            (HUGE_PAGES, &huge_pages),
            (COLLECTIVE, &collective),
            (INDEPENDENT, &independent),
        ];
        let check = |_: &Path| {
            for loaded in [records.take().as_bytes(), &bytes.take(), &huge_bytes.take()] {
                assert!(loaded.is_empty() || loaded == own.as_bytes());
            }
        };
        let seconds = context.race(&all, check);
        check(Path::new(""));
        seconds
    };
    let time_pauses = || {
        let store = CheckpointStore::open(comm, context.directory.join("store")).unwrap();
        let (pending, copy) = (RefCell::new(None), RefCell::new(Vec::new()));
        let resident_copy = RefCell::new(own.as_bytes().to_vec());
        let ours = |_: &Path| _ = pending.replace(Some(store.save_async(0, add).unwrap()));
        let memcpy = |_: &Path| _ = copy.replace(black_box(own.as_bytes().to_vec()));
        let resident =
            |_: &Path| black_box(&mut *resident_copy.borrow_mut()).copy_from_slice(own.as_bytes());
        context.race(&[(OURS, &ours), (MEMCPY, &memcpy), (RESIDENT, &resident)], |_| {
            pending.take().into_iter().for_each(|save| save.wait().unwrap());
            copy.take();
        })
    };

    // A load reads the files of the last saves.
    let results = [
        is_selected[0].then(|| time_saves(Durability::Synced)),
        (is_selected[1] || is_selected[2] && !is_selected[0])
            .then(|| time_saves(Durability::Unsynced)),
        is_selected[2].then(time_loads),
        is_selected[3].then(time_pauses),
    ];
    for (name, seconds) in names.into_iter().zip(results) {
        seconds.into_iter().for_each(|seconds| {
            context.ranks.record(Measurement { name: name.clone(), bytes: size, seconds });
        });
    }
}

impl Context {
    /// The best time of each contender on its own path. `prepare` runs, untimed, before each call.
    fn race(
        &self,
        contenders: &[Contender<'_>],
        prepare: impl Fn(&Path),
    ) -> Vec<(&'static str, f64)> {
        let is_present =
            |(name, _): &&Contender<'_>| self.hdf5.is_some() || !name.starts_with("HDF5");
        let contenders: Vec<_> = contenders.iter().filter(is_present).collect();
        let mut best: Vec<_> = contenders.iter().map(|(name, _)| (*name, f64::INFINITY)).collect();
        // A contender's rounds are consecutive, so that it reuses the pages that it has just freed. A
        // virtual machine returns idle pages to its host, and is slow to get them back.
        for ((name, call), (_, best)) in contenders.iter().zip(&mut best) {
            for _ in 0..ROUND_COUNT {
                let path = self.directory.join(name);
                prepare(&path);
                *best = best.min(time_on_all_ranks(&self.ranks.comm, || call(&path)));
            }
        }
        best
    }
}

fn time_on_all_ranks(comm: &Comm, call: impl FnOnce()) -> f64 {
    comm.barrier().unwrap();
    let start = Instant::now();
    call();
    comm.barrier().unwrap();
    start.elapsed().as_secs_f64()
}
