//! An unpack into records with invalid bit patterns writes a valid message whole, and nothing else.

use std::alloc::{GlobalAlloc, Layout, System};
use std::assert_matches;
use std::cell::Cell;
use std::num::NonZeroU16;

use layout_runtime::layout::Primitive::{Bool, Char, U8, U16, U32};
use layout_runtime::{Datatype, Plan, PlanError, Type, check_image, image};

use crate::generate::Generator;
use crate::naive::Map;
use crate::on_every_kernel;

#[derive(Datatype, Clone, Copy)]
#[repr(u8)]
enum Phase {
    Solid = 0,
    Liquid = 1,
    Gas = 4,
}

/// It has no padding, so every type fits it.
#[derive(Datatype, Clone, Copy)]
#[repr(C)]
struct Sample {
    letter: char,
    id: NonZeroU16,
    flags: [bool; 2],
    pairs: [(Phase, u8); 2],
    count: u32,
}

const SIZE: usize = size_of::<Sample>();

fn create_samples(rng: &mut Generator, count: usize) -> Vec<Sample> {
    let create = |_| Sample {
        letter: rng.pick(&['a', '\u{D7FF}', '\u{E000}', char::MAX]),
        id: rng.pick(&[1, 256]).try_into().unwrap(),
        flags: rng.pick(&[[false, true], [true, false]]),
        pairs: [(); 2].map(|()| (rng.pick(&[Phase::Solid, Phase::Liquid, Phase::Gas]), 200)),
        count: rng.pick(&[0, u32::MAX]),
    };
    (0..count).map(create).collect()
}

/// Some fields, or parts of fields, of some records.
fn generate_field_type(rng: &mut Generator) -> Type {
    let members =
        [(0, Char), (0, U16), (4, U16), (4, U32), (6, Bool), (8, U8), (10, U8), (12, U32)];
    let members: Vec<_> = members.into_iter().filter(|_| rng.next_in(0..=2) == 0).collect();
    let (offsets, types): (Vec<isize>, Vec<Type>) =
        members.into_iter().map(|(offset, primitive)| (offset, primitive.into())).unzip();
    let fields = Type::structure(&vec![1; types.len()], &offsets, &types).unwrap();
    let record = Type::resized(0, SIZE as isize, &fields).unwrap();
    match rng.next_in(0..=2) {
        0 => Type::vector(rng.count(), rng.next_in(1..=2), 3, &record),
        1 => Type::indexed(&[2, rng.count(), 1], &[0, 5, 3], &record),
        _ => Type::indexed_block(1, &[7, 0, 2, 9], &Type::of::<Sample>()),
    }
    .unwrap()
}

/// Unpacks a random range of a possibly corrupt message, and compares the result with that of
/// writing the same bytes to an image and checking that. Returns whether it was accepted.
fn check_unpack(rng: &mut Generator, ty: &Type, is_external: bool) -> Option<bool> {
    let plan = if is_external { ty.commit_external32() } else { ty.commit() };
    let plan: Plan<Sample> = plan.ok()?.typed().unwrap();
    let count = rng.next_in(1..=3);
    let displacements = Map::of(ty).times(count).bytes(is_external);
    let origin = displacements.iter().min()?.unsigned_abs().div_ceil(SIZE);
    let to_index = |displacement: isize| (SIZE * origin).strict_add_signed(displacement);
    let record_count = to_index(*displacements.iter().max()?) / SIZE + 1;

    let mut message = plan.pack(&create_samples(rng, record_count), origin, count).unwrap();
    for _ in 0..rng.next_in(0..=2) {
        let position = rng.next_in(0..=message.len() - 1);
        message[position] = rng.pick(&[0, 1, 2, 0xD8]);
    }
    let mut bounds = [0, message.len()];
    if rng.next_in(0..=1) == 0 {
        bounds = bounds.map(|_| rng.next_in(0..=message.len()));
        bounds.sort();
        bounds = bounds.map(|bound| (0..=bound).rfind(|&at| ty.elements_in(at).is_some()).unwrap());
    }
    let [start, end] = bounds;

    let mut records = create_samples(rng, record_count);
    let (before, mut expected) = (image(&records), image(&records));
    (start..end)
        .for_each(|position| expected[to_index(displacements[position])] = message[position]);
    let mut incoming = plan.incoming(&mut records, origin, count).ok()?;
    let result = match end - start == message.len() {
        true => incoming.unpack_from(&message).map(drop),
        false => incoming.unpack_range(start, &message[start..end]),
    };
    let is_valid = check_image::<Sample>(&expected).is_ok();
    assert_eq!(result.is_ok(), is_valid, "{ty}: {result:?}");
    assert!(image(&records) == if is_valid { expected } else { before }, "{ty}");
    Some(is_valid)
}

