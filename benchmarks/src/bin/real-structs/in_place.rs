//! Packs `Datatype`s that hold options, text, durations and ranges.

use std::ops::Range;
use std::time::Duration;

use layout_benchmarks::{Bench, LIMIT, OURS};
use layout_runtime::{Datatype, FixedString, bits_eq, pack, pack_into, unpack};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use speedy::{LittleEndian, Readable, Writable};
use wincode::config::{Configuration, PREALLOCATION_SIZE_LIMIT_DISABLED};
use wincode::{SchemaRead, SchemaWrite};

use crate::{EPSERDE, SIZES, SPEEDY, WINCODE};

/// The default rejects slices above 4 MiB.
type Unlimited = Configuration<true, PREALLOCATION_SIZE_LIMIT_DISABLED>;

/// Declares a record, and its twin for the serialisers. Where one of them lacks a field's type, the
/// twin has the plain data of that type.
macro_rules! declare_twins {
    ($name:ident, $twin:ident { $($field:ident: $type:ty => $twin_type:ty,)* }) => {
        #[derive(Datatype)]
        struct $name { $($field: $type),* }

        #[derive(PartialEq, Readable, Writable, SchemaRead, SchemaWrite, epserde::Epserde)]
        #[epserde(deep_copy)]
        struct $twin { $($field: $twin_type),* }

        impl Generate for $name {
            fn generate(rng: &mut Xoshiro256PlusPlus) -> Self {
                Self { $($field: Generate::generate(rng)),* }
            }
        }

        impl Generate for $twin {
            fn generate(rng: &mut Xoshiro256PlusPlus) -> Self {
                Self { $($field: Generate::generate(rng)),* }
            }
        }
    };
}

declare_twins!(Optional, OptionalTwin {
    id: u64 => u64,
    partner: Option<u32> => Option<u32>,
    energy: Option<f64> => Option<f64>,
});

declare_twins!(Labeled, LabeledTwin {
    id: u32 => u32,
    label: FixedString<12> => [u8; 12],
    flags: u8 => u8,
    age: Duration => [u32; 3],
});

declare_twins!(Particle, ParticleTwin {
    position: [f64; 3] => [f64; 3],
    velocity: [f32; 3] => [f32; 3],
    mass: f64 => f64,
    id: [u8; 16] => [u8; 16],
    partner: Option<u32> => Option<u32>,
    energy: Option<f64> => Option<f64>,
    label: FixedString<12> => [u8; 12],
    flags: u8 => u8,
    age: Duration => [u32; 3],
    cells: Range<u32> => [u32; 2],
});

pub fn time_all(bench: &mut Bench) {
    time_record::<Optional, OptionalTwin>(bench, "optional");
    time_record::<Labeled, LabeledTwin>(bench, "labeled");
    time_record::<Particle, ParticleTwin>(bench, "particle");
}

fn time_record<T, Twin>(bench: &mut Bench, record_name: &str)
where
    T: Datatype + Generate,
    Twin: Generate + PartialEq + Writable<LittleEndian> + for<'a> Readable<'a, LittleEndian>,
    Twin: SchemaWrite<Unlimited, Src = Twin> + for<'a> SchemaRead<'a, Unlimited, Dst = Twin>,
    Vec<Twin>: epserde::ser::Serialize + epserde::deser::Deserialize,
{
    use epserde::deser::Deserialize;
    use epserde::ser::Serialize;

    for (size_name, size) in SIZES {
        let name = format!("{record_name}/pack/{size_name}");
        if !bench.wants(&name, size) {
            continue;
        }
        let count = size / size_of::<T>();
        let (records, twins) = (&generate_records::<T>(count), &generate_records::<Twin>(count));
        let packed = &pack(records);
        let mut case = bench.case(&name, size, vec![0_u8; 2 * size], |output| output.fill(0));
        case.add(
            OURS,
            |output| pack_into(records, output).unwrap(),
            |output, len| bits_eq(&unpack::<T>(&output[..len]).unwrap(), records),
        );
        case.add(
            LIMIT,
            |output| output[..packed.len()].copy_from_slice(packed),
            |output, ()| output.starts_with(packed),
        );
        case.add(
            WINCODE,
            |output| <[Twin] as SchemaWrite<Unlimited>>::write(&mut output[..], twins).unwrap(),
            |output, ()| <Vec<Twin> as SchemaRead<Unlimited>>::get(&output[..]).unwrap() == *twins,
        );
        case.add(
            SPEEDY,
            |output| twins.write_to_buffer(output).unwrap(),
            |output, ()| Vec::<Twin>::read_from_buffer(output).unwrap() == *twins,
        );
        case.add(
            EPSERDE,
            // SAFETY: a deep-copy type is written field by field, so no padding is read.
            |output| unsafe { twins.serialize_unchecked(&mut &mut output[..]) }.unwrap(),
            |output, _| {
                // SAFETY: `output` is what `serialize_unchecked` wrote for this type.
                let read = unsafe { Vec::<Twin>::deserialize_full_unchecked(&mut &output[..]) };
                read.unwrap() == *twins
            },
        );
        case.run();
    }
}

/// A value from seeded random numbers. Half of the options are `None`, in no pattern.
pub trait Generate {
    fn generate(rng: &mut Xoshiro256PlusPlus) -> Self;
}

pub fn generate_records<T: Generate>(count: usize) -> Vec<T> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..count).map(|_| T::generate(&mut rng)).collect()
}

macro_rules! impl_generate {
    ($($type:ty => |$rng:ident| $value:expr,)*) => {$(
        impl Generate for $type {
            fn generate($rng: &mut Xoshiro256PlusPlus) -> Self {
                $value
            }
        }
    )*};
}

impl_generate! {
    bool => |rng| rng.next_u32() & 1 == 1,
    u8 => |rng| rng.next_u32() as u8,
    u32 => |rng| rng.next_u32(),
    u64 => |rng| rng.next_u64(),
    f32 => |rng| rng.next_u32() as f32,
    f64 => |rng| rng.next_u32().into(),
    Duration => |rng| Duration::from_nanos(rng.next_u64()),
    Range<u32> => |rng| rng.next_u32()..rng.next_u32(),
    FixedString<12> => |rng| rng.next_u32().to_string().parse().unwrap(),
}

impl<T: Generate> Generate for Option<T> {
    fn generate(rng: &mut Xoshiro256PlusPlus) -> Self {
        let value = T::generate(rng);
        bool::generate(rng).then_some(value)
    }
}

impl<T: Generate, const N: usize> Generate for [T; N] {
    fn generate(rng: &mut Xoshiro256PlusPlus) -> Self {
        std::array::from_fn(|_| T::generate(rng))
    }
}
