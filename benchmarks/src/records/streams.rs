//! Packed records through a `Write` and a `Read` over memory. Speeds count the packed bytes.

use std::hint::black_box;
use std::io::{Read, Write};

use layout_runtime::Datatype;

use super::codecs::{Codec, Loop};
use super::plain::Plain;
use super::{DIRT, Workload};
use crate::{Bench, LOOP, OURS, Placed};

/// The loop passes about this many bytes at a time.
const PIECE: usize = 64 << 10;

/// The records in one of the loop's pieces, and room to pack them.
fn scratch<T: Plain>(count: usize) -> (usize, Vec<u8>) {
    let per_piece = (PIECE / T::PACKED).clamp(1, count);
    (per_piece, vec![0; per_piece * T::PACKED])
}

pub(super) fn write<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    let Workload { name, input, .. } = work;
    let (records, expected) = (input.records(DIRT, bench.source_offset()), input.packed(0));
    let out = Placed::filled(0, expected.len(), bench.destination_offset());
    let mut case = bench.case(name, expected.len(), out, |out| out.fill(DIRT));
    let is_right = |out: &mut Placed<u8>, ()| **out == *expected;
    let ours = |writer: &mut dyn Write| layout_runtime::write_packed(&records, writer).unwrap();
    let by_hand = |writer: &mut dyn Write| {
        let (per_piece, mut scratch) = scratch::<T>(records.len());
        for piece in records.chunks(per_piece) {
            Loop.pack(piece, &mut scratch);
            writer.write_all(&scratch[..piece.len() * T::PACKED]).unwrap();
        }
    };
    case.add(OURS, move |out| ours(black_box(&mut &mut **out)), is_right);
    case.add(LOOP, move |out| by_hand(black_box(&mut &mut **out)), is_right);
    case.run();
}

pub(super) fn read<T: Plain + Datatype>(bench: &mut Bench, work: &Workload<T>) {
    let Workload { name, input, .. } = work;
    let (packed, stranger) = (input.packed(bench.source_offset()), input.stranger());
    let out = Placed::filled(stranger, input.count, bench.destination_offset());
    let mut case = bench.case(name, packed.len(), out, move |out| out.fill(stranger));
    let is_right = |out: &mut Placed<T>, ()| input.matches(out);
    let ours = |reader: &mut dyn Read, out: &mut [T]| {
        layout_runtime::read_packed_into(reader, out).unwrap();
    };
    let by_hand = |reader: &mut dyn Read, out: &mut [T]| {
        let (per_piece, mut scratch) = scratch::<T>(out.len());
        for piece in out.chunks_mut(per_piece) {
            let bytes = &mut scratch[..piece.len() * T::PACKED];
            reader.read_exact(bytes).unwrap();
            Loop.unpack(bytes, piece);
        }
    };
    let packed = &*packed;
    case.add(OURS, move |out| ours(black_box(&mut { packed }), out), is_right);
    case.add(LOOP, move |out| by_hand(black_box(&mut { packed }), out), is_right);
    case.run();
}
