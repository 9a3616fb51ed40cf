//! Offsets and sizes, checked against memoffset and against the addresses of real fields.

use std::ops::Range;

use layout_runtime::layout::{Field, Kind, Variant};
use layout_runtime::{Datatype, Layout};
use memoffset::span_of;

use crate::types::*;

fn get_byte_ranges(fields: &[Field]) -> Vec<Range<usize>> {
    fields.iter().map(|field| field.offset()..field.offset() + field.size()).collect()
}

pub fn get_variants(layout: &Layout) -> &[Variant] {
    let Kind::Enum(description) = layout.kind() else { panic!("not an enum") };
    description.variants()
}

macro_rules! assert_spans {
    ($($ty:path { $($field:tt),+ })+) => {$(
        let layout = <$ty>::LAYOUT;
        assert_eq!(get_byte_ranges(layout.fields()), [$(span_of!($ty, $field)),+], "{layout}");
        assert_eq!((layout.size(), layout.align()), (size_of::<$ty>(), align_of::<$ty>()));
    )+};
}

#[test]
fn struct_fields_are_where_memoffset_finds_them() {
    assert_spans! {
        Hit { kind, id, cell }
        Reordered { kind, id, cell }
        Pair { 0, 1 }
        Packed { flag, value }
        PackedTo2 { flag, hit, last }
        Aligned { position }
        Event { run, first, hits, length }
        Integers { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 }
        Floats { 0, 1, 2, 3, 4, 5 }
        Restricted { ok, letter, id, parent }
        Wrapped { turns, level, flags, line }
        Tuples { one, three }
        Empties { before, flag, aligner, value, unit }
        Spelled { r#type, größe }
        Tagged<u16> { t, v }
        Tagged<f64> { t, v }
        Samples<Double, 3> { count, values, source, sink }
        Particle { charge, shapes, mass }
        Solver { step, state }
        Sampler { id, state }
        Cell { cell, rng }
    }
}

#[test]
fn tuple_elements_are_where_memoffset_finds_them() {
    type Three = (u8, u64, u16);
    let offsets: Vec<_> = Three::LAYOUT.fields().iter().map(Field::offset).collect();
    use memoffset::offset_of_tuple as offset;
    assert_eq!(offsets, [offset!(Three, 0), offset!(Three, 1), offset!(Three, 2)]);
}

#[test]
fn the_magnet_has_the_offsets_of_the_c_record() {
    let offsets: Vec<_> = Magnet::LAYOUT.fields().iter().map(Field::offset).collect();
    assert_eq!(offsets, [0, 8, 16, 24, 32, 40, 48, 96, 144, 152, 160, 168, 176, 184, 192]);
    assert_eq!((Magnet::LAYOUT.size(), Magnet::PACKED_SIZE), (200, 186));
}

#[test]
fn variants_match_the_mirror_structs_of_the_reference() {
    #[repr(C)]
    struct Circle(u8, bool, f32);
    #[repr(C)]
    struct Track(u8, u16, Hit);
    let [_, circle, track] = get_variants(Shape::LAYOUT) else { panic!("three variants") };
    assert_eq!(get_byte_ranges(circle.fields()), [span_of!(Circle, 1), span_of!(Circle, 2)]);
    assert_eq!(get_byte_ranges(track.fields()), [span_of!(Track, 1), span_of!(Track, 2)]);

    // With `repr(C, int)`, all payloads start together, after the tag.
    #[repr(C)]
    struct Mirror(i64, Payload);
    #[repr(C)]
    union Payload {
        left: u8,
        right: u128,
    }
    let [left, right, _] = get_variants(Either::<u8, u128>::LAYOUT) else {
        panic!("three variants")
    };
    assert_eq!(get_byte_ranges(right.fields()), [span_of!(Mirror, 1)]);
    assert_eq!(left.fields()[0].offset(), span_of!(Mirror, 1).start);
}

#[test]
fn discriminants_are_those_of_the_compiler() {
    let tags = |layout| get_variants(layout).iter().map(Variant::discriminant).collect::<Vec<_>>();
    assert_eq!(tags(Charge::LAYOUT), [-1, 0, 1]);
    assert_eq!(tags(Detector::LAYOUT), [256, 65535]);
    assert_eq!(tags(Huge::LAYOUT), [0, u128::MAX.cast_signed()]);
    assert_eq!(tags(Shape::LAYOUT), [0, 7, 8]);
    assert_eq!(tags(Either::<u8, u8>::LAYOUT), [-2, -1, 0]);
}
