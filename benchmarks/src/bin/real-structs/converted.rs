//! Packs and unpacks `AsDatatype`s, beside the loops that write and check the same bytes.

use std::net::Ipv4Addr;

use arrayvec::{ArrayString, ArrayVec};
use layout_benchmarks::{Bench, LOOP, OURS};
use layout_runtime::{AsDatatype, Datatype, pack, pack_into, unpack_vec};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::SIZES;
use crate::in_place::{Generate, generate_records};

/// The code that a user would write for one record. Each slice has the packed size.
trait HandWritten: Sized {
    fn write(&self, output: &mut [u8]);

    fn read(input: &[u8]) -> Option<Self>;
}

#[derive(AsDatatype, PartialEq)]
struct Walker {
    position: [f64; 3],
    #[layout(with = octets)]
    host: Ipv4Addr,
    accepted: Option<bool>,
    step_count: u16,
    #[layout(skip)]
    cache: Vec<f64>,
}

mod octets {
    use std::convert::Infallible;
    use std::net::Ipv4Addr;

    pub type Repr = [u8; 4];

    pub fn to_repr(address: &Ipv4Addr) -> Repr {
        address.octets()
    }

    pub fn from_repr(octets: Repr) -> Result<Ipv4Addr, Infallible> {
        Ok(octets.into())
    }
}

impl Generate for Walker {
    fn generate(rng: &mut Xoshiro256PlusPlus) -> Self {
        Self {
            position: Generate::generate(rng),
            host: u32::generate(rng).into(),
            accepted: Generate::generate(rng),
            step_count: u8::generate(rng).into(),
            cache: Vec::new(),
        }
    }
}

impl HandWritten for Walker {
    #[inline]
    fn write(&self, output: &mut [u8]) {
        output[..24].copy_from_slice(self.position.map(f64::to_ne_bytes).as_flattened());
        output[24..28].copy_from_slice(&self.host.octets());
        output[28] = self.accepted.is_some().into();
        output[29] = self.accepted.unwrap_or(false).into();
        output[30..32].copy_from_slice(&self.step_count.to_ne_bytes());
    }

    #[inline]
    fn read(input: &[u8]) -> Option<Self> {
        Some(Self {
            position: [0, 8, 16].map(|offset| f64::from_ne_bytes(read_array(input, offset))),
            host: read_array::<4>(input, 24).into(),
            accepted: match (input[28], input[29]) {
                (0, _) => None,
                (1, value @ (0 | 1)) => Some(value == 1),
                _ => return None,
            },
            step_count: u16::from_ne_bytes(read_array(input, 30)),
            cache: Vec::new(),
        })
    }
}

#[derive(AsDatatype, PartialEq)]
struct Node {
    id: u64,
    name: ArrayString<12>,
    neighbors: ArrayVec<u32, 6>,
}

impl Generate for Node {
    fn generate(rng: &mut Xoshiro256PlusPlus) -> Self {
        let name = (u32::generate(rng) >> (u8::generate(rng) % 32)).to_string().parse().unwrap();
        let neighbors = (0..u8::generate(rng) % 7).map(|_| u32::generate(rng)).collect();
        Self { id: Generate::generate(rng), name, neighbors }
    }
}

impl HandWritten for Node {
    #[inline]
    fn write(&self, output: &mut [u8]) {
        output[..8].copy_from_slice(&self.id.to_ne_bytes());
        output[8..48].fill(0);
        output[8..][..self.name.len()].copy_from_slice(self.name.as_bytes());
        output[20..24].copy_from_slice(&(self.neighbors.len() as u32).to_ne_bytes());
        for (slot, neighbor) in output[24..].as_chunks_mut().0.iter_mut().zip(&self.neighbors) {
            *slot = neighbor.to_ne_bytes();
        }
    }

    #[inline]
    fn read(input: &[u8]) -> Option<Self> {
        let name = str::from_utf8(&input[8..20]).ok()?.trim_end_matches('\0');
        let len = u32::from_ne_bytes(read_array(input, 20)) as usize;
        let neighbors =
            input[24..].as_chunks().0.get(..len)?.iter().copied().map(u32::from_ne_bytes);
        let id = u64::from_ne_bytes(read_array(input, 0));
        Some(Self { id, name: name.parse().ok()?, neighbors: neighbors.collect() })
    }
}

#[inline]
fn read_array<const N: usize>(input: &[u8], offset: usize) -> [u8; N] {
    *input[offset..].first_chunk().unwrap()
}

pub fn time_all(bench: &mut Bench) {
    time_record::<Walker>(bench, "walker");
    time_record::<Node>(bench, "node");
}

fn time_record<T: AsDatatype + Generate + HandWritten + PartialEq>(
    bench: &mut Bench,
    record_name: &str,
) {
    for (size_name, size) in SIZES {
        let [pack_name, unpack_name] = ["pack", "unpack-new"]
            .map(|operation| format!("{record_name}/{operation}/{size_name}"));
        if !bench.wants(&pack_name, size) && !bench.wants(&unpack_name, size) {
            continue;
        }
        let records = &generate_records::<T>(size / size_of::<T>());
        let bytes = &pack(records);
        if bench.wants(&pack_name, size) {
            let is_packed = |output: &mut Vec<u8>, ()| output == bytes;
            let mut case = bench.case(&pack_name, size, bytes.clone(), |output| output.fill(0xAA));
            case.add(OURS, |output| _ = pack_into(records, output).unwrap(), is_packed);
            case.add(LOOP, |output| pack_by_hand(records, output), is_packed);
            case.run();
        }
        if bench.wants(&unpack_name, size) {
            let is_unpacked = |_: &mut &Vec<u8>, unpacked: Vec<T>| unpacked == *records;
            let mut case = bench.case(&unpack_name, size, bytes, |_| ());
            case.add(OURS, |bytes| unpack_vec(bytes).unwrap(), is_unpacked);
            case.add(LOOP, |bytes| unpack_by_hand(bytes).unwrap(), is_unpacked);
            case.run();
        }
    }
}

fn pack_by_hand<T: AsDatatype + HandWritten>(records: &[T], output: &mut [u8]) {
    for (record, output) in records.iter().zip(output.chunks_exact_mut(T::Repr::PACKED_SIZE)) {
        record.write(output);
    }
}

fn unpack_by_hand<T: AsDatatype + HandWritten>(bytes: &[u8]) -> Option<Vec<T>> {
    let mut records = Vec::with_capacity(bytes.len() / T::Repr::PACKED_SIZE);
    for input in bytes.chunks_exact(T::Repr::PACKED_SIZE) {
        records.push(T::read(input)?);
    }
    Some(records)
}
