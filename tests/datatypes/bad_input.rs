//! Every error names its cause, and is returned before any write.

use std::assert_matches;

use layout_runtime::layout::Primitive::{F32, F64, I32, LongDouble, U8};
use layout_runtime::{ArrayOrder::C, Distribution, PlanError, Type, TypeError};

use crate::generate::Generator;

#[track_caller]
fn assert_rejected<T: std::fmt::Debug, E: std::error::Error>(result: Result<T, E>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}

#[test]
fn inconsistent_arguments() {
    let of = Type::from(I32);
    assert_rejected(
        Type::indexed(&[1, 2], &[0], &of),
        "`displacements` has 1 entries, but `blocks` has 2",
    );
    assert_rejected(Type::structure(&[1], &[0], &[]), "`types` has 0 entries, but `blocks` has 1");
    assert_rejected(Type::subarray(&[], &[], &[], C, &of), "an array needs at least one dimension");
    assert_rejected(
        Type::subarray(&[4, 4], &[2, 2], &[0, 3], C, &of),
        "the subarray is out of bounds in dimension 1: start 3 plus subsize 2 exceeds size 4",
    );
    let darray = |ranks, rank, kind, argument, grid| {
        Type::darray(ranks, rank, &[10], &[kind], &[argument], &[grid], C, &of)
    };
    assert_rejected(
        darray(2, 2, Distribution::Block, None, 2),
        "rank 2 is out of range for 2 ranks",
    );
    assert_rejected(
        darray(2, 0, Distribution::Block, None, 0),
        "the product of the process grid's dimensions is not the rank count, 2",
    );
    for (kind, argument) in [
        (Distribution::Block, Some(4)),
        (Distribution::Cyclic, Some(0)),
        (Distribution::None, None),
    ] {
        let error = darray(2, 0, kind, argument, 2).unwrap_err();
        assert_matches!(error, TypeError::BadDistribution { dimension: 0, .. });
    }
}

#[test]
fn overflow() {
    let of = Type::from(F64);
    assert_rejected(
        Type::contiguous(1 << 60, &of),
        "the size or bounds of this contiguous overflow 64 bits",
    );
    for result in [
        Type::vector(2, 1, isize::MAX, &of),
        Type::vector(usize::MAX, usize::MAX, 0, &of),
        Type::hindexed_block(1, &[isize::MIN, 0], &of),
        Type::resized(isize::MAX, 1, &of),
        Type::bounded(isize::MIN, 1, &of),
        Type::subarray(&[1 << 40; 4], &[1; 4], &[0; 4], C, &of),
    ] {
        assert_matches!(result, Err(TypeError::Overflow { .. }));
    }
    assert_eq!(
        of.commit().unwrap().packed_size(1 << 60),
        Err(PlanError::Overflow { count: 1 << 60 })
    );
}

/// Whatever is accepted must then commit and answer. Debug builds catch any arithmetic overflow.
#[test]
fn extreme_arguments_never_panic() {
    let counts = [0, 1, 1, 1, 2, 3, 1 << 31, 1 << 62, usize::MAX];
    let displacements = [0, 1, -1, 8, 1 << 61, -1 << 62, isize::MAX - 8, isize::MAX, isize::MIN];
    let mut accepted = 0;
    for seed in 0..5000 {
        let (mut rng, mut ty) = (Generator::new(seed), Type::from(I32));
        for _ in 0..4 {
            let [a, b, c] = [(); 3].map(|()| rng.pick(&counts));
            let [x, y] = [(); 2].map(|()| rng.pick(&displacements));
            let Ok(next) = (match rng.next_in(0..=7) {
                0 => Type::vector(a, b, x, &ty),
                1 => Type::hvector(a, b, x, &ty),
                2 => Type::indexed(&[a, b], &[x, y], &ty),
                3 => Type::hindexed_block(a, &[x, y, x], &ty),
                4 => Type::structure(&[a, b], &[x, y], &[ty.clone(), U8.into()]),
                5 => Type::subarray(&[a, b], &[c, 1], &[1, 0], C, &ty),
                6 => Type::darray(2, 1, &[a], &[Distribution::Cyclic], &[Some(b)], &[2], C, &ty),
                _ => Type::resized(x, y, &ty),
            }) else {
                continue;
            };
            (ty, accepted) = (next, accepted + 1);
            assert_eq!(ty.type_map().map_or(0, |map| map.pattern.size()), ty.size(), "{ty}");
            assert_eq!(ty.elements_in(ty.size()), Some(ty.elements()), "{ty}");
            let (plan, origin) = (ty.commit().unwrap(), rng.pick(&[0, 32, usize::MAX]));
            if let Ok(size) = plan.unpack_into(&[0; 64], &mut [0; 64], origin, c) {
                assert_eq!(plan.pack_into(&[0; 64], origin, c, &mut [0; 64]), Ok(size), "{ty}");
            }
            if let Ok(size) = plan.packed_size(c) {
                let last = plan.segments_in(c, size.saturating_sub(1)..size).unwrap();
                assert_eq!(last.count(), size.min(1), "{ty}");
            }
        }
    }
    assert!(accepted > 5000, "only {accepted}");
}

