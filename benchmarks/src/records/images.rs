//! Copies that leave zero padding: to an image, from one, and into a `Buffer`. Speeds count the
//! records' bytes in memory. `memcpy` and `Vec` do less: they copy the padding and check nothing.

use layout_runtime::{Buffer, Datatype};

use super::plain::Plain;
use super::{DIRT, MEMCPY, Workload};
use crate::{Bench, LOOP, OURS, Placed};

pub(super) fn image<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    let Workload { name, input, .. } = work;
    let (records, expected) =
        (input.records(DIRT, bench.source_offset()), input.image(0, bench.source_offset()));
    let out = Placed::filled(0, expected.len(), bench.destination_offset());
    let mut case = bench.case(name, expected.len(), out, |out| out.fill(DIRT));
    let is_right = |out: &mut Placed<u8>, ()| **out == *expected;
    case.add(MEMCPY, |out| out.copy_from_slice(&expected), is_right);
    case.add(OURS, |out| _ = layout_runtime::image_into(&records, out).unwrap(), is_right);
    let by_field = |out: &mut Placed<u8>| {
        for (record, image) in records.iter().zip(out.chunks_exact_mut(size_of::<T>())) {
            image.fill(0);
            record.store(image);
        }
    };
    case.add(LOOP, by_field, is_right);
    case.run();
}

pub(super) fn from_image<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    let Workload { name, input, .. } = work;
    let (source, stranger) = (bench.source_offset(), input.stranger());
    let (image, records) = (input.image(DIRT, source), input.records(DIRT, source));
    let out = Placed::filled(stranger, input.count, bench.destination_offset());
    let mut case = bench.case(name, image.len(), out, move |out| out.fill(stranger));
    let is_right = |out: &mut Placed<T>, ()| input.matches(out);
    case.add(MEMCPY, |out| out.copy_from_slice(&records), is_right);
    case.add(OURS, |out| layout_runtime::from_image_into(&image, out).unwrap(), is_right);
    case.run();
}

pub(super) fn extend<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    refill(bench, work, Buffer::extend_from_slice, Vec::extend_from_slice);
}

pub(super) fn push<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    refill(
        bench,
        work,
        |buffer, records| records.iter().for_each(|&record| buffer.push(record)),
        |vec, records| records.iter().for_each(|&record| vec.push(record)),
    );
}

/// Empties a `Buffer` and a `Vec` that have room, and fills them again.
fn refill<T: Plain + Datatype>(
    bench: &mut Bench,
    Workload { name, input, .. }: &Workload<T>,
    fill_buffer: impl Fn(&mut Buffer<T>, &[T]),
    fill_vec: impl Fn(&mut Vec<T>, &[T]),
) {
    let (records, expected) = (input.records(DIRT, bench.source_offset()), input.image(0, 0));
    let outputs = (Buffer::with_capacity(input.count), Vec::with_capacity(input.count));
    // Each contender has an output of its own, which starts out empty.
    let mut case = bench.case(name, expected.len(), outputs, |_| ());
    let theirs = |(_, vec): &mut (Buffer<T>, Vec<T>)| {
        vec.clear();
        fill_vec(vec, &records);
    };
    case.add(MEMCPY, theirs, |(_, vec), ()| input.matches(vec));
    let ours = |(buffer, _): &mut (Buffer<T>, Vec<T>)| {
        buffer.clear();
        fill_buffer(buffer, &records);
    };
    case.add(OURS, ours, |(buffer, _), ()| *buffer.as_bytes() == *expected);
    case.run();
}
