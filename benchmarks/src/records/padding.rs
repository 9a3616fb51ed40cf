//! Zeroing and comparing. Speeds count the records' bytes in memory.

use layout_runtime::Datatype;

use super::plain::{self, Plain};
use super::{DIRT, MEMCMP, MEMCPY, Workload};
use crate::{Bench, LOOP, OURS, Placed};

struct Zeroing<T> {
    records: Placed<T>,
    copy: Placed<T>,
}

pub(super) fn zero<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    let Workload { name, input, is_value } = work;
    let expected = input.image(0, 0);
    let state = Zeroing {
        records: input.records(DIRT, bench.source_offset()),
        copy: Placed::filled(input.stranger(), input.count, bench.destination_offset()),
    };
    // Each contender has an output of its own, which starts out wrong.
    let mut case = bench.case(name, expected.len(), state, |_| ());
    case.add(MEMCPY, |s| s.copy.copy_from_slice(&s.records), |s, ()| input.matches(&s.copy));
    // SAFETY: this is the slice that `zero_padding` returned, and nothing has been written since.
    let check = |_: &mut Zeroing<T>, image: *const [u8]| unsafe { *image == *expected };
    if *is_value {
        case.add(OURS, |s| &raw const *s.records[0].zero_padding(), check);
    } else {
        case.add(OURS, |s| &raw const *layout_runtime::zero_padding(&mut s.records), check);
    }
    case.run();
}

/// Equal records, so that all must be read. Only `memcmp` is given equal padding.
struct Comparing<T> {
    records: [Placed<T>; 2],
    images: [Placed<u8>; 2],
}

pub(super) fn compare<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    let Workload { name, input, .. } = work;
    let (first, second) = (bench.source_offset(), bench.destination_offset());
    let state = Comparing {
        records: [input.records(DIRT, first), input.records(!DIRT, second)],
        images: [input.image(0, first), input.image(0, second)],
    };
    let mut case = bench.case(name, input.count * size_of::<T>(), state, |_| ());
    let tells_apart = |equal: fn(&[T], &[T]) -> bool| {
        move |Comparing { records: [a, b], .. }: &mut Comparing<T>, were_equal: bool| {
            let last = input.count - 1;
            let kept = std::mem::replace(&mut b[last], input.stranger());
            let are_equal = equal(a, b);
            b[last] = kept;
            were_equal && !are_equal
        }
    };
    let (ours, by_field) = (layout_runtime::bits_eq::<T>, plain::all_same::<T>);
    case.add(MEMCMP, |s| *s.images[0] == *s.images[1], |_, equal| equal);
    case.add(OURS, move |s| ours(&s.records[0], &s.records[1]), tells_apart(ours));
    case.add(LOOP, move |s| by_field(&s.records[0], &s.records[1]), tells_apart(by_field));
    case.run();
}