#[test]
fn a_message_is_accepted_exactly_if_the_records_stay_valid() {
    on_every_kernel(|_| {
        let mut counts = [0; 2];
        for seed in 0..1200 {
            let rng = &mut Generator::new(seed);
            let ty = if seed % 3 == 0 { rng.ty(2) } else { generate_field_type(rng) };
            if let Some(is_valid) = check_unpack(rng, &ty, seed % 4 == 0) {
                counts[usize::from(is_valid)] += 1;
            }
        }
        assert!(counts[0] > 100 && counts[1] > 300, "rejected and accepted: {counts:?}");
    });
}

thread_local!(static ALLOCATION_COUNT: Cell<usize> = const { Cell::new(0) });

struct CountingAllocator;

// SAFETY: every call is forwarded unchanged to `System`.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATION_COUNT.set(ALLOCATION_COUNT.get() + 1);
        // SAFETY: the caller guarantees that `layout` has a non-zero size.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller guarantees that `pointer` is from `alloc`, with this `layout`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

#[test]
fn whole_values_are_checked_without_copies_of_records() {
    let mut records = create_samples(&mut Generator::new(0), 1000);
    let fields = Type::of_fields::<Sample>(&["flags", "count", "pairs[1]", "letter"]).unwrap();
    let indices: Vec<isize> = (0..300).map(|index| index * 37 % 1000).collect();
    let ty = Type::indexed_block(1, &indices, &fields).unwrap();
    for plan in [ty.commit(), ty.commit_external32()] {
        let plan = plan.unwrap().typed::<Sample>().unwrap();
        let mut message = plan.pack(&records, 0, 1).unwrap();
        let mut unpack = |message: &[u8]| {
            let before = ALLOCATION_COUNT.get();
            plan.unpack_into(message, &mut records, 0, 1)?;
            plan.incoming(&mut records, 0, 1)?.unpack_range(120, &message[120..240])?;
            Ok(ALLOCATION_COUNT.get() - before)
        };
        assert_matches!(unpack(&message), Ok(1..), "the first call compiles the plan");
        // The check of a short piece is planned by its second call.
        unpack(&message).unwrap();
        assert_eq!(unpack(&message), Ok(0));

        message[12 * 299 + 1] = 2;
        let Err(PlanError::Invalid(error)) = unpack(&message) else { panic!("2 is not a bool") };
        assert_eq!((error.record(), error.field()), (indices[299] as usize, "flags[1]"));
    }
}

#[test]
fn a_value_that_is_written_in_part_is_checked_with_its_other_bytes() {
    let second_byte = if cfg!(target_endian = "little") { 1 } else { 2 };
    let ty = Type::hindexed_block(1, &[second_byte], &U8.into()).unwrap();
    let (plan, mut letters) = (ty.commit_for::<char>().unwrap(), ['a', '\u{10000}']);
    assert_matches!(plan.unpack_into(&[0xD8], &mut letters, 0, 1), Err(PlanError::Invalid(_)));
    plan.unpack_into(&[0xD8], &mut letters, 1, 1).unwrap();
    assert_eq!(letters, ['a', '\u{1D800}']);
}

#[test]
fn a_standard_type_keeps_its_invariant() {
    use std::time::Duration;

    let plan = Type::of_fields::<Duration>(&["nanos"]).unwrap().commit_for::<Duration>().unwrap();
    let mut durations = [Duration::from_secs(2)];
    let result = plan.unpack_into(&1_000_000_000_u32.to_ne_bytes(), &mut durations, 0, 1);
    assert_matches!(result, Err(PlanError::Invalid(_)));
    plan.unpack_into(&5_u32.to_ne_bytes(), &mut durations, 0, 1).unwrap();
    assert_eq!(durations, [Duration::new(2, 5)]);
}
