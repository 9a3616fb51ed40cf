//! An attribute macro below the derive changes the type. The changes here are followed; the UI
//! cases show that the others are refused.

use layout_runtime::Datatype;

use crate::offsets::get_variants;

#[test]
fn reordered_fields_are_followed() {
    #[derive(Datatype)]
    #[test_macros::replace(#[repr(C)] struct Record { wide: u32, narrow: u8 })]
    #[repr(C, packed)]
    struct Record {
        narrow: u8,
        wide: u32,
    }

    let offset = |name| Record::LAYOUT.field(name).unwrap().offset();
    assert_eq!((offset("narrow"), offset("wide"), Record::LAYOUT.size()), (4, 0, 8));
}

#[test]
fn a_repr_that_moves_payloads_but_keeps_the_size_is_followed() {
    #[derive(Datatype)]
    #[test_macros::replace(#[repr(C, u8)] enum Value { Narrow(u8), Wide(u64) })]
    #[repr(u8)]
    enum Value {
        Narrow(u8),
        Wide(u64),
    }

    let [narrow, wide] = [Value::Narrow(1), Value::Wide(1)];
    let Value::Narrow(payload) = &narrow else { unreachable!() };
    let actual = std::ptr::from_ref(payload).addr() - (&raw const narrow).addr();
    assert_eq!((actual, size_of_val(&wide)), (8, 16));
    assert_eq!(get_variants(Value::LAYOUT)[0].fields()[0].offset(), actual);
}

#[test]
fn renumbered_and_reordered_payloads_are_followed() {
    #[derive(Datatype)]
    #[test_macros::replace(#[repr(u8)] enum Swapped { A { y: bool, x: u8 } = 1, B(u8) = 0 })]
    #[repr(u8)]
    enum Swapped {
        A { x: u8, y: bool },
        B(u8),
    }

    let values = [Swapped::A { x: 7, y: true }, Swapped::B(9)];
    assert_eq!(layout_runtime::image(&values), [1, 1, 7, 0, 9, 0]);
    assert_eq!(layout_runtime::pack(&values), [1, 7, 1, 0, 9, 0]);
}

#[test]
fn renumbered_plain_variants_are_followed() {
    #[derive(Datatype)]
    #[test_macros::replace(#[repr(u8)] enum Spin { Down = 5, Up = 9 })]
    #[repr(u8)]
    enum Spin {
        Down,
        Up,
    }

    let [down, up] = get_variants(Spin::LAYOUT) else { panic!("two variants") };
    assert_eq!((down.discriminant(), up.discriminant()), (5, 9));
}
