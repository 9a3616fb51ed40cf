//! Packing and unpacking. Speeds count the packed bytes; `memcpy` copies the whole records.

use std::rc::Rc;

use super::codecs::Codec;
use super::input::Input;
use super::plain::Plain;
use super::{DIRT, MEMCPY, Workload};
use crate::{Bench, Case, Placed};

/// Room for a length in front of the records.
const MAX_PREFIX: usize = 8;

/// A case that any codec can enter.
pub trait Race<'a, T> {
    fn enter<C: Codec<T> + 'a>(&mut self, codec: C);
}

/// The codecs that can handle `T`.
pub trait Entrants<T> {
    fn enter_all<'a>(&'a self, race: &mut impl Race<'a, T>);
}

struct Pack<'a, T> {
    case: Case<'a, Packing<T>>,
    input: &'a Input<T>,
    expected: Placed<u8>,
    is_value: bool,
}

struct Packing<T> {
    records: Placed<T>,
    out: Placed<u8>,
    copy: Placed<T>,
}

pub(super) fn pack<T: Plain>(bench: &mut Bench, work: &Workload<T>, entrants: &impl Entrants<T>) {
    let Workload { name, input, is_value } = work;
    let (bytes, destination) = (input.count * T::PACKED, bench.destination_offset());
    let state = Packing {
        records: input.records(DIRT, bench.source_offset()),
        out: Placed::filled(0, bytes + MAX_PREFIX, destination),
        copy: Placed::filled(input.stranger(), input.count, destination),
    };
    let mut case = bench.case(name, bytes, state, |state| state.out.fill(DIRT));
    case.add(MEMCPY, |s| s.copy.copy_from_slice(&s.records), |s, ()| input.matches(&s.copy));
    let mut race = Pack { case, input, expected: input.packed(0), is_value: *is_value };
    entrants.enter_all(&mut race);
    race.case.run();
}

impl<'a, T: Plain> Race<'a, T> for Pack<'a, T> {
    fn enter<C: Codec<T> + 'a>(&mut self, codec: C) {
        let Self { case, input, expected, is_value } = self;
        let check = |Packing { out, .. }: &mut Packing<T>, ()| match C::OWN_PREFIX {
            None => out.starts_with(expected),
            Some(_) if *is_value => {
                let mut record = input.stranger();
                codec.unpack_value(&out[..T::PACKED], &mut record);
                input.matches(&[record])
            }
            Some(_) => input.matches(&codec.unpack_new(out)),
        };
        if *is_value {
            case.add(codec.name(), move |s| codec.pack_value(&s.records[0], &mut s.out), check);
        } else {
            case.add(codec.name(), move |s| codec.pack(&s.records, &mut s.out), check);
        }
    }
}

/// What the contenders unpack from.
struct Sources<'a, T> {
    input: &'a Input<T>,
    records: Rc<Placed<T>>,
    packed: Rc<Placed<u8>>,
    offset: usize,
}

impl<'a, T: Plain> Sources<'a, T> {
    fn new(input: &'a Input<T>, offset: usize) -> Self {
        let (records, packed) = (input.records(DIRT, offset), input.packed(offset));
        Self { input, records: Rc::new(records), packed: Rc::new(packed), offset }
    }

    /// The records in the format of `codec`, with or without its length in front.
    fn packed_by<C: Codec<T>>(&self, codec: C, with_prefix: bool) -> Rc<Placed<u8>> {
        let Some(prefix) = C::OWN_PREFIX else { return Rc::clone(&self.packed) };
        let mut bytes = vec![0; prefix + self.packed.len()];
        codec.pack(&self.records, &mut bytes);
        Rc::new(Placed::copy_of(&bytes[if with_prefix { 0 } else { prefix }..], self.offset))
    }
}

struct Unpack<'a, T> {
    case: Case<'a, Placed<T>>,
    sources: Sources<'a, T>,
    is_value: bool,
}

pub(super) fn unpack<T: Plain>(bench: &mut Bench, work: &Workload<T>, entrants: &impl Entrants<T>) {
    let Workload { name, input, is_value } = work;
    let (sources, stranger) = (Sources::new(input, bench.source_offset()), input.stranger());
    let out = Placed::filled(stranger, input.count, bench.destination_offset());
    let mut case = bench.case(name, sources.packed.len(), out, move |out| out.fill(stranger));
    let records = Rc::clone(&sources.records);
    case.add(MEMCPY, move |out| out.copy_from_slice(&records), |out, ()| input.matches(out));
    let mut race = Unpack { case, sources, is_value: *is_value };
    entrants.enter_all(&mut race);
    race.case.run();
}

impl<'a, T: Plain> Race<'a, T> for Unpack<'a, T> {
    fn enter<C: Codec<T> + 'a>(&mut self, codec: C) {
        let Self { case, sources, is_value } = self;
        let packed = sources.packed_by(codec, false);
        let check = |out: &mut Placed<T>, ()| sources.input.matches(out);
        if *is_value {
            case.add(codec.name(), move |out| codec.unpack_value(&packed, &mut out[0]), check);
        } else {
            case.add(codec.name(), move |out| codec.unpack(&packed, out), check);
        }
    }
}

struct UnpackNew<'a, T> {
    case: Case<'a, ()>,
    sources: Sources<'a, T>,
}

pub(super) fn unpack_new<T: Plain>(
    bench: &mut Bench,
    work: &Workload<T>,
    entrants: &impl Entrants<T>,
) {
    let Workload { name, input, .. } = work;
    let sources = Sources::new(input, bench.source_offset());
    let mut case = bench.case(name, sources.packed.len(), (), |()| ());
    let records = Rc::clone(&sources.records);
    case.add(MEMCPY, move |()| records.to_vec(), |(), out| input.matches(&out));
    let mut race = UnpackNew { case, sources };
    entrants.enter_all(&mut race);
    race.case.run();
}

impl<'a, T: Plain> Race<'a, T> for UnpackNew<'a, T> {
    fn enter<C: Codec<T> + 'a>(&mut self, codec: C) {
        let Self { case, sources } = self;
        let packed = sources.packed_by(codec, true);
        let check = |(): &mut (), out: C::Owned| sources.input.matches(&out);
        case.add(codec.name(), move |()| codec.unpack_new(&packed), check);
    }
}
