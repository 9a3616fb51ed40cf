//! What each fingerprint depends on, and that neither ever changes.

use std::collections::HashSet;
use std::num::{NonZero, Wrapping};

use layout_runtime::layout::{ByteOrder, Primitive, Scalar};
use layout_runtime::{Align8, Align64, Datatype, Layout};

use crate::stored::{self, record, scalar};
use crate::types::*;

const fn get_fingerprints(layout: &Layout) -> [u64; 2] {
    [layout.schema_fingerprint(), layout.layout_fingerprint()]
}

/// Hashes an encoding written out as in `docs/layout.md`: `t:` text, `d:` discriminant, `p:` a
/// number of the layout fingerprint alone, and bare numbers.
fn hash_encoding(encoding: &str) -> [u64; 2] {
    let number = |value: u64| value.to_le_bytes().to_vec();
    ["schema", "layout"].map(|which| {
        let words = format!("t:{which} {encoding}");
        let bytes = words.split_whitespace().flat_map(|word| match word.split_once(':') {
            Some(("t", text)) => [number(text.len() as u64), text.into()].concat(),
            Some(("d", value)) => value.parse::<i128>().unwrap().to_le_bytes().to_vec(),
            Some(("p", _)) if which == "schema" => Vec::new(),
            Some((_, value)) => number(value.parse().unwrap()),
            None => number(word.parse().unwrap()),
        });
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    })
}

#[test]
#[cfg(target_endian = "little")]
fn fingerprints_follow_the_specification() {
    let cases = [
        (
            Hit::LAYOUT,
            "p:12 t:struct 3  t:kind p:0 t:u8 0 0  t:id p:4 t:u32 0 0  t:cell p:8 t:u16 0 0",
        ),
        (<[Align8<NonZero<i16>>; 3]>::LAYOUT, "p:24 t:array 3 p:8 t:i16 0 1"),
        (<[f32; 1]>::LAYOUT, "p:4 t:array 1 p:0 t:f32 0 0"),
        (&Layout::scalar(Scalar::new(Primitive::C64, ByteOrder::Big)), "p:16 t:c64 1 0"),
        (
            Either::<u8, ()>::LAYOUT,
            "p:16 t:enum t:i64 0 0 3  t:Left d:-2 1 t:0 p:8 t:u8 0 0
             t:Right d:-1 1 t:0 p:0 t:struct 0  t:Neither d:0 0",
        ),
        (
            Solver::LAYOUT,
            "p:20 t:struct 2  t:step p:0 t:u8 0 0  t:state p:4 t:opaque t:lcg/1 16 0 2 2 4 12 16",
        ),
    ];
    for (layout, encoding) in cases {
        assert_eq!(get_fingerprints(layout), hash_encoding(encoding), "{layout}");
    }
}

#[test]
#[cfg(target_endian = "little")]
fn fingerprints_are_pinned_and_const() {
    const PINNED: [[u64; 2]; 3] = [
        get_fingerprints(Hit::LAYOUT),
        get_fingerprints(Particle::LAYOUT),
        get_fingerprints(Cell::LAYOUT),
    ];
    let expected = [
        [0x7b57_e636_6ceb_18c6, 0xe3d9_d9df_fcb5_3453],
        [0x0908_df48_b53e_9744, 0xee0c_63bc_ba18_fbe0],
        [0x4b11_a818_9e02_d90c, 0x87c4_a2a5_e026_5af9],
    ];
    assert_eq!(PINNED, expected);
}

#[test]
fn moving_fields_changes_only_the_layout_fingerprint() {
    for other in [Reordered::LAYOUT, &stored::hit(16)] {
        assert_eq!(Hit::LAYOUT.schema_fingerprint(), other.schema_fingerprint());
        assert_ne!(Hit::LAYOUT.layout_fingerprint(), other.layout_fingerprint());
    }
}

#[test]
fn names_kinds_and_order_change_both() {
    let byte = || scalar(Primitive::U8);
    let layouts = [
        &record(2, [("t", 0, byte()), ("w", 1, byte())]),
        &record(2, [("v", 1, byte()), ("t", 0, byte())]),
        Tagged::<u8>::LAYOUT,
        Tagged::<i8>::LAYOUT,
        Tagged::<bool>::LAYOUT,
        Tagged::<NonZero<u8>>::LAYOUT,
        Tagged::<[u8; 1]>::LAYOUT,
        Tagged::<(u8,)>::LAYOUT,
        Tagged::<Charge>::LAYOUT,
        Tagged::<u16>::LAYOUT,
        Tagged::<f64>::LAYOUT,
    ];
    let distinct: HashSet<_> = layouts.into_iter().flat_map(get_fingerprints).collect();
    assert_eq!(distinct.len(), 2 * layouts.len());
}

#[test]
fn wrappers_and_type_names_do_not_count() {
    assert_eq!(get_fingerprints(Hit::LAYOUT), get_fingerprints(&stored::hit(12)));
    assert_eq!(get_fingerprints(Metres::LAYOUT), get_fingerprints(f32::LAYOUT));
    assert_eq!(
        get_fingerprints(Tagged::<Wrapping<u8>>::LAYOUT),
        get_fingerprints(Tagged::<u8>::LAYOUT)
    );
    // A file may give a slot's padding to the value in it, or to the record around it.
    for hit_size in [10, 12, 64] {
        let stored =
            record(128, [("t", 0, scalar(Primitive::U8)), ("v", 64, stored::hit(hit_size))]);
        assert_eq!(get_fingerprints(Tagged::<Align64<Hit>>::LAYOUT), get_fingerprints(&stored));
    }
    let stored = Layout::array(stored::hit(64), 2).unwrap();
    assert_eq!(get_fingerprints(<[Align64<Hit>; 2]>::LAYOUT), get_fingerprints(&stored));
}