#[test]
fn limits() {
    let nest = |ty: Type, _| {
        Type::structure(&[1, 1], &[0, ty.extent() + 1], &[Type::hvector(1, 1, 0, &ty)?, U8.into()])
    };
    let deepest = (0..Type::MAX_DEPTH / 2).try_fold(Type::from(U8), nest).unwrap();
    assert_eq!(deepest.commit().unwrap().pack(&[7; 200], 0, 1), Ok(vec![7; 81]));
    assert_rejected(Type::dup(&deepest), "types are nested more than 160 deep");

    let double = |ty: Type, _| Type::structure(&[1, 1], &[0, 1], &[ty.clone(), Type::dup(&ty)?]);
    let widest = (0..22).try_fold(Type::value_index(U8, U8), double);
    assert_rejected(widest, "the type has more than 16777216 parts");
}

#[test]
fn buffers_that_are_too_short() {
    let plan = Type::vector(3, 1, -2, &I32.into()).unwrap().commit().unwrap();
    let (mut memory, mut packed) = ([1; 20], [2; 12]);
    assert_rejected(
        plan.pack_into(&memory, 15, 1, &mut packed),
        "byte range -1..19 of the type is out of bounds for a buffer of 20 bytes",
    );
    assert_rejected(
        plan.unpack_into(&packed, &mut memory, 17, 1),
        "byte range 1..21 of the type is out of bounds for a buffer of 20 bytes",
    );
    assert_rejected(
        plan.pack_into(&memory, 16, 1, &mut packed[1..]),
        "the message length is 12 bytes, but the packed buffer has 11",
    );
    assert_rejected(
        plan.unpack_into(&packed[1..], &mut memory, 16, 1),
        "the message length is 12 bytes, but the packed buffer has 11",
    );
    let mut incoming = plan.incoming(&mut memory, 16, 1).unwrap();
    assert_rejected(
        incoming.unpack_range(1, &packed),
        "byte range 1..13 is out of bounds for a message of 12 bytes",
    );
    assert_rejected(
        plan.outgoing(&memory, 16, 1).unwrap().pack_range(13, &mut packed),
        "byte range 13..13 is out of bounds for a message of 12 bytes",
    );
    assert_eq!((memory, packed), ([1; 20], [2; 12]));
}

#[test]
fn overlap_depends_on_the_count_and_only_stops_unpacking() {
    let column = Type::resized(0, 1, &Type::vector(2, 1, 3, &U8.into()).unwrap()).unwrap();
    let (plan, mut memory) = (column.commit().unwrap(), [0; 7]);
    for _ in 0..2 {
        assert_eq!(
            plan.unpack_into(&[9; 8], &mut memory, 0, 4),
            Err(PlanError::Overlap { count: 4 })
        );
        assert_eq!(plan.unpack_into(&[1, 4, 2, 5, 3, 6], &mut memory, 0, 3), Ok(6));
        assert_eq!(plan.pack(&memory, 0, 4), Ok(vec![1, 4, 2, 5, 3, 6, 4, 0]));
    }
}

#[test]
fn overlap_in_a_sparse_list() {
    for (last, is_disjoint) in [(996, true), (997, false)] {
        let plan =
            Type::hindexed_block(1, &[1000, 0, last], &I32.into()).unwrap().commit().unwrap();
        assert_eq!(plan.unpack_into(&[0; 12], &mut [0; 1004], 0, 1).is_ok(), is_disjoint);
    }
}

#[test]
fn a_message_larger_than_memory() {
    let plan = Type::vector(1 << 62, 1, 0, &U8.into()).unwrap().commit().unwrap();
    assert_eq!(plan.pack(&[0], 0, 1), Err(PlanError::OutOfMemory { size: 1 << 62 }));
}

#[test]
fn a_copy_between_different_signatures() {
    let integers = Type::from(I32).commit().unwrap();
    for other in [Type::from(F32).commit(), Type::from(I32).commit_external32()] {
        let (other, mut memory) = (other.unwrap(), [0; 4]);
        let result = integers
            .outgoing(&[1; 4], 0, 1)
            .unwrap()
            .copy_to(&mut other.incoming(&mut memory, 0, 1).unwrap());
        assert_eq!((result, memory), (Err(PlanError::SignatureMismatch), [0; 4]));
    }
}

#[test]
fn long_double_is_not_portable() {
    assert_rejected(
        Type::from(LongDouble).commit_external32(),
        "a `long double` carried as bytes has no external32 representation",
    );
}
