//! Packing and unpacking through `Type`, beside MPICH, Open MPI and the loop a user would write.

mod commit;
mod shapes;

use layout_benchmarks::datatypes::Contest;
use layout_benchmarks::mpi::{self, Mpi};
use layout_benchmarks::{Bench, Goal, LIMIT, LOOP, Measurement, OURS};

fn main() {
    let mut bench = Bench::from_args(&[OURS, LOOP, mpi::NAMES[0], mpi::NAMES[1], LIMIT]);
    let libraries = Mpi::start_all(&bench);
    shapes::all(&mut Contest { bench: &mut bench, libraries: &libraries, piece: None });
    commit::all(&mut bench, &libraries);

    let moves = |case: &Measurement| !case.has_any(&["commit"]);
    let (to_mpi, to_loop) = (bench.ratios(&mpi::NAMES, |_| true), bench.ratios(&[LOOP], moves));
    let moves_to_mpi = bench.ratios(&mpi::NAMES, moves);
    to_mpi.print_worst("the faster MPI");
    to_loop.print_worst("the loop");
    println!("\nShare of the limit: {}", bench.ratios(&[LIMIT], moves).mean_and_worst());
    Goal::print_all(&[
        Goal::new("the faster MPI, geometric mean", to_mpi.geometric_mean(), 4.0, 2.5),
        Goal::new("the same without commits", moves_to_mpi.geometric_mean(), 4.0, 2.5),
        Goal::new("the faster MPI, worst case", to_mpi.worst(), 1.0, 0.95),
        Goal::new("the loop, geometric mean", to_loop.geometric_mean(), 1.5, 1.0),
    ]);
}
