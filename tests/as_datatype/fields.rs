//! The attributes, and the kinds of field and record.

use std::net::Ipv4Addr;
use std::rc::Rc;

use layout_runtime::convert::{Converter, Matching};
use layout_runtime::{AsDatatype, Datatype, image, pack};

use crate::support::{Peer, address, assert_round_trip, create_peer, get_layout, unpack_record};

#[test]
fn a_skipped_field_is_not_stored_and_takes_its_default() {
    #[derive(AsDatatype, Debug, PartialEq)]
    struct Node(#[layout(skip)] String, u8, #[layout(skip, default = Rc::new(7))] Rc<u32>, u8);

    let bytes = pack(&[Node("name".into(), 1, Rc::new(0), 2)]);
    assert_eq!(bytes, [1, 2]);
    assert_eq!(unpack_record::<Node>(&bytes).unwrap(), Node(String::new(), 1, Rc::new(7), 2));
}

#[test]
fn options_nest_in_arrays_tuples_and_each_other() {
    #[derive(AsDatatype, Debug, PartialEq)]
    struct Nested {
        letter: Option<char>,
        answers: [Option<Option<bool>>; 3],
        peers: (u8, [Option<Peer>; 2]),
    }
    let answers = [None, Some(None), Some(Some(true))];
    let record = Nested { letter: None, answers, peers: (9, [None, Some(create_peer(1))]) };
    // The compiler's choice of a value for `None::<char>` is not among the bytes.
    assert_eq!(
        pack(std::slice::from_ref(&record))[..14],
        [0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 1, 1]
    );
    assert_round_trip(record);
}

#[test]
fn an_enum_needs_no_repr() {
    #[derive(AsDatatype, Debug, PartialEq)]
    enum Event {
        Idle,
        Joined(Peer),
        Moved {
            #[layout(skip)]
            note: String,
            #[layout(with = address)]
            to: Ipv4Addr,
        },
    }
    #[derive(AsDatatype, Debug, PartialEq)]
    enum Single {
        Only,
    }
    assert_eq!(get_layout::<Event>().packed_size(), 1 + 10);
    assert_round_trip(Event::Idle);
    assert_round_trip(Event::Joined(create_peer(2)));
    assert_round_trip(Event::Moved { note: String::new(), to: Ipv4Addr::LOCALHOST });
    assert_round_trip(Single::Only);

    let error = unpack_record::<Event>(&[2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]).unwrap_err();
    assert_eq!(error.field(), "Moved.to");
}

#[test]
fn a_record_may_implement_drop_or_be_packed() {
    #[derive(AsDatatype, Debug, PartialEq)]
    struct Secret {
        key: [u8; 4],
    }
    impl Drop for Secret {
        fn drop(&mut self) {
            self.key.fill(0);
        }
    }
    #[derive(AsDatatype, Clone, Copy, Debug, PartialEq)]
    #[repr(C, packed)]
    struct Packed(u8, Option<char>);

    assert_round_trip(Secret { key: [1, 2, 3, 4] });
    assert_round_trip(Packed(1, Some('λ')));
}

#[test]
fn an_error_has_the_path_of_its_field() {
    #[derive(AsDatatype, Debug)]
    #[layout(validate = Self::check)]
    struct Network {
        #[layout(rename = "peers")]
        members: [(u8, Option<Peer>); 2],
    }
    impl Network {
        fn check(&self) -> Result<(), &'static str> {
            self.members[0].1.as_ref().map(drop).ok_or("the first peer is missing")
        }
    }
    let mut bytes = [0; 24];
    let error = unpack_record::<Network>(&bytes).unwrap_err();
    assert!(error.to_string().ends_with("refused by its validator: the first peer is missing"));
    bytes[13] = 1;
    let error = unpack_record::<Network>(&bytes).unwrap_err();
    assert_eq!(error.field(), "peers[1].1.Some.0.address");
    assert!(error.to_string().ends_with("the address is unspecified"), "{error}");
}

#[test]
fn aliases_and_defaults_are_those_of_the_field() {
    #[derive(Datatype)]
    struct Old {
        number: u16,
    }
    #[derive(AsDatatype, Debug, PartialEq)]
    struct New {
        #[layout(alias = "number")]
        id: u32,
        #[layout(with = address, default = Self::FALLBACK)]
        address: Ipv4Addr,
        #[layout(default)]
        is_trusted: Option<bool>,
    }
    impl New {
        const FALLBACK: Ipv4Addr = Ipv4Addr::LOCALHOST;
    }
    let converter = Converter::new(Old::LAYOUT, Matching::Exact).unwrap();
    let repr = converter.convert(&image(&[Old { number: 7 }])).unwrap().pop().unwrap();
    let expected = New { id: 7, address: Ipv4Addr::LOCALHOST, is_trusted: None };
    assert_eq!(New::from_repr(repr).ok(), Some(expected));
}

#[test]
fn a_hand_written_impl_is_a_field_too() {
    #[derive(Debug, PartialEq)]
    struct Counter(Rc<u32>);
    impl AsDatatype for Counter {
        type Repr = u32;

        fn to_repr(&self) -> u32 {
            *self.0
        }

        fn from_repr(count: u32) -> Result<Self, impl std::fmt::Display> {
            Ok::<_, std::convert::Infallible>(Self(count.into()))
        }
    }
    #[derive(AsDatatype, Debug, PartialEq)]
    struct Totals {
        counters: [Option<Counter>; 2],
    }
    assert_round_trip(Totals { counters: [Some(Counter(5.into())), None] });
}
