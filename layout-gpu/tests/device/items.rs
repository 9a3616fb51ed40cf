//! Packing and unpacking through a `Type` gives the host's bytes.

use std::path::Path;

use layout_gpu::{DeviceMemory, DeviceMemoryMut, Error};
use layout_runtime::{Datatype, PlanError, Type};
use serde_json::Value;

use crate::fixtures::{Particle, Shape};
use crate::support::*;

/// Packs and unpacks `count` items in a buffer that just holds them, at this `misalignment`.
fn check_items(ty: &Type, count: usize, misalignment: usize) {
    let last_item = ty.extent() * (count as isize - 1);
    let origin = (ty.true_lb() + last_item.min(0)).min(0).unsigned_abs();
    let len = origin.strict_add_signed(ty.true_ub() + last_item.max(0));
    let (host_plan, plan) = (ty.commit().unwrap(), DEVICE.commit(ty).unwrap());
    let context = format!("{count} items at offset {misalignment} of\n{ty}");

    let mut host_memory = generate_bytes(len, 0);
    let expected = host_plan.pack(&host_memory, origin, count).unwrap();
    let mut memory = Guarded::new(&host_memory, misalignment);
    let mut packed = Guarded::new(&vec![0x55; expected.len()], 0);
    let size = plan.pack_into(&memory.view(), origin, count, &mut packed.view_mut()).unwrap();
    assert_eq!(size, expected.len());
    packed.assert_holds(&expected, &context);

    let message = generate_bytes(size, 1);
    host_plan.unpack_into(&message, &mut host_memory, origin, count).unwrap();
    plan.unpack_into(&Guarded::new(&message, 0).view(), &mut memory.view_mut(), origin, count)
        .unwrap();
    memory.assert_holds(&host_memory, &context);
}

/// Returns nested loops of `(count, stride in elements)`, the outermost first.
fn build_loops(element_size: usize, loops: &[(usize, isize)]) -> Type {
    let element = Type::contiguous(element_size, &Type::of::<u8>()).unwrap();
    loops.iter().rfold(element, |body, &(count, stride)| {
        Type::hvector(count, 1, stride * element_size as isize, &body).unwrap()
    })
}

/// Returns the six faces of the interior of a cube of `f64`, without their edges.
fn build_halo(side: usize) -> Type {
    let (n, inner) = (side as isize, side - 2);
    let axes = [(n * n, [n, 1]), (n, [n * n, 1]), (1, [n * n, n])];
    let (mut displacements, mut faces) = (Vec::new(), Vec::new());
    for (normal, [outer_stride, inner_stride]) in axes {
        for layer in [0, n - 1] {
            displacements.push(8 * (layer * normal + outer_stride + inner_stride));
            faces.push(build_loops(8, &[(inner, outer_stride), (inner, inner_stride)]));
        }
    }
    Type::structure(&[1; 6], &displacements, &faces).unwrap()
}

/// Types that reach each kernel and each kind of table node.
pub(crate) fn check_sample_types() {
    check_items(&build_loops(16, &[(300, 3)]), 2, 0);
    check_items(&build_loops(4, &[(7, -100), (9, 10), (5, 1)]), 1, 0);
    check_items(&build_loops(8, &[(70, 1), (45, 71)]), 2, 0);
    check_items(&build_halo(12), 1, 0);
    let runs = Type::indexed(&[30, 1, 20, 15], &[90, 0, 3, 50], &Type::of::<u8>()).unwrap();
    check_items(&Type::indexed_block(1, &[5, 0, 2], &runs).unwrap(), 3, 1);
}

#[test]
fn sample_types_match_the_host() {
    check_sample_types();
}

#[test]
fn every_alignment_matches_the_host() {
    for misalignment in [0, 1, 2, 4, 8] {
        check_items(&build_loops(16, &[(300, 3)]), 1, misalignment);
        check_items(&build_loops(16, &[(1, 1)]), 1000, misalignment);
    }
}

#[test]
fn transposes_match_the_host() {
    for element_size in [1, 4, 16] {
        check_items(&build_loops(element_size, &[(67, 1), (130, 70)]), 1, 0);
    }
    // Reversed, three-dimensional, narrow either way, and too small for a tile.
    check_items(&build_loops(4, &[(67, 1), (130, -70)]), 1, 0);
    check_items(&build_loops(4, &[(40, 1), (3, 40), (50, 120)]), 2, 0);
    check_items(&build_loops(4, &[(3, 1), (2500, 3)]), 1, 0);
    check_items(&build_loops(4, &[(2500, 1), (3, 2500)]), 1, 0);
    check_items(&build_loops(4, &[(3, 1), (3, 3)]), 100, 0);
}

#[test]
fn a_deep_loop_nest_matches_the_host() {
    let loops: Vec<_> = (0..8).rev().map(|depth| (2, 2 * 3_isize.pow(depth))).collect();
    check_items(&build_loops(4, &loops), 2, 0);
}

#[test]
fn empty_messages_launch_nothing() {
    let mut memory = DEVICE.upload(&[1.0_f64; 4]).unwrap();
    for (ty, count) in [(build_loops(8, &[(0, 1)]), 3), (Type::of::<f64>(), 0)] {
        let plan = DEVICE.commit(&ty).unwrap();
        let packed = plan.pack(&memory, 0, count).unwrap();
        assert_eq!(plan.unpack_into(&packed, &mut memory, 0, count).unwrap(), 0);
    }
    assert_eq!(*memory.download().unwrap(), [1.0; 4]);
}

