//! Very long types compile with the default limits.

use layout_runtime::{Datatype, image, pack, unpack};

use crate::offsets::get_variants;
use crate::types::Hit;

macro_rules! long_types {
    ($($name:ident)+) => {
        #[derive(Datatype)]
        #[repr(C)]
        struct ManyFields { first: bool, $($name: (u8, u16),)+ last: u64 }

        #[derive(Datatype)]
        #[repr(u16)]
        enum ManyVariants { $($name,)+ }

        #[derive(Datatype)]
        #[repr(i16)]
        enum ManyPayloads { First = -500, $($name(u32),)+ }
    };
}

test_macros::with_thousand_names!(long_types);

#[test]
fn a_thousand_fields() {
    const FINGERPRINT: u64 = ManyFields::LAYOUT.layout_fingerprint();
    assert_eq!(FINGERPRINT, ManyFields::LAYOUT.layout_fingerprint());
    assert_eq!(ManyFields::PACKED_SIZE, 1 + 3000 + 8);
    let field = ManyFields::LAYOUT.field("n999").unwrap();
    assert_eq!(field.offset(), memoffset::offset_of!(ManyFields, n999));

    let packed: Vec<u8> =
        (0..2 * ManyFields::PACKED_SIZE).map(|at| u8::from(at % 7 == 0)).collect();
    assert_eq!(pack(&unpack::<ManyFields>(&packed).unwrap()), packed);
}

#[test]
fn a_thousand_variants() {
    assert_eq!(get_variants(ManyVariants::LAYOUT)[999].discriminant(), 999);
    assert_eq!(get_variants(ManyPayloads::LAYOUT)[1000].discriminant(), 500);

    let values = [ManyPayloads::n999(7), ManyPayloads::First];
    let unpacked = unpack::<ManyPayloads>(&pack(&values)).unwrap();
    assert!(matches!(*unpacked, [ManyPayloads::n999(7), ManyPayloads::First]));
    assert_eq!(unpacked.as_bytes(), image(&values));
    assert!(unpack::<ManyPayloads>(&[0x7F; 6]).is_err());
}

#[test]
fn a_million_elements() {
    #[derive(Datatype)]
    struct Run {
        hits: [Hit; 1_000_000],
    }

    assert_eq!(Run::PACKED_SIZE, 7_000_000);
    assert!(Run::LAYOUT.to_string().lines().count() < 20);
}
