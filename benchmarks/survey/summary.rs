//! What a survey found: the worst ratios, the inputs behind them, and the means.

use layout_benchmarks::datatypes::IN_PIECES;
use layout_benchmarks::records::{EPSERDE, MEMCMP, MEMCPY, RUST_PEERS};
use layout_benchmarks::survey::{self, Struct};
use layout_benchmarks::{Bench, Goal, LIMIT, LOOP, Measurement, OURS, Ratios, mpi};

/// No case should be slower than this, beside the best peer.
const FLOOR: f64 = 0.95;

const MOVES: [&str; 3] = ["pack", "unpack", "unpack-new"];
const TINY_SIZES: [&str; 2] = ["value", "tiny"];
const CACHED_SIZES: [&str; 2] = ["12KiB", "256KiB"];
const SIZES: [&str; 5] = ["value", "tiny", "12KiB", "256KiB", "256MiB"];

/// Each operation on records, and the peers that it is measured against.
const OPERATIONS: [(&str, &[&str]); 16] = [
    ("pack", &RUST_PEERS),
    ("unpack", &RUST_PEERS),
    ("unpack-new", &RUST_PEERS),
    ("pack", &[MEMCPY]),
    ("unpack", &[MEMCPY]),
    ("serialize", &[EPSERDE]),
    ("deserialize", &[EPSERDE]),
    ("write", &[LOOP]),
    ("read", &[LOOP]),
    ("image", &[LOOP]),
    ("compare", &[LOOP]),
    ("compare", &[MEMCMP]),
    ("zero", &[MEMCPY]),
    ("from-image", &[MEMCPY]),
    ("extend", &[MEMCPY]),
    ("push", &[MEMCPY]),
];

pub fn of_structs(bench: &Bench, structs: &[Struct]) {
    let every_case = bench.ratios(&RUST_PEERS, |_| true);
    every_case.print_worst("the best of loop, wincode and speedy");
    print_bad_inputs(&every_case, |index| {
        let Struct { size, items, .. } = &structs[index];
        let sources = items.iter().map(|item| format!("\n{}", item.source));
        format!("// {size} bytes{}", sources.collect::<String>())
    });

    println!("\n{:<36}{}", "mean (worst)", SIZES.map(|size| format!("{size:>14}")).concat());
    for (operation, peers) in OPERATIONS {
        let cell = |size: &str| {
            let ratios =
                bench.ratios(peers, |case| case.has_any(&[operation]) && case.has_any(&[size]));
            format!("{:>14}", ratios.mean_and_worst())
        };
        println!("{operation:<12}{:<24}{}", peers.join(", "), SIZES.map(cell).concat());
    }

    let moves = |case: &Measurement| case.has_any(&MOVES);
    let to_peers = bench.ratios(&RUST_PEERS, moves);
    let cached = get_move_ratios(bench, &CACHED_SIZES);
    let large = bench.ratios(&[MEMCPY], |case| moves(case) && case.has_any(&["256MiB"]));
    print_share_below_floor(&to_peers, "packing and unpacking");
    Goal::print_all(&[
        Goal::new(
            "best of loop, wincode, speedy: packing and unpacking",
            to_peers.geometric_mean(),
            2.0,
            1.0,
        ),
        Goal::new("  12 and 256 KiB", cached.geometric_mean(), 2.0, 1.0),
        Goal::new("  worst case", to_peers.worst(), 1.0, FLOOR),
        Goal::new("memcpy of the records: 256 MiB", large.geometric_mean(), 1.0, FLOOR),
    ]);
}

pub fn of_datatypes(bench: &Bench, seed: u64) {
    let (to_mpi, to_loop) = (bench.ratios(&mpi::NAMES, |_| true), bench.ratios(&[LOOP], |_| true));
    let pieces = bench.ratios_of(IN_PIECES, &[OURS], |_| true);
    to_mpi.print_worst("the faster MPI");
    to_loop.print_worst("the loop");
    pieces.print_worst("the whole message, in pieces");
    print_bad_inputs(if to_mpi.worst().is_some() { &to_mpi } else { &to_loop }, |index| {
        let message = survey::message(seed, index);
        format!("{} x {}", message.count, message.ty)
    });
    print_share_below_floor(&to_mpi, "against the faster MPI");
    let is_tiny = |case: &Measurement| case.bytes < 200;
    println!("Under 200 bytes, the loop: {}", bench.ratios(&[LOOP], is_tiny).mean_and_worst());
    for contender in [OURS, LOOP] {
        let shares = bench.ratios_of(contender, &[LIMIT], |_| true);
        println!("Share of the limit, {contender}: {}", shares.mean_and_worst());
    }
    Goal::print_all(&[
        Goal::new("the faster MPI: mean", to_mpi.geometric_mean(), 4.0, 2.5),
        Goal::new("  worst case", to_mpi.worst(), 1.0, FLOOR),
        Goal::new("the loop: mean", to_loop.geometric_mean(), 1.5, 1.0),
        Goal::new("the whole message, in pieces: mean", pieces.geometric_mean(), 1.0, 0.8),
    ]);
}

/// The ratios to the best Rust peer for packing and unpacking at `sizes`.
fn get_move_ratios(bench: &Bench, sizes: &[&str]) -> Ratios {
    bench.ratios(&RUST_PEERS, |case| case.has_any(&MOVES) && case.has_any(sizes))
}

/// The lines of the chart for structs.
pub fn get_struct_series(bench: &Bench) -> [(&'static str, Ratios); 2] {
    [
        ("structs, 12 and 256 KiB: the best Rust peer", get_move_ratios(bench, &CACHED_SIZES)),
        ("structs, 1 and 5 records: the best Rust peer", get_move_ratios(bench, &TINY_SIZES)),
    ]
}

/// The lines of the chart for datatypes.
pub fn get_datatype_series(bench: &Bench) -> [(&'static str, Ratios); 2] {
    [
        ("datatypes: the faster MPI", bench.ratios(&mpi::NAMES, |_| true)),
        ("datatypes: a loop", bench.ratios(&[LOOP], |_| true)),
    ]
}

fn below_floor(ratios: &Ratios) -> impl Iterator<Item = (f64, &str)> {
    ratios.iter().take_while(|&(ratio, _)| ratio < FLOOR)
}

fn print_share_below_floor(ratios: &Ratios, what: &str) {
    let (bad, all) = (below_floor(ratios).count(), ratios.iter().count());
    println!("\nUnder {FLOOR}x, {what}: {bad} of {all} cases");
}

/// Prints each input that has a case below the floor, the worst first, and those cases.
fn print_bad_inputs(ratios: &Ratios, definition: impl Fn(usize) -> String) {
    let mut inputs: Vec<(&str, Vec<String>)> = Vec::new();
    for (ratio, case) in below_floor(ratios) {
        let (input, rest) = case.split_once('/').expect("a name of several words");
        let entry = format!("{rest} {ratio:.2}x");
        match inputs.iter_mut().find(|(known, _)| *known == input) {
            Some((_, cases)) => cases.push(entry),
            None => inputs.push((input, vec![entry])),
        }
    }
    for (input, cases) in inputs {
        let index = input[1..].parse().expect("a letter and a number");
        println!("\n{input}: {}\n{}", cases.join(", "), definition(index));
    }
}
