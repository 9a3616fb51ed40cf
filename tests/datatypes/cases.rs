//! Small inputs that go wrong in other tools, and the ways to move a message.

use layout_runtime::layout::Primitive::{Byte, F64, I32, LongDouble, U64};
use layout_runtime::{ArrayOrder, Distribution, PlanError, Type, pack_parts, unpack_parts};

use crate::generate::Generator;
use crate::random::check_moves;
use crate::{HOLE, noise};

/// The indices of the elements that `ty` packs from an array of 24.
fn packed_indices(ty: &Type, origin: usize) -> Vec<i32> {
    let indices: Vec<i32> = (0..24).collect();
    let packed = ty.commit_for::<i32>().unwrap().pack(&indices, origin, 1).unwrap();
    layout_runtime::unpack::<i32>(&packed).unwrap().to_vec()
}

#[test]
fn a_negative_stride() {
    let ty = Type::vector(4, 1, -1, &I32.into()).unwrap();
    assert_eq!(packed_indices(&ty, 3), [3, 2, 1, 0]);
    assert_eq!((ty.lb(), ty.extent()), (-12, 16));
}

#[test]
fn one_empty_block() {
    let ty = Type::indexed(&[0], &[5], &I32.into()).unwrap();
    assert_eq!((ty.size(), ty.lb(), ty.extent()), (0, 0, 0));
    assert_eq!(ty.commit().unwrap().pack(&[], 0, usize::MAX), Ok(vec![]));
}

#[test]
fn a_negative_extent() {
    let four_bytes = Type::contiguous(4, &Byte.into()).unwrap();
    let ty = Type::contiguous(3, &Type::resized(6, -9, &four_bytes).unwrap()).unwrap();
    assert_eq!((ty.lb(), ty.extent(), ty.true_lb(), ty.true_extent()), (-12, 9, -18, 22));
}

#[test]
fn a_block_cyclic_array() {
    let (kinds, order) = ([Distribution::Cyclic, Distribution::Block], ArrayOrder::C);
    let ty =
        Type::darray(4, 0, &[6, 4], &kinds, &[Some(2); 2], &[2, 2], order, &I32.into()).unwrap();
    assert_eq!(packed_indices(&ty, 0), [0, 1, 4, 5, 16, 17, 20, 21]);
    assert_eq!(ty.extent(), 96);
}

#[test]
fn pieces_that_cut_records() {
    let ty = Type::structure(&[1, 1], &[0, 8], &[I32.into(), U64.into()]).unwrap();
    let (plan, memory) = (ty.commit().unwrap(), noise(20_000 * 16));
    let (outgoing, mut pieces) = (plan.outgoing(&memory, 0, 20_000).unwrap(), Vec::new());
    let mut piece = [0; 4096];
    while let len @ 1.. = outgoing.pack_range(pieces.len(), &mut piece).unwrap() {
        pieces.extend_from_slice(&piece[..len]);
    }
    assert_eq!(pieces.len(), 240_000);
    assert!(pieces == outgoing.pack().unwrap());
}

#[test]
fn external32_of_an_unaligned_number() {
    let ty = Type::structure(&[5, 1], &[0, 5], &[Byte.into(), U64.into()]).unwrap();
    let (plan, memory) =
        (ty.commit_external32().unwrap(), [&b"abcde"[..], &1u64.to_ne_bytes()].concat());
    let packed = plan.pack(&memory, 0, 1).unwrap();
    assert_eq!(packed, b"abcde\0\0\0\0\0\0\0\x01");
    let mut back = [0; 13];
    plan.unpack_into(&packed, &mut back, 0, 1).unwrap();
    assert_eq!(back[..], memory);
}

#[test]
fn no_alignment_is_required() {
    let lists =
        [([0, 17, 43, 97], I32), ([0, 20, 40, 60], LongDouble), ([1, 21, 41, 61], LongDouble)];
    for (displacements, primitive) in lists {
        let ty = Type::hindexed_block(1, &displacements, &primitive.into()).unwrap();
        check_moves(&mut Generator::new(0), &ty, 3, "unaligned");
        for skipped in [0, 3] {
            let memory = &noise(128)[skipped..];
            let expected =
                displacements.map(|at| &memory[at as usize..][..primitive.size()]).concat();
            assert_eq!(ty.commit().unwrap().pack(memory, 0, 1), Ok(expected));
        }
    }
}

#[test]
fn a_direct_copy_is_a_pack_and_an_unpack() {
    let rows = |len: usize| Type::vector(6000 / len, len, len as isize + 1, &F64.into()).unwrap();
    let types = [rows(6000), rows(1), rows(3), rows(100), rows(250)];
    let memory = noise(100_000);
    for (from, to) in types.iter().flat_map(|from| types.iter().map(move |to| (from, to))) {
        let (from, to) = (from.commit().unwrap(), to.commit().unwrap());
        let (mut copied, mut unpacked) = (vec![HOLE; 100_000], vec![HOLE; 100_000]);
        let outgoing = from.outgoing(&memory, 5, 1).unwrap();
        outgoing.copy_to(&mut to.incoming(&mut copied, 2, 1).unwrap()).unwrap();
        to.unpack_into(&outgoing.pack().unwrap(), &mut unpacked, 2, 1).unwrap();
        assert!(copied == unpacked, "{from:?} to {to:?}");
    }
}

#[test]
fn separate_slices_share_a_message() {
    let evens = Type::vector(2, 1, 2, &Type::of::<u16>()).unwrap().commit_for::<u16>().unwrap();
    let flags = Type::of::<bool>().commit_for::<bool>().unwrap();
    let parts = [
        evens.outgoing(&[0x101, 2, 0x303], 0, 1).unwrap(),
        flags.outgoing(&[true, false], 0, 2).unwrap(),
    ];
    let mut message = [9; 6];
    assert_eq!(
        pack_parts(&parts, &mut message[..5]),
        Err(PlanError::PackedTooShort { needed: 6, len: 5 })
    );
    assert_eq!(message, [9; 6]);
    assert_eq!(pack_parts(&parts, &mut message), Ok(6));
    assert_eq!(message, [1, 1, 3, 3, 1, 0]);

    let receive = |message: &[u8]| {
        let (mut numbers, mut booleans) = ([7; 3], [false; 2]);
        let mut parts = [
            evens.incoming(&mut numbers, 0, 1).unwrap(),
            flags.incoming(&mut booleans, 0, 2).unwrap(),
        ];
        (unpack_parts(message, &mut parts).ok(), numbers, booleans)
    };
    assert_eq!(receive(&message), (Some(6), [0x101, 7, 0x303], [true, false]));
    assert_eq!(receive(&[1, 1, 3, 3, 1, 2]), (None, [7; 3], [false; 2]));
}
