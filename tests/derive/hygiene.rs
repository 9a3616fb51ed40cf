//! The generated code compiles, with no warning, whatever surrounds it.

#![forbid(unsafe_code)]
#![deny(warnings, unused, unused_qualifications, clippy::pedantic, clippy::nursery)]

use layout_runtime::Datatype;

mod facade {
    pub use layout_runtime as records;
}

#[derive(Datatype)]
#[layout(crate = facade::records, size = Self::SIZE, deny_padding)]
struct ViaFacade(u16);

impl ViaFacade {
    const SIZE: usize = 2;
}

#[derive(Datatype)]
#[layout(size = 0, align = 1)]
struct NoFields {}

#[derive(Datatype)]
struct Retired {
    #[deprecated]
    _old: u8,
}

macro_rules! declare {
    ($name:ident, $field:ident: $ty:ty, $tag:ident, $size:expr) => {
        #[derive(Datatype)]
        #[repr($tag)]
        #[layout(size = $size)]
        enum $name {
            Only { $field: $ty },
        }
    };
}

declare!(FromMacro, value: [u16; 2], u16, 2 + 4);

#[no_implicit_prelude]
#[expect(dead_code, unused_macros, non_camel_case_types, non_upper_case_globals)]
mod shadowed {
    struct u8;
    struct usize;
    struct i128;
    struct Some;
    struct Option;
    struct Layout;
    struct Default;
    trait Sized {}
    mod core {}
    mod layout_runtime {}
    const value: () = ();
    const visitor: () = ();
    const probe: () = ();
    const field0: () = ();
    macro_rules! offset_of {
        ($($anything:tt)*) => {
            0
        };
    }

    #[derive(::layout_runtime::Datatype)]
    #[repr(C)]
    #[layout(size = 8, validate = Self::visit)]
    pub struct Record<V> {
        #[layout(default)]
        pub value: u16,
        #[layout(offset = 4, alias = "old")]
        pub visitor: V,
    }

    impl<V> Record<V> {
        const LAYOUT: () = ();

        const fn visit(&self) -> bool {
            self.value > 0
        }
    }

    #[derive(::layout_runtime::Datatype)]
    #[repr(u8)]
    #[expect(clippy::upper_case_acronyms, reason = "named like the trait's constant")]
    pub enum Choice {
        LAYOUT,
        Some(u32),
        Labeled {
            #[layout(unit = "m", default = 1)]
            value: u64,
            #[layout(text)]
            visitor: [i8; 2],
        },
    }

    #[derive(::layout_runtime::Datatype)]
    #[expect(clippy::upper_case_acronyms, reason = "named like the trait's constant")]
    pub enum Inferred {
        LAYOUT,
        Some,
    }

    #[derive(::layout_runtime::Datatype)]
    pub struct Padded(#[layout(padding)] u16, ::core::option::Option<u16>);
}

#[test]
fn surroundings_do_not_change_the_layout() {
    let record = <shadowed::Record<u32> as Datatype>::LAYOUT;
    assert_eq!(record.field("visitor").unwrap().offset(), 4);
    assert_eq!(Retired::PACKED_SIZE, 1);
    assert_eq!(shadowed::Choice::PACKED_SIZE, 11);
    assert_eq!([shadowed::Inferred::PACKED_SIZE, shadowed::Padded::PACKED_SIZE], [1, 3]);
    assert_eq!([ViaFacade::PACKED_SIZE, NoFields::PACKED_SIZE, FromMacro::PACKED_SIZE], [2, 0, 6]);
}
