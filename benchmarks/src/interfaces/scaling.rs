//! Ten times the input, both out of cache, should take at most 11 times as long and no more memory.
//! Packing and `Plan` join the other interfaces for this.

use layout_runtime::{Datatype, Type, bits_eq, pack, pack_into, unpack, unpack_into};

use super::{Records, Work};
use crate::{Bench, Measurement, OURS, Placed, survey};

pub const SIZES: [(&str, usize); 2] = [("128MiB", 128 << 20), ("1280MiB", 1280 << 20)];

const MOST_TIME: f64 = 11.0;
/// Checksums and the pages of a process vary by less than this.
const SAME_MEMORY: usize = 512 << 10;

pub(super) fn has_size(size: &str) -> bool {
    SIZES.iter().any(|&(name, _)| name == size)
}

pub(super) fn records<'a, S: Datatype>(
    bench: &mut Bench,
    work: &Work<'_>,
    records: Records<'a, S>,
) {
    if work.is_wanted(bench, "pack") && has_size(work.size) {
        let records = records();
        let mut case = work.case_into(bench, "pack", work.count * S::PACKED_SIZE);
        case.add(
            OURS,
            |out| pack_into(records, out).unwrap(),
            |out, _| unpack(out).unwrap() == *records,
        );
        case.run();
    }
    if work.is_wanted(bench, "unpack") && has_size(work.size) {
        let (packed, out) = (pack(records()), work.values::<S>().into_vec());
        let mut case = bench.case(&work.name("unpack"), work.len(), out, |out| out.rotate_left(1));
        case.add(OURS, |out| unpack_into(&packed, out).unwrap(), |out, ()| bits_eq(out, records()));
        case.run();
    }
}

/// Packs and unpacks copies of one of the survey's datatypes, laid end to end.
pub(super) fn plan(bench: &mut Bench, seed: u64, index: usize) {
    let message = survey::message(seed, index);
    let span = survey::span(&message).next_multiple_of(64);
    let item = Type::contiguous(message.count, &message.ty).unwrap();
    let plan = Type::resized(0, span as isize, &item).unwrap().commit().unwrap();
    for (size, bytes) in SIZES {
        let count = SIZES[0].1.div_ceil(span) * (bytes / SIZES[0].1);
        let name = format!("T{index}/plan/{size}");
        if !bench.wants(&name, count * span) {
            continue;
        }
        let pattern: Vec<u8> = (0..span).map(|at| (at % 251) as u8).collect();
        let one = plan.pack(&pattern, 0, 1).unwrap();
        let memory = Placed::cycled(&pattern, count * span, bench.source_offset());
        let packed = Placed::filled(0, count * one.len(), bench.destination_offset());
        let mut case = bench.case(&name, packed.len(), (memory, packed), |_| {});
        case.add(
            OURS,
            |(memory, packed)| {
                plan.pack_into(memory, 0, count, packed).unwrap();
                plan.unpack_into(packed, memory, 0, count).unwrap();
            },
            |(memory, packed), ()| {
                packed.chunks(one.len()).all(|it| it == one)
                    && memory.chunks(span).all(|it| it == pattern)
            },
        );
        case.run();
    }
}

/// Prints each case that ran at both sizes, the worst first.
pub(super) fn print(bench: &Bench) {
    let cost =
        |case: &Measurement| Some((case.fastest_of(&[OURS])?.1, bench.extra_bytes[&case.name]));
    let row = |small: &Measurement| {
        let stem = small.name.strip_suffix(SIZES[0].0)?;
        let large = bench
            .measurements()
            .iter()
            .find(|it| it.name.strip_prefix(stem) == Some(SIZES[1].0))?;
        let ((short, less), (long, more)) = (cost(small)?, cost(large)?);
        Some((long / short, stem.trim_end_matches('/').to_owned(), less, more))
    };
    let mut rows: Vec<_> = bench.measurements().iter().filter_map(row).collect();
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    if !rows.is_empty() {
        println!("\n{:<28}{:>7}{:>24}", "ten times the input", "time", "extra KiB");
    }
    for (time, name, less, more) in rows {
        let slow = if time > MOST_TIME { "  TOO SLOW" } else { "" };
        let growing = if more > less + SAME_MEMORY { "  GROWS" } else { "" };
        println!("{name:<28}{time:>6.1}x{:>12}{:>12}{slow}{growing}", less >> 10, more >> 10);
    }
}
