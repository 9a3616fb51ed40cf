//! Derived records: packing, unpacking, zeroing and comparing, beside the alternatives.

mod samples;

use layout_benchmarks::mpi::{self, Mpi};
use layout_benchmarks::records::{MEMCMP, MEMCPY, NO_WINCODE, RUST_PEERS, Size, Suite, Wincode};
use layout_benchmarks::{Bench, Goal, Measurement, OURS};
use layout_runtime::{Datatype, Kernel, Layout};

const SIZES: [(&str, Size); 5] = [
    ("value", Size::Value),
    ("one", Size::Records(1)),
    ("12KiB", Size::Bytes(12 << 10)),
    ("256KiB", Size::Bytes(256 << 10)),
    ("256MiB", Size::Bytes(256 << 20)),
];

fn summarise(bench: &Bench, layouts: &[(&str, &Layout)]) {
    let padded = |case: &Measurement, max_size: usize| {
        let mut own = layouts.iter().filter(|(record, _)| case.has_any(&[record]));
        own.any(|(_, layout)| layout.has_padding() && layout.size() <= max_size)
    };
    let moves = |case: &Measurement| case.has_any(&["pack", "unpack", "unpack-new"]);
    let cached = |case: &Measurement| case.has_any(&["12KiB", "256KiB"]);
    let many = |case: &Measurement| !case.has_any(&["value", "one"]);

    let every_case = bench.ratios(&RUST_PEERS, |_| true);
    let slices = bench.ratios(&RUST_PEERS, |case| moves(case) && many(case));
    let small = bench.ratios(&RUST_PEERS, |case| moves(case) && cached(case) && padded(case, 64));
    let against_mpi = bench.ratios(&mpi::NAMES, cached);
    // A record with no padding is zeroed in no time, which would swamp a mean.
    let zeroing = bench.ratios(&[MEMCPY], |case| {
        case.has_any(&["zero"]) && many(case) && padded(case, usize::MAX)
    });
    let comparing = bench.ratios(&[MEMCMP], many);

    every_case.print_worst("the best of loop, wincode and speedy");
    zeroing.print_worst("memcpy, zeroing");
    comparing.print_worst("memcmp");
    let floor = if Kernel::active().name() == "avx512" { 1.5 } else { 1.2 };
    Goal::print_all(&[
        Goal::new(
            "best of loop, wincode, speedy: mean over slices",
            slices.geometric_mean(),
            2.0,
            1.0,
        ),
        Goal::new("  padded records up to 64 bytes, in cache", small.geometric_mean(), 2.0, floor),
        Goal::new("the same: worst case, one record included", every_case.worst(), 1.0, 0.95),
        Goal::new("the faster MPI: mean in cache", against_mpi.geometric_mean(), 20.0, 10.0),
        Goal::new("memcpy, zeroing: mean over slices", zeroing.geometric_mean(), 1.0, 0.8),
        Goal::new("memcmp, comparing: mean over slices", comparing.geometric_mean(), 1.0, 0.8),
    ]);
}

/// Building with `RECORDS=hit,magnet` compiles only those, which is quicker when tuning.
const fn is_compiled(record: &str) -> bool {
    let Some(list) = option_env!("RECORDS") else { return true };
    let mut rest = list.as_bytes();
    while let Some((start, _)) = rest.split_at_checked(record.len()) {
        if start.eq_ignore_ascii_case(record.as_bytes()) {
            return true;
        }
        rest = rest.split_at(1).1;
    }
    false
}

fn main() {
    let columns = [&[OURS, MEMCPY, MEMCMP][..], &RUST_PEERS, &mpi::NAMES].concat();
    let mut bench = Bench::from_args(&columns);
    let libraries = Mpi::start_all(&bench);
    let mut suite = Suite { bench: &mut bench, libraries: &libraries, sizes: &SIZES };
    let mut layouts = Vec::new();

    macro_rules! time {
        ($($name:literal: $record:ident, $wincode:expr;)*) => {$(
            if const { is_compiled($name) } {
                suite.time::<samples::$record>($name, $wincode);
                layouts.push(($name, samples::$record::LAYOUT));
            }
        )*};
    }
    time! {
        "pixel": Pixel, Some(Wincode);
        "sample": Sample, Some(Wincode);
        "hit": Hit, Some(Wincode);
        "tick": Tick, NO_WINCODE;
        "edge": Edge, Some(Wincode);
        "event": Event, Some(Wincode);
        "track": Track, Some(Wincode);
        "cell": Cell, Some(Wincode);
        "vertex": Vertex, Some(Wincode);
        "rng": RngState, Some(Wincode);
        "particle": Particle, Some(Wincode);
        "magnet": Magnet, Some(Wincode);
        "cluster": Cluster, Some(Wincode);
        "waveform": Waveform, Some(Wincode);
    }
    summarise(&bench, &layouts);
}
