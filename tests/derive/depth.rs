//! Types nested to the documented limit compile with the default `recursion_limit`.

use layout_runtime::{Datatype, Layout, image, pack, unpack};

/// Declares each type with the one before it as a field.
macro_rules! nest {
    ($kind:tt $inner:ident) => {
        pub type Deepest = $inner;
    };
    ($kind:tt $inner:ident $a:ident $b:ident $c:ident $d:ident $($rest:ident)*) => {
        nest!(@one $kind $inner $a);
        nest!(@one $kind $a $b);
        nest!(@one $kind $b $c);
        nest!(@one $kind $c $d);
        nest!($kind $d $($rest)*);
    };
    (@one struct $inner:ident $name:ident) => {
        #[derive(layout_runtime::Datatype)]
        #[repr(C)]
        pub struct $name(pub u8, pub $inner);
    };
    (@one enum $inner:ident $name:ident) => {
        #[derive(layout_runtime::Datatype)]
        #[repr(u8)]
        pub enum $name { Inner($inner) = 1, Empty = 0 }
    };
}

macro_rules! nest_to_the_limit {
    ($kind:tt) => {
        nest!($kind char
            T1 T2 T3 T4 T5 T6 T7 T8 T9 T10 T11 T12 T13 T14 T15 T16
            T17 T18 T19 T20 T21 T22 T23 T24 T25 T26 T27 T28 T29 T30 T31 T32
            T33 T34 T35 T36 T37 T38 T39 T40 T41 T42 T43 T44 T45 T46 T47 T48
            T49 T50 T51 T52 T53 T54 T55 T56 T57 T58 T59 T60 T61 T62 T63 T64
        );
    };
}

mod structs {
    nest_to_the_limit!(struct);
}

#[expect(clippy::large_enum_variant, reason = "each level holds all the levels below it")]
mod enums {
    nest_to_the_limit!(enum);
}

/// Each level has one byte of data, which is 1, and then the level below it.
fn assert_usable<T: Datatype>() {
    assert_eq!(const { T::LAYOUT.layout_fingerprint() }, T::LAYOUT.layout_fingerprint());
    let mut packed = [&[1; Layout::MAX_DEPTH][..], &u32::from('a').to_ne_bytes()].concat();
    let records = unpack::<T>(&packed).unwrap();
    assert_eq!(pack(&records), packed);
    assert_eq!(image(&records), records.as_bytes());
    packed[Layout::MAX_DEPTH..].fill(0xFF);
    assert!(unpack::<T>(&packed).is_err());
}

#[test]
fn structs_nest_64_deep() {
    assert_usable::<structs::Deepest>();
}

#[test]
fn enums_nest_64_deep() {
    assert_usable::<enums::Deepest>();
}
