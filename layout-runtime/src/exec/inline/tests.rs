//! Runs the kernels for 64-byte vectors with masks on any machine, by emulating AVX-512.

use alloc::vec;
use alloc::vec::Vec;

use fearless_simd::{Fallback, SimdBase, u8x64};

use super::interpreted;
use super::moves::apply_to_slice;
use super::operation::{Compare, Image, Operation, Pack, PointerPair, ToSwapped, Unpack, Zero};
use super::tables::Tables;
use crate::Datatype;
use crate::kernel::isa::Isa;
use crate::kernel::switch::ConstSwitchTable;
use crate::kernel::tagged::ConstTaggedTable;
use crate::kernel::vector::Vector;

#[derive(Clone, Copy)]
struct Emulated;

impl Isa for Emulated {
    type Simd = Fallback;
    type Wide = u8x64<Fallback>;
    type Permuted = u8x64<Fallback>;
    const HAS_MASKED_STORES: bool = true;

    fn simd(self) -> Fallback {
        Fallback::new()
    }
}

impl Vector<Fallback> for u8x64<Fallback> {
    unsafe fn load_masked(simd: Fallback, from: *const u8, data: u64) -> Self {
        Self::from_fn(simd, |lane| match data >> lane & 1 {
            // SAFETY: `from` is initialised in the lanes of `data`.
            1 => unsafe { from.add(lane).read() },
            _ => 0,
        })
    }
}

#[derive(Datatype, Clone, Copy)]
#[layout(crate = crate)]
#[repr(u16)]
enum Shape<T> {
    Empty = 5,
    Pair(u8, u16) = 0x102,
    Other(T) = 0,
}

/// Returns the target of `O`, after checking that it equals the interpreter's.
fn apply<T: Datatype, O: Operation>(source: &[u8], count: usize) -> Vec<u8> {
    let target_len = count * O::TARGET.size_of(T::LAYOUT);
    let initial = if O::IS_IN_PLACE { source.to_vec() } else { vec![0xAA; target_len] };
    let [mut actual, mut expected] = [initial.clone(), initial];
    let [actual_pointers, expected_pointers] = [&mut actual, &mut expected].map(|target| {
        let target = target.as_mut_ptr();
        PointerPair { source: if O::IS_IN_PLACE { target } else { source.as_ptr() }, target }
    });
    // SAFETY: `source` holds `count` valid records, and each target has the size of as many.
    unsafe {
        apply_to_slice::<T, O, _>(Emulated, actual_pointers, count);
        interpreted::apply::<T, O>(expected_pointers, count);
    }
    assert_eq!(actual, expected, "{}", core::any::type_name::<(T, O)>());
    actual
}

fn check_operations<T: Datatype + Copy>(values: [T; 3]) {
    let records: Vec<T> = (0..29).map(|index| values[index * index % 7 % 3]).collect();
    let (count, image) = (records.len(), crate::image(&records));
    let mut dirty = image.clone();
    for (record, bytes) in records.iter().zip(dirty.chunks_mut(size_of::<T>())) {
        for offset in 0..bytes.len() {
            // A byte is padding if changing it changes no value.
            let previous = core::mem::replace(&mut bytes[offset], 0xFF);
            if !crate::from_image::<T>(bytes).is_ok_and(|changed| changed == [*record]) {
                bytes[offset] = previous;
            }
        }
    }
    assert_ne!(dirty, image);

    let packed = apply::<T, Pack>(&dirty, count);
    apply::<T, ToSwapped<Pack>>(&dirty, count);
    assert_eq!(apply::<T, Unpack>(&packed, count), image);
    assert_eq!(apply::<T, Image>(&dirty, count), image);
    assert_eq!(apply::<T, Zero>(&dirty, count), image);

    let mut rotated = image.clone();
    rotated.rotate_left(size_of::<T>());
    for (other, expected) in [(&image, true), (&rotated, false)] {
        let pointers = PointerPair { source: dirty.as_ptr(), target: other.as_ptr().cast_mut() };
        // SAFETY: both sides hold `count` valid records, and `Compare` only reads.
        assert_eq!(unsafe { apply_to_slice::<T, Compare, _>(Emulated, pointers, count) }, expected);
    }
}

#[test]
fn small_enums_use_the_tagged_kernel() {
    type Record = (u64, Shape<u32>);
    assert_eq!(Tables::<Record, Pack, Emulated>::TAGGED.len, 3);
    let shapes = [Shape::Empty, Shape::Pair(1, 0x203), Shape::Other(0x0405_0607)];
    check_operations::<Record>(shapes.map(|shape| (0x1112_1314_1516_1718, shape)));
}

#[test]
fn large_enums_use_the_switch_kernel() {
    type Record = Shape<[u64; 11]>;
    assert_ne!(Tables::<Record, Pack, Emulated>::SWITCH.len, 0);
    let payload = core::array::from_fn(|index| 0x0102_0304_0506_0708 + index as u64);
    check_operations::<Record>([Shape::Empty, Shape::Pair(1, 0x203), Shape::Other(payload)]);
}

#[test]
fn flat_records_use_the_permute_and_mask_kernels() {
    assert_ne!(Tables::<(u8, u32, u16), Pack, Emulated>::GROUP, 1);
    check_operations([(1_u8, 0x0203_0405_u32, 0x607_u16), (8, 9, 10), (11, 12, 13)]);
}
