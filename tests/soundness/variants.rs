//! The derive measures each variant on a value that it makes up, which has to be a valid one.

use std::num::NonZero;

use layout_runtime::layout::Kind;
use layout_runtime::{Align8, Datatype, pack, unpack};

#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[repr(i16)]
enum Never0 {
    First(NonZero<u8>, char) = -300,
    Second = 7,
}

/// Its opaque field makes the compiler check the made-up value, so this test compiles only if
/// every other field has been given a valid one.
#[derive(Datatype, Clone, Copy, Debug, PartialEq)]
#[allow(unsafe_code)]
struct Picky {
    flag: bool,
    nested: [[Never0; 3]; 5],
    counts: [Align8<NonZero<u32>>; 7],
    #[layout(unsafe(opaque(name = "odd/1", check = is_odd)))]
    odd: u8,
}

fn is_odd(bytes: &[u8]) -> bool {
    bytes[0] % 2 == 1
}

#[derive(Datatype, Debug, PartialEq)]
#[repr(u8)]
enum Holder<T> {
    Empty,
    Full(u8, T),
}

#[test]
fn a_payload_for_which_zeros_are_invalid() {
    let picky = Picky {
        flag: true,
        nested: [[Never0::Second, Never0::First(NonZero::<u8>::MAX, 'x'), Never0::Second]; 5],
        counts: [Align8(NonZero::<u32>::MIN); 7],
        odd: 3,
    };
    let values = [Holder::Empty, Holder::Full(1, picky)];
    assert_eq!(*unpack::<Holder<Picky>>(&pack(&values)).unwrap(), values);

    let even = [Holder::Full(1, Picky { odd: 0, ..picky })];
    assert!(unpack::<Holder<Picky>>(&pack(&even)).is_err());
}

#[test]
fn a_payload_of_a_million_checked_values() {
    let Kind::Enum(description) = Holder::<[Never0; 1_000_000]>::LAYOUT.kind() else {
        panic!("an enum");
    };
    let payload = &description.variants()[1].fields()[1];
    assert_eq!((payload.offset(), payload.size()), (4, 8_000_000));
}