/// Packs through `ty`, then unpacks other valid bytes, then the same with an invalid last record.
fn check_typed_items<T: Datatype>(ty: &Type) {
    let mut host = generate_records::<T>(20, 0).into_vec();
    let mut memory = DEVICE.upload(&host).unwrap();
    let (host_plan, plan) = (ty.commit_for::<T>().unwrap(), DEVICE.commit(ty).unwrap());
    assert_eq!(
        download_bytes(&plan.pack(&memory, 5, 1).unwrap()),
        host_plan.pack(&host, 5, 1).unwrap()
    );

    let valid = host_plan.pack(&host, 2, 1).unwrap();
    let mut invalid = host_plan.pack(&host, 0, 1).unwrap();
    invalid[valid.len() / 3 * 2] = 9;
    for (message, is_valid) in [(valid, true), (invalid, false)] {
        let expected = host_plan.unpack_into(&message, &mut host, 5, 1);
        match (plan.unpack_into(&DEVICE.upload(&message).unwrap(), &mut memory, 5, 1), expected) {
            (Ok(size), Ok(expected)) if is_valid => assert_eq!(size, expected),
            (Err(Error::Record(error)), Err(PlanError::Invalid(expected))) => {
                assert_eq!(error, expected)
            }
            outcomes => panic!("{outcomes:?}"),
        }
        assert_eq!(download_bytes(&memory), layout_runtime::image(&host));
    }
}

#[test]
fn typed_memory_is_checked_and_unchanged_after_an_error() {
    let every_fourth = |item: Type| Type::vector(3, 1, 4, &item).unwrap();
    check_typed_items::<Particle>(&every_fourth(
        Type::of_fields::<Particle>(&["is_alive"]).unwrap(),
    ));
    check_typed_items::<Particle>(&every_fourth(Type::of::<Particle>()));
    check_typed_items::<Shape>(&every_fourth(Type::of::<Shape>()));
}

#[test]
#[ignore = "needs 4.1 GiB of device memory"]
fn offsets_pass_4_gib() {
    const STRIDE: usize = (1 << 26) + 8;
    let mut memory = DEVICE.allocate_zeroed::<u8>(64 * STRIDE + 4096).unwrap();
    let transposed = build_loops(8, &[(70, 1), (65, STRIDE as isize / 8)]);
    let listed =
        Type::hindexed(&[3, 1, 2], &[64 * STRIDE as isize, 0, 1 << 32], &Type::of::<u64>());
    for ty in [build_loops(8, &[(65, STRIDE as isize / 8)]), transposed, listed.unwrap()] {
        let (plan, message) =
            (DEVICE.commit(&ty).unwrap(), generate_bytes(ty.size(), ty.size() as u64));
        plan.unpack_into(&DEVICE.upload(&message).unwrap(), &mut memory, 0, 1).unwrap();
        let mut found = Vec::new();
        for (offset, len) in ty.commit().unwrap().segments(1).unwrap() {
            found.extend(download_bytes(
                &memory.view(offset as usize..offset as usize + len).unwrap(),
            ));
        }
        assert_bytes_eq(&found, &message, "unpack");
        assert_bytes_eq(&download_bytes(&plan.pack(&memory, 0, 1).unwrap()), &message, "pack");
    }
}

#[test]
#[ignore = "needs 4.1 GiB of device memory"]
fn checks_report_records_past_4_gib() {
    const INDEX: usize = (1 << 30) + 5;
    let mut codes = DEVICE.allocate_zeroed::<u32>(INDEX + 100).unwrap();
    DEVICE.upload_into(&[0xD800], &mut codes.view_mut(INDEX..=INDEX).unwrap()).unwrap();
    let result = DEVICE.check(&codes.view_as::<char>().unwrap());
    assert!(matches!(&result, Err(Error::Record(error)) if error.record() == INDEX), "{result:?}");
}

#[test]
#[ignore = "needs ../shared/reference"]
fn reference_datatypes_match_mpi() {
    let directory = Path::new("../../shared/reference");
    let pattern: Vec<_> =
        (0..1 << 20).map(|i: u32| (i.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let source = DEVICE.upload(&pattern).unwrap();
    for (name, line_count) in [("mpi-types.jsonl", 1500), ("mpi-types-disputed.jsonl", 343)] {
        let text = std::fs::read_to_string(directory.join(name)).unwrap();
        assert_eq!(text.lines().count(), line_count);
        text.lines()
            .for_each(|line| check_reference(&serde_json::from_str(line).unwrap(), &source));
    }
}

fn check_reference(case: &Value, source: &impl DeviceMemory<Record = u8>) {
    let [count, len, origin] =
        ["count", "buffer_len", "origin"].map(|key| case[key].as_u64().unwrap() as usize);
    let plan = DEVICE.commit(&serde_json::from_value(case["type"].clone()).unwrap()).unwrap();
    let packed = plan.pack(&source.view(..len).unwrap(), origin, count).unwrap();
    assert_eq!(crc32fast::hash(&download_bytes(&packed)), case["packed_crc32"], "{}", case["id"]);

    let mut memory = DEVICE.upload(&vec![0xBE_u8; len]).unwrap();
    let checksum = match plan.unpack_into(&packed, &mut memory, origin, count) {
        Ok(_) => crc32fast::hash(&download_bytes(&memory)).into(),
        Err(Error::Plan(PlanError::Overlap { .. })) => Value::Null,
        Err(error) => panic!("{}: {error}", case["id"]),
    };
    assert_eq!(checksum, case["unpacked_crc32"], "{}", case["id"]);
}
