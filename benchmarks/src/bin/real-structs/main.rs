//! Records with optional, text and converted fields, beside serialisers and hand-written loops.

mod converted;
mod in_place;

use layout_benchmarks::{Bench, Goal, LIMIT, LOOP, OURS};

const WINCODE: &str = "wincode";
const SPEEDY: &str = "speedy";
const EPSERDE: &str = "epserde";
const SERIALISERS: [&str; 3] = [WINCODE, SPEEDY, EPSERDE];

/// The name of each size, and the bytes of its records in memory.
const SIZES: [(&str, usize); 3] = [("12KiB", 12 << 10), ("256KiB", 256 << 10), ("64MiB", 64 << 20)];

fn main() {
    let mut bench = Bench::from_args(&[OURS, LIMIT, LOOP, WINCODE, SPEEDY, EPSERDE]);
    in_place::time_all(&mut bench);
    converted::time_all(&mut bench);

    let serialisers = bench.ratios(&SERIALISERS, |_| true);
    let loops = bench.ratios(&[LOOP], |_| true);
    serialisers.print_worst("the best of wincode, speedy and epserde");
    loops.print_worst("the loop");
    Goal::print_all(&[
        Goal::new("Datatype, best serialiser: mean", serialisers.geometric_mean(), 2.0, 2.0),
        Goal::new("AsDatatype, loop: worst case", loops.worst(), 1.0, 0.9),
    ]);
}
