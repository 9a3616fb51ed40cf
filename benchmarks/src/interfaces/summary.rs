//! The worst ratios, then the mean of each operation at each size.

use super::{RAW, SIZES, scaling};
use crate::{Bench, LIMIT, LOOP};

pub(super) fn print(bench: &Bench) {
    bench.ratios(&[LOOP], |_| true).print_worst("the loop");
    bench.ratios(&[RAW], |_| true).print_worst("raw bytes");

    let mut operations = Vec::new();
    for operation in bench.measurements().iter().filter_map(|case| case.name.split('/').nth(1)) {
        if !operations.contains(&operation) {
            operations.push(operation);
        }
    }
    println!("\n{:<20}{}", "mean (worst)", SIZES.map(|(size, _)| format!("{size:>14}")).concat());
    let print_row = |label: &str, operations: &[&str], peers: &[&str]| {
        let cells = SIZES.map(|(size, _)| {
            let ratios =
                bench.ratios(peers, |case| case.has_any(operations) && case.has_any(&[size]));
            format!("{:>14}", ratios.mean_and_worst())
        });
        println!("{label:<20}{}", cells.concat());
    };
    operations.iter().for_each(|&operation| print_row(operation, &[operation], &[LOOP, RAW]));
    print_row("all beside a loop", &operations, &[LOOP]);
    print_row("all beside raw bytes", &operations, &[RAW]);
    print_row("all beside the limit", &operations, &[LIMIT]);
    println!("all: {}", bench.ratios(&[LOOP, RAW], |_| true).mean_and_worst());
    scaling::print(bench);
}
